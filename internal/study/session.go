package study

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"
)

// quickSeconds is the longest that a schedule may take and still be discarded. Past it,
// storing a schedule costs well under 1% of computing it.
const quickSeconds = 0.02

// Store keeps the outputs of stages. What is damaged counts as absent.
type Store interface {
	Has(Key) bool
	// Get returns nil if the output is absent.
	Get(Key) ([]byte, error)
	// Put stores an output. One that is not reusable serves the present run only.
	Put(key Key, data []byte, seconds float64, reusable bool) error
	Checkpoint(Key) ([]byte, error)
	SaveCheckpoint(Key, []byte) error
}

// Session runs the graphs of trials. Only Memo is required.
type Session struct {
	Memo      *Memo
	Store     Store
	Revisions Revisions // of the Store
	// Discard, if set, is given the bytes of each quick schedule in place of Store.Put,
	// and must not keep them.
	Discard  func(key Key, data []byte, seconds float64) error
	Threads  func() int
	Progress func(done, total int)
	Note     func(string)
	// Start runs a policy's program; it is nil where programs are not allowed.
	Start func(context.Context, *Program) (Conversation, error)
	Log   *slog.Logger
}

// Ensure makes sure that the output of a stored stage is in the store, even if
// that output is a Failure. What it needs and the store lacks is computed too.
func (s *Session) Ensure(ctx context.Context, node *Node) error {
	if s.Store.Has(node.KeyUnder(s.Revisions)) {
		return nil
	}
	_, _, err := s.produce(ctx, node)
	return err
}

// Verdict returns the output of a trial's last node.
func (s *Session) Verdict(ctx context.Context, last *Node) (Verdict, error) {
	output, err := s.outputWithOwn(ctx, last)
	output, own := splitOwn(output)
	verdict, _ := output.(Verdict)
	verdict.Own = own
	return verdict, err
}

// Output returns a node's output from memory, from the store, or by computing it.
func (s *Session) Output(ctx context.Context, node *Node) (any, error) {
	output, err := s.outputWithOwn(ctx, node)
	output, _ = splitOwn(output)
	return output, err
}

func (s *Session) outputWithOwn(ctx context.Context, node *Node) (any, error) {
	switch node.Stage.Kind {
	case Prepare, Derive:
		return s.Memo.get(ctx, node.valueKey(s.Revisions), func() (any, error) {
			output, _, err := s.compute(ctx, node)
			return output, err
		})
	case Train, Forecast:
		return s.Memo.get(ctx, node.valueKey(s.Revisions), func() (any, error) { return s.load(ctx, node) })
	default:
		// A schedule has one reader, so it would only crowd the memo.
		return s.load(ctx, node)
	}
}

// load gives later stages the same value with or without a crash in between: so it
// decodes even what it has just computed, unless that could change nothing.
func (s *Session) load(ctx context.Context, node *Node) (any, error) {
	if s.Store == nil {
		output, _, err := s.compute(ctx, node)
		return output, err
	}
	data, err := s.Store.Get(node.KeyUnder(s.Revisions))
	if data == nil && err == nil {
		var same any
		// Other outputs stay in the memo, where a copy holds on to less.
		if data, same, err = s.produce(ctx, node); same != nil && err == nil && node.Stage.Kind == Schedule {
			return same, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return node.Decode(data)
}

// produce computes and stores an output. It returns the output itself if its bytes would
// decode to the same, and the bytes unless it has that and stored only a receipt.
func (s *Session) produce(ctx context.Context, node *Node) (data []byte, same any, err error) {
	output, seconds, err := s.compute(ctx, node)
	key := node.KeyUnder(s.Revisions)
	if failure := AsFailure(err); failure != nil {
		data = failure.encode()
		return data, nil, s.Store.Put(key, data, seconds, failure.Status == StatusInfeasible)
	} else if err != nil {
		return nil, nil, err
	}
	output, own := splitOwn(output)
	if verdict, ok := output.(Verdict); ok && !node.detail {
		output = Verdict{Metrics: verdict.Metrics}
	}
	scratch := pads.Get().(*pad)
	defer pads.Put(scratch)
	var exact bool
	scratch.data, exact = node.Stage.encode(appendOwn(scratch.data[:0], own), output)
	if exact {
		same = joinOwn(output, own)
	}
	discard := s.Discard != nil && node.Stage.Kind == Schedule && seconds < quickSeconds
	if !discard || !exact {
		data = slices.Clone(scratch.data)
	}
	if discard {
		return data, same, s.Discard(key, scratch.data, seconds)
	}
	return data, same, s.Store.Put(key, data, seconds, true)
}

func (s *Session) compute(ctx context.Context, node *Node) (output any, seconds float64, err error) {
	env := &Env{ctx: ctx, session: s, node: node, needs: make([]any, len(node.Needs))}
	for i, need := range node.Needs {
		given, err := s.outputWithOwn(ctx, need)
		if err != nil {
			return nil, 0, err
		}
		given, own := splitOwn(given)
		env.needs[i] = given
		env.addOwn(own)
	}
	started := time.Now()
	env.checkpointed = started
	output, err = s.runGuarded(env)
	seconds = time.Since(started).Seconds()
	if _, retry := errors.AsType[transient](err); err == nil || retry {
		return joinOwn(output, env.own), seconds, err
	}
	if ctx.Err() != nil {
		return nil, seconds, context.Cause(ctx)
	}
	failure := &Failure{StatusFailed, err.Error()}
	if inner := AsFailure(err); inner != nil {
		failure.Status = inner.Status
	}
	return nil, seconds, failure
}

func (s *Session) runGuarded(env *Env) (output any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("stage %s panicked: %v", env.node.Stage.Name, cause)
			if s.Log != nil {
				s.Log.Error(err.Error(), "stack", string(debug.Stack()))
			}
		}
		if env.conversation != nil {
			env.addOwn(env.conversation.Own())
			if closeErr := env.conversation.Close(); err == nil {
				err = closeErr
			}
		}
	}()
	return env.node.call.run(env)
}
