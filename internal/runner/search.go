package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/numeric/bayesopt"
	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// search is a tuning as far as it has come. It needs no state of its own in the store: the
// proposals follow from the scores, and the scores from the stored trials.
type search struct {
	*config.Tuning
	run string
	// metrics are the study's, and then any of a program's own that the tuning names.
	metrics []study.Column
	points  []scoredPoint
	// packs hold the trials that the points were scored on.
	packs map[string]bool
	// unfinished says that an export found more points to try.
	unfinished bool
}

type scoredPoint struct {
	x []float64
	// means has one for each of the search's metrics, unless the point has a failure.
	means   []float64
	failure *study.Failure
}

func (w *work) newSearch() *search {
	s := &search{Tuning: w.whole.Tuning, run: w.run.ID, metrics: slices.Clone(w.whole.Study.Metrics), packs: map[string]bool{}}
	for _, name := range s.needed() {
		if s.metric(name) < 0 {
			s.metrics = append(s.metrics, study.Column{Name: name, Doc: "a number that the program reported"})
		}
	}
	return s
}

func (s *search) clone() *search {
	clone := *s
	clone.points, clone.packs = slices.Clone(s.points), maps.Clone(s.packs)
	return &clone
}

// needed returns the metrics without which a point has no score.
func (s *search) needed() []string {
	if s.Limit == nil {
		return []string{s.Metric}
	}
	return []string{s.Metric, s.Limit.Metric}
}

func (s *search) metric(name string) int {
	return slices.IndexFunc(s.metrics, func(c study.Column) bool { return c.Name == name })
}

func (s *search) mean(p scoredPoint, metric string) float64 {
	if p.failure != nil || s.metric(metric) < 0 {
		return math.NaN()
	}
	return p.means[s.metric(metric)]
}

// observations returns the points as the optimiser takes them. A policy that leaves work late
// or undone is not ranked, so that is a constraint too, once some point has shown that it can be met.
func (s *search) observations() []bayesopt.Observation {
	const solverNoise = 1e-7
	onTime := func(p scoredPoint) bool { return s.mean(p, s.Missed) <= solverNoise }
	observed, anyOnTime := make([]bayesopt.Observation, len(s.points)), slices.ContainsFunc(s.points, onTime)
	for i, p := range s.points {
		o := bayesopt.Observation{X: p.x, Value: s.mean(p, s.Metric)}
		if s.Better == "higher" {
			o.Value = -o.Value
		}
		if s.Limit != nil {
			o.Excess = (*results.Limit)(s.Limit).Excess(s.mean(p, s.Limit.Metric))
		}
		if onTime(p) {
			o.Excess = append(o.Excess, -1)
		} else if anyOnTime {
			o.Excess = append(o.Excess, 1)
		}
		observed[i] = o
	}
	return observed
}

// best returns the position of the best point, or -1.
func (s *search) best() int { return bayesopt.Best(s.observations()) }

// SearchProblem returns a tuning as the optimiser takes it.
func SearchProblem(t *config.Tuning) bayesopt.Problem {
	problem := bayesopt.Problem{Start: t.Start(), Batch: t.Batch, Seed: t.Seed}
	for _, key := range t.Keys {
		problem.Space = append(problem.Space, bayesopt.Variable(key.Range))
	}
	return problem
}

// advance scores batch after batch, and returns the first whose trials are not all stored,
// or nil at the end of the search. It computes what is missing of the first computed points.
func (w *work) advance(ctx context.Context, s *search, computed int) (pending [][]float64, err error) {
	for len(s.points) < s.Budget {
		batch, err := w.nextBatch(s)
		if len(batch) == 0 || err != nil {
			return nil, err
		}
		batch = batch[:min(len(batch), s.Budget-len(s.points))]
		scored, err := w.score(ctx, s, batch, w.searchTools(), len(s.points) < computed)
		if scored == nil || err != nil {
			return batch, err
		}
		s.points = append(s.points, scored...)
	}
	return nil, nil
}

// nextBatch stores each batch under all that it follows from, so that none is worked out twice.
func (w *work) nextBatch(s *search) (batch [][]float64, err error) {
	problem, observed := SearchProblem(s.Tuning), s.observations()
	sum := sha256.Sum256(fmt.Append(nil, proposalStage, bayesopt.Version, problem, observed))
	key := study.Key(sum[:len(study.Key{})])
	data, err := w.view.Get(key)
	if err != nil {
		return nil, err
	}
	if data != nil {
		err = json.Unmarshal(data, &batch)
		return batch, err
	}
	batch = problem.Propose(observed)
	if data, err = json.Marshal(batch); err != nil {
		return nil, err
	}
	return batch, w.view.Put(key, data, 0, true)
}

// score returns nil if the store lacks a trial of some points, unless it may compute that.
func (w *work) score(ctx context.Context, s *search, points [][]float64, tools study.Tools, compute bool) ([]scoredPoint, error) {
	spec := s.Searching(points)
	scored, perPoint := make([]scoredPoint, len(points)), spec.Trials()/len(points)
	samples := make([]stats.Sample, len(s.metrics))
	for number, trial := range withVerdictsAtHand(w.view, trialsInOrder(spec, tools, w.threads)) {
		p := &scored[number/perPoint]
		verdict, err := w.verdictOf(ctx, trial, !compute)
		if failure := study.AsFailure(err); failure != nil {
			if p.failure == nil || failure.Status == study.StatusFailed && p.failure.Status != study.StatusFailed {
				p.failure = failure
			}
		} else if errors.Is(err, errUnfinished) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		s.addVerdict(samples, verdict)
		if trial.Err == nil {
			from, _ := w.view.Provenance(trial.Last.KeyUnder(w.view))
			s.packs[from.Pack] = true
		}
		if (number+1)%perPoint == 0 {
			s.settle(p, points[number/perPoint], samples, perPoint)
			clear(samples)
		}
	}
	return scored, nil
}

func (s *search) addVerdict(samples []stats.Sample, verdict study.Verdict) {
	for m, metric := range s.metrics {
		if m < len(verdict.Metrics) {
			samples[m].Add(verdict.Metrics[m])
		} else if own, ok := verdict.Own[strings.TrimPrefix(metric.Name, study.OwnPrefix)]; ok {
			samples[m].Add(own)
		}
	}
}

// settle gives a point no score if any of its trials failed, or left out a program's number that the search needs,
// so that failing on the hard ones gains nothing.
func (s *search) settle(p *scoredPoint, x []float64, samples []stats.Sample, trials int) {
	p.x = x
	for _, name := range s.needed() {
		if n := samples[s.metric(name)].N; p.failure == nil && (n == 0 || n < trials && strings.HasPrefix(name, study.OwnPrefix)) {
			p.failure = &study.Failure{Status: study.StatusInfeasible, Message: fmt.Sprintf("%s is null in %d of %d trials", name, trials-n, trials)}
		}
	}
	for m := 0; m < len(samples) && p.failure == nil; m++ {
		p.means = append(p.means, samples[m].Mean())
	}
}

func sameFigures(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) })
}
