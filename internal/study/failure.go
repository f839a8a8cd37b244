package study

import (
	"errors"
	"fmt"
)

// Status is how a trial ended.
type Status string

// The statuses of a trial.
const (
	StatusOK         Status = "ok"
	StatusInfeasible Status = "infeasible"
	StatusFailed     Status = "failed"
)

// Failure is a stage's own error: it ends the trials that need the stage, and
// no others. Any other error from a Session is the surroundings', and worth a retry.
type Failure struct {
	Status  Status
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Infeasible is a referee's rejection of a schedule. The message names the rule broken.
func Infeasible(format string, args ...any) error {
	return &Failure{StatusInfeasible, fmt.Sprintf(format, rounded(refereeDigits, args)...)}
}

// AsFailure returns the Failure in err, or nil.
func AsFailure(err error) *Failure {
	failure, _ := errors.AsType[*Failure](err)
	return failure
}

// transient marks the errors of the store, also where a stage passes them on.
type transient interface {
	error
	Transient()
}

// A stored output begins with one of these.
const (
	tagOK         = 'o'
	tagInfeasible = 'i'
	tagFailed     = 'f'
	tagOwn        = 'n' // a program's own numbers, and then the output with its tag
)

func (f *Failure) encode() []byte {
	if f.Status == StatusInfeasible {
		return append([]byte{tagInfeasible}, f.Message...)
	}
	return append([]byte{tagFailed}, f.Message...)
}

// Decode returns the output of the node that was stored as data, or its Failure.
func (n *Node) Decode(data []byte) (any, error) {
	switch data[0] {
	case tagInfeasible:
		return nil, &Failure{StatusInfeasible, string(data[1:])}
	case tagOwn:
		return n.decodeWithOwn(data[1:])
	case tagFailed:
		return nil, &Failure{StatusFailed, string(data[1:])}
	}
	return n.Stage.decode(data[1:])
}
