// Package config reads what a user tells wattflow: the spec of an experiment,
// and the settings of the machine that runs it.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	maxTrials     = 10_000_000
	maxNameLength = 120
	standardInput = "-"
)

// Spec is a checked experiment: a study, and the trials to run it on.
type Spec struct {
	Name     string
	Study    *study.Study
	Policies []Policy
	Baseline int // a position in Policies
	Seeds    []int64
	// Axes holds the swept keys, and then the repeated ones.
	Axes []Axis
	// Tuning is nil unless the spec has a tune key. Its Split then divides the seeds and the axes.
	Tuning *Tuning
	// Files holds what each path, folder or glob in the spec stands for.
	Files param.Bound
	// Resolved is the spec as YAML, with every default filled in.
	Resolved []byte
	// Reload parses the same text with other rewrites. Only a spec from Load has it.
	Reload func(...Rewrite) (*Spec, error)

	detail string
	root   *param.Value
	binder param.Binder
	// written is root before its defaults were filled in. A worker has none.
	written *param.Value
}

type document struct {
	Schema   string        `param:"$schema" doc:"where an editor finds this schema; not read"`
	Name     string        `param:"name" unset:"the spec file's name" doc:"names the experiment and its results folder"`
	Study    string        `param:"study,required" doc:"the study to run"`
	Inputs   *param.Value  `param:"inputs" doc:"the study's inputs; paths are relative to the spec"`
	Policies []policyEntry `param:"policies,required,single" doc:"the policies to compare"`
	Baseline string        `param:"baseline" unset:"the first policy" doc:"the policy that paired differences are taken against"`
	Seeds    seedsEntry    `param:"seeds" default:"[1]" doc:"a list of seeds, or a count N for 1 to N"`
	Params   *param.Value  `param:"params" doc:"the study's parameters"`
	Sweep    *param.Value  `param:"sweep" doc:"dotted keys, each with a list of values or {from, to, step}; every combination runs"`
	Repeat   *param.Value  `param:"repeat" doc:"as sweep, but the combinations are replicates, which the summary pools as it does seeds"`
	Tune     *tuneEntry    `param:"tune" doc:"a search for one policy's best settings, before it meets the others"`
	Detail   string        `param:"detail" default:"all" oneof:"all|first-seed|none" doc:"which trials keep their detail tables"`
}

// Load reads a spec file, applies key=value overrides, and finds the files that
// it names. It reports every mistake at once, each with its line.
func Load(path string, sets []string, studies study.Registry, rewrites ...Rewrite) (*Spec, error) {
	return LoadWithFolders(path, nil, sets, studies, rewrites...)
}

// LoadWithFolders is Load that also looks for files in more folders, after the spec's own.
// The path "-" is standard input, whose folder is the working one.
func LoadWithFolders(path string, folders, sets []string, studies study.Registry, rewrites ...Rewrite) (*Spec, error) {
	data, err := readSpec(path)
	if err != nil {
		return nil, err
	}
	folders = append([]string{filepath.Dir(path)}, folders...)
	if path == standardInput {
		path = "spec"
	}
	load := func(rewrites ...Rewrite) (*Spec, error) {
		return Parse(path, data, sets, &param.Disk{Folders: folders, Typed: TypedWords(sets)}, studies, rewrites...)
	}
	spec, err := load(rewrites...)
	if err == nil {
		spec.Reload = load
	}
	return spec, err
}

// TypedWords returns the scalars of key=value overrides, any of which may be a path.
func TypedWords(sets []string) map[string]bool {
	typed := map[string]bool{}
	for _, set := range sets {
		_, text, _ := strings.Cut(set, "=")
		if value, err := param.ParseFlag("", text); err == nil {
			collectScalars(value, typed)
		}
	}
	return typed
}

func readSpec(path string) ([]byte, error) {
	if path == standardInput {
		return io.ReadAll(io.LimitReader(os.Stdin, param.MaxBytes+1))
	}
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		var data []byte
		if data, err = io.ReadAll(io.LimitReader(file, param.MaxBytes+1)); err == nil {
			return data, nil
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return nil, fmt.Errorf("cannot read the spec %s: %w", path, err)
}

// Parse is Load for a spec that is already in memory.
func Parse(source string, data []byte, sets []string, disk *param.Disk, studies study.Registry, rewrites ...Rewrite) (*Spec, error) {
	written, err := parse(source, data, sets, disk, studies, rewrites...)
	if err != nil {
		return nil, err
	}
	// Workers get the resolved text, so everything else works from it too.
	spec, err := Open(written.resolve(), disk.Bound, studies)
	if err == nil {
		spec.written = written.root
	}
	return spec, err
}

// Open rebuilds a Spec from its Resolved text and its Files.
func Open(resolved []byte, files param.Bound, studies study.Registry) (*Spec, error) {
	spec, err := parse("the resolved spec", resolved, nil, files, studies)
	if err != nil {
		return nil, err
	}
	spec.Resolved, spec.Files = resolved, files
	return spec, nil
}

func parse(source string, data []byte, sets []string, binder param.Binder, studies study.Registry, rewrites ...Rewrite) (*Spec, error) {
	root, err := param.Parse(source, data)
	if root == nil {
		return nil, err
	}
	d := &param.Decoder{Binder: binder}
	errors.As(err, &d.Problems)
	if root.Kind != param.Map {
		d.Problems.Add(root.Pos, "", "a spec is a map with keys such as study and policies; `starter init STUDY` prints one")
		return nil, d.Problems
	}
	for _, set := range sets {
		root = applySet(d, root, set)
	}
	var doc document
	d.Decode("", root, root.Pos, &doc)
	spec := &Spec{Study: studies.Find(doc.Study), detail: doc.Detail, root: listPolicies(root), binder: binder}
	spec.readName(d, source, doc.Name)
	if spec.Study == nil {
		if doc.Study != "" {
			d.Blame("", root, param.Errorf("study", "unknown study %q; %s", doc.Study, param.Suggest(doc.Study, studies.Names())))
		}
		return nil, d.Problems
	}
	if !spec.rewrite(d, rewrites) {
		return nil, d.Problems
	}
	spec.readPolicies(d, doc)
	spec.readAxes(d, sweepSection, doc.Sweep)
	spec.readAxes(d, repeatSection, doc.Repeat)
	if spec.checkSize(d, doc.Seeds.count()) {
		spec.Seeds = doc.Seeds.values()
		spec.checkPoints(d)
	}
	if doc.Tune != nil && len(d.Problems) == 0 {
		spec.readTuning(d, *doc.Tune)
	}
	return spec, d.Problems.Err()
}

func (s *Spec) readName(d *param.Decoder, source, name string) {
	if s.Name = name; name == "" {
		s.Name = strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	}
	if err := checkName(s.Name); err != nil {
		d.Blame("", s.root, param.Errorf("name", "%v", err))
	}
}

func checkName(name string) error {
	if strings.TrimSpace(name) == "" || len(name) > maxNameLength || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a name is one line of 1 to %d bytes, found %q", maxNameLength, name)
	}
	return nil
}

func (s *Spec) checkSize(d *param.Decoder, seeds int) bool {
	trials := float64(max(len(s.Policies), 1)) * float64(seeds)
	for _, axis := range s.Axes {
		trials *= float64(axis.size)
	}
	if trials > maxTrials {
		key := "seeds"
		if len(s.Axes) > 0 {
			key = s.Axes[0].section()
		}
		d.Blame("", s.root, param.Errorf(key, "the spec asks for %.0f trials, and the limit is ten million (%d)", trials, maxTrials))
	}
	return trials <= maxTrials
}

func (s *Spec) resolve() []byte {
	d := &param.Decoder{Binder: s.binder}
	first := s.at(0)
	out := s.root.Without([]string{"$schema"})
	for key, value := range map[string]*param.Value{
		"name":     param.Text(s.Name),
		"inputs":   param.Encode(s.decode(d, "inputs", first.Get("inputs"))),
		"params":   param.Encode(s.decode(d, "params", first.Get("params"))),
		"policies": s.resolvePolicies(),
		"baseline": param.Text(s.Policies[s.Baseline].Name),
		"seeds":    resolveSeeds(s.Seeds),
		"sweep":    resolveAxes(s.Swept()),
		"repeat":   resolveAxes(s.Repeated()),
		"detail":   param.Text(s.detail),
	} {
		out = out.With([]string{key}, value)
	}
	for _, axis := range s.Axes {
		out = out.Without(axis.path)
	}
	var ordered *param.Value
	for _, key := range []string{"name", "study", "inputs", "policies", "baseline", "seeds", "params", "sweep", "repeat", "detail"} {
		ordered = ordered.With([]string{key}, out.Get(key))
	}
	if len(s.Repeated()) == 0 {
		// An experiment's ID is a hash of this text, and must outlast a new key that it does not use.
		ordered = ordered.Without([]string{repeatSection})
	}
	if s.Tuning != nil {
		ordered = ordered.With([]string{tuneSection}, param.Encode(s.Tuning.entry))
	}
	return ordered.YAML()
}
