package study

import (
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

// PolicyInfo describes a built-in policy.
type PolicyInfo struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// Policy is one line of a study's table of policies. F is whatever the study
// needs of it: usually a function.
type Policy[F any] struct {
	Name    string
	Summary string
	Use     F
}

// Policies is a study's table of built-in policies.
type Policies[F any] []Policy[F]

// Info describes the policies, for Definition.Policies.
func (ps Policies[F]) Info() []PolicyInfo {
	info := make([]PolicyInfo, len(ps))
	for i, p := range ps {
		info[i] = PolicyInfo{p.Name, p.Summary}
	}
	return info
}

// Named returns a policy whose name the spec's validation has accepted.
func (ps Policies[F]) Named(name string) F {
	for _, p := range ps {
		if p.Name == name {
			return p.Use
		}
	}
	panic(fmt.Sprintf("no policy is named %q", name))
}

// Choice is a trial's policy: a built-in one, or else a program. It goes in
// the arguments of the stage that runs the policy. A variant's own name is not
// here, and its parameters are already in Trial.Params.
type Choice struct {
	Builtin string
	Program *Program
}

// Program is a policy that runs outside wattflow.
type Program struct {
	Study   string
	Command []string
	RunsOn  Platform
	// Files are copied to the program's folder, each under its Label.
	Files   param.Files
	Options string // JSON, handed to the program as it is
	Timeout time.Duration
	Seed    int64
}

// Platform is what a program finds on the worker. It is only there to join the key.
type Platform struct {
	// Installed is the program itself, where its command names it by an absolute path.
	Installed param.File
	// Environment is the answer for the Tool of that name. It is empty where the spec
	// lets the program's trials be reused.
	Environment string
}

// AppendKey appends what identifies the platform in a stage's key.
func (p Platform) AppendKey(key []byte) []byte {
	key = p.Installed.AppendKey(key)
	if p.Environment == "" {
		return key
	}
	environment := hash([]byte(p.Environment))
	return append(key, environment[:]...)
}

// Conversation is a running Program.
type Conversation interface {
	// Ask sends a question of some type as JSON, and decodes the answer strictly.
	Ask(kind string, question, answer any) error
	// WantsEdits reports whether the program asked for Edits in place of whole lists.
	WantsEdits() bool
	// Own returns the last value of each number that the program has reported.
	Own() Reported
	Close() error
}
