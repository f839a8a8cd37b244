package kernel

// Go requires Advanced SIMD of every arm64 processor.
func native() []*Set { return []*Set{&neon} }
