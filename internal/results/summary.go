package results

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/study"
)

// NoteOneInstance is the summary's note where the runs differed only in how a model was trained
// or a search went. Such runs cannot show that a policy would be better on any other instance.
const NoteOneInstance = "the instance never varied"

// Summarizer writes the summary table as trials stream past, sweep point by sweep point and,
// within one, run by run.
type Summarizer struct {
	writer   *Writer
	policies []string
	baseline int
	metrics  []study.Column
	// refereed counts the metrics before the programs' own numbers. Only they show whether seeds
	// matter: an own number, such as a time taken, may vary where the instance does not.
	refereed int

	// repeats says that the spec has repeated keys. Without them, the seeds either all change
	// the instance or none does, so there is nothing to pool.
	repeats bool
	// PeriodsOverlap says that the replicates are not independent, as a test needs them to be.
	PeriodsOverlap bool

	// Of the present point:
	tallies   [][]tally // by policy, then metric
	runs      int
	missing   []int  // by policy: runs whose trial is not ok, or not finished
	hindsight []bool // by policy
	pool      pool
	first     study.Key // the instance of the first run
	instances int

	mostInstances    int
	repeated, varied bool
}

type tally struct {
	values, diffs       stats.Sample
	above, equal, below int
}

// NewSummarizer returns a Summarizer that writes rows of SummarySchema.
func NewSummarizer(w *Writer, policies []string, baseline int, metrics []study.Column, repeats bool) *Summarizer {
	s := &Summarizer{writer: w, policies: policies, baseline: baseline, metrics: metrics, repeats: repeats, missing: make([]int, len(policies))}
	for s.refereed < len(metrics) && !strings.HasPrefix(metrics[s.refereed].Name, study.OwnPrefix) {
		s.refereed++
	}
	s.hindsight = make([]bool, len(policies))
	for range policies {
		s.tallies = append(s.tallies, make([]tally, len(metrics)))
	}
	return s
}

// Add takes the next run.
func (s *Summarizer) Add(run Run) {
	if s.runs++; s.runs == 1 {
		s.first, s.instances = run.Instance, 1
	} else if run.Instance != s.first {
		s.instances++
	}
	for p, values := range run.ByPolicy {
		if values == nil {
			s.missing[p]++
		}
	}
	if s.count(run.ByPolicy); s.repeats {
		s.pool.add(run, s.refereed)
	}
}

// NoteHindsight records that a trial of a policy read the future at the present point.
func (s *Summarizer) NoteHindsight(policy int) { s.hindsight[policy] = true }

// poolRuns counts again, by replicate. The runs of a lone instance stay as they are, to show how
// far training or a search moves its figures.
func (s *Summarizer) poolRuns() {
	replicates := s.pool.independent()
	if s.instances = len(replicates); s.instances == 1 || s.instances == s.runs {
		return
	}
	for _, tallies := range s.tallies {
		clear(tallies)
	}
	for _, r := range replicates {
		s.count(r.means())
	}
}

func (s *Summarizer) count(byPolicy [][]float64) {
	base := byPolicy[s.baseline]
	for p, values := range byPolicy {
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
	case stats.Tied(value, base):
		t.equal++
	case diff > 0:
		t.above++
	default:
		t.below++
	}
	t.diffs.Add(diff)
}

// EndPoint writes the rows of the sweep point whose runs were added.
func (s *Summarizer) EndPoint(cells []any) {
	if s.repeats {
		s.poolRuns()
	}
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
		s.varied = s.varied || slices.ContainsFunc(tallies[:s.refereed], func(t tally) bool { return t.values.SD() > 0 })
		clear(tallies)
	}
	s.mostInstances = max(s.mostInstances, s.instances)
	s.runs, s.pool = 0, pool{}
	clear(s.missing)
	clear(s.hindsight)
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
	w.Cells(s.hindsight[p])
	w.EndRow()
}

// caveat says why a row claims no significance, if there is a reason.
func (s *Summarizer) caveat(p, m int) string {
	t, base := s.tallies[p][m], s.tallies[s.baseline][m]
	run, replicate := "seed", "seed"
	if s.repeats {
		run, replicate = "trial", "replicate"
	}
	switch {
	case s.missing[p] > 0:
		return fmt.Sprintf("%d of %d %ss failed or are unfinished", s.missing[p], s.runs, run)
	case s.missing[s.baseline] > 0:
		return fmt.Sprintf("%d of the baseline's %d %ss failed or are unfinished", s.missing[s.baseline], s.runs, run)
	case s.runs == 1:
		return "one " + replicate + " gives no interval"
	case m >= s.refereed && t.values.N == 0:
		return "this policy does not report it"
	case m >= s.refereed && base.values.N == 0:
		return "the baseline does not report it"
	case t.diffs.N < 2:
		return "the metric is null on too many " + replicate + "s"
	case t.values.SD() == 0 && base.values.SD() == 0:
		return replicate + "s have no effect"
	case s.instances == 1:
		return NoteOneInstance
	case s.PeriodsOverlap:
		return "the periods overlap"
	case p != s.baseline && (t.equal == t.diffs.N || t.diffs.SD() <= stats.TieTolerance*math.Abs(t.diffs.Mean())):
		return "the difference is the same on every " + replicate
	}
	return ""
}

// Instances returns the most distinct instances that the runs of any point met.
func (s *Summarizer) Instances() int { return s.mostInstances }

// SeedsHaveNoEffect reports whether there were several seeds, and every policy
// gave the same figures on all of them.
func (s *Summarizer) SeedsHaveNoEffect() bool { return s.repeated && !s.varied }
