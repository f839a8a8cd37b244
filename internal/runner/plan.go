package runner

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// Count is the distinct stages of one kind.
type Count struct {
	Computed int `json:"computed"`
	Cached   int `json:"cached"`
}

// Counts has a Count for each of study.StoredKinds, in that order.
type Counts [len(study.StoredKinds)]Count

func position(kind study.Kind) int { return slices.Index(study.StoredKinds[:], kind) }

// ByName returns the counts under the names of their kinds.
func (c Counts) ByName() map[study.Kind]Count {
	named := map[study.Kind]Count{}
	for i, kind := range study.StoredKinds {
		named[kind] = c[i]
	}
	return named
}

// Plan is the work that the store does not hold yet.
type Plan struct {
	// Work has, for each of study.StoredKinds, the trials that are the first to need
	// a missing stage of that kind. A trial to be scheduled is evaluated next, and
	// is not listed for that.
	Work [len(study.StoredKinds)]Spans `json:"work"`
	// Live has the trials that act on a real cloud. They are in no batch.
	Live   Spans             `json:"live,omitempty"`
	Stages Counts            `json:"stages"`
	Tools  map[string]string `json:"tools,omitempty"`

	packs []string // of the stored stages that it counts on
}

// Plan looks up every stage of a new run in the store.
func (r *Runner) Plan(ctx context.Context, run Run, attempt Attempt) (Plan, error) {
	w, err := r.begin(ctx, run, attempt)
	if err != nil {
		return Plan{}, err
	}
	if w.job.Programs && !r.AllowCommands {
		return Plan{}, r.refuseCommands()
	}
	// An earlier result no longer says how the experiment stands.
	if err := r.Store.RemoveRecord(ctx, store.Results, run.Experiment); err != nil {
		return Plan{}, err
	}
	tools := newToolLog(w.toolsToPlan())
	plan, err := PlanSpec(ctx, w.spec, w.view, tools.find, w.threads)
	if err != nil {
		return plan, err
	}
	if tools.missing != nil {
		return plan, refuse("on worker %s: %v", r.Worker, tools.missing)
	}
	plan.Tools = tools.found
	underway := Underway{run.Experiment, run.ID, time.Now().UTC(), plan.packs}
	return plan, r.Store.PutRecord(ctx, store.Runs, underway.Name(), underway)
}

// PlanSpec is Plan for a spec that need not have been submitted.
func PlanSpec(ctx context.Context, spec *config.Spec, view *store.View, tools study.Tools, threads int) (Plan, error) {
	p := planner{view: view, computed: map[study.Key]bool{}, packs: map[string]bool{}}
	for number, trial := range trialsInOrder(spec, tools, threads) {
		if err := ctx.Err(); err != nil {
			return Plan{}, err
		}
		if trial.Err == nil {
			p.addTrial(number, trial.Last)
		}
	}
	plan := Plan{Stages: p.counts, Live: p.live.spans, packs: slices.Sorted(maps.Keys(p.packs))}
	for i, builder := range p.work {
		plan.Work[i] = builder.spans
	}
	return plan, nil
}

type planner struct {
	view     *store.View
	computed map[study.Key]bool // every stored stage seen, and whether it is to run
	packs    map[string]bool
	counts   Counts
	live     spanBuilder
	work     [len(study.StoredKinds)]spanBuilder
	first    [len(study.StoredKinds)]bool
}

func (p *planner) addTrial(number int, last *study.Node) {
	if last.Live != nil {
		p.counts[position(study.Evaluate)].Computed++
		p.live.add(number)
		return
	}
	clear(p.first[:])
	p.visit(last, true)
	if p.first[position(study.Schedule)] {
		p.first[position(study.Evaluate)] = false
	}
	for i, first := range p.first {
		if first {
			p.work[i].add(number)
		}
	}
}

func (p *planner) stored(node *study.Node) bool {
	from, stored := p.view.Provenance(node.KeyUnder(p.view))
	if stored {
		p.packs[from.Pack] = true
	}
	return stored
}

// visit counts a stage as cached also when it is missing but nothing needs it.
func (p *planner) visit(node *study.Node, needed bool) {
	if kind := position(node.Stage.Kind); kind >= 0 {
		computed, seen := p.computed[node.Key]
		needed = needed && !computed && !p.stored(node)
		if seen && !needed {
			return
		}
		if seen {
			p.counts[kind].Cached--
		}
		if p.computed[node.Key] = needed; needed {
			p.counts[kind].Computed++
			p.first[kind] = true
		} else {
			p.counts[kind].Cached++
		}
	}
	for _, need := range node.Needs {
		p.visit(need, needed)
	}
}
