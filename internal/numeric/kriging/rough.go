package kriging

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/internal/numeric/sqp"
)

// ErrConstant says that all the responses are equal, which tells nothing of their spread.
var ErrConstant = errors.New("kriging: the response is constant")

// The priors of FitRough are normal in the logarithms. A few sites leave the likelihood nearly
// flat, and its maximum then often lies at a bound, where it says that an input has no effect.
const (
	// typicalLength is the prior's median correlation length, 1/√θ, as a share of the cube's
	// diagonal; logThetaSD lets two standard deviations multiply or divide that by 4.5.
	typicalLength, logThetaSD = 0.3, 1.5
	// The nugget's prior is wide: from an exact response to one that is mostly noise.
	typicalNugget, logNuggetSD = 1e-4, 4.0
	minNugget, maxNugget       = 1e-8, 1.0
	// noisyNugget starts a second search, since noise and short lengths explain the same data.
	noisyNugget = 0.05
	// priorWidths bounds log θ, in standard deviations of its prior.
	priorWidths = 4
	// roughIterations finds the estimates far more closely than the data determine them.
	roughIterations = 25
)

// matern is the Matérn correlation with ν = 5/2, whose paths have only two derivatives.
func matern(q float64) (correlation, decay float64) {
	s := math.Sqrt(5 * q)
	fall := math.Exp(-s)
	return (1 + s + s*s/3) * fall, 5.0 / 6 * (1 + s) * fall
}

// FitRough fits a model to a response with kinks, steps or noise, at sites in the unit cube.
// It has a constant trend and the Matérn 5/2 correlation (Rasmussen and Williams, "Gaussian
// processes for machine learning", 2006). θ and the nugget are maximum a posteriori estimates.
func FitRough(sites [][]float64, y []float64) (*Model, error) {
	if err := check(sites, y, Options{}); err != nil {
		return nil, err
	}
	sites, y, _ = merge(sites, y)
	if floats.Min(y) == floats.Max(y) {
		return nil, ErrConstant
	}
	n := len(sites[0])
	d := &design{kernel: matern, inputs: slices.Repeat([]scale{{0, 1}}, n), response: scaleOf(y), sites: sites}
	for _, value := range y {
		d.y = append(d.y, d.response.apply(value))
	}
	logTheta := -math.Log(typicalLength * typicalLength * float64(n))
	at := func(logTheta, nugget float64) []float64 {
		return append(slices.Repeat([]float64{logTheta}, n), math.Log(nugget))
	}
	typical := at(logTheta, typicalNugget)
	best, err := sqp.MultiStart(sqp.Problem{
		Objective: func(logs, grad []float64) float64 { return d.negativeLogPosterior(logs, typical, grad) },
		Lower:     at(logTheta-priorWidths*logThetaSD, minNugget), Upper: at(logTheta+priorWidths*logThetaSD, maxNugget),
		MaxIterations: roughIterations,
	}, [][]float64{typical, at(logTheta, noisyNugget)})
	if err != nil {
		return nil, ErrSingular
	}
	d.nuggets = slices.Repeat([]float64{math.Exp(best.X[n])}, len(sites))
	f, err := d.factorise(exp(best.X[:n]))
	if err != nil {
		return nil, err
	}
	return &Model{d, f}, nil
}

// negativeLogPosterior takes the logarithms of θ and then of the nugget, and their priors' means.
func (d *design) negativeLogPosterior(logs, typical, grad []float64) float64 {
	n, half := len(d.inputs), float64(len(d.sites))/2
	d.nuggets = slices.Repeat([]float64{math.Exp(logs[n])}, len(d.sites))
	value := half * d.logPsiAt(logs[:n], grad)
	for k := range logs {
		sd := logThetaSD
		if k == n {
			sd = logNuggetSD
		}
		z := (logs[k] - typical[k]) / sd
		value += z * z / 2
		grad[k] = half*grad[k] + z/sd
	}
	return value
}

// Believing returns the model as it would be if its predictions at some sites had come true. It
// predicts the same, with no doubt left at those sites. This is the Kriging believer of
// Ginsbourger, Le Riche and Carraro, "Kriging is well-suited to parallelize optimization", 2010.
func (m *Model) Believing(sites ...[]float64) (*Model, error) {
	d := *m.design
	d.sites, d.y, d.nuggets = slices.Clone(d.sites), slices.Clone(d.y), slices.Clone(d.nuggets)
	for _, site := range sites {
		d.sites = append(d.sites, d.scaled(site))
		d.y = append(d.y, d.response.apply(m.Predict(site, nil)))
		d.nuggets = append(d.nuggets, minNugget)
	}
	f, err := d.factorise(m.theta)
	if err != nil {
		return nil, err
	}
	f.variance = m.variance // a belief is no evidence of how much the response varies
	return &Model{&d, f}, nil
}
