package m5p

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Linear is the model Intercept + Σ Weights[j] x[j].
type Linear struct {
	Intercept float64
	Weights   []float64
}

// Predict returns the model's value for inputs of which none is missing.
func (l Linear) Predict(x []float64) float64 {
	sum := l.Intercept
	for j, weight := range l.Weights {
		sum += weight * x[j]
	}
	return sum
}

// Format writes the model as a sum, with a name for each input.
func (l Linear) Format(names []string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%.5g", l.Intercept)
	for j, weight := range l.Weights {
		if weight > 0 {
			fmt.Fprintf(&text, " + %.5g * %s", weight, names[j])
		} else if weight < 0 {
			fmt.Fprintf(&text, " - %.5g * %s", -weight, names[j])
		}
	}
	return text.String()
}

// LeastSquares returns the linear model with the least squared error on rows x
// and targets y. A constant input, or one that earlier inputs determine, gets
// the weight 0.
func LeastSquares(x [][]float64, y []float64) (Linear, error) {
	d, err := newData(x, y)
	if err != nil {
		return Linear{}, err
	}
	m := newMoments(d.inputs + 1)
	for _, row := range d.rows {
		m.add(1, row)
	}
	return regress(m, slices.Repeat([]bool{true}, d.inputs)).model(), nil
}

// regression is a matrix of cross-products, swept on the inputs in the model
// (Goodnight, "A tutorial on the SWEEP operator", 1979). The target's column
// then holds their weights, and its last cell the sum of squared errors.
type regression struct {
	moments
	swept []float64
	used  []bool
}

// collinear is the share of an input's variance below which what the other
// inputs leave unexplained is taken for rounding error.
const collinear = 1e-10

func regress(m moments, allowed []bool) *regression {
	r := &regression{m, slices.Clone(m.products), make([]bool, len(allowed))}
	for j := range allowed {
		if allowed[j] && m.varies(j) && r.at(j, j) > collinear*m.squares(j) {
			r.sweep(j)
		}
	}
	return r
}

func (r *regression) at(i, j int) float64   { return r.swept[i*len(r.means)+j] }
func (r *regression) weight(j int) float64  { return r.at(j, len(r.used)) }
func (r *regression) squaredError() float64 { return max(0, r.weight(len(r.used))) }

// sweep puts an input into the model, or takes it out again.
func (r *regression) sweep(k int) {
	width, pivot := len(r.means), r.at(k, k)
	pivotRow := r.swept[k*width:][:width]
	for j := range pivotRow {
		pivotRow[j] /= pivot
	}
	for i := range width {
		if row := r.swept[i*width:][:width]; i != k {
			factor := row[k]
			for j := range row {
				row[j] -= factor * pivotRow[j]
			}
			row[k] = -factor / pivot
		}
	}
	pivotRow[k] = 1 / pivot
	r.used[k] = !r.used[k]
}

// parameters counts the weights and the intercept.
func (r *regression) parameters() float64 {
	count := 1.0
	for _, used := range r.used {
		if used {
			count++
		}
	}
	return count
}

// simplify drops the least useful input for as long as Akaike's criterion
// improves: while the squared error rises by less than twice the noise's variance.
func (r *regression) simplify() {
	variance := r.squaredError() / max(1, r.count-r.parameters())
	allowance := max(2*variance, collinear*r.squares(len(r.used)))
	for {
		weakest, least := -1, allowance
		for j, used := range r.used {
			if rise := r.weight(j) * r.weight(j) / math.Abs(r.at(j, j)); used && rise < least {
				weakest, least = j, rise
			}
		}
		if weakest < 0 {
			return
		}
		r.sweep(weakest)
	}
}

func (r *regression) model() Linear {
	l := Linear{r.means[len(r.used)], make([]float64, len(r.used))}
	for j, used := range r.used {
		if used {
			l.Weights[j] = r.weight(j)
			l.Intercept -= l.Weights[j] * r.means[j]
		}
	}
	return l
}
