package main

import (
	"fmt"
	"math"
	"slices"
)

// strip records elementwise arithmetic on several vectors side by side, and then emits it
// with registers assigned. Interleaving the vectors hides each instruction's latency.
type strip struct {
	*generator
	widths       []int
	tableAddress register
	steps        []step
}

// value names the result of a step for each vector of the strip. A constant is one step.
type value []int

// step is an instruction that waits for its registers.
type step struct {
	lanes  int
	inputs []int
	// fused marks the inputs as a, b and c of a fused multiply-add.
	fused bool
	emit  func(dst vector, inputs []vector)
}

// each records one step for every vector i of the strip.
func (s *strip) each(fused bool, inputs []value, emit func(i int, dst vector, inputs []vector)) value {
	var result value
	for i, lanes := range s.widths {
		next := step{lanes: lanes, fused: fused, emit: func(dst vector, in []vector) { emit(i, dst, in) }}
		for _, input := range inputs {
			next.inputs = append(next.inputs, input[i])
		}
		result = append(result, len(s.steps))
		s.steps = append(s.steps, next)
	}
	return result
}

// shared records one step whose result serves every vector.
func (s *strip) shared(emit func(dst vector)) value {
	s.steps = append(s.steps, step{lanes: s.widths[0], emit: func(dst vector, _ []vector) { emit(dst) }})
	return slices.Repeat(value{len(s.steps) - 1}, len(s.widths))
}

func (s *strip) bits(bits uint32) value {
	at := address{base: s.tableAddress}.plus(s.tableIndex(bits))
	return s.shared(func(dst vector) { s.broadcast(dst, at) })
}

func (s *strip) number(x float32) value { return s.bits(math.Float32bits(x)) }

func (s *strip) fromRegister(r register) value {
	return s.shared(func(dst vector) { s.splat(dst, r) })
}

func (s *strip) read(a address) value {
	return s.each(false, nil, func(i int, dst vector, _ []vector) { s.load(dst, a.plus(i*s.lanes)) })
}

func (s *strip) write(a address, x value) {
	s.each(false, []value{x}, func(i int, _ vector, in []vector) { s.store(in[0], a.plus(i*s.lanes)) })
}

func (s *strip) do(op operation, a, b value) value {
	return s.each(false, []value{a, b}, func(_ int, dst vector, in []vector) { s.binary(op, dst, in[0], in[1]) })
}

func (s *strip) shifted(op operation, a value, count int) value {
	return s.each(false, []value{a}, func(_ int, dst vector, in []vector) { s.shift(op, dst, in[0], count) })
}

func (s *strip) add(a, b value) value { return s.do(add, a, b) }
func (s *strip) sub(a, b value) value { return s.do(subtract, a, b) }
func (s *strip) mul(a, b value) value { return s.do(multiply, a, b) }

// fma is c + a·b, and fms is c - a·b.
func (s *strip) fma(a, b, c value) value { return s.fuse(a, b, c, false) }
func (s *strip) fms(a, b, c value) value { return s.fuse(a, b, c, true) }

func (s *strip) fuse(a, b, c value, negated bool) value {
	return s.each(true, []value{a, b, c}, func(_ int, dst vector, in []vector) { s.fused(dst, in[0], in[1], in[2], negated) })
}

// emit gives each result a register, from its step to its last use, and writes the steps.
func (s *strip) emit() {
	lastUse := make([]int, len(s.steps))
	for now, step := range s.steps {
		for _, input := range step.inputs {
			lastUse[input] = now
		}
	}
	numbers, busyUntil := make([]int, len(s.steps)), make([]int, s.vectors)
	for number := range busyUntil {
		busyUntil[number] = -1
	}
	for now, step := range s.steps {
		var inputs []vector
		for _, input := range step.inputs {
			inputs = append(inputs, vector{numbers[input], step.lanes})
		}
		numbers[now] = s.choose(step, inputs, busyUntil, now)
		busyUntil[numbers[now]] = lastUse[now]
		step.emit(vector{numbers[now], step.lanes}, inputs)
	}
}

// choose picks the register for a step's result, sparing a fused step its copy if it can.
func (s *strip) choose(step step, inputs []vector, busyUntil []int, now int) int {
	freeFrom := now
	if step.fused {
		if c := inputs[2].number; busyUntil[c] == now {
			return c
		}
		if a := inputs[0].number; busyUntil[a] == now && s.overwritesFactor() {
			return a
		}
		freeFrom = now - 1
	}
	number := slices.IndexFunc(busyUntil, func(until int) bool { return until <= freeFrom })
	if number < 0 {
		panic(fmt.Sprintf("%s: a strip of %v needs more than %d registers", s.name, s.widths, s.vectors))
	}
	return number
}

// elementwise runs body over the count of floats in left, strip by strip. After each it
// moves the pointers on, and calls after with the strip's width.
func (g *generator) elementwise(left, table register, pointers []register, body func(s *strip), after func(width int)) {
	g.inPieces("strip", left, g.strips, func(width int) {
		s := &strip{generator: g, widths: g.split(width), tableAddress: table}
		body(s)
		s.emit()
		for _, pointer := range pointers {
			g.addConstant(pointer, width*floatBytes)
		}
		after(width)
	})
}
