package kernel

import (
	"math"
	"unsafe"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel/constant"
)

// portable defines the results that the assembly must match. Its float32(…) conversions
// stop the compiler from fusing a product into a sum.
var portable = Set{
	Name:         "portable",
	mulAdd:       mulAddPortable,
	lstmForward:  lstmForwardPortable,
	gruForward:   gruForwardPortable,
	lstmBackward: lstmBackwardPortable,
	gruBackward:  gruBackwardPortable,
	dropout:      dropoutPortable,
	peak:         peakPortable,
}

// fma returns a·b + c, rounded once if the result is normal. The product is exact in
// float64, so only a sum that lands halfway between two float32s can round wrongly.
func fma(a, b, c float32) float32 {
	product := float64(a) * float64(b)
	sum := product + float64(c)
	if isHalfway(sum) {
		sum = breakTie(product, float64(c))
	}
	return float32(sum)
}

func isHalfway(x float64) bool { return math.Float64bits(x)<<35 == 1<<63 }

// breakTie returns x + y, moved one place towards the exact sum (Knuth's two-sum).
func breakTie(x, y float64) float64 {
	sum := x + y
	part := sum - x
	lost := (x - (sum - part)) + (y - part)
	if lost == 0 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}

func mulAddPortable(dst *float32, dstStride int, add *float32, addStride int, a *float32, aRow, aCol int, b *float32, bStride, m, n, k int) {
	dsts, adds := unsafe.Slice(dst, (m-1)*dstStride+n), unsafe.Slice(add, (m-1)*addStride+n)
	as, bs := unsafe.Slice(a, (m-1)*aRow+(k-1)*aCol+1), unsafe.Slice(b, (k-1)*bStride+n)
	for i := range m {
		row := dsts[i*dstStride:][:n]
		copy(row, adds[i*addStride:][:n])
		for p := range k {
			addScaled(row, as[i*aRow+p*aCol], bs[p*bStride:][:n])
		}
	}
}

// addScaled is fma over a row, written out because fma is too large to inline.
func addScaled(row []float32, scale float32, x []float32) {
	row = row[:len(x)]
	for j, value := range x {
		product := float64(scale) * float64(value)
		sum := product + float64(row[j])
		if isHalfway(sum) {
			sum = breakTie(product, float64(row[j]))
		}
		row[j] = float32(sum)
	}
}

// onePlusExp returns 1 + e^-x, the reciprocal of the sigmoid.
func onePlusExp(x float32) float32 {
	x = min(max(x, -constant.Limit), constant.Limit)
	rounded := fma(x, constant.MinusLog2E, constant.Rounder)
	r := fma(x, constant.MinusLog2E, constant.Rounder-rounded)
	p := constant.Exp2[0]
	for _, c := range constant.Exp2[1:] {
		p = fma(p, r, c)
	}
	return fma(p, math.Float32frombits(math.Float32bits(rounded)<<constant.MantissaBits), 1)
}

// sigmoids returns the sigmoids of x and y for the price of one division.
func sigmoids(x, y float32) (float32, float32) {
	a, b := onePlusExp(x), onePlusExp(y)
	both := 1 / (a * b)
	return float32(both * b), float32(both * a)
}

func tanh(x float32) float32 { return 2/onePlusExp(x+x) - 1 }

func flush(x float32) float32 { return float32(float32(x)+constant.Flush) - constant.Flush }

// sigmoidSlope and tanhSlope take the function's value.
func sigmoidSlope(s float32) float32 { return fma(-s, s, s) }
func tanhSlope(t float32) float32    { return fma(-t, t, 1) }

// eachCell calls visit with each cell's index, and that of its first gate.
func eachCell(rows, width int, visit func(cell, gate int)) {
	for row := range rows {
		for j := range width {
			visit(row*width+j, 4*row*width+j)
		}
	}
}

func lstmForwardPortable(_, gates, before, state, output *float32, rows, w int) {
	n := rows * w
	gs, old, cs, hs := unsafe.Slice(gates, 4*n), unsafe.Slice(before, n), unsafe.Slice(state, n), unsafe.Slice(output, n)
	eachCell(rows, w, func(cell, at int) {
		i, f := sigmoids(gs[at], gs[at+w])
		g, o := sigmoids(gs[at+2*w]+gs[at+2*w], gs[at+3*w])
		g = fma(g, 2, -1)
		gs[at], gs[at+w], gs[at+2*w], gs[at+3*w] = i, f, g, o
		cs[cell] = flush(fma(f, old[cell], i*g))
		hs[cell] = o * tanh(cs[cell])
	})
}

func lstmBackwardPortable(_, gates, before, state, dOutput, carry, dGates *float32, rows, w int) {
	n := rows * w
	gs, old, cs := unsafe.Slice(gates, 4*n), unsafe.Slice(before, n), unsafe.Slice(state, n)
	dhs, carried, ds := unsafe.Slice(dOutput, n), unsafe.Slice(carry, n), unsafe.Slice(dGates, 4*n)
	eachCell(rows, w, func(cell, at int) {
		i, f, g, o := gs[at], gs[at+w], gs[at+2*w], gs[at+3*w]
		dh, t := dhs[cell], tanh(cs[cell])
		dc := fma(dh*o, tanhSlope(t), carried[cell])
		ds[at] = flushed(dc*g, sigmoidSlope(i))
		ds[at+w] = flushed(dc*old[cell], sigmoidSlope(f))
		ds[at+2*w] = flushed(dc*i, tanhSlope(g))
		ds[at+3*w] = flushed(dh*t, sigmoidSlope(o))
		carried[cell] = flushed(dc, f)
	})
}

// flushed is flush(a·b) with no denormal on the way.
func flushed(a, b float32) float32 { return fma(a, b, constant.Flush) - constant.Flush }

func gruForwardPortable(_, gates, before, state, output *float32, rows, w int) {
	n := rows * w
	gs, old, states, hs := unsafe.Slice(gates, 4*n), unsafe.Slice(before, n), unsafe.Slice(state, n), unsafe.Slice(output, n)
	eachCell(rows, w, func(cell, at int) {
		r, z := sigmoids(gs[at+w], gs[at+2*w])
		fresh := tanh(fma(r, gs[at+3*w], gs[at]))
		gs[at], gs[at+w], gs[at+2*w] = fresh, r, z
		h := flush(fma(z, old[cell]-fresh, fresh))
		states[cell], hs[cell] = h, h
	})
}

func gruBackwardPortable(_, gates, before, _, dOutput, carry, dGates *float32, rows, w int) {
	n := rows * w
	gs, old := unsafe.Slice(gates, 4*n), unsafe.Slice(before, n)
	dhs, carried, ds := unsafe.Slice(dOutput, n), unsafe.Slice(carry, n), unsafe.Slice(dGates, 4*n)
	eachCell(rows, w, func(cell, at int) {
		fresh, r, z, recalled := gs[at], gs[at+w], gs[at+2*w], gs[at+3*w]
		dh := dhs[cell] + carried[cell]
		dFresh := flushed(fma(-dh, z, dh), tanhSlope(fresh))
		ds[at] = dFresh
		ds[at+w] = flushed(dFresh*recalled, sigmoidSlope(r))
		ds[at+2*w] = flushed(dh*(old[cell]-fresh), sigmoidSlope(z))
		ds[at+3*w] = flushed(dFresh, r)
		carried[cell] = flushed(dh, z)
	})
}

func dropoutPortable(dst, src *float32, n int, counter, threshold uint32, scale float32) {
	dsts := unsafe.Slice(dst, n)
	for i, x := range unsafe.Slice(src, n) {
		hash := counter + uint32(i)
		hash = (hash ^ hash>>constant.HashShift1) * constant.HashTimes1
		hash = (hash ^ hash>>constant.HashShift2) * constant.HashTimes2
		dsts[i] = 0
		if hash>>1 >= threshold {
			dsts[i] = x * scale
		}
	}
}

func peakPortable(rounds int) {
	var sums, zeros [constant.PeakFloats]float32
	for range rounds {
		addScaled(sums[:], 1, zeros[:])
	}
}
