package study

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// checkpointEvery keeps the work that a crash can lose well under five seconds.
const checkpointEvery = 2 * time.Second

// Env is what a running stage may use. Only Context and Threads may be called
// from other goroutines.
type Env struct {
	ctx     context.Context
	session *Session
	node    *Node
	needs   []any

	checkpointed time.Time
	conversation Conversation
	own          Reported
}

// Context ends when the stage should stop. A long stage checks it often.
func (e *Env) Context() context.Context { return e.ctx }

// Threads returns how many threads the stage may use now. It changes as other
// work comes and goes, and must not change the output.
func (e *Env) Threads() int {
	if e.session.Threads == nil {
		return 1
	}
	return e.session.Threads()
}

// Detail reports whether the trial keeps its detail tables. It is true only in
// a trial's last stage, which may skip building them otherwise.
func (e *Env) Detail() bool { return e.node.detail }

// Note tells the user of an assumption or a warning. Only the notes of Prepare
// stages reach them.
func (e *Env) Note(format string, args ...any) {
	if e.session.Note != nil {
		e.session.Note(Sprintf(format, args...))
	}
}

// Progress says how far a long stage has come. It is cheap.
func (e *Env) Progress(done, total int) {
	if e.session.Progress != nil {
		e.session.Progress(done, total)
	}
}

// Resume returns the last checkpoint of an earlier attempt at this stage, or nil.
func (e *Env) Resume() ([]byte, error) {
	if e.session.Store == nil {
		return nil, nil
	}
	return e.session.Store.Checkpoint(e.node.KeyUnder(e.session.Revisions))
}

// Checkpoint saves the stage's state if some seconds have passed, or if the
// stage must stop; otherwise it does not call state, so call it after every
// step. Return its error from the stage.
func (e *Env) Checkpoint(state func() ([]byte, error)) error {
	stopping := e.ctx.Err()
	if e.session.Store == nil || stopping == nil && time.Since(e.checkpointed) < checkpointEvery {
		return stopping
	}
	data, err := state()
	if err == nil {
		err = e.session.Store.SaveCheckpoint(e.node.KeyUnder(e.session.Revisions), data)
	}
	e.checkpointed = time.Now()
	return errors.Join(err, stopping)
}

// Simulation is a computation in steps that can save its state after each.
type Simulation[T any] interface {
	Run(ctx context.Context, afterStep func(done, total int) error) (T, error)
	Checkpoint() ([]byte, error)
}

// Simulate runs a simulation with progress and checkpoints. If resume fails, as on a
// checkpoint of another version, it must leave the simulation at its start.
func Simulate[T any](e *Env, s Simulation[T], resume func([]byte) error) (result T, err error) {
	saved, err := e.Resume()
	if err != nil {
		return result, err
	}
	if saved != nil {
		_ = resume(saved)
	}
	return s.Run(e.ctx, func(done, total int) error {
		e.Progress(done, total)
		return e.Checkpoint(s.Checkpoint)
	})
}

// Ask puts a question to a policy's program, which starts at the stage's first
// question and ends with the stage. The question and the answer are structs with
// json tags, and kind names the question in the protocol. Return its error from
// the stage. The answer is a user's: check it, or leave that to the referee.
func (e *Env) Ask(program *Program, kind string, question, answer any) error {
	if err := e.start(program); err != nil {
		return err
	}
	return e.conversation.Ask(kind, question, answer)
}

// WantsEdits reports whether a policy's program asked to be sent only what changed. Like
// Ask, it starts the program if need be.
func (e *Env) WantsEdits(program *Program) (bool, error) {
	if err := e.start(program); err != nil {
		return false, err
	}
	return e.conversation.WantsEdits(), nil
}

func (e *Env) start(program *Program) error {
	if e.conversation != nil {
		return nil
	}
	if e.session.Start == nil {
		return errors.New("the policy is a program, and this worker was started without --allow-commands")
	}
	conversation, err := e.session.Start(e.ctx, program)
	if err == nil {
		e.conversation = conversation
	}
	return err
}

func (e *Env) need(node *Node) any {
	for i, need := range e.node.Needs {
		if need.Key == node.Key {
			return e.needs[i]
		}
	}
	panic(fmt.Sprintf("stage %s reads %s, which is not among its arguments", e.node.Stage.Name, node.Stage.Name))
}
