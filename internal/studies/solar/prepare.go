package solar

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// fallbackRangeW sizes the node when the training period has no sun to size it by.
const fallbackRangeW = 1000

// sun is the period, and the true power in it.
type sun struct {
	period tasks.Period
	steps  tasks.Steps
	solarW []float64 // by step of the period, with the gaps filled
}

type sunArgs struct {
	Solar study.Ref[datasets.Series]
	Dates tasks.Dates
}

var sunStage = study.NewStage(study.Prepare, "solar.period", 1, func(env *study.Env, a sunArgs) (*sun, error) {
	series := a.Solar.Get(env)
	period, err := a.Dates.Period(series.Location(), series.Start, series.End())
	if err != nil {
		return nil, err
	}
	if a.Dates.Start == nil {
		env.Note("the period is %v, the end of the solar series; params.start chooses another", period)
	}
	truth, filled, err := series.Fill(period.Start, period.End)
	if err != nil {
		return nil, fmt.Errorf("inputs.solar: %w", err)
	}
	if filled > 0 {
		env.Note("%d missing solar value(s) in the period were filled %s", filled, datasets.FillRule)
	}
	return &sun{period, period.Steps(truth.Start, truth.Step), truth.Values}, nil
})

var originsStage = study.NewStage(study.Prepare, "solar.origins", 1, func(env *study.Env, s study.Ref[*sun]) (forecasting.Period, error) {
	period := s.Get(env).period
	return forecasting.Period{Start: period.Start.UTC(), End: period.End.UTC()}, nil
})

type siteArgs struct {
	Sun      study.Ref[*sun]
	Node     nodeParams
	Training study.Ref[[]forecast.Target] // only if its peak sizes the node
}

var siteStage = study.NewStage(study.Prepare, "solar.site", 1, func(env *study.Env, a siteArgs) (*site, error) {
	s, n := a.Sun.Get(env), node{idleW: a.Node.IdleW}
	if a.Node.MaxW != nil {
		n.maxW = *a.Node.MaxW
		return newSite(s.period, s.steps, n, s.solarW), nil
	}
	for _, watts := range a.Training.Get(env)[0].Training() {
		if watts > n.maxW {
			n.maxW = watts
		}
	}
	switch {
	case n.maxW == 0:
		n.maxW = n.idleW + fallbackRangeW
		env.Note("there is no sun before the period to size the node by, so params.node.max_w is taken as %g W", n.maxW)
	case n.maxW <= n.idleW:
		return nil, errors.New(study.Sprintf("params.node.idle_w: %g W is not below the training period's peak of %g W, which is the default max_w; "+
			"lower it, or give params.node.max_w", n.idleW, n.maxW))
	default:
		env.Note("params.node.max_w is %g W, the training period's peak", n.maxW)
	}
	return newSite(s.period, s.steps, n, s.solarW), nil
})

type workloadArgs struct {
	Sun   study.Ref[*sun]
	Tasks study.Ref[datasets.Tasks]
	Slack time.Duration
}

var workloadStage = study.NewStage(study.Prepare, "solar.tasks", 1, func(env *study.Env, a workloadArgs) (*workload, error) {
	period, source := a.Sun.Get(env).period, a.Tasks.Get(env)
	load := newWorkload(period.Arriving(source, a.Slack, env.Caveat))
	if slices.ContainsFunc(source.List, func(t datasets.Task) bool {
		return t.Start.After(t.Arrival) && !t.Arrival.Before(period.Start) && t.Arrival.Before(period.End)
	}) {
		env.Caveat("the logged waits are ignored, so the baseline is not what the cluster did")
	}
	if load.late > 0 {
		first := slices.IndexFunc(load.tasks, func(t tasks.Task) bool { return t.Late() })
		env.Note("%d task(s) have less time than work, the first being %q; they run on the grid from their arrival, and count in late_tasks",
			load.late, load.ids[first])
	}
	if slices.ContainsFunc(load.tasks, func(t tasks.Task) bool { return t.Nodes > 1 || !t.Interruptible }) {
		env.Note("the solar study runs every task on one node and may pause it, so it ignores the tasks' nodes and interruptible")
	}
	return load, nil
})
