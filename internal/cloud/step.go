// Package cloud is the vocabulary of trials that act on a cloud.
//
// Such a trial is a Stepper: a pure function from its state and what it last
// observed to its next actions. Simulate drives a Stepper in process, in virtual
// time; a workflow drives the same Stepper against a real cloud. Both reach their
// cloud through a Provider.
package cloud

import (
	"fmt"
	"time"
)

// Size is what a server has of each resource.
type Size struct {
	VCPUs    int     `json:"vcpus"`
	MemoryGB float64 `json:"memory_gb"`
}

func (s Size) String() string {
	if s.VCPUs == 1 {
		return fmt.Sprintf("1 vCPU, %g GB", s.MemoryGB)
	}
	return fmt.Sprintf("%d vCPUs, %g GB", s.VCPUs, s.MemoryGB)
}

// Stepper is a trial's step function. The first step gets no state and no
// observations; each later one gets the last turn's state, and an observation
// for each of its actions. Step must not read a clock or the world.
type Stepper interface {
	Step(state []byte, seen []Observation) (Turn, error)
}

// Turn is the result of a step. Its actions may run at the same time, and a
// turn with none ends the job. The driver then removes every server.
type Turn struct {
	State   []byte
	Actions []Action
	// Next says in a few words what the step after these actions will do.
	Next string
}

// Verb is a kind of action.
type Verb string

// The kinds of action.
const (
	Create Verb = "create" // start a server
	Probe  Verb = "probe"  // start a server, do the work there, and delete it
	Resize Verb = "resize" // give a server another size
	Run    Verb = "run"    // do the work on a server
)

// Action is one thing for the driver to do.
type Action struct {
	Verb Verb `json:"verb"`
	// Server names a server within the job, in lower-case letters, digits and dashes.
	Server string `json:"server"`
	Size   Size   `json:"size,omitzero"`
	// Work is nil where the job keeps virtual time.
	Work *Work `json:"work,omitempty"`
	// Label says what the action is for.
	Label string `json:"label"`
}

// Work is a command to run inside a server, in a folder called its context. The
// driver keeps the context: what a Run leaves is restored for all later work,
// and what a Probe leaves is dropped.
type Work struct {
	Command []string `json:"command"`
	// Limit stops a probe, which is no failure, and fails a run.
	Limit time.Duration `json:"limit_ns"`
}

// Task is some work on a server of a known size.
type Task struct {
	Work
	Size  Size `json:"size"`
	Probe bool `json:"probe,omitempty"`
}

// Observation is what came of an action.
type Observation struct {
	ServerID string `json:"server_id"`
	// Size is the server's size afterwards. It exceeds the size asked for if the
	// cloud has no flavor for that.
	Size Size `json:"size"`
	// StartS and EndS count from the start of the turn.
	StartS float64 `json:"start_s"`
	EndS   float64 `json:"end_s"`
	Usage  Usage   `json:"usage,omitzero"`
	// Context is the store's blob of what a Run left.
	Context string `json:"context,omitempty"`
}

// Usage is what the operating system says that some Work used.
type Usage struct {
	WallS        float64 `json:"wall_s"`
	CPUS         float64 `json:"cpu_s"`
	PeakMemoryGB float64 `json:"peak_memory_gb"`
}
