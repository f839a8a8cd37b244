package kernel

import "golang.org/x/sys/cpu"

func native() []*Set {
	x86 := &cpu.X86
	switch {
	case !x86.HasAVX2 || !x86.HasFMA:
		return nil
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL:
		return []*Set{&avx2, &avx512}
	}
	return []*Set{&avx2}
}
