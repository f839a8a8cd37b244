package main

import (
	"fmt"
	"slices"
	"strings"
)

// floatBytes is the size of a float32, and floatShift its logarithm.
const (
	floatBytes = 4
	floatShift = 2
)

// lineFloats is the length of a cache line.
const lineFloats = 16

// register numbers a general-purpose register from 1 on; 0 is none.
type register int

// vector is the first lanes of a vector register.
type vector struct{ number, lanes int }

// address is base + index·scale + offset, in bytes.
type address struct {
	base, index   register
	scale, offset int
}

func (a address) plus(floats int) address {
	a.offset += floats * floatBytes
	return a
}

// operation is a lane-by-lane instruction on two vectors, or on one and a shift count.
type operation int

const (
	add operation = iota
	subtract
	multiply
	divide
	// minimum and maximum must pass on a NaN in their second operand.
	minimum
	maximum
	intAdd
	intSubtract
	intMultiply
	and
	xor
	shiftLeft
	shiftRight
	shiftRightSigned
)

// machine emits the instructions of one architecture.
type machine interface {
	begin(name, signature string)
	end()
	// finish returns the source of all functions, and of their table of constants.
	finish(table []uint32) (string, error)

	newRegister() register
	clearRegister(r register)
	loadArgument(dst register, name string)
	loadTableAddress(dst register)
	loadAddress(dst register, a address)
	shiftRegister(r register, left int)

	label(name string)
	jump(label string)
	jumpIfLess(r register, n int, label string)
	// countDown subtracts 1, and jumps unless that leaves 0.
	countDown(r register, label string)

	// prefetch asks for a line in the second-level cache. It never faults.
	prefetch(a address)
	load(dst vector, a address)
	store(src vector, a address)
	// broadcast and splat fill dst with 32 bits from memory and from a register.
	broadcast(dst vector, a address)
	splat(dst vector, r register)
	// loadFactor loads one float for accumulate, which adds factor·x to sum.
	loadFactor(dst vector, a address)
	accumulate(sum, x, factor vector)
	binary(op operation, dst, a, b vector)
	shift(op operation, dst, a vector, count int)
	// fused sets dst to c + a·b, or to c - a·b if negated, rounding once. dst is either c
	// or none of the operands; where overwritesFactor, it may also be a.
	fused(dst, a, b, c vector, negated bool)
	overwritesFactor() bool
}

// generator writes the kernels of one target.
type generator struct {
	target
	machine
	functions []function
	labels    int
	table     []uint32
}

// function is a kernel, and the field of kernel.Set that holds it.
type function struct{ field, name, signature string }

func (g *generator) function(field, signature string, body func()) {
	f := function{field, field + strings.ToUpper(g.name), signature}
	g.functions = append(g.functions, f)
	g.labels = 0
	g.begin(f.name, signature)
	body()
	g.end()
}

// newTable starts the table of constants with the column numbers of the widest strip.
func newTable() []uint32 {
	table := make([]uint32, 48)
	for i := range table {
		table[i] = uint32(i)
	}
	return table
}

// tableIndex finds a constant in the table, adding it if it is new.
func (g *generator) tableIndex(bits uint32) int {
	if !slices.Contains(g.table, bits) {
		g.table = append(g.table, bits)
	}
	return slices.Index(g.table, bits)
}

func (g *generator) newLabel(name string) string {
	g.labels++
	return fmt.Sprintf("%s_%d", name, g.labels)
}

func (g *generator) argument(name string) register {
	r := g.newRegister()
	g.loadArgument(r, name)
	return r
}

func (g *generator) addConstant(r register, n int) { g.loadAddress(r, address{base: r, offset: n}) }

func (g *generator) addFloats(r, count register) {
	g.loadAddress(r, address{base: r, index: count, scale: floatBytes})
}

// stride holds a distance in bytes, and its triple, which reach five evenly spaced addresses.
type stride struct{ once, thrice register }

func (g *generator) strideArgument(name string) stride {
	s := stride{g.argument(name), g.newRegister()}
	g.shiftRegister(s.once, floatShift)
	g.loadAddress(s.thrice, address{base: s.once, index: s.once, scale: 2})
	return s
}

// from returns base + n strides, for n up to 4.
func (s stride) from(base register, n int) address {
	switch n {
	case 0:
		return address{base: base}
	case 3:
		return address{base: base, index: s.thrice, scale: 1}
	}
	return address{base: base, index: s.once, scale: n}
}

// inPieces uses up the count in left: for each size in turn, it repeats body while one fits.
func (g *generator) inPieces(name string, left register, sizes []int, body func(size int)) {
	for _, size := range sizes {
		again := g.newLabel(fmt.Sprint(name, size))
		g.label(again)
		g.jumpIfLess(left, size, again+"_done")
		body(size)
		g.addConstant(left, -size)
		g.jump(again)
		g.label(again + "_done")
	}
}

// split returns the lanes of the vectors that cover a width; the last may be a half.
func (g *generator) split(width int) []int {
	var lanes []int
	for ; width > 0; width -= g.lanes {
		lanes = append(lanes, min(width, g.lanes))
	}
	return lanes
}
