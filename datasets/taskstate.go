package datasets

import (
	"slices"
	"strings"
)

// TaskState is a task's state as its file spells it, such as RUNNING, or "" if it states none.
type TaskState string

// Phase is how far a task has come.
type Phase uint8

// The phases of a task.
const (
	UnknownPhase Phase = iota
	Pending
	Running
	Finished // for whatever reason: it will not run again
)

// phaseWords holds the usual words of each phase, with Slurm's names and codes.
var phaseWords = [...][]string{
	Pending: strings.Fields("pending pd queued q waiting submitted held h paused suspended s requeued rq requeue_hold rh"),
	Running: strings.Fields("running r run started active configuring cf completing cg"),
	Finished: strings.Fields("finished done completed complete cd succeeded success failed f cancelled canceled ca timeout to " +
		"node_fail nf boot_fail bf out_of_memory oom deadline dl preempted pr"),
}

// Phase goes by the state's first word, since Slurm writes "CANCELLED by 1000" and "CANCELLED+".
func (s TaskState) Phase() Phase {
	word, _, _ := strings.Cut(strings.ToLower(string(s)), " ")
	for phase, words := range phaseWords {
		if slices.Contains(words, strings.TrimSuffix(word, "+")) {
			return Phase(phase)
		}
	}
	return UnknownPhase
}
