package forecast

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
)

// Ridge is the ridge regression of one lead. It is empty if there were too few rows.
type Ridge struct {
	// Folds has the coefficients that were fitted without each fold, for the first inputs of a row.
	Folds [folds][]float32
	// Errors are the quantiles of the held-out errors, at knotLevels.
	Errors [knots]float64
}

// penalties are those tried, for each row of standardised inputs.
var penalties = [...]float64{0.005, 0.03, 0.15, 1}

// minRidgeRows is the least from which a regression and its errors are taken.
const minRidgeRows = 30

// predict returns the mean prediction of some folds.
func (r *Ridge) predict(inputs []float32, chosen []int) (sum float64) {
	for _, fold := range chosen {
		for j, w := range r.Folds[fold] {
			sum += float64(w) * float64(inputs[j])
		}
	}
	return sum / float64(len(chosen))
}

// fitRidges fits each hour of lead twice: with the weather, and without. Later leads differ
// little from their neighbours, and so also learn from those: from more, the fewer the origins.
func fitRidges(ctx context.Context, kernels *kernel.Set, l *Layout, d *design, hour int) ([][2]Ridge, error) {
	byLead := make([][]int, (l.Reach-1)/hour+1)
	for i, row := range d.rows {
		byLead[row.lead/hour] = append(byLead[row.lead/hour], i)
	}
	ridges := make([][2]Ridge, len(byLead))
	for lead := range ridges {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		reach := min((lead+1)/2, 2+200/d.origins)
		rows := slices.Concat(byLead[lead-reach : min(len(byLead), lead+reach+1)]...)
		if l.Plain < len(l.Columns) {
			ridges[lead][1] = fitRidge(kernels, d, rows, l.optional())
		}
		ridges[lead][0] = fitRidge(kernels, d, slices.DeleteFunc(rows, func(i int) bool { return d.rows[i].blind }), len(l.Columns)+2)
	}
	return ridges, nil
}

// fitRidge regresses on the first n inputs, with the penalty that does best in cross-validation.
func fitRidge(kernels *kernel.Set, d *design, rows []int, n int) (r Ridge) {
	if len(rows) < minRidgeRows {
		return r
	}
	grams, width := foldGrams(kernels, d, rows, n), padded(n+1)
	total := make([]float64, len(grams[0]))
	for _, gram := range grams {
		for j, x := range gram {
			total[j] += float64(x)
		}
	}
	best, left, right := math.Inf(1), mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	var cholesky mat.Cholesky
	var solved mat.VecDense
	for _, penalty := range slices.Backward(penalties[:]) {
		var fitted [folds][]float32
		var loss float64
		for fold, held := range grams {
			for i := range n {
				for j := i; j < n; j++ {
					left.SetSym(i, j, total[i*width+j]-float64(held[i*width+j]))
				}
				// The intercept is all but free.
				left.SetSym(i, i, left.At(i, i)+penalty*max(1, total[0]*indicator(i > 0)))
				right.SetVec(i, total[i*width+n]-float64(held[i*width+n]))
			}
			if !cholesky.Factorize(left) || cholesky.SolveVecTo(&solved, right) != nil {
				return Ridge{}
			}
			// The held-out squared error is w'X'Xw - 2w'X'y, and a constant.
			w := solved.RawVector().Data
			for i, wi := range w {
				sum := -2 * float64(held[i*width+n])
				for j, wj := range w {
					sum += wj * float64(held[i*width+j])
				}
				loss, fitted[fold] = loss+wi*sum, append(fitted[fold], float32(wi))
			}
		}
		if loss >= best {
			break
		}
		best, r.Folds = loss, fitted
	}
	errors := make([]float64, len(rows))
	for j, i := range rows {
		errors[j] = float64(d.Targets[i]) - r.predict(d.Row(i), []int{d.rows[i].fold})
	}
	slices.Sort(errors)
	for i, level := range knotLevels {
		r.Errors[i] = quantile(errors, level)
	}
	return r
}

// foldGrams returns, for each fold, the weighted sums of products of the first n inputs and then the target.
func foldGrams(kernels *kernel.Set, d *design, rows []int, n int) (grams [folds][]float32) {
	width := padded(n + 1)
	block := make([]float32, 0, len(rows)*width)
	for fold := range grams {
		block = block[:0]
		for _, i := range rows {
			if d.rows[i].fold != fold {
				continue
			}
			block = block[:len(block)+width]
			row, root := block[len(block)-width:], float32(math.Sqrt(float64(d.Weights[i])))
			for j, x := range d.Row(i)[:n] {
				row[j] = root * x
			}
			row[n] = root * d.Targets[i]
		}
		grams[fold] = make([]float32, n*width)
		if gram := (kernel.Matrix{Data: grams[fold], Stride: width}); len(block) > 0 {
			kernels.MulAdd(gram, gram, kernel.Strided{Data: block, Row: 1, Col: width}, kernel.Matrix{Data: block, Stride: width}, n, width, len(block)/width)
		}
	}
	return grams
}
