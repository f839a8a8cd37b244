package policy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

var errKilled = errors.New("killed")

func wantSameBytes(t *testing.T, name string, got, want site.Schedule) {
	t.Helper()
	if !bytes.Equal(codec.Append(nil, &got, nil), codec.Append(nil, &want, nil)) {
		t.Errorf("%s gives another schedule once it is stored and restored", name)
	}
}

// restarted stands for a process that is killed after every call, and keeps only the stored state.
type restarted struct {
	t     *testing.T
	start func() site.StorablePolicy
	state []byte
}

func (r *restarted) call(f func(site.Policy)) {
	p := r.start()
	sitetest.Must(r.t, site.RestorePolicy(p, r.state))
	f(p)
	r.state = site.StorePolicy(p)
}

func (r *restarted) Decide(ctx context.Context, o site.Observation) (orders site.Orders, err error) {
	r.call(func(p site.Policy) { orders, err = p.Decide(ctx, o) })
	return orders, err
}

func (r *restarted) Charge(o site.Observation, load site.KW) (power site.KW, err error) {
	r.call(func(p site.Policy) { power, err = p.Charge(o, load) })
	return power, err
}

func TestAStoredAndRestoredTrialGivesTheSameBytes(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, random *rand.Rand) {
		w.Site.Step = []time.Duration{time.Hour, 30 * time.Minute}[random.IntN(2)]
		for name, start := range builtins {
			in, want := simulate(t, w, start)
			settings := settingsOf(in)

			var checkpoint []byte
			got, err := site.Schedule{}, errKilled
			for errors.Is(err, errKilled) {
				simulation := site.NewSimulation(in, w.Outlook(t, in), start(settings))
				if checkpoint != nil {
					sitetest.Must(t, simulation.Resume(checkpoint))
				}
				got, err = simulation.Run(t.Context(), func(int, int) (err error) {
					if random.IntN(6) > 0 {
						return nil
					}
					checkpoint, err = simulation.Checkpoint()
					return cmp.Or(err, errKilled)
				})
			}
			sitetest.Must(t, err)
			wantSameBytes(t, name+", killed at random steps,", got, want)

			settings.Past, settings.Earlier = nil, nil // only the state may carry what they taught
			policy := &restarted{t, func() site.StorablePolicy { return start(settings) }, site.StorePolicy(start(settingsOf(in)))}
			got, err = site.NewSimulation(in, w.Outlook(t, in), policy).Run(t.Context(), nil)
			sitetest.Must(t, err)
			wantSameBytes(t, name+", killed after every call,", got, want)
		}
	})
}

// With a long queue, an arrival is booked around what the step has booked already.
func TestALongQueueIsFeasibleAndSurvivesARestart(t *testing.T) {
	const copies = 16
	w := sitetest.RandomWorld(rng.New(1, t.Name()))
	w.Site.Nodes *= copies
	for _, task := range slices.Clone(w.Tasks) {
		for range copies - 1 {
			task.Arrival, task.Deadline = task.Arrival.Add(time.Minute), task.Deadline.Add(time.Hour)
			w.Tasks = append(w.Tasks, task)
		}
	}
	slices.SortStableFunc(w.Tasks, func(a, b datasets.Task) int { return a.Arrival.Compare(b.Arrival) })
	for _, name := range []string{"best-window", "planner"} {
		in, want := simulate(t, w, builtins[name])
		_, err := in.Audit(want)
		sitetest.Must(t, err)
		settings := settingsOf(in)
		state := site.StorePolicy(builtins[name](settings))
		settings.Past, settings.Earlier = nil, nil
		policy := &restarted{t, func() site.StorablePolicy { return builtins[name](settings) }, state}
		got, err := site.NewSimulation(in, w.Outlook(t, in), policy).Run(t.Context(), nil)
		sitetest.Must(t, err)
		wantSameBytes(t, name, got, want)
	}
}

func TestAStateOfAnotherLayoutIsRefused(t *testing.T) {
	in := sitetest.RandomWorld(rng.New(1, t.Name())).Instance(t)
	settings := settingsOf(in)
	planner := NewPlanner(settings)
	before := site.StorePolicy(planner)
	if err := site.RestorePolicy(planner, site.StorePolicy(NewBestWindow(settings))); !errors.Is(err, site.ErrOtherLayout) {
		t.Errorf("the error is %v", err)
	}
	if !bytes.Equal(site.StorePolicy(planner), before) {
		t.Error("the refused state changed the planner")
	}
}
