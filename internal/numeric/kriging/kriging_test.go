package kriging

import (
	"encoding/csv"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/internal/testenv"
)

// reference reads a table under its header. A trend's name becomes its degree.
func reference(t *testing.T, name string, comma rune) (rows [][]float64) {
	file, err := os.Open(testenv.Data(t, "regression/kriging/"+name))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	reader := csv.NewReader(file)
	reader.Comma = comma
	records, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := make([]float64, len(record))
		for i, cell := range record {
			if row[i], err = strconv.ParseFloat(cell, 64); err != nil {
				row[i] = float64(slices.Index([]string{"constant", "linear", "quadratic"}, cell))
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func toolboxData(t *testing.T) (sites [][]float64, y []float64) {
	for _, row := range reference(t, "dace-data1.csv", ',') {
		sites, y = append(sites, row[:2]), append(y, row[2])
	}
	return sites, y
}

func mustFit(t *testing.T, sites [][]float64, y []float64, options Options) *Model {
	t.Helper()
	m, err := Fit(sites, y, options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMatchesTheDACEToolbox(t *testing.T) {
	sites, y := toolboxData(t)
	for _, row := range reference(t, "EXPECTED.tsv", '\t') {
		m := mustFit(t, sites, y, Options{Trend: Trend(row[0]), Theta: row[1:3]})
		x, grad := row[6:8], make([]float64, 2)
		prediction := m.Predict(x, grad)
		got := []float64{
			math.Exp(m.logPsi()), m.beta[0], m.variance * m.response.sd * m.response.sd,
			x[0], x[1], prediction, m.Variance(x), grad[0], grad[1],
		}
		if !floats.EqualApprox(got, row[3:], 1e-8) {
			t.Errorf("trend %v:\n got %v\nwant %v", row[0], got, row[3:])
		}
	}
}

// The toolbox's own coarse search stops at ψ = 0.041968.
func TestSearchPassesTheDACEToolbox(t *testing.T) {
	sites, y := toolboxData(t)
	m := mustFit(t, sites, y, Options{})
	if psi := math.Exp(m.logPsi()); psi > 0.03698 {
		t.Errorf("ψ is %v at θ = %v; (1.2769, 5.0706) gives 0.036979", psi, m.theta)
	}
}

func wave(x []float64) float64 { return math.Sin(x[0]) + 0.02*x[1]*x[1] }

func sample(n int, noise float64) (sites [][]float64, y []float64) {
	r := rand.New(rand.NewPCG(3, 4))
	for range n {
		site := []float64{6 * r.Float64(), 10 * r.Float64()}
		sites, y = append(sites, site), append(y, wave(site)+noise*r.NormFloat64())
	}
	return sites, y
}

func TestInterpolatesWithExactGradients(t *testing.T) {
	sites, y := sample(12, 0)
	central := &fd.Settings{Formula: fd.Central}
	for trend := Constant; trend <= Quadratic; trend++ {
		m := mustFit(t, sites, y, Options{Trend: trend})
		for i, site := range sites {
			if got := m.Predict(site, nil); math.Abs(got-y[i]) > 1e-7 || m.Variance(site) > 1e-8 {
				t.Errorf("trend %d, site %d: %v with variance %v, want %v", trend, i, got, m.Variance(site), y[i])
			}
		}
		for name, f := range map[string]func(x, grad []float64) float64{"prediction": m.Predict, "misfit": m.logPsiAt} {
			x, got := []float64{0.3, 0.8}, make([]float64, 2)
			f(x, got)
			want := fd.Gradient(nil, func(x []float64) float64 { return f(x, make([]float64, 2)) }, x, central)
			if !floats.EqualApprox(got, want, 1e-5) {
				t.Errorf("trend %d: the %s's gradient is %v, want %v", trend, name, got, want)
			}
		}
	}
}

func TestNuggetFiltersNoise(t *testing.T) {
	const noise = 0.2
	sites, y := sample(60, noise)
	m := mustFit(t, sites, y, Options{Noise: noise})
	sum := 0.0
	for _, site := range sites {
		sum += math.Pow(m.Predict(site, nil)-wave(site), 2)
	}
	if rms := math.Sqrt(sum / float64(len(sites))); rms > 0.7*noise {
		t.Errorf("the error at the sites is %v, with noise of %v", rms, noise)
	}
}

func TestDegenerateData(t *testing.T) {
	line := [][]float64{{1, 1}, {2, 2}, {4, 4}, {2, 2}}
	if got := mustFit(t, line, []float64{1, 2, 5, 4}, Options{}).Predict(line[1], nil); math.Abs(got-3) > 1e-9 {
		t.Errorf("a site seen as 2 and 4 is predicted as %v", got)
	}
	for _, n := range []int{1, 4} {
		if got := mustFit(t, line[:n], slices.Repeat([]float64{0.1}, n), Options{Noise: 0.1}).Predict([]float64{9, 0}, nil); got != 0.1 {
			t.Errorf("%d responses of 0.1 predict %v", n, got)
		}
	}
	if _, err := Fit(line, []float64{1, 2, 3, 4}, Options{Trend: Linear}); !errors.Is(err, ErrTrend) {
		t.Errorf("a plane through a line gave %v", err)
	}
	if _, err := Fit(line, []float64{1, math.NaN(), 3, 4}, Options{}); err == nil {
		t.Error("NaN was accepted")
	}
}
