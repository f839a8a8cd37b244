package main

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon spells arm64's Advanced SIMD. Go's assembler lacks most of its floating-point
// instructions, so those are written as words, encoded as in the Arm Architecture Reference Manual.
type neon struct {
	out       strings.Builder
	signature *gotypes.Signature
	registers register
}

// neonScratch, R0, holds computed addresses. Registers above R15 belong to the linker or the system.
const (
	neonScratch      register = 0
	neonLastRegister register = 15
)

// neonOperations holds the encodings for four 32-bit lanes, with every register zero.
var neonOperations = map[operation]struct {
	name string
	word uint32
}{
	add: {"fadd", 0x4e20d400}, subtract: {"fsub", 0x4ea0d400},
	multiply: {"fmul", 0x6e20dc00}, divide: {"fdiv", 0x6e20fc00},
	minimum: {"fmin", 0x4ea0f400}, maximum: {"fmax", 0x4e20f400},
	intAdd: {"add", 0x4ea08400}, intSubtract: {"sub", 0x6ea08400}, intMultiply: {"mul", 0x4ea09c00},
	and: {"and", 0x4e201c00}, xor: {"eor", 0x6e201c00},
	shiftLeft: {"shl", 0x4f005400}, shiftRight: {"ushr", 0x6f000400}, shiftRightSigned: {"sshr", 0x4f000400},
}

// neonByElement is FMLA with a factor from lane 0.
const neonByElement = 0x4f801000

func (m *neon) printf(format string, args ...any) { fmt.Fprintf(&m.out, "\t"+format+"\n", args...) }

// word writes an instruction whose third field, at bit 16, is a register or a shift.
func (m *neon) word(word uint32, dst, a vector, third int, name, thirdText string) {
	m.printf("WORD $0x%08x // %s v%d, v%d, %s", word|uint32(third<<16|a.number<<5|dst.number), name, dst.number, a.number, thirdText)
}

func (m *neon) begin(name, signature string) {
	var err error
	if m.signature, err = gotypes.ParseSignature("func" + signature); err != nil {
		panic(err)
	}
	m.registers = 0
	fmt.Fprintf(&m.out, "\n// func %s%s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, signature, name, m.signature.Bytes())
}

func (m *neon) end() { m.printf("RET") }

func (m *neon) finish(table []uint32) (string, error) {
	m.out.WriteString("\n")
	for i, word := range table {
		fmt.Fprintf(&m.out, "DATA table<>+%d(SB)/4, $0x%08x\n", i*floatBytes, word)
	}
	fmt.Fprintf(&m.out, "GLOBL table<>(SB), RODATA|NOPTR, $%d\n", len(table)*floatBytes)
	return "#include \"textflag.h\"\n" + m.out.String(), nil
}

func (m *neon) newRegister() register {
	if m.registers++; m.registers > neonLastRegister {
		panic("neon: out of general-purpose registers")
	}
	return m.registers
}

func (m *neon) clearRegister(r register) { m.printf("MOVD ZR, R%d", r) }

func (m *neon) loadArgument(dst register, name string) {
	argument, err := m.signature.Params().Lookup(name).Resolve()
	if err != nil {
		panic(err)
	}
	move := "MOVD"
	if gotypes.Sizes.Sizeof(argument.Type) == floatBytes {
		move = "MOVWU"
	}
	m.printf("%s %s+%d(FP), R%d", move, name, argument.Addr.Disp, dst)
}

func (m *neon) loadTableAddress(dst register) { m.printf("MOVD $table<>(SB), R%d", dst) }

func (m *neon) loadAddress(dst register, a address) {
	if a.index != 0 {
		m.printf("ADD R%d<<%d, R%d, R%d", a.index, bits.TrailingZeros(uint(a.scale)), a.base, dst)
		a.base = dst
		if a.offset == 0 {
			return
		}
	}
	if a.offset < 0 {
		m.printf("SUB $%d, R%d, R%d", -a.offset, a.base, dst)
	} else {
		m.printf("ADD $%d, R%d, R%d", a.offset, a.base, dst)
	}
}

// memory returns a base-plus-offset operand, after adding any index.
func (m *neon) memory(a address) string {
	if a.index != 0 {
		m.loadAddress(neonScratch, address{base: a.base, index: a.index, scale: a.scale})
		a.base = neonScratch
	}
	return fmt.Sprintf("%d(R%d)", a.offset, a.base)
}

func (m *neon) shiftRegister(r register, left int) { m.printf("LSL $%d, R%d", left, r) }

func (m *neon) label(name string) { fmt.Fprintf(&m.out, "\n%s:\n", name) }
func (m *neon) jump(label string) { m.printf("B %s", label) }

func (m *neon) jumpIfLess(r register, n int, label string) {
	m.printf("CMP $%d, R%d", n, r)
	m.printf("BLT %s", label)
}

func (m *neon) countDown(r register, label string) {
	m.printf("SUBS $1, R%d", r)
	m.printf("BNE %s", label)
}

func (m *neon) prefetch(a address) {
	m.loadAddress(neonScratch, a)
	m.printf("PRFM (R%d), PLDL2KEEP", neonScratch)
}

func (m *neon) load(dst vector, a address)   { m.printf("FMOVQ %s, F%d", m.memory(a), dst.number) }
func (m *neon) store(src vector, a address)  { m.printf("FMOVQ F%d, %s", src.number, m.memory(a)) }
func (m *neon) splat(dst vector, r register) { m.printf("VDUP R%d, V%d.S4", r, dst.number) }

func (m *neon) broadcast(dst vector, a address) {
	m.loadAddress(neonScratch, a)
	m.printf("VLD1R (R%d), [V%d.S4]", neonScratch, dst.number)
}

func (m *neon) loadFactor(dst vector, a address) {
	if a.index != 0 && a.offset == 0 && a.scale == 1 {
		m.printf("FMOVS (R%d)(R%d), F%d", a.base, a.index, dst.number)
		return
	}
	m.printf("FMOVS %s, F%d", m.memory(a), dst.number)
}

func (m *neon) accumulate(sum, x, factor vector) {
	m.word(neonByElement, sum, x, factor.number, "fmla", fmt.Sprintf("v%d.s[0]", factor.number))
}

func (m *neon) binary(op operation, dst, a, b vector) {
	m.word(neonOperations[op].word, dst, a, b.number, neonOperations[op].name, fmt.Sprint("v", b.number))
}

func (m *neon) shift(op operation, dst, a vector, count int) {
	field := 64 - count
	if op == shiftLeft {
		field = 32 + count
	}
	m.word(neonOperations[op].word, dst, a, field, neonOperations[op].name, fmt.Sprint("#", count))
}

func (m *neon) overwritesFactor() bool { return false }

func (m *neon) fused(dst, a, b, c vector, negated bool) {
	if dst != c {
		m.printf("VMOV V%d.B16, V%d.B16", c.number, dst.number)
	}
	name := "VFMLA"
	if negated {
		name = "VFMLS"
	}
	m.printf("%s V%d.S4, V%d.S4, V%d.S4", name, b.number, a.number, dst.number)
}
