// Package kernel holds DeepAR's float32 inner loops, once per instruction set.
//
// Every set performs the same correctly rounded operations in the same order on each
// element, and vectors never run along a sum, so all sets give the same bits.
package kernel

//go:generate go run ./gen

import (
	"fmt"
	"os"
	"strings"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel/constant"
)

// Lanes divides the width of every matrix and cell that the kernels write.
const Lanes = 8

// TileRows is the height of a product's register tile: multiples of it run fastest.
const TileRows = 5

// Set is the kernels of one instruction set. Strides passed to them count floats.
type Set struct {
	// Name is portable, avx2, avx512 or neon.
	Name string

	mulAdd       func(dst *float32, dstStride int, add *float32, addStride int, a *float32, aRow, aCol int, b *float32, bStride, m, n, k int)
	lstmForward  forwardFunc
	gruForward   forwardFunc
	lstmBackward backwardFunc
	gruBackward  backwardFunc
	dropout      func(dst, src *float32, n int, counter, threshold uint32, scale float32)
	peak         func(rounds int)
}

type (
	forwardFunc  func(upcoming, gates, before, state, output *float32, rows, width int)
	backwardFunc func(upcoming, gates, before, state, dOutput, carry, dGates *float32, rows, width int)
)

// Available lists the sets that this processor runs, slowest first.
func Available() []*Set {
	return append([]*Set{&portable}, native()...)
}

// Select returns the set that WATTFLOW_KERNELS names, or else the fastest.
func Select() (*Set, error) {
	sets := Available()
	want := strings.ToLower(strings.TrimSpace(os.Getenv("WATTFLOW_KERNELS")))
	if want == "" {
		return sets[len(sets)-1], nil
	}
	var names []string
	for _, set := range sets {
		if set.Name == want {
			return set, nil
		}
		names = append(names, set.Name)
	}
	return nil, fmt.Errorf("WATTFLOW_KERNELS is %q, but this processor runs only: %s", want, strings.Join(names, ", "))
}

// Matrix is a row-major view: element (i, j) is Data[i*Stride+j]. Stride 0 repeats one row.
type Matrix struct {
	Data   []float32
	Stride int
}

// Strided is a view in any order: element (i, j) is Data[i*Row+j*Col].
type Strided struct {
	Data     []float32
	Row, Col int
}

// first returns the address of data, having checked that it holds n floats.
func first(data []float32, n int) *float32 {
	_ = data[n-1]
	return &data[0]
}

func checkWidth(width int) {
	if width%Lanes != 0 {
		panic("kernel: a width is not a multiple of Lanes")
	}
}

// MulAdd sets the m×n matrix dst to add + a·b, where a is m×k and b is k×n. Each element
// takes k fused multiply-adds in rising order. add may be dst; m, n and k are positive.
func (s *Set) MulAdd(dst, add Matrix, a Strided, b Matrix, m, n, k int) {
	checkWidth(n)
	s.mulAdd(
		first(dst.Data, (m-1)*dst.Stride+n), dst.Stride,
		first(add.Data, (m-1)*add.Stride+n), add.Stride,
		first(a.Data, (m-1)*a.Row+(k-1)*a.Col+1), a.Row, a.Col,
		first(b.Data, (k-1)*b.Stride+n), b.Stride, m, n, k)
}

// Step is one time step of a recurrent layer for Rows sequences of Width cells.
type Step struct {
	// Gates has four blocks of Width a row: i, f, g, o for an LSTM; for a GRU the input's
	// part of n, then r, z and the state's part of n. Forward replaces these sums by the
	// values that Backward needs.
	Gates []float32
	// Before is the previous step's State.
	Before []float32
	// State is an LSTM's cell state. A GRU's is its output, and may be the same slice.
	State []float32
	// Upcoming, if not empty, starts the Gates of a step to come, which are fetched meanwhile.
	Upcoming []float32

	Rows, Width int
}

func (s *Step) upcoming() *float32 {
	if len(s.Upcoming) == 0 {
		return &s.Gates[0]
	}
	return &s.Upcoming[0]
}

// Forward applies the gates of an LSTM, or else a GRU, writing step.State and output.
func (s *Set) Forward(lstm bool, step *Step, output []float32) {
	checkWidth(step.Width)
	run, n := s.gruForward, step.Rows*step.Width
	if lstm {
		run = s.lstmForward
	}
	run(step.upcoming(), first(step.Gates, 4*n), first(step.Before, n), first(step.State, n), first(output, n), step.Rows, step.Width)
}

// Backward turns the gradient of a step's output into dGates, that of its gate sums.
// carry holds the gradient of State on entry, and that of Before on return.
func (s *Set) Backward(lstm bool, step *Step, dOutput, carry, dGates []float32) {
	checkWidth(step.Width)
	run, n := s.gruBackward, step.Rows*step.Width
	if lstm {
		run = s.lstmBackward
	}
	run(step.upcoming(), first(step.Gates, 4*n), first(step.Before, n), first(step.State, n),
		first(dOutput, n), first(carry, n), first(dGates, 4*n), step.Rows, step.Width)
}

// Dropout sets dst[i] to zero with probability rate, and else to src[i]/(1-rate). The choice
// is a hash of counter+i, so the backward pass repeats it without a stored mask.
func (s *Set) Dropout(dst, src []float32, counter uint32, rate float64) {
	n := len(src)
	checkWidth(n)
	s.dropout(first(dst, n), first(src, n), n, counter, uint32(rate*(1<<31)), float32(1/(1-rate)))
}

// Peak runs rounds of independent fused multiply-adds that touch no memory, and returns the
// floating-point operations done. Timing it measures the most that the set can reach.
func (s *Set) Peak(rounds int) float64 {
	rounds = max(rounds, 1)
	s.peak(rounds)
	return 2 * constant.PeakFloats * float64(rounds)
}
