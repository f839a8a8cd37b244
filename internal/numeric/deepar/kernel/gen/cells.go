package main

import (
	"strings"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel/constant"
)

// The arithmetic here mirrors portable.go operation for operation, which explains it.

var (
	forwardArguments  = []string{"upcoming", "gates", "before", "state", "output"}
	backwardArguments = []string{"upcoming", "gates", "before", "state", "dOutput", "carry", "dGates"}
)

// cells is a strip of one row of a recurrent layer.
type cells struct {
	*strip
	pointers map[string]register
	width    stride
}

func (c cells) get(name string) value    { return c.getGate(name, 0) }
func (c cells) set(name string, x value) { c.setGate(name, 0, x) }

func (c cells) getGate(name string, gate int) value {
	return c.read(c.width.from(c.pointers[name], gate))
}

func (c cells) setGate(name string, gate int, x value) {
	c.write(c.width.from(c.pointers[name], gate), x)
}

// cell writes a kernel that runs body over rows×width cells.
func (g *generator) cell(name string, arguments []string, body func(cells)) {
	g.function(name, "("+strings.Join(arguments, ", ")+" *float32, rows, width int)", func() {
		table, left := g.newRegister(), g.newRegister()
		g.loadTableAddress(table)
		rows, width := g.argument("rows"), g.strideArgument("width")
		named := map[string]register{}
		var pointers []register
		for _, argument := range arguments {
			named[argument] = g.argument(argument)
			pointers = append(pointers, named[argument])
		}
		again := g.newLabel("row")
		g.label(again)
		g.loadArgument(left, "width")
		g.elementwise(left, table, pointers, func(s *strip) { body(cells{s, named, width}) }, func(floats int) {
			// upcoming has four floats a cell, and has moved past one of them.
			for offset := 0; offset < 4*floats; offset += lineFloats {
				g.prefetch(address{base: named["upcoming"]}.plus(offset - floats))
			}
			g.addConstant(named["upcoming"], 3*floats*floatBytes)
		})
		for _, argument := range []string{"gates", "dGates"} {
			if pointer, ok := named[argument]; ok {
				g.loadAddress(pointer, width.from(pointer, 3))
			}
		}
		g.countDown(rows, again)
	})
}

func (s *strip) onePlusExp(x value) value {
	x = s.do(maximum, s.number(-constant.Limit), x)
	x = s.do(minimum, s.number(constant.Limit), x)
	log2e, rounder := s.number(constant.MinusLog2E), s.number(constant.Rounder)
	rounded := s.fma(x, log2e, rounder)
	r := s.fma(x, log2e, s.sub(rounder, rounded))
	p := s.number(constant.Exp2[0])
	for _, c := range constant.Exp2[1:] {
		p = s.fma(p, r, s.number(c))
	}
	return s.fma(p, s.shifted(shiftLeft, rounded, constant.MantissaBits), s.number(1))
}

// reciprocals returns 1/a and 1/b for the price of one division.
func (s *strip) reciprocals(a, b value) (value, value) {
	both := s.do(divide, s.number(1), s.mul(a, b))
	return s.mul(both, b), s.mul(both, a)
}

func (s *strip) twice(x value) value { return s.add(x, x) }

func (s *strip) tanh(x value) value {
	denominator := s.onePlusExp(s.twice(x))
	return s.sub(s.do(divide, s.number(2), denominator), s.number(1))
}

func (s *strip) flush(x value) value {
	flush := s.number(constant.Flush)
	return s.sub(s.add(x, flush), flush)
}

func (s *strip) flushed(a, b value) value {
	flush := s.number(constant.Flush)
	return s.sub(s.fma(a, b, flush), flush)
}

func (s *strip) sigmoidSlope(x value) value { return s.fms(x, x, x) }
func (s *strip) tanhSlope(x value) value    { return s.fms(x, x, s.number(1)) }

func lstmForward(c cells) {
	i, f := c.reciprocals(c.onePlusExp(c.getGate("gates", 0)), c.onePlusExp(c.getGate("gates", 1)))
	c.setGate("gates", 0, i)
	c.setGate("gates", 1, f)
	g, o := c.reciprocals(c.onePlusExp(c.twice(c.getGate("gates", 2))), c.onePlusExp(c.getGate("gates", 3)))
	g = c.fma(g, c.number(2), c.number(-1))
	c.setGate("gates", 2, g)
	c.setGate("gates", 3, o)
	state := c.flush(c.fma(f, c.get("before"), c.mul(i, g)))
	c.set("state", state)
	c.set("output", c.mul(o, c.tanh(state)))
}

func lstmBackward(c cells) {
	t := c.tanh(c.get("state"))
	dh, o := c.get("dOutput"), c.getGate("gates", 3)
	c.setGate("dGates", 3, c.flushed(c.mul(dh, t), c.sigmoidSlope(o)))
	dc := c.fma(c.mul(dh, o), c.tanhSlope(t), c.get("carry"))
	i, g := c.getGate("gates", 0), c.getGate("gates", 2)
	c.setGate("dGates", 0, c.flushed(c.mul(dc, g), c.sigmoidSlope(i)))
	c.setGate("dGates", 2, c.flushed(c.mul(dc, i), c.tanhSlope(g)))
	f := c.getGate("gates", 1)
	c.setGate("dGates", 1, c.flushed(c.mul(dc, c.get("before")), c.sigmoidSlope(f)))
	c.set("carry", c.flushed(dc, f))
}

func gruForward(c cells) {
	r, z := c.reciprocals(c.onePlusExp(c.getGate("gates", 1)), c.onePlusExp(c.getGate("gates", 2)))
	c.setGate("gates", 1, r)
	c.setGate("gates", 2, z)
	fresh := c.tanh(c.fma(r, c.getGate("gates", 3), c.getGate("gates", 0)))
	c.setGate("gates", 0, fresh)
	h := c.flush(c.fma(z, c.sub(c.get("before"), fresh), fresh))
	c.set("state", h)
	c.set("output", h)
}

func gruBackward(c cells) {
	dh := c.add(c.get("dOutput"), c.get("carry"))
	fresh, z := c.getGate("gates", 0), c.getGate("gates", 2)
	c.setGate("dGates", 2, c.flushed(c.mul(dh, c.sub(c.get("before"), fresh)), c.sigmoidSlope(z)))
	c.set("carry", c.flushed(dh, z))
	dFresh := c.flushed(c.fms(dh, z, dh), c.tanhSlope(fresh))
	c.setGate("dGates", 0, dFresh)
	r := c.getGate("gates", 1)
	c.setGate("dGates", 1, c.flushed(c.mul(dFresh, c.getGate("gates", 3)), c.sigmoidSlope(r)))
	c.setGate("dGates", 3, c.flushed(dFresh, r))
}

func (g *generator) dropout() {
	g.function("dropout", "(dst, src *float32, n int, counter, threshold uint32, scale float32)", func() {
		table := g.newRegister()
		g.loadTableAddress(table)
		dst, src, left := g.argument("dst"), g.argument("src"), g.argument("n")
		counter, threshold, scale := g.argument("counter"), g.argument("threshold"), g.argument("scale")
		g.addConstant(threshold, -1)
		g.elementwise(left, table, []register{dst, src}, func(s *strip) {
			hash := s.do(intAdd, s.read(address{base: table}), s.fromRegister(counter))
			hash = s.do(intMultiply, s.do(xor, hash, s.shifted(shiftRight, hash, constant.HashShift1)), s.bits(constant.HashTimes1))
			hash = s.do(intMultiply, s.do(xor, hash, s.shifted(shiftRight, hash, constant.HashShift2)), s.bits(constant.HashTimes2))
			// threshold - 1 - hash/2 is negative for what is kept, and its sign is the mask.
			keep := s.shifted(shiftRightSigned, s.do(intSubtract, s.fromRegister(threshold), s.shifted(shiftRight, hash, 1)), 31)
			s.write(address{base: dst}, s.do(and, keep, s.mul(s.read(address{base: src}), s.fromRegister(scale))))
		}, func(width int) { g.addConstant(counter, width) })
	})
}
