package main

import "github.com/wattflow/wattflow/internal/numeric/deepar/kernel/constant"

// tileHeights are the rows of a product's tiles. The first is kernel.TileRows.
var tileHeights = []int{5, 3, 1}

// product writes dst = add + a·b. It walks b in panels of columns, so that a panel stays in
// the cache while every row of a passes over it.
func (g *generator) product() {
	const signature = "(dst *float32, dstStride int, add *float32, addStride int, a *float32, aRow, aCol int, b *float32, bStride, m, n, k int)"
	g.function("mulAdd", signature, func() {
		p := product{
			generator: g, aRow: g.strideArgument("aRow"), aCol: g.argument("aCol"), bStride: g.argument("bStride"),
			dst: g.newRegister(), add: g.newRegister(), aTile: g.newRegister(), a: g.newRegister(), b: g.newRegister(),
			column: g.newRegister(), scratch: g.newRegister(),
		}
		columnsLeft, rowsLeft := g.argument("n"), g.newRegister()
		g.clearRegister(p.column)
		g.inPieces("panel", columnsLeft, g.panels, func(width int) {
			p.atColumn(p.dst, "dst")
			p.atColumn(p.add, "add")
			g.loadArgument(p.aTile, "a")
			g.loadArgument(rowsLeft, "m")
			g.inPieces("rows", rowsLeft, tileHeights, func(height int) { p.tile(height, g.split(width)) })
			g.addConstant(p.column, width)
		})
	})
}

// product holds the registers of the matrix product.
type product struct {
	*generator
	aRow                  stride
	aCol, bStride         register
	dst, add, aTile, a, b register
	column, scratch       register
}

func (p *product) atColumn(dst register, matrix string) {
	p.loadArgument(dst, matrix)
	p.addFloats(dst, p.column)
}

// tile computes height rows of a panel, with every sum in a register.
func (p *product) tile(height int, lanes []int) {
	// The registers hold the sums, then a row of b, then the factors from a.
	at := func(row, i int) vector { return vector{row*len(lanes) + i, lanes[i]} }
	firstFactor := (height + 1) * len(lanes)
	transfer := func(move func(vector, address), pointer register, stride string) {
		p.loadArgument(p.scratch, stride)
		for row := range height {
			for i := range lanes {
				move(at(row, i), address{base: pointer}.plus(i*p.lanes))
			}
			p.addFloats(pointer, p.scratch)
		}
	}

	transfer(p.load, p.add, "addStride")
	p.loadAddress(p.a, address{base: p.aTile})
	p.atColumn(p.b, "b")
	p.loadArgument(p.scratch, "k")
	again := p.newLabel("depth")
	p.label(again)
	for i := range lanes {
		p.load(at(height, i), address{base: p.b}.plus(i*p.lanes))
	}
	for row := range height {
		factor := firstFactor + row%(p.vectors-firstFactor)
		p.loadFactor(vector{factor, lanes[0]}, p.aRow.from(p.a, row))
		for i := range lanes {
			p.accumulate(at(row, i), at(height, i), vector{factor, lanes[i]})
		}
	}
	p.addFloats(p.a, p.aCol)
	p.addFloats(p.b, p.bStride)
	p.countDown(p.scratch, again)
	transfer(p.store, p.dst, "dstStride")

	p.loadAddress(p.aTile, p.aRow.from(p.aTile, height-1))
	p.loadAddress(p.aTile, p.aRow.from(p.aTile, 1))
}

// peak writes a loop of independent fused multiply-adds that touches no memory:
// the most that the processor can do.
func (g *generator) peak() {
	g.function("peak", "(rounds int)", func() {
		rounds, sums := g.argument("rounds"), min(constant.PeakFloats/g.lanes, g.vectors*3/4)
		for number := range sums + 1 {
			v := vector{number, g.lanes}
			g.binary(xor, v, v, v)
		}
		zero, again := vector{sums, g.lanes}, g.newLabel("round")
		g.label(again)
		for i := range constant.PeakFloats / g.lanes {
			g.accumulate(vector{i % sums, g.lanes}, zero, zero)
		}
		g.countDown(rounds, again)
	})
}
