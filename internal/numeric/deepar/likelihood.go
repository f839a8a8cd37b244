package deepar

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// family is a likelihood. Its functions take the head's raw outputs and the window's scale;
// values are in the caller's units.
type family struct {
	outputs int
	// loss returns the negative log-likelihood of y, and its gradient in the raw outputs.
	loss func(raw []float32, y, scale float64) (float64, [3]float64)
	mean func(raw []float32, scale float64) float64
	draw func(raw []float32, scale float64, random *rand.Rand) float64
}

var families = map[Likelihood]*family{
	Gaussian:         {2, gaussianLoss, location, gaussianDraw},
	StudentT:         {3, studentLoss, location, studentDraw},
	NegativeBinomial: {2, countLoss, countMean, countDraw},
}

// minPositive is the least spread, mean count or shape. Without it a run of equal values,
// such as a night's zeros, would have an unbounded likelihood.
const minPositive = 1e-3

// positive returns minPositive + log(1 + e^raw), and its derivative.
func positive(raw float32) (value, slope float64) {
	x := float64(raw)
	if x > 30 {
		return minPositive + x, 1
	}
	e := math.Exp(x)
	return minPositive + math.Log(1+e), e / (1 + e)
}

func location(raw []float32, scale float64) float64 { return float64(raw[0]) * scale }

// gaussianLoss is log σ + z²/2 + log(2π)/2, where z = (y/scale - μ)/σ.
func gaussianLoss(raw []float32, y, scale float64) (float64, [3]float64) {
	const halfLog2Pi = 0.9189385332046728
	sigma, slope := positive(raw[1])
	inverse := 1 / sigma
	z := (y/scale - float64(raw[0])) * inverse
	return math.Log(sigma) + z*z/2 + halfLog2Pi, [3]float64{-z * inverse, (1 - z*z) * inverse * slope}
}

func gaussianDraw(raw []float32, scale float64, random *rand.Rand) float64 {
	sigma, _ := positive(raw[1])
	return (float64(raw[0]) + sigma*random.NormFloat64()) * scale
}

// studentLoss is log σ + log(νπ)/2 + log Γ(ν/2) - log Γ((ν+1)/2) + (ν+1)/2·log(1 + z²/ν).
func studentLoss(raw []float32, y, scale float64) (float64, [3]float64) {
	sigma, sigmaSlope := positive(raw[1])
	nu, nuSlope := positive(raw[2])
	nu += 2
	z := (y/scale - float64(raw[0])) / sigma
	tail, pull := math.Log(1+z*z/nu), (nu+1)/(nu+z*z)
	loss := math.Log(sigma*sigma*nu*math.Pi)/2 + logGamma(nu/2) - logGamma((nu+1)/2) + (nu+1)/2*tail
	dNu := (mathext.Digamma(nu/2) - mathext.Digamma((nu+1)/2) + tail + (1-pull*z*z)/nu) / 2
	return loss, [3]float64{-pull * z / sigma, (1 - pull*z*z) / sigma * sigmaSlope, dNu * nuSlope}
}

func studentDraw(raw []float32, scale float64, random *rand.Rand) float64 {
	sigma, _ := positive(raw[1])
	nu, _ := positive(raw[2])
	return distuv.StudentsT{Mu: float64(raw[0]), Sigma: sigma, Nu: nu + 2, Src: random}.Rand() * scale
}

// countLoss is that of a negative binomial with mean μ and variance μ + μ²/r, where 1/r is
// the paper's shape α.
func countLoss(raw []float32, y, scale float64) (float64, [3]float64) {
	mean, meanSlope := positive(raw[0])
	shape, shapeSlope := positive(raw[1])
	mu, r := mean*scale, math.Sqrt(scale)/shape
	logOdds := math.Log1p(mu / r)
	loss, dR := r*logOdds, logOdds+(y-mu)/(r+mu)
	if y > 0 {
		loss += logGamma(r) + logGamma(y+1) - logGamma(y+r) + y*math.Log1p(r/mu)
		dR += mathext.Digamma(r) - mathext.Digamma(y+r)
	}
	dMu := r * (mu - y) / (mu * (r + mu))
	return loss, [3]float64{dMu * scale * meanSlope, -dR * r / shape * shapeSlope}
}

func countMean(raw []float32, scale float64) float64 {
	mean, _ := positive(raw[0])
	return mean * scale
}

// countDraw draws from a Poisson distribution whose rate is drawn from a gamma distribution.
func countDraw(raw []float32, scale float64, random *rand.Rand) float64 {
	shape, _ := positive(raw[1])
	r := math.Sqrt(scale) / shape
	rate := distuv.Gamma{Alpha: r, Beta: r / countMean(raw, scale), Src: random}.Rand()
	// Beyond this a float32 cannot show the Poisson's spread.
	const hugeRate = 1e15
	if rate > 0 && rate < hugeRate {
		return distuv.Poisson{Lambda: rate, Src: random}.Rand()
	}
	return rate
}

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}
