// Package kriging fits the surrogate model of DACE (Lophaven, Nielsen and
// Søndergaard, "DACE: a Matlab Kriging toolbox", 2002):
//
//	y(x) = f(x)'β + z(x),  corr(z(a), z(b)) = exp(−Σₖ θₖ (aₖ − bₖ)²)
//
// Inputs and response are scaled to mean 0 and sample standard deviation 1, and
// θ acts on the scaled inputs. It is meant for up to a few hundred sites. FitRough
// fits a variant for responses that are less smooth.
package kriging

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Options says which model to fit. The zero value interpolates, with a constant trend.
type Options struct {
	Trend Trend
	// Theta fixes the correlation parameters. If it is nil, each is chosen by
	// maximum likelihood between MinTheta and MaxTheta (by default 0.1 and 20).
	Theta              []float64
	MinTheta, MaxTheta float64
	// Noise is the standard deviation of one observation, in the response's unit.
	// Its variance, as a share of the response's, is the nugget on the
	// correlation matrix's diagonal; a site seen k times gets 1/k of it.
	Noise float64
}

// The ways in which sound data may fail to give a model.
var (
	ErrTrend    = errors.New("kriging: the sites do not determine the trend")
	ErrSingular = errors.New("kriging: the correlation matrix is singular")
)

// Model is a fitted surrogate. It is safe for concurrent use.
type Model struct {
	*design
	*factors
}

// Fit fits a model to the responses y at some sites. Repeated sites are merged into their mean.
func Fit(sites [][]float64, y []float64, options Options) (*Model, error) {
	if err := check(sites, y, options); err != nil {
		return nil, err
	}
	d, err := newDesign(sites, y, options)
	if err != nil {
		return nil, err
	}
	theta := slices.Clone(options.Theta)
	if theta == nil {
		if theta, err = d.maximumLikelihoodTheta(options); err != nil {
			return nil, err
		}
	}
	f, err := d.factorise(theta)
	if err != nil {
		return nil, err
	}
	return &Model{d, f}, nil
}

func check(sites [][]float64, y []float64, options Options) error {
	if len(sites) == 0 || len(sites) != len(y) || len(sites[0]) == 0 {
		return fmt.Errorf("kriging: %d sites have %d responses", len(sites), len(y))
	}
	for i, site := range sites {
		if len(site) != len(sites[0]) {
			return fmt.Errorf("kriging: site %d has %d coordinates, not %d", i, len(site), len(sites[0]))
		}
		if sum := floats.Sum(site) + y[i]; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return fmt.Errorf("kriging: site %d or its response is not finite", i)
		}
	}
	if theta := options.Theta; theta != nil && (len(theta) != len(sites[0]) || floats.Min(theta) <= 0) {
		return fmt.Errorf("kriging: theta needs %d positive values", len(sites[0]))
	}
	return nil
}

// scale maps a variable to mean 0 and standard deviation 1.
type scale struct{ mean, sd float64 }

func scaleOf(values []float64) scale {
	if floats.Min(values) == floats.Max(values) {
		return scale{values[0], 1}
	}
	mean, sd := stat.MeanStdDev(values, nil)
	return scale{mean, sd}
}

func (s scale) apply(value float64) float64 { return (value - s.mean) / s.sd }

// design is the merged and scaled data.
type design struct {
	trend    Trend
	kernel   kernel
	inputs   []scale
	response scale
	sites    [][]float64
	y        []float64
	nuggets  []float64
}

func newDesign(sites [][]float64, y []float64, options Options) (*design, error) {
	sites, y, counts := merge(sites, y)
	d := &design{trend: options.Trend, kernel: gaussian, response: scaleOf(y)}
	column := make([]float64, len(sites))
	for k := range sites[0] {
		for i, site := range sites {
			column[i] = site[k]
		}
		d.inputs = append(d.inputs, scaleOf(column))
	}
	// DACE's own nugget only outweighs rounding.
	rounding := float64(10+len(sites)) * 0x1p-52
	noise := options.Noise / d.response.sd
	for i, site := range sites {
		d.sites = append(d.sites, d.scaled(site))
		d.y = append(d.y, d.response.apply(y[i]))
		d.nuggets = append(d.nuggets, rounding+noise*noise/counts[i])
	}
	if !d.trend.determinedBy(d.sites) {
		return nil, ErrTrend
	}
	return d, nil
}

func merge(sites [][]float64, y []float64) (distinct [][]float64, means, counts []float64) {
	for i, site := range sites {
		at := slices.IndexFunc(distinct, func(other []float64) bool { return slices.Equal(site, other) })
		if at < 0 {
			distinct, means, counts = append(distinct, site), append(means, y[i]), append(counts, 1)
			continue
		}
		counts[at]++
		means[at] += (y[i] - means[at]) / counts[at]
	}
	return distinct, means, counts
}

func (d *design) scaled(x []float64) []float64 {
	scaled := make([]float64, len(d.inputs))
	for k, input := range d.inputs {
		scaled[k] = input.apply(x[k])
	}
	return scaled
}

// kernel gives the correlation at a squared distance q, and its decay, which is −∂/∂q of that.
type kernel func(q float64) (correlation, decay float64)

func gaussian(q float64) (correlation, decay float64) {
	correlation = math.Exp(-q)
	return correlation, correlation
}

func squaredDistance(theta, a, b []float64) float64 {
	sum := 0.0
	for k := range theta {
		sum += theta[k] * (a[k] - b[k]) * (a[k] - b[k])
	}
	return sum
}
