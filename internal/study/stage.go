package study

import (
	"reflect"
	"strconv"
	"sync"

	"github.com/wattflow/wattflow/internal/base/codec"
)

// Kind says when a stage runs, and whether its output is stored.
type Kind string

// The first four kinds are stored, and run as activities in this order.
const (
	Train    Kind = "train"
	Forecast Kind = "forecast"
	Schedule Kind = "schedule"
	Evaluate Kind = "evaluate"
	// Prepare reads and checks inputs. Its output may be any Go value, and is
	// kept in memory only. It also runs when a spec is validated, where its error
	// is reported as wrong input and its notes as assumptions; so keep it quick.
	Prepare Kind = "prepare"
	// Derive is like Prepare, but does not run at validation. It suits what all
	// the policies of an instance share, such as a bound.
	Derive Kind = "derive"
)

// StoredKinds lists the kinds of stage whose outputs are stored, in order.
var StoredKinds = [...]Kind{Train, Forecast, Schedule, Evaluate}

// Stored reports whether outputs of this kind go to the store.
func (k Kind) Stored() bool { return k != Prepare && k != Derive }

// StageInfo is the part of a Stage that does not depend on its types.
type StageInfo struct {
	Kind    Kind
	Name    string
	Version int

	encode func(buffer []byte, output any) (data []byte, exact bool)
	decode func([]byte) (any, error)
}

// Stage is a pure function from arguments A to an output T.
type Stage[A, T any] struct {
	info   StageInfo
	run    func(*Env, A) (T, error)
	prefix func() Key
}

// NewStage declares a stage, with a name such as "grid.schedule". Raise its
// version whenever the same arguments would give another output.
//
// An error from run fails the trials that need the output, and is not cached.
// An error from Infeasible marks them infeasible, and is cached. Neither may
// hold a temporary path or a time.
func NewStage[A, T any](kind Kind, name string, version int, run func(*Env, A) (T, error)) *Stage[A, T] {
	info := StageInfo{Kind: kind, Name: name, Version: version}
	info.encode = func(buffer []byte, output any) (_ []byte, exact bool) {
		typed := output.(T)
		return codec.AppendExact(append(buffer, tagOK), &typed)
	}
	info.decode = func(data []byte) (any, error) {
		var typed T
		err := codec.Decode(data, &typed)
		return typed, err
	}
	return &Stage[A, T]{info, run, sync.OnceValue(func() Key {
		identity := name + " " + strconv.Itoa(version) + " " + codec.Shape(reflect.TypeFor[A]())
		if kind.Stored() {
			identity += " " + codec.Shape(reflect.TypeFor[T]())
		}
		return hash([]byte(identity))
	})}
}

// Of returns a reference to the stage's output for some arguments. It runs nothing.
func (s *Stage[A, T]) Of(args A) Ref[T] {
	c := &call[A, T]{stage: s, args: args}
	c.node.Stage, c.node.call = &s.info, c
	c.node.Key, c.node.Needs = keyOf(s.prefix(), &c.args)
	return Ref[T]{&c.node}
}

// call holds a node with its typed arguments, in one allocation.
type call[A, T any] struct {
	node  Node
	stage *Stage[A, T]
	args  A
}

func (c *call[A, T]) run(env *Env) (any, error) { return c.stage.run(env, c.args) }

// Node is a stage with its arguments.
type Node struct {
	Key   Key
	Stage *StageInfo
	Needs []*Node
	// Live is set in the only node of a trial that acts on a real cloud.
	Live *Live

	call     interface{ run(*Env) (any, error) }
	detail   bool
	terms    func() Terms
	foreseen *Ref[bool]
}

// KeepsDetail reports whether a trial's last node keeps its detail tables.
func (n *Node) KeepsDetail() bool { return n.detail }

// Walk visits a node, and then what it needs if visit returns true.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for _, need := range n.Needs {
			need.Walk(visit)
		}
	}
}

// Ref stands for a stage's output in the arguments of another stage. The zero
// Ref stands for nothing, and gives the zero T.
type Ref[T any] struct{ node *Node }

// Given reports whether the Ref stands for an output.
func (r Ref[T]) Given() bool { return r.node != nil }

// Get returns the output. It works in a stage that has r among its arguments,
// which runs only once all of those are at hand.
func (r Ref[T]) Get(env *Env) T {
	var output T
	if r.node != nil {
		output, _ = env.need(r.node).(T)
	}
	return output
}

// AppendKey appends the key of the output.
func (r Ref[T]) AppendKey(key []byte) []byte {
	if r.node == nil {
		return append(key, 0)
	}
	return append(append(key, 1), r.node.Key[:]...)
}

func (r Ref[T]) target() *Node { return r.node }
