package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func normals(random *rand.Rand, n int, size float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(size * random.NormFloat64())
	}
	return values
}

// matchPortable runs body on a copy of the buffers for each set, and wants the portable
// set's bits in all of them, so that a write out of bounds shows too.
func matchPortable(t *testing.T, what any, buffers [][]float32, body func(set *Set, buffers [][]float32)) {
	t.Helper()
	var want [][]float32
	for _, set := range Available() {
		var got [][]float32
		for _, buffer := range buffers {
			got = append(got, slices.Clone(buffer))
		}
		if body(set, got); want == nil {
			want = got
		}
		for b := range want {
			for i := range want[b] {
				if math.Float32bits(got[b][i]) != math.Float32bits(want[b][i]) {
					t.Fatalf("%s, %v: buffer %d has %g at %d, portable has %g", set.Name, what, b, got[b][i], i, want[b][i])
				}
			}
		}
	}
}

func TestMulAdd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := Lanes; n <= 21*Lanes; n += Lanes {
		for m := 1; m <= 14; m++ {
			k := 1 + random.IntN(23)
			dstStride, bStride, addStride := n+random.IntN(5), n+random.IntN(5), random.IntN(2)*(n+3)
			aRow, aCol := k+random.IntN(3), 1
			if random.IntN(2) == 0 {
				aRow, aCol = 1, m+random.IntN(3)
			}
			add, a, b := normals(random, m*addStride+n, 1), normals(random, m*aRow+k*aCol, 1), normals(random, k*bStride, 1)
			matchPortable(t, []int{m, n, k}, [][]float32{normals(random, (m+1)*dstStride, 1)}, func(set *Set, dst [][]float32) {
				set.MulAdd(Matrix{dst[0], dstStride}, Matrix{add, addStride}, Strided{a, aRow, aCol}, Matrix{b, bStride}, m, n, k)
				for cell := range m * n {
					i, j := cell/n, cell%n
					want := float64(add[i*addStride+j])
					for p := range k {
						want += float64(a[i*aRow+p*aCol]) * float64(b[p*bStride+j])
					}
					if got := dst[0][i*dstStride+j]; math.Abs(float64(got)-want) > 1e-5 {
						t.Fatalf("%s, %d×%d×%d: element %d,%d is %g, want %g", set.Name, m, n, k, i, j, got, want)
					}
				}
			})
		}
	}
}

func TestCellsMatchPortable(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for width := Lanes; width <= 15*Lanes; width += Lanes {
		for _, size := range []float64{1e-9, 1, 30, 1e9} {
			rows := 1 + random.IntN(6)
			var buffers [][]float32
			for _, blocks := range []int{4, 1, 1, 1, 1, 1, 4} {
				buffers = append(buffers, normals(random, blocks*rows*width+16, size))
			}
			for _, lstm := range []bool{true, false} {
				matchPortable(t, []any{rows, width, size, lstm}, buffers, func(set *Set, b [][]float32) {
					step := Step{Gates: b[0], Before: b[1], State: b[2], Rows: rows, Width: width}
					set.Forward(lstm, &step, b[3])
					set.Backward(lstm, &step, b[4], b[5], b[6])
				})
			}
		}
	}
}

func TestCellsPassOnNaN(t *testing.T) {
	for _, set := range Available() {
		for gate := range 4 {
			for _, lstm := range []bool{true, false} {
				step := Step{Gates: make([]float32, 4*Lanes), Before: make([]float32, Lanes), State: make([]float32, Lanes), Rows: 1, Width: Lanes}
				step.Gates[gate*Lanes] = float32(math.NaN())
				output := make([]float32, Lanes)
				set.Forward(lstm, &step, output)
				if !math.IsNaN(float64(output[0])) || output[1] != 0 {
					t.Errorf("%s, gate %d, lstm %v: output is %v, want NaN and then zeros", set.Name, gate, lstm, output)
				}
			}
		}
	}
}

func TestActivationsAreAccurate(t *testing.T) {
	for x := float32(-40); x < 40; x += 0.0037 {
		got, mirrored := sigmoids(x, -x)
		want := 1 / (1 + math.Exp(-float64(x)))
		if off := max(math.Abs(float64(got)-want), math.Abs(float64(mirrored)+want-1)); off > 3e-7 {
			t.Fatalf("the sigmoid of %g is off by %g", x, off)
		}
		if off := math.Abs(float64(tanh(x)) - math.Tanh(float64(x))); off > 3e-7 {
			t.Fatalf("tanh(%g) is off by %g", x, off)
		}
	}
}

func TestStatesAndGradientsDecayToZeroWithoutDenormals(t *testing.T) {
	for _, set := range Available() {
		for _, lstm := range []bool{true, false} {
			state, carry := slices.Repeat([]float32{1}, Lanes), slices.Repeat([]float32{1}, Lanes)
			output, dGates := make([]float32, Lanes), make([]float32, 4*Lanes)
			for range 60 {
				step := Step{Gates: make([]float32, 4*Lanes), Before: slices.Clone(state), State: state, Rows: 1, Width: Lanes}
				set.Forward(lstm, &step, output)
				set.Backward(lstm, &step, make([]float32, Lanes), carry, dGates)
			}
			// Halving alone would leave 2^-60.
			if state[0] != 0 || carry[0] != 0 {
				t.Errorf("%s, lstm %v: state %g, gradient %g", set.Name, lstm, state[0], carry[0])
			}
		}
	}
}

func TestProductsRoundOnce(t *testing.T) {
	// The products fall just short of half a unit of c, which float64 rounds to a false tie.
	for _, c := range []float32{1, 1 + 0x1p-23, -1, -1 - 0x1p-23} {
		for _, a := range []float32{1 + 0x1p-23, -1 - 0x1p-23, 1} {
			for _, b := range []float32{0x1p-24 - 0x1p-47, 0x1p-24} {
				exact := new(big.Float).SetPrec(200).SetFloat64(float64(a) * float64(b))
				want, _ := exact.Add(exact, big.NewFloat(float64(c))).Float32()
				for _, set := range Available() {
					for col := range Lanes {
						sums, factors := Matrix{Data: make([]float32, Lanes)}, Matrix{Data: make([]float32, Lanes)}
						sums.Data[col], factors.Data[col] = c, b
						if set.MulAdd(sums, sums, Strided{Data: []float32{a}}, factors, 1, Lanes, 1); sums.Data[col] != want {
							t.Errorf("%s: %x·%x + %x gives %x, want %x", set.Name, a, b, c, sums.Data[col], want)
						}
					}
				}
			}
		}
	}
}

func TestDropout(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for n := Lanes; n <= 15*Lanes; n += Lanes {
		for _, rate := range []float64{0, 0.1, 0.999} {
			src := normals(random, n, 1)
			matchPortable(t, []any{n, rate}, [][]float32{normals(random, n+16, 1)}, func(set *Set, dst [][]float32) {
				set.Dropout(dst[0], src, math.MaxUint32-20, rate)
			})
		}
	}
	values := slices.Repeat([]float32{3}, 100_000)
	portable.Dropout(values, values, 7, 0.25)
	var dropped, pairs float64
	for i, x := range values[1:] {
		switch {
		case x == 0 && values[i] == 0:
			dropped, pairs = dropped+1, pairs+1
		case x == 0:
			dropped++
		case x != 4:
			t.Fatalf("a kept 3 became %g, want 4", x)
		}
	}
	if math.Abs(dropped/1e5-0.25) > 0.005 || math.Abs(pairs/1e5-0.0625) > 0.004 {
		t.Errorf("dropped %g of the values and %g of the pairs, want 1/4 and 1/16", dropped/1e5, pairs/1e5)
	}
}

func TestSelect(t *testing.T) {
	sets := Available()
	for _, want := range sets {
		t.Log("available:", want.Name)
		t.Setenv("WATTFLOW_KERNELS", strings.ToUpper(want.Name))
		if got, err := Select(); got != want {
			t.Errorf("asking for %s gave %v, %v", want.Name, got, err)
		}
	}
	t.Setenv("WATTFLOW_KERNELS", "")
	if got, err := Select(); got != sets[len(sets)-1] {
		t.Errorf("the default is %v, %v", got, err)
	}
	t.Setenv("WATTFLOW_KERNELS", "sse9")
	if _, err := Select(); err == nil || !strings.Contains(err.Error(), `"sse9"`) || !strings.Contains(err.Error(), "portable") {
		t.Errorf("an unknown name gave %v", err)
	}
}
