package grid

import (
	"context"

	"github.com/wattflow/wattflow/internal/study"
)

// builtin is a line of the table of policies.
type builtin struct {
	build func(ctx context.Context, k knobs) policy
	// reads picks the parameters that the policy depends on; nil means none.
	reads func(p *Params, seed int64) knobs
}

// knobs holds what one policy reads, and zeros for the rest, so that a sweep of
// another policy's parameter does not run it again.
type knobs struct {
	Batch  Batch
	Search Search
	Seed   int64
}

var policies = study.Policies[builtin]{
	{Name: "matrix", Summary: "the paper's: in queue order, the idle resource with the best geometric mean of ability, trust and benefit",
		Use: builtin{build: newMatrix}},
	{Name: "matrix-sum", Summary: "as matrix, with the sum of ability, trust and benefit",
		Use: builtin{build: newMatrixSum}},
	{Name: "round-robin", Summary: "each job queues at the next eligible resource in turn",
		Use: builtin{build: newRoundRobin}},
	{Name: "mct", Summary: "each job queues where it would complete first",
		Use: builtin{build: newMCT}},
	{Name: "min-min", Summary: "maps what is waiting, first the job that can complete first",
		Use: builtin{newMinMin, batchKnobs}},
	{Name: "max-min", Summary: "maps what is waiting, first the job whose earliest completion is last",
		Use: builtin{newMaxMin, batchKnobs}},
	{Name: "sufferage", Summary: "maps what is waiting, first the job that would lose most on its second-best resource",
		Use: builtin{newSufferage, batchKnobs}},
	{Name: "search", Summary: "local search on what is waiting, for params.objective",
		Use: builtin{newSearch, searchKnobs}},
}

func batchKnobs(p *Params, _ int64) knobs { return knobs{Batch: p.Batch} }

func searchKnobs(p *Params, seed int64) knobs { return knobs{p.Batch, p.Search, seed} }
