package results

import (
	"fmt"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/stats"
	"github.com/wattflow/wattflow/internal/study"
)

// tieTolerance is the relative difference that rounding alone can cause.
const tieTolerance = 1e-12

// Summarizer writes the summary table as trials stream past, point by point and,
// within a point, seed by seed.
type Summarizer struct {
	writer   *Writer
	policies []string
	baseline int
	metrics  []study.Column

	tallies [][]tally // by policy, then metric
	seeds   int
	missing []int // by policy: seeds whose trial is not ok, or not finished

	repeated, varied bool
}

type tally struct {
	values, diffs       stats.Sample
	above, equal, below int
}

// NewSummarizer returns a Summarizer that writes rows of SummarySchema.
func NewSummarizer(w *Writer, policies []string, baseline int, metrics []study.Column) *Summarizer {
	s := &Summarizer{writer: w, policies: policies, baseline: baseline, metrics: metrics, missing: make([]int, len(policies))}
	for range policies {
		s.tallies = append(s.tallies, make([]tally, len(metrics)))
	}
	return s
}

// AddSeed takes one seed's metrics by policy, with nil for a trial that is not ok.
func (s *Summarizer) AddSeed(byPolicy [][]float64) {
	s.seeds++
	base := byPolicy[s.baseline]
	for p, values := range byPolicy {
		if values == nil {
			s.missing[p]++
		}
		for m, value := range values {
			t := &s.tallies[p][m]
			if t.values.Add(value); base != nil {
				t.pair(value, base[m])
			}
		}
	}
}

func (t *tally) pair(value, base float64) {
	diff := value - base
	switch {
	case math.IsNaN(diff):
	case math.Abs(diff) <= tieTolerance*max(math.Abs(value), math.Abs(base)):
		t.equal++
	case diff > 0:
		t.above++
	default:
		t.below++
	}
	t.diffs.Add(diff)
}

// EndPoint writes the rows of the point whose seeds were added.
func (s *Summarizer) EndPoint(cells []any) {
	raw, adjusted := make([][]float64, len(s.metrics)), make([][]float64, len(s.metrics))
	for m := range s.metrics {
		raw[m] = make([]float64, len(s.policies))
		for p := range s.policies {
			if raw[m][p] = math.NaN(); p != s.baseline && s.caveat(p, m) == "" {
				raw[m][p] = s.tallies[p][m].diffs.PValue()
			}
		}
		adjusted[m] = stats.Holm(raw[m])
	}
	for p := range s.policies {
		for m := range s.metrics {
			s.writer.Cells(cells...)
			s.writeRow(p, m, raw[m][p], adjusted[m][p])
		}
	}
	for _, tallies := range s.tallies {
		s.repeated = s.repeated || slices.ContainsFunc(tallies, func(t tally) bool { return t.values.N > 1 })
		s.varied = s.varied || slices.ContainsFunc(tallies, func(t tally) bool { return t.values.SD() > 0 })
		clear(tallies)
	}
	s.seeds = 0
	clear(s.missing)
}

func (s *Summarizer) writeRow(p, m int, pValue, pHolm float64) {
	w, t := s.writer, s.tallies[p][m]
	low, high := t.values.Interval()
	diffLow, diffHigh := t.diffs.Interval()
	wins, losses := math.NaN(), math.NaN()
	switch s.metrics[m].Better {
	case "higher":
		wins, losses = float64(t.above), float64(t.below)
	case "lower":
		wins, losses = float64(t.below), float64(t.above)
	}
	w.Texts(s.policies[p], s.metrics[m].Name)
	w.Floats(float64(t.values.N), t.values.Mean(), t.values.SD(), low, high, t.diffs.Mean(), diffLow, diffHigh,
		float64(t.diffs.N), wins, float64(t.equal), losses, pValue, pHolm)
	w.Texts(s.caveat(p, m))
	w.EndRow()
}

// caveat says why a row claims no significance, if there is a reason.
func (s *Summarizer) caveat(p, m int) string {
	t, base := s.tallies[p][m], s.tallies[s.baseline][m]
	switch {
	case s.missing[p] > 0:
		return fmt.Sprintf("%d of %d seeds failed or are unfinished", s.missing[p], s.seeds)
	case s.missing[s.baseline] > 0:
		return fmt.Sprintf("%d of the baseline's %d seeds failed or are unfinished", s.missing[s.baseline], s.seeds)
	case s.seeds == 1:
		return "one seed gives no interval"
	case t.diffs.N < 2:
		return "the metric is null on too many seeds"
	case t.values.SD() == 0 && base.values.SD() == 0:
		return "seeds have no effect"
	case p != s.baseline && (t.equal == t.diffs.N || t.diffs.SD() <= tieTolerance*math.Abs(t.diffs.Mean())):
		return "the difference is the same on every seed"
	}
	return ""
}

// SeedsHaveNoEffect reports whether there were several seeds, and every policy
// gave the same figures on all of them.
func (s *Summarizer) SeedsHaveNoEffect() bool { return s.repeated && !s.varied }
