package forecast

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
	"github.com/wattflow/wattflow/internal/numeric/quantilenet"
)

// These bound the time and memory of a group's regressions.
const (
	maxLearntDays = 3 * 365
	maxOrigins    = 1500
	maxRows       = 60_000
	maxChosen     = 24
	maxReach      = 16 * day
)

// Layout says what the regressions of a group of series read and predict.
type Layout struct {
	Solar, Weekly, Yearly bool
	// Reach counts the steps ahead that were learnt.
	Reach  int
	Series []Scaling
	// Variables lists those of a Scaling that are read, in order. The first Covariates are covariates.
	Variables  []int
	Covariates int
	// Columns standardises each feature, and Target the encoded value.
	Columns []Standard
	Target  Standard
	// Plain counts the features that precede the weather's.
	Plain int
}

// Standard is a mean and a standard deviation.
type Standard struct{ Mean, Spread float64 }

// score bounds a standard score, and reads an unknown as the mean.
func (s Standard) score(x float64) float32 {
	z := (x - s.Mean) / s.Spread
	switch {
	case z > maxCovariate:
		return maxCovariate
	case z < -maxCovariate:
		return -maxCovariate
	case math.IsNaN(z):
		return 0
	}
	return float32(z)
}

// A row of inputs is 1, the plain features, 1 if there is weather, the weather's features, and padding.
func (l *Layout) width() int { return padded(len(l.Columns) + 2) }

// optional is where the inputs that need weather begin.
func (l *Layout) optional() int { return 1 + l.Plain }

func padded(n int) int { return (n + kernel.Lanes - 1) / kernel.Lanes * kernel.Lanes }

// standardize writes the inputs of some features, which may lie in the same row two places on.
func standardize[F float32 | float64](l *Layout, inputs []float32, features []F, blind bool) {
	inputs[0] = 1
	for j, x := range features[:l.Plain] {
		inputs[1+j] = l.Columns[j].score(float64(x))
	}
	if blind {
		clear(inputs[l.optional():])
		return
	}
	inputs[l.optional()] = 1
	for j := l.Plain; j < len(features); j++ {
		inputs[2+j] = l.Columns[j].score(float64(features[j]))
	}
}

// newLayout chooses what to read of a group's inputs, which hold only their training periods.
func newLayout(group []inputs, solar bool, horizon time.Duration) *Layout {
	first, longest := group[0], 0
	l := &Layout{Solar: solar}
	relevance, known := make([]float64, len(first.history)), make([]int, len(first.history))
	for _, in := range group {
		s := in.scaling(solar)
		l.Series, longest = append(l.Series, s), max(longest, in.Len())
		for v, values := range in.history {
			known[v] += len(observed(head(values, in.Len())))
			relevance[v] += changesTogether(in.Values, s.Variables[v].apply(head(values, in.Len())), in.season())
		}
	}
	days := longest / first.season()
	l.Weekly, l.Yearly = !solar && days >= 7*weeksToLearn, solar && days >= 365
	l.Reach = min(first.Steps(min(horizon, maxReach)), longest/2)
	for v := range relevance {
		// A variable that is mostly empty would make the others count as missing too.
		if relevance[v] > 0 && (v < len(first.Covariates) || 2*known[v] > slices.Max(known[len(first.Covariates):])) {
			l.Variables = append(l.Variables, v)
		}
	}
	slices.SortStableFunc(l.Variables, func(a, b int) int { return cmp.Compare(relevance[b], relevance[a]) })
	l.Variables = l.Variables[:min(len(l.Variables), maxChosen)]
	slices.Sort(l.Variables)
	l.Covariates, _ = slices.BinarySearch(l.Variables, len(first.Covariates))
	return l
}

// changesTogether returns the size of the correlation of two series' changes from one day to the next, or 0.
func changesTogether(a, b []float64, season int) float64 {
	var ab, aa, bb float64
	for i := season; i < len(a); i++ {
		if da, db := a[i]-a[i-season], b[i]-b[i-season]; !math.IsNaN(da + db) {
			ab, aa, bb = ab+da*db, aa+da*da, bb+db*db
		}
	}
	return firstKnown(math.Abs(ab)/math.Sqrt(aa)/math.Sqrt(bb), 0)
}

// pastOrigins continues the origins backwards through a training period, latest first. They
// fall on the same times of day as those to come.
func pastOrigins(t Target, stride time.Duration) (origins []int) {
	const warmUp = 3 // days
	season := t.season()
	first, unit := max(warmUp*season, t.Len()-maxLearntDays*season), 1
	if stride%t.Step == 0 {
		unit = gcd(int(stride/t.Step), season)
	}
	// A spacing with no factor in common with the day visits each of those times.
	spacing := (t.Len()-first)/unit/maxOrigins + 1
	for gcd(spacing, season/unit) > 1 {
		spacing++
	}
	for origin := t.Len() - unit; origin >= first; origin -= spacing * unit {
		origins = append(origins, origin)
	}
	return origins
}

func gcd(a, b int) int {
	for b > 0 {
		a, b = b, a%b
	}
	return a
}

// folds is the number of parts in the cross-validation.
const folds = 5

// foldOf deals out blocks of days in turn, by their date, so that series with the same weather are held out together.
func foldOf(t Target, origin, blockDays int) int {
	return modulo(int(t.Time(origin).Unix()/86400)/blockDays, folds)
}

// design is the rows that a group's regressions learn from.
type design struct {
	quantilenet.Examples
	rows []designRow
	// origins counts those of all the series, and blockDays is the length of a fold's blocks.
	origins, blockDays int
}

type designRow struct {
	lead, fold int
	blind      bool
}

// newDesign makes the rows, and completes the layout from them.
func newDesign(ctx context.Context, l *Layout, describers []*describer, stride time.Duration) (*design, error) {
	d := &design{blockDays: min(max(describers[0].Len()/describers[0].season()/(5*folds), 1), 7)}
	for _, series := range describers {
		d.origins += len(pastOrigins(series.Target, stride))
	}
	// Each origin gives every so many steps, from a first one that moves on.
	every := d.origins*l.Reach/maxRows + 1
	var features []float64
	for _, series := range describers {
		for n, origin := range pastOrigins(series.Target, stride) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			s := series.scene(series.Values[:origin], l.Reach)
			for k := n % every; s != nil && k < l.Reach; k += every {
				y := at(series.Values, origin+k)
				if math.IsNaN(y) || s.dark(k) {
					continue
				}
				features, l.Plain = s.features(features, k)
				if l.Columns == nil {
					l.Columns = make([]Standard, len(features))
					d.Width = l.width()
					d.Inputs = make([]float32, 0, d.Width*d.origins*(l.Reach/every+1))
				}
				d.Inputs = d.Inputs[:len(d.Inputs)+d.Width]
				for j, row := 0, d.Row(len(d.rows))[2:]; j < len(features); j++ {
					row[j] = float32(features[j])
				}
				d.Targets, d.Weights = append(d.Targets, float32(s.encode(k, y))), append(d.Weights, float32(s.weight(k)))
				d.rows = append(d.rows, designRow{k, foldOf(series.Target, origin, d.blockDays), s.blind(k)})
			}
		}
	}
	if len(d.rows) > 0 {
		d.standardize(l)
	}
	return d, nil
}

func (d *design) standardize(l *Layout) {
	l.Target = standards(d.Targets, 1)[0]
	copy(l.Columns, standards(d.Inputs, d.Width)[2:])
	for i, row := range d.rows {
		standardize(l, d.Row(i), d.Row(i)[2:][:len(l.Columns)], row.blind)
		d.Targets[i] = l.Target.score(float64(d.Targets[i]))
	}
}

// standards returns those of each column's finite values. The spread of a column that hardly varies is NaN.
func standards(rows []float32, width int) []Standard {
	sums := make([]struct{ count, sum, squares float64 }, width)
	for row := range slices.Chunk(rows, width) {
		for j, value := range row {
			if x, s := float64(value), &sums[j]; x-x == 0 {
				s.count, s.sum, s.squares = s.count+1, s.sum+x, s.squares+x*x
			}
		}
	}
	all := make([]Standard, width)
	for j, s := range sums {
		const noise = 1e-5 // features are of about unit size
		mean := s.sum / s.count
		all[j] = (Standard{mean, math.Sqrt(s.squares/s.count - mean*mean)})
		if all[j].Spread < noise {
			all[j].Spread = math.NaN()
		}
	}
	return all
}
