package solar

import (
	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// policy decides which tasks the green node takes. It is told of each thing only
// when it happens, so it cannot see the future.
type policy interface {
	// forecast brings a new forecast, just before the step that it begins with.
	forecast(bulletin)
	// observe begins a step, and gives its actual power.
	observe(step int, solarW float64)
	// admit answers the one offer of a task.
	admit(offer) (bool, error)
}

// setting is what a policy knows from the start.
type setting struct {
	node  node
	steps tasks.Steps
	queue backlog
}

// offer is a task at its earliest allowed start.
type offer struct {
	task                    int32
	now, arrival, due, work float64
	kind                    datasets.TaskKind
}

// builtin is a policy, and what it reads.
type builtin struct {
	startsEarly, forecasts, quantile bool
	start                            func(setting, knobs) policy
}

var policies = study.Policies[builtin]{
	{Name: "reactive", Summary: "admits what fits on the present power, held constant",
		Use: builtin{start: newReactive}},
	{Name: "predictive", Summary: "admits what fits on the forecast",
		Use: builtin{start: newPredictive, forecasts: true, quantile: true}},
	{Name: "forward", Summary: "as predictive, and starts scheduled tasks early",
		Use: builtin{start: newPredictive, forecasts: true, quantile: true, startsEarly: true}},
	{Name: "lazy", Summary: "admits everything, starts early, and hands over at the last moment",
		Use: builtin{start: newLazy, startsEarly: true}},
	{Name: "adaptive", Summary: "keeps just enough work queued, from the forecast's spread, the day's sun and the arrivals so far",
		Use: builtin{start: newAdaptive, forecasts: true, startsEarly: true}},
}

// knobs are the parameters of policies. A policy is given only those that it reads.
type knobs struct {
	Quantile float64
}

// outsider is what a program is given: everything.
var outsider = builtin{startsEarly: true, forecasts: true, quantile: true}
