package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// settleTuning reads the search from the store, and points the export at the comparison of its best point.
func (e *exporter) settleTuning(ctx context.Context) error {
	if e.whole.Tuning == nil {
		return nil
	}
	s := e.newSearch()
	computed := s.Budget
	if e.partial {
		computed = 0
	}
	pending, err := e.advance(ctx, s, computed)
	var point []float64
	if best := s.best(); best >= 0 {
		point = s.points[best].x
	}
	e.search, e.spec, e.tools = s, s.Comparing(point), e.toolsOfRun()
	e.cursor = e.spec.Cursor(e.tools)
	s.unfinished = pending != nil
	return err
}

// writeTuning follows the comparison's rows. It adds the search's table, its timings and its part of the manifest.
func (e *exporter) writeTuning(ctx context.Context) (err error) {
	s := e.search
	if e.manifest.Tuning, err = s.describe(e.spec.Policies[s.Policy].Name); err != nil {
		return err
	}
	tuning := e.manifest.Tuning
	if s.BySeed && tuning.Chosen > 0 && !e.partial {
		if same, err := e.seedsGiveSameFigures(ctx, s.points[tuning.Chosen-1].x); err != nil {
			return err
		} else if same {
			tuning.InSample, tuning.WhyInSample, tuning.Seen, tuning.Unseen = true, "the seeds change none of its figures", "", ""
		}
	}
	var points [][]float64
	for _, p := range s.points {
		points = append(points, p.x)
	}
	perPoint := s.TrialsPerPoint()
	for number, trial := range trialsInOrder(s.Searching(points), e.searchTools(), e.threads) {
		if trial.Err == nil {
			e.writeTimings(fmt.Sprint("tuning point ", number/perPoint+1), trial.Last)
		}
	}
	s.writeRows(e.tuning)
	return nil
}

// seedsGiveSameFigures reports whether the tuned policy scores alike on a seed that the search saw
// and on every one that it did not, as when the referee is given a seed and draws nothing.
func (e *exporter) seedsGiveSameFigures(ctx context.Context, point []float64) (bool, error) {
	seen, err := e.verdictOf(ctx, e.search.Searching([][]float64{point}).Cursor(e.searchTools()).At(0), false)
	for seed := 0; seed < len(e.spec.Seeds) && err == nil; seed++ {
		var unseen study.Verdict
		unseen, err = e.verdictOf(ctx, e.cursor.At(seed*len(e.spec.Policies)+e.search.Policy), false)
		if err == nil && !sameFigures(seen.Metrics, unseen.Metrics) {
			return false, nil
		}
	}
	if study.AsFailure(err) != nil {
		return false, nil
	}
	return err == nil, err
}

func (s *search) describe(policy string) (_ *results.Tuning, err error) {
	best := s.best()
	t := &results.Tuning{
		Policy: policy, Metric: s.Metric, Better: s.Better, Limit: (*results.Limit)(s.Limit), Budget: s.Budget, Points: len(s.points),
		Unfinished: s.unfinished, Chosen: best + 1, Seen: s.Seen, Unseen: s.Unseen, InSample: s.InSample != "", WhyInSample: s.InSample,
	}
	for _, key := range s.Keys {
		t.Keys = append(t.Keys, results.TunedKey{Axis: results.Axis{Key: key.Key, Column: key.Column.Name}, Log: key.Log})
	}
	for _, p := range s.points {
		if p.failure != nil {
			t.Failed++
		}
	}
	if best < 0 {
		return t, nil
	}
	chosen := s.points[best]
	t.Objective, t.Entry, t.Values = new(s.mean(chosen, s.Metric)), s.Entry(chosen.x).String(), map[string]json.RawMessage{}
	t.BreaksLimit = t.Limit != nil && !t.Limit.Holds(s.mean(chosen, t.Limit.Metric))
	if first := s.points[0]; s.observations()[0].Feasible() && slices.Equal(first.x, s.Start()) {
		t.Untuned = new(s.mean(first, s.Metric))
	}
	for k, key := range s.Keys {
		if t.Values[key.Key], err = json.Marshal(key.Value(chosen.x[k])); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (s *search) schema() study.Schema {
	var keys []study.Column
	for _, key := range s.Keys {
		keys = append(keys, key.Column)
	}
	return results.TuningSchema(keys, s.metrics)
}

func (s *search) writeRows(table *results.Writer) {
	chosen, least, bestSoFar := s.best(), math.Inf(1), math.NaN()
	for i, o := range s.observations() {
		p, failure := s.points[i], study.Failure{Status: study.StatusOK}
		if p.failure != nil {
			failure = *p.failure
		}
		if o.Feasible() && o.Value < least {
			least, bestSoFar = o.Value, s.mean(p, s.Metric)
		}
		table.Ints(int64(i+1), int64(i/s.Batch+1))
		for k, key := range s.Keys {
			table.Cells(key.Cell(p.x[k]))
		}
		table.Cells(s.mean(p, s.Metric), bestSoFar, o.Feasible(), i == chosen, string(failure.Status), failure.Message)
		table.Floats(p.means...)
		table.EndRow()
	}
}
