package study

import (
	"context"
	"fmt"
	"reflect"
	"sync"
)

// Source is an input of a spec: a file, built-in data or a generator.
type Source[T any] interface {
	// Load reads or generates the input, and tells note what it had to assume.
	Load(ctx context.Context, seed int64, note func(string)) (T, error)
	// Seeded reports whether the seed has any effect.
	Seeded() bool
	// Version rises whenever the same source would load differently.
	Version() int
}

type inputArgs[S any] struct {
	Source S
	Seed   int64
}

// inputKind identifies an input's stage. A source's files and its generator may differ in version.
type inputKind struct {
	source  reflect.Type
	version int
}

var inputStages sync.Map

// Input returns a reference to what a source loads.
func Input[T any, S Source[T]](source S, seed int64) Ref[T] {
	kind := inputKind{reflect.TypeFor[S](), source.Version()}
	stage, ok := inputStages.Load(kind)
	if !ok {
		load := func(env *Env, args inputArgs[S]) (T, error) {
			return args.Source.Load(env.ctx, args.Seed, func(note string) { env.Note("%s", note) })
		}
		stage, _ = inputStages.LoadOrStore(kind, NewStage(Prepare, fmt.Sprint(kind.source), kind.version, load))
	}
	if !source.Seeded() {
		seed = 0
	}
	return stage.(*Stage[inputArgs[S], T]).Of(inputArgs[S]{source, seed})
}
