// Package runner plans, computes and exports the trials of an experiment. It
// knows no study by name, and nothing of Temporal.
package runner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/bayesopt"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// Experiment is a submitted spec: all that a worker needs, with the inputs' content in the store.
type Experiment struct {
	ID          string                 `json:"id"`
	Name        string                 `json:"name"`
	Study       string                 `json:"study"`
	Trials      int                    `json:"trials"`
	Spec        string                 `json:"spec"`
	Files       map[string][]InputFile `json:"files"`
	Versions    map[string]int         `json:"versions"`
	Programs    bool                   `json:"programs"`
	Assumptions []string               `json:"assumptions"`
	Submitted   time.Time              `json:"submitted"`
	Out         string                 `json:"out"` // where the submitter wanted the results
	// Assumed lists the site's figures that the spec left to their defaults.
	Assumed []string `json:"assumed,omitempty"`
	// Tools has the name and version of each tool that the stages need, or "" where that is not known.
	Tools map[string]string `json:"tools,omitempty"`
}

// InputFile is an input whose content is a blob.
type InputFile struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Hash  string `json:"hash"`
	Size  int64  `json:"size"`
}

// NewExperiment gives a spec its identity, which comes from the resolved spec, the
// inputs' content and the stages' versions. Pin adds the tools. It reads no input.
func NewExperiment(spec *config.Spec) *Experiment {
	experiment := &Experiment{
		Name: spec.Name, Study: spec.Study.Name, Trials: spec.Compared().Trials(), Spec: string(spec.Resolved),
		Files: map[string][]InputFile{}, Versions: stageVersions(spec), Assumed: assumedFigures(spec),
		Programs: slices.ContainsFunc(spec.Policies, config.Policy.IsProgram),
	}
	for pattern, files := range spec.Files {
		for _, file := range files {
			experiment.Files[pattern] = append(experiment.Files[pattern], InputFile{file.Name, file.Label, file.Hash, file.Size})
		}
	}
	_ = experiment.Pin(spec, config.AnyTools) // none of those is ever missing
	return experiment
}

func (e *Experiment) identify() {
	content := map[string][]string{}
	for pattern, files := range e.Files {
		for _, file := range files {
			content[pattern] = append(content[pattern], file.Label, file.Hash)
		}
	}
	identity := struct {
		Spec     string
		Content  map[string][]string
		Versions map[string]int
	}{e.Spec, content, e.Versions}
	data := codec.Append(nil, &identity, nil)
	for _, name := range slices.Sorted(maps.Keys(e.Tools)) {
		if tool := e.Tools[name]; tool != "" {
			data = codec.Append(data, &tool, nil)
		}
	}
	e.ID = fmt.Sprintf("%s-%.6x", SafeName(e.Name), sha256.Sum256(data))
}

var unsafeInName = regexp.MustCompile(`[^\pL\pM\pN._-]+`)

// SafeName returns an experiment's name as it can stand in an ID, a URL or a file name.
func SafeName(name string) string {
	if name = strings.Trim(unsafeInName.ReplaceAllString(name, "-"), ".-"); name == "" {
		return "experiment"
	}
	return name
}

func stageVersions(spec *config.Spec) map[string]int {
	versions := map[string]int{}
	if spec.Tuning != nil {
		versions[proposalStage] = bayesopt.Version
	}
	for trial := range spec.Samples(config.AnyTools) {
		if trial.Err == nil {
			trial.Last.Walk(func(node *study.Node) bool {
				versions[node.Stage.Name] = max(versions[node.Stage.Name], node.Stage.Version)
				return true
			})
		}
	}
	return versions
}

// Submit copies the experiment and its inputs into the store, mending any damaged copy.
// The experiment goes first, so that a prune never takes its inputs for unused.
func (e *Experiment) Submit(ctx context.Context, s *store.Store, files param.Bound) error {
	e.Submitted = time.Now().UTC()
	if err := s.PutRecord(ctx, store.Experiments, e.ID, e); err != nil {
		return err
	}
	for _, file := range slices.Concat(slices.Collect(maps.Values(files))...) {
		data, err := file.Bytes()
		if err == nil {
			_, err = s.PutBlob(ctx, bytes.NewReader(data))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Experiment) inputs() []results.Input {
	inputs := []results.Input{}
	for _, files := range e.Files {
		for _, file := range files {
			inputs = append(inputs, results.Input{Path: file.Name, SHA256: file.Hash, Bytes: file.Size})
		}
	}
	slices.SortFunc(inputs, func(a, b results.Input) int { return strings.Compare(a.Path+a.SHA256, b.Path+b.SHA256) })
	return slices.Compact(inputs)
}
