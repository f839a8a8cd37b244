package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// Policy is an entry of a spec's policies: a built-in one, a variant or a program.
type Policy struct {
	Name string

	entry  policyEntry
	choice study.Choice
	item   int // its position in the document's list
	pos    param.Pos
}

// IsProgram reports whether the policy runs a command.
func (p Policy) IsProgram() bool { return p.choice.Program != nil }

type policyEntry struct {
	Name    string        `param:"name,short,required" doc:"a built-in policy, or your name for a variant or a program"`
	Use     string        `param:"use" unset:"the name" doc:"the built-in policy that a variant runs"`
	Params  *param.Value  `param:"params" doc:"parameters for this policy alone; they win over params and the sweep"`
	Command []string      `param:"command" doc:"a program and its arguments, run with no shell"`
	Files   param.Files   `param:"files" doc:"what the program needs beyond the files that its command names"`
	Options *param.Value  `param:"options" doc:"handed to the program as JSON"`
	Timeout time.Duration `param:"timeout" above:"0" unset:"1m" doc:"how long the program may take over one answer"`
	Reuse   bool          `param:"reuse" unset:"false" doc:"whether later runs may reuse the program's trials, though its interpreter, packages or variables may have changed"`
}

func (e policyEntry) Validate() error {
	if e.Command == nil && (e.Files.Given() || e.Options != nil || e.Timeout != 0 || e.Reuse) {
		return errors.New("files, options, timeout and reuse belong to a policy with a command")
	}
	if e.Command != nil && (e.Use != "" || len(e.Command) == 0) {
		return errors.New("a policy has either use, or a command such as [python3, mine.py]")
	}
	return checkName(e.Name)
}

func (s *Spec) readPolicies(d *param.Decoder, doc document) {
	listed := s.root.Get("policies")
	var names []string
	for i, entry := range doc.Policies {
		if entry.Name == "" {
			continue
		}
		at := listed.Items[i]
		policy := Policy{Name: entry.Name, entry: entry, item: i, pos: at.Pos}
		if slices.Contains(names, entry.Name) {
			d.Blame("policies", at, fmt.Errorf("%q is listed twice; give a variant a name of its own", entry.Name))
		}
		var err error
		policy.choice, err = s.choose(entry)
		d.Blame("policies", at, err)
		s.Policies, names = append(s.Policies, policy), append(names, entry.Name)
	}
	if doc.Policies != nil && len(doc.Policies) == 0 {
		d.Blame("policies", listed, fmt.Errorf("the list is empty; the choices are %s", strings.Join(s.builtinNames(), ", ")))
	}
	if s.Baseline = slices.Index(names, doc.Baseline); s.Baseline < 0 {
		s.Baseline = 0
		if doc.Baseline != "" && len(names) > 0 {
			d.Blame("", s.root, param.Errorf("baseline", "%q is not among the policies; %s", doc.Baseline, param.Suggest(doc.Baseline, names)))
		}
	}
}

func (s *Spec) builtinNames() []string {
	var names []string
	for _, policy := range s.Study.Policies {
		names = append(names, policy.Name)
	}
	return names
}

func (s *Spec) choose(entry policyEntry) (study.Choice, error) {
	if len(entry.Command) > 0 {
		if !s.Study.Outside {
			return study.Choice{}, fmt.Errorf("the %s study takes no program as a policy", s.Study.Name)
		}
		entry.Command[0] = s.outsideVirtualEnvironment(entry.Command[0])
		program, err := s.program(entry)
		return study.Choice{Program: program}, err
	}
	name := cmp.Or(entry.Use, entry.Name)
	if !slices.Contains(s.builtinNames(), name) {
		return study.Choice{}, fmt.Errorf("unknown policy %q; %s", name, param.Suggest(name, s.builtinNames()))
	}
	return study.Choice{Builtin: name}, nil
}

func (s *Spec) resolvePolicies() *param.Value {
	list := &param.Value{Kind: param.List}
	for _, policy := range s.Policies {
		entry := param.Encode(policy.entry)
		if len(entry.Fields) == 1 {
			entry = entry.Get("name")
		}
		list.Items = append(list.Items, entry)
	}
	return list
}
