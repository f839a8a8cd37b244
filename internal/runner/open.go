package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/store"
)

// Refusal is an error that no retry can mend.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }

// Transient keeps a refusal that a stage passes on from being blamed on the trial.
func (r *Refusal) Transient() {}

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// open rebuilds an experiment's spec over the files in the store.
func (r *Runner) open(ctx context.Context, id string) (*Experiment, *config.Spec, error) {
	experiment := new(Experiment)
	if err := r.Store.Record(ctx, store.Experiments, id, experiment); errors.Is(err, store.ErrAbsent) {
		return nil, nil, refuse("worker %s cannot see the starter's store: experiment %s is not in its own, %s; give both the same --store",
			r.Worker, id, r.Store)
	} else if err != nil {
		return nil, nil, err
	}
	if spec := r.specs.get(id); spec != nil {
		return experiment, spec, nil
	}
	spec, err := r.SpecOf(experiment)
	if err != nil {
		return nil, nil, err
	}
	if differences := versionDifferences(experiment.Versions, stageVersions(spec)); differences != "" {
		return nil, nil, refuse("worker %s has other stage versions than the starter had: %s; run the same version of wattflow on both, and then `starter resume %s`",
			r.Worker, differences, id)
	}
	r.specs.put(id, spec)
	return experiment, spec, nil
}

// SpecOf returns an experiment's spec, over the files in the store.
func (r *Runner) SpecOf(experiment *Experiment) (*config.Spec, error) {
	files := param.Bound{}
	for pattern, listed := range experiment.Files {
		for _, file := range listed {
			files[pattern] = append(files[pattern], r.storedFile(file))
		}
	}
	spec, err := config.Open([]byte(experiment.Spec), files, r.Studies)
	if err != nil {
		return nil, refuse("worker %s runs another version of wattflow than the starter did, and cannot read the spec: %v", r.Worker, err)
	}
	return spec, nil
}

// Outdated returns the spec of an experiment whose stages have other versions here, so
// that it can be submitted anew. Otherwise it returns nil.
func (r *Runner) Outdated(experiment *Experiment) *config.Spec {
	spec, err := r.SpecOf(experiment)
	if err != nil || maps.Equal(experiment.Versions, stageVersions(spec)) {
		return nil
	}
	return spec
}

func (r *Runner) storedFile(file InputFile) param.File {
	return param.File{Name: file.Name, Label: file.Label, Hash: file.Hash, Size: file.Size, Bytes: func() ([]byte, error) {
		// The spec outlives the activity that opened it, and so must this read.
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		data, err := r.Store.Blob(ctx, file.Hash)
		if errors.Is(err, store.ErrAbsent) {
			return nil, refuse("the store's copy of %s is missing or damaged; repeat `starter run`, which submits it again", file.Name)
		}
		return data, err
	}}
}

func versionDifferences(submitted, here map[string]int) string {
	names := slices.Concat(slices.Collect(maps.Keys(submitted)), slices.Collect(maps.Keys(here)))
	slices.Sort(names)
	var differences []string
	for _, name := range slices.Compact(names) {
		if submitted[name] != here[name] {
			differences = append(differences, fmt.Sprintf("%s is version %d here and %d there", name, here[name], submitted[name]))
		}
	}
	return strings.Join(differences, ", ")
}

// recentSpecs spares each batch the decoding of its spec.
type recentSpecs struct {
	mu    sync.Mutex
	specs map[string]*config.Spec
}

func (r *recentSpecs) get(id string) *config.Spec {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.specs[id]
}

func (r *recentSpecs) put(id string, spec *config.Spec) {
	const limit = 16
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.specs == nil || len(r.specs) >= limit {
		r.specs = map[string]*config.Spec{}
	}
	r.specs[id] = spec
}
