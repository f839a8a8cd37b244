package grid

import (
	"context"

	"github.com/wattflow/wattflow/internal/study"
)

// policy is an online scheduler. It appends to starts what begins now.
type policy interface {
	decide(n *news, starts []start) ([]start, error)
}

// news is what happened at one instant, in this order. It is all that a policy
// is told: never a later arrival, a coming failure or the time of a leave.
type news struct {
	nowS   float64
	ended  []ending
	left   []int32     // resource rows
	joined []*resource // idle from now on
	queued []*job      // first those that come back, then the arrivals
}

type ending struct {
	job, resource int32
	outcome       outcome
}

// start puts a waiting job on an idle resource, both by row.
type start struct{ job, resource int32 }

// builtin is a line of the table of policies.
type builtin struct {
	build func(ctx context.Context, k knobs) policy
	// reads picks the parameters that the policy depends on.
	reads func(trial) knobs
}

// knobs holds what one policy reads, and zeros for the rest, so that a sweep of
// another policy's parameter does not run it again.
type knobs struct {
	Batch  batchParams
	Search searchParams
	Seed   int64
}

var policies = study.Policies[builtin]{
	{Name: "matrix", Summary: "the paper's: in queue order, the idle resource with the best geometric mean of ability, trust and benefit",
		Use: builtin{newMatrix, noKnobs}},
	{Name: "matrix-sum", Summary: "as matrix, with the sum of ability, trust and benefit",
		Use: builtin{newMatrixSum, noKnobs}},
	{Name: "round-robin", Summary: "each job queues at the next eligible resource in turn",
		Use: builtin{newRoundRobin, noKnobs}},
	{Name: "mct", Summary: "each job queues where it would complete first",
		Use: builtin{newMCT, noKnobs}},
	{Name: "min-min", Summary: "maps what is waiting, first the job that can complete first",
		Use: builtin{newMinMin, batchKnobs}},
	{Name: "max-min", Summary: "maps what is waiting, first the job whose earliest completion is last",
		Use: builtin{newMaxMin, batchKnobs}},
	{Name: "sufferage", Summary: "maps what is waiting, first the job that would lose most on its second-best resource",
		Use: builtin{newSufferage, batchKnobs}},
	{Name: "search", Summary: "local search on what is waiting, for params.objective",
		Use: builtin{newSearch, searchKnobs}},
}

// outsider is what a program is given.
var outsider = builtin{reads: noKnobs}

func noKnobs(trial) knobs       { return knobs{} }
func batchKnobs(t trial) knobs  { return knobs{Batch: t.Params.Batch} }
func searchKnobs(t trial) knobs { return knobs{t.Params.Batch, t.Params.Search, t.Seed} }
