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

// Backlog is the work that the store does not hold yet.
type Backlog struct {
	// Work has, for each of study.StoredKinds, the trials that are the first to need
	// a missing stage of that kind. A trial to be scheduled is evaluated next, and
	// is not listed for that.
	Work [len(study.StoredKinds)]Spans `json:"work"`
	// Live has the trials that act on a real cloud. They are in no batch.
	Live   Spans             `json:"live,omitempty"`
	Stages Counts            `json:"stages"`
	Tools  map[string]string `json:"tools,omitempty"`
	// Disposable has the positions of the policies whose schedules need not be stored once
	// scored: no two trials share one, and no program or solver has a part in them.
	Disposable Spans `json:"disposable,omitempty"`
	// Tuning is the step of a tuning run that the work belongs to.
	Tuning *Step `json:"tuning,omitempty"`

	packs []string // of the stored stages that it counts on
}

// LookUp looks up every stage of a new run in the store.
func (r *Runner) LookUp(ctx context.Context, run Run, attempt Attempt) (Backlog, error) {
	w, err := r.begin(ctx, run, attempt)
	if err != nil {
		return Backlog{}, err
	}
	if w.experiment.Programs && !r.AllowCommands {
		return Backlog{}, r.refuseCommands()
	}
	if w.whole.Tuning != nil {
		return r.beginTuning(ctx, w)
	}
	// An earlier result no longer says how the experiment stands.
	if err := r.Store.RemoveRecord(ctx, store.Results, run.Experiment); err != nil {
		return Backlog{}, err
	}
	tools := newToolLog(w.toolsToLookUp())
	backlog, err := LookUpSpec(ctx, w.spec, w.view, tools.find, w.threads)
	if err != nil {
		return backlog, err
	}
	if tools.missing != nil {
		return backlog, refuse("on worker %s: %v", r.Worker, tools.missing)
	}
	backlog.Tools = tools.found
	underway := Underway{Experiment: run.Experiment, Run: run.ID, Planned: time.Now().UTC(), Packs: backlog.packs}
	return backlog, r.Store.PutRecord(ctx, store.Runs, underway.Name(), underway)
}

// LookUpSpec is LookUp for a spec that need not have been submitted.
func LookUpSpec(ctx context.Context, spec *config.Spec, view *store.View, tools study.Tools, threads int) (Backlog, error) {
	b := backlogBuilder{view: view, seen: map[study.Key]sighting{}, packs: map[string]bool{}, mustStore: make([]bool, len(spec.Policies))}
	for number, trial := range trialsInOrder(spec, tools, threads) {
		if err := ctx.Err(); err != nil {
			return Backlog{}, err
		}
		if trial.Err == nil {
			b.addTrial(number, trial)
		}
	}
	backlog := Backlog{Stages: b.counts, Live: b.live.spans, packs: slices.Sorted(maps.Keys(b.packs))}
	for i, builder := range b.work {
		backlog.Work[i] = builder.spans
	}
	var disposable spanBuilder
	for policy, mustStore := range b.mustStore {
		if !mustStore && len(disposable.spans) < maxSpans { // more would take in the gaps
			disposable.add(policy)
		}
	}
	backlog.Disposable = disposable.spans
	return backlog, nil
}

// sighting is what is known of a stored stage that some trial has.
type sighting struct {
	toCompute bool
	policy    int32 // of the first trial that needs it
}

type backlogBuilder struct {
	view      *store.View
	seen      map[study.Key]sighting
	mustStore []bool // by policy
	packs     map[string]bool
	counts    Counts
	live      spanBuilder
	work      [len(study.StoredKinds)]spanBuilder
	first     [len(study.StoredKinds)]bool
}

func (b *backlogBuilder) addTrial(number int, trial config.Trial) {
	if trial.External {
		b.mustStore[trial.Policy] = true
	}
	if trial.Last.Live != nil {
		b.counts[position(study.Evaluate)].Computed++
		b.live.add(number)
		return
	}
	clear(b.first[:])
	b.visit(trial.Last, trial.Policy, true)
	if b.first[position(study.Schedule)] {
		b.first[position(study.Evaluate)] = false
	}
	for i, first := range b.first {
		if first {
			b.work[i].add(number)
		}
	}
}

func (b *backlogBuilder) stored(node *study.Node) bool {
	from, _ := b.view.Provenance(node.KeyUnder(b.view))
	if from.Kept {
		b.packs[from.Pack] = true
	}
	return from.Kept
}

// visit counts a stage as cached also when it is missing but nothing needs it.
func (b *backlogBuilder) visit(node *study.Node, policy int, needed bool) {
	if kind := position(node.Stage.Kind); kind >= 0 {
		earlier, seen := b.seen[node.Key]
		if needed && earlier.toCompute && node.Stage.Kind == study.Schedule {
			b.mustStore[policy], b.mustStore[earlier.policy] = true, true
		}
		needed = needed && !earlier.toCompute && !b.stored(node)
		if seen && !needed {
			return
		}
		if seen {
			b.counts[kind].Cached--
		}
		b.seen[node.Key] = sighting{needed, int32(policy)}
		if needed {
			b.counts[kind].Computed++
			b.first[kind] = true
		} else {
			b.counts[kind].Cached++
		}
	}
	for _, need := range node.Needs {
		b.visit(need, policy, needed)
	}
}
