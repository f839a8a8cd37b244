package cloud

import (
	"context"
	"errors"
	"time"
)

// Simulate drives a job to its end on a Simulated cloud, and returns its last
// state. A resize takes the given time, and nothing else takes any.
func Simulate(ctx context.Context, job Stepper, resize time.Duration) ([]byte, error) {
	provider := &Simulated{}
	var state []byte
	var seen []Observation
	for ctx.Err() == nil {
		turn, err := job.Step(state, seen)
		if err != nil || len(turn.Actions) == 0 {
			return turn.State, err
		}
		state, seen = turn.State, nil
		for _, action := range turn.Actions {
			server, err := perform(ctx, provider, action)
			if err != nil {
				return nil, err
			}
			observation := Observation{ServerID: server.ID, Size: server.Flavor.Size}
			if action.Verb == Resize {
				observation.EndS = resize.Seconds()
			}
			seen = append(seen, observation)
		}
	}
	return nil, ctx.Err()
}

// perform does an action on a provider that never has to be waited for.
func perform(ctx context.Context, provider Provider, action Action) (Server, error) {
	if action.Work != nil {
		return Server{}, errors.New("a simulated server runs no commands")
	}
	var err error
	switch action.Verb {
	case Create, Probe:
		err = create(ctx, provider, action)
	case Resize:
		err = resize(ctx, provider, action)
	}
	if err != nil {
		return Server{}, err
	}
	server, err := provider.Find(ctx, action.Server)
	if err == nil && action.Verb == Probe {
		_, err = provider.Delete(ctx, Owner{}, server.ID)
	}
	return server, err
}

func create(ctx context.Context, provider Provider, action Action) error {
	flavor, err := provider.Flavor(ctx, Owner{}, FlavorOrder{Want: Flavor{Size: action.Size}})
	if err == nil {
		_, err = provider.Create(ctx, Owner{}, NewServer{Name: action.Server, FlavorID: flavor.ID})
	}
	return err
}

func resize(ctx context.Context, provider Provider, action Action) error {
	before, err := provider.Find(ctx, action.Server)
	if err != nil {
		return err
	}
	flavor, err := provider.Flavor(ctx, Owner{}, FlavorOrder{Want: Flavor{Size: action.Size}})
	if err != nil {
		return err
	}
	if err := provider.Resize(ctx, before, flavor, false); err != nil {
		return err
	}
	return provider.Confirm(ctx, before.ID)
}
