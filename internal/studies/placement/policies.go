package placement

import (
	"context"

	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/study"
)

// policy places the VMs of a round, of which there is at least one.
type policy func(*round) (decision, error)

type decision struct {
	placement
	gaps []float64 // the gap that a solver proved, if one was used
}

// knobs hold the parameters that one policy reads. The rest stay zero, so
// that a sweep over them reuses its schedules.
type knobs struct {
	Prices prices
	Lambda float64
	Search searchParams
	MILP   milpParams
	Solver string
	Seed   int64
}

type builtin struct {
	reads func(trial) (knobs, error)
	start func(context.Context, knobs) (policy, error)
}

var policies = study.Policies[builtin]{
	{Name: "first-fit", Summary: "the first host with room for the predicted need", Use: builtin{
		func(trial) (knobs, error) { return knobs{}, nil },
		heuristic(func(r *round, _ knobs) placement { return firstFit(r) }),
	}},
	{Name: "lambda-rr", Summary: "the running hosts in rotation, and one more when they pass lambda of their CPUs", Use: builtin{
		func(t trial) (knobs, error) { return knobs{Lambda: t.Params.Lambda}, nil },
		heuristic(func(r *round, k knobs) placement { return lambdaRoundRobin(r, k.Lambda) }),
	}},
	{Name: "best-fit", Summary: "largest predicted need first, each to the host and grant that add the most profit", Use: builtin{
		func(t trial) (knobs, error) { return knobs{Prices: t.Params.Prices}, nil },
		heuristic(func(r *round, _ knobs) placement { return bestFit(r) }),
	}},
	{Name: "milp", Summary: "the mixed-integer program over hosts and grants, solved by HiGHS or CBC under a node limit", Use: builtin{
		func(t trial) (knobs, error) {
			solver, err := t.Need(solverTool)
			return knobs{Prices: t.Params.Prices, Search: searchParams{Steps: t.Params.Search.Steps}, MILP: t.Params.MILP, Solver: solver}, err
		},
		startMILP,
	}},
	{Name: "search", Summary: "local search from best-fit, with headroom set from the predictor's error", Use: builtin{
		func(t trial) (knobs, error) {
			return knobs{Prices: t.Params.Prices, Search: t.Params.Search, Seed: t.Seed}, nil
		},
		startSearch,
	}},
}

// outsider is what a program is given.
var outsider = builtin{reads: func(t trial) (knobs, error) { return knobs{Prices: t.Params.Prices}, nil }}

var solverTool = &study.Tool{Name: "solver", Find: milp.Find}

func heuristic(place func(*round, knobs) placement) func(context.Context, knobs) (policy, error) {
	return func(_ context.Context, k knobs) (policy, error) {
		return func(r *round) (decision, error) { return decision{placement: place(r, k)}, nil }, nil
	}
}
