package m5p_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/wattflow/wattflow/internal/numeric/m5p"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func fit(t *testing.T, x [][]float64, y []float64) m5p.Tree {
	t.Helper()
	tree, err := m5p.Fit(t.Context(), x, y)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func sample(seed int64, rows int, f func(a, b float64) float64) (x [][]float64, y []float64) {
	random := rng.New(seed, "sample")
	for range rows {
		a, b := random.Float64(), random.Float64()
		x, y = append(x, []float64{a, b}), append(y, f(a, b)+0.05*random.NormFloat64())
	}
	return x, y
}

func plane(a, b float64) float64 { return 1 + 2*a - 3*b }
func hinge(a, b float64) float64 { return 6*math.Abs(a-0.5) + b }

func TestLeastSquaresEqualsQR(t *testing.T) {
	for seed := range int64(20) {
		x, y := sample(seed, 4+int(seed), hinge)
		design := mat.NewDense(len(x), 3, nil)
		for i, row := range x {
			design.SetRow(i, []float64{1, row[0], row[1]})
		}
		var want mat.VecDense
		got, err := m5p.LeastSquares(x, y)
		if err := errors.Join(err, want.SolveVec(design, mat.NewVecDense(len(y), y))); err != nil {
			t.Fatal(err)
		}
		if !mat.EqualApprox(mat.NewVecDense(3, append([]float64{got.Intercept}, got.Weights...)), &want, 1e-9) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want.RawVector().Data)
		}
	}
}

func TestCollinearAndConstantColumnsDoNoHarm(t *testing.T) {
	widen := func(row []float64) []float64 {
		a, b := row[0], row[1]
		return []float64{7, a, b, a, 1e6 + 1e3*b, 0, a + 0.3 - a, math.NaN()}
	}
	x, y := sample(1, 400, hinge)
	var wide, summed [][]float64
	for _, row := range x {
		wide, summed = append(wide, widen(row)), append(summed, []float64{row[0], row[1], row[0] + row[1]})
	}
	tree, wideTree := fit(t, x, y), fit(t, wide, y)
	line, err1 := m5p.LeastSquares(x, y)
	summedLine, err2 := m5p.LeastSquares(summed, y)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	fresh, _ := sample(2, 200, hinge)
	for _, row := range fresh {
		if got, want := wideTree.Predict(widen(row)), tree.Predict(row); !(math.Abs(got-want) < 1e-6) {
			t.Fatalf("the tree gives %v at %v, and %v without the extra columns", got, row, want)
		}
		if got, want := summedLine.Predict(append(row, row[0]+row[1])), line.Predict(row); !(math.Abs(got-want) < 1e-9) {
			t.Fatalf("the line gives %v at %v, and %v without the extra column", got, row, want)
		}
	}
}

func TestPruningLeavesAPlaneWhole(t *testing.T) {
	x, y := sample(1, 500, plane)
	if tree := fit(t, x, y); len(tree.Nodes) != 1 || math.Abs(tree.Predict([]float64{2, 2})-plane(2, 2)) > 0.05 {
		t.Errorf("got %q", tree.Lines([]string{"a", "b"}))
	}
}

// The root's line through a step at x = 14.5 is -7/31 + 45/899 x, and each
// half has 15 rows, so it counts as much as the leaf's constant.
func TestSmoothingAndPrinting(t *testing.T) {
	var x [][]float64
	var y []float64
	for i := range 30 {
		x, y = append(x, []float64{float64(i)}), append(y, float64(i/15))
	}
	want := []string{"x <= 14.5: -0.1129 + 0.025028 * x (15 rows)", "x > 14.5: 0.3871 + 0.025028 * x (15 rows)"}
	if got := fit(t, x, y).Lines([]string{"x"}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSmallAndBadData(t *testing.T) {
	if got := fit(t, [][]float64{{1}}, []float64{3}).Predict([]float64{9}); got != 3 {
		t.Errorf("one row gave %v", got)
	}
	if got := fit(t, make([][]float64, 5), []float64{1, 2, 3, 4, 5}).Predict(nil); got != 3 {
		t.Errorf("no inputs gave %v", got)
	}
	for _, x := range [][][]float64{nil, {{1}, {1, 2}}, {{1}, {math.Inf(1)}}} {
		if _, err := m5p.Fit(t.Context(), x, []float64{1, 2}); err == nil {
			t.Errorf("%v was accepted", x)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m5p.Fit(ctx, [][]float64{{1}}, []float64{1}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
}
