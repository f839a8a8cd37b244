// Package constant holds the numbers that the portable kernels and the generated ones share.
package constant

// The gates need 1 + e^-x, which is computed as 1 + 2^n·p(r), where n + r = -x·log2(e).
const (
	// Limit clamps x. A sigmoid is then at least 2e-9, which keeps its products normal.
	Limit = 20
	// MinusLog2E turns e^-x into a power of two.
	MinusLog2E = -1.4426950408889634
	// Rounder, added to a float32, rounds it to a whole n and leaves n+127, the exponent
	// field of 2^n, in the low bits.
	Rounder = 3<<22 + 127
	// MantissaBits shifts those bits into place.
	MantissaBits = 23
)

// Exp2 holds p, highest power first: 2^r on [-1/2, 1/2], with p(0) = 1.
var Exp2 = [...]float32{1.3264727e-3, 9.6715130e-3, 5.5507336e-2, 2.4022242e-1, 6.9314698e-1, 1}

// Flush, added and subtracted again, rounds values below 2^-41 to zero. States and
// gradients decay over time, and would otherwise reach the slow denormal range.
const Flush = 1.0 / (1 << 16)

// Dropout hashes its counter with the finalizer of MurmurHash3 (Appleby, public domain),
// less the last shift, which does not touch the high bits.
const (
	HashShift1 = 16
	HashTimes1 = 0x85ebca6b
	HashShift2 = 13
	HashTimes2 = 0xc2b2ae35
)

// PeakFloats is the fused multiply-adds in a round of the peak measurement.
const PeakFloats = 384
