// Package testfunctions has the standard problems of global optimisation, from Dixon and
// Szegö, "The global optimization problem: an introduction", 1978.
package testfunctions

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/bayesopt"
)

// Function is a problem whose minimum is known.
type Function struct {
	Name    string
	Space   bayesopt.Space
	At      func(x []float64) float64
	Minimum float64
	// Minimiser is a published point at which it has that minimum.
	Minimiser []float64
}

// Branin has three global minima.
var Branin = Function{
	Name: "Branin", Space: bayesopt.Space{{Low: -5, High: 10}, {Low: 0, High: 15}},
	Minimum: 5 / (4 * math.Pi), Minimiser: []float64{math.Pi, 2.275},
	At: func(x []float64) float64 {
		valley := x[1] - 5.1/(4*math.Pi*math.Pi)*x[0]*x[0] + 5/math.Pi*x[0] - 6
		return valley*valley + 10*(1-1/(8*math.Pi))*math.Cos(x[0]) + 10
	},
}

// Hartmann3 has four wells in three dimensions.
var Hartmann3 = hartmann("Hartmann-3", -3.86278, []float64{0.114614, 0.555649, 0.852547},
	[4][]float64{{3, 10, 30}, {0.1, 10, 35}, {3, 10, 30}, {0.1, 10, 35}},
	[4][]float64{{0.3689, 0.1170, 0.2673}, {0.4699, 0.4387, 0.7470}, {0.1091, 0.8732, 0.5547}, {0.0381, 0.5743, 0.8828}})

// Hartmann6 has four wells in six dimensions.
var Hartmann6 = hartmann("Hartmann-6", -3.32237, []float64{0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573},
	[4][]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}},
	[4][]float64{
		{0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886}, {0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991},
		{0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650}, {0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381},
	})

func hartmann(name string, minimum float64, minimiser []float64, steepness, centres [4][]float64) Function {
	at := func(x []float64) (sum float64) {
		for well, depth := range [4]float64{1, 1.2, 3, 3.2} {
			distance := 0.0
			for k, centre := range centres[well] {
				distance += steepness[well][k] * (x[k] - centre) * (x[k] - centre)
			}
			sum -= depth * math.Exp(-distance)
		}
		return sum
	}
	return Function{name, slices.Repeat(bayesopt.Space{{High: 1}}, len(minimiser)), at, minimum, minimiser}
}
