package policy_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func TestNoDecisionDependsOnARunTimeThatIsStillUnknown(t *testing.T) {
	eachPolicy(t, func(t *testing.T, name string) {
		for seed := range int64(5) {
			random, w := rng.New(seed, t.Name()), generated(t, seed, 0.7, 4)
			before, schedule := ordersOf(t, w, newPolicy(t, w, name))
			cut := before[len(before)/4+random.IntN(len(before)/2)].At
			for i := range w.Jobs {
				if j, start := &w.Jobs[i], schedule.Start[i]; start+j.Run > cut {
					j.Run = max(0, cut-start) + time.Duration(1+random.IntN(30000))*time.Second
					j.Power = site.KW(random.Float64())
				}
			}
			after, _ := ordersOf(t, w, newPolicy(t, w, name))
			if slices.Equal(before, after) {
				t.Errorf("seed %d: the new run times changed nothing at all", seed)
			}
			later := func(o timedOrder) bool { return o.At > cut }
			if !slices.Equal(slices.DeleteFunc(before, later), slices.DeleteFunc(after, later)) {
				t.Errorf("seed %d: a decision up to %v changed", seed, cut)
			}
		}
	})
}

// A controller makes the policy anew in each cycle, and has only a snapshot of the queue.
func TestAStoredStateIsAllThatAPolicyRemembers(t *testing.T) {
	eachPolicy(t, func(t *testing.T, name string) {
		w := generated(t, 1, 0.7, 2)
		want, _ := ordersOf(t, w, newPolicy(t, w, name))
		var state []byte
		got, _ := ordersOf(t, w, policyFunc(func(ctx context.Context, o batch.Observation) ([]batch.Order, error) {
			p := newPolicy(t, w, name)
			sitetest.Must(t, p.Restore(state))
			o.Queue = batch.Snapshot(o.Now, slices.AppendSeq(slices.Collect(o.Queue.Upcoming()), o.Queue.Waiting()), slices.Collect(o.Queue.Running()))
			orders, err := p.Decide(ctx, o)
			sitetest.Must(t, err)
			state, err = p.Store()
			return orders, err
		}))
		if !slices.Equal(got, want) {
			t.Errorf("the %d orders differ from the %d of one policy", len(got), len(want))
		}
	})
}

func TestASimulationGoesOnFromACheckpoint(t *testing.T) {
	eachPolicy(t, func(t *testing.T, name string) {
		w := generated(t, 2, 0.8, 4)
		w.DemandCharge, w.Weights.Money = 0.1, 1
		_, want := ordersOf(t, w, newPolicy(t, w, name))
		stopped := errors.New("stopped")
		var saved []byte
		for {
			s := w.Simulation(t, newPolicy(t, w, name))
			if saved != nil {
				sitetest.Must(t, s.Resume(t.Context(), saved))
			}
			got, err := s.Run(t.Context(), func(done, _ int) (err error) {
				if done%13 != 0 {
					return nil
				}
				saved, err = s.Checkpoint()
				sitetest.Must(t, err)
				return stopped
			})
			if errors.Is(err, stopped) {
				continue
			}
			if sitetest.Must(t, err); saved == nil || !reflect.DeepEqual(got, want) {
				t.Error("the schedule differs from that of one run")
			}
			return
		}
	})
}

func TestAStateOfAnotherVersionOrOtherSettingsIsRead(t *testing.T) {
	// This has a field that is unknown, lacks most others, and says that the user's jobs take a minute.
	type job struct {
		Size       batch.Size
		Limit, Run time.Duration
	}
	type user struct {
		Name string
		Jobs []job
	}
	var other struct {
		Unknown string
		History struct{ Users []user }
	}
	other.Unknown, other.History.Users = "new", []user{{"", slices.Repeat([]job{{batch.Size{Cores: 1}, 4 * time.Hour, time.Minute}}, 9)}}
	var data bytes.Buffer
	sitetest.Must(t, gob.NewEncoder(&data).Encode(other))
	eachPolicy(t, func(t *testing.T, name string) {
		w := oneJob(4 * time.Hour)
		joinWave(t, w, 400)
		fresh, _ := ordersOf(t, w, newPolicy(t, w, name))
		p := newPolicy(t, w, name)
		sitetest.Must(t, p.Restore(data.Bytes()))
		if p.Restore([]byte("damaged")) == nil {
			t.Error("a damaged state was read")
		}
		if informed, _ := ordersOf(t, w, p); informed[0].Gain > fresh[0].Gain/10 {
			t.Errorf("the gain is %v with the history, and %v without", informed[0].Gain, fresh[0].Gain)
		}
		state, err := p.Store()
		sitetest.Must(t, err)
		w.Step, w.MaxDelay = 10*time.Minute, 14*time.Hour
		joinWave(t, w, 400)
		p = newPolicy(t, w, name)
		sitetest.Must(t, p.Restore(state))
		ordersOf(t, w, p)
	})
}

func TestTheStateIsBounded(t *testing.T) {
	eachPolicy(t, func(t *testing.T, name string) {
		w := oneJob(time.Hour)
		p := newPolicy(t, w, name)
		var o batch.Observation
		for i := range 100_000 {
			o.Finished = append(o.Finished, batch.Finished{Job: batch.Job{User: fmt.Sprint(i % 2 * i)}, Start: -time.Hour})
		}
		_, err := p.Decide(t.Context(), o)
		sitetest.Must(t, err)
		if state, err := p.Store(); err != nil || len(state) > 100_000 {
			t.Errorf("the state has %d bytes after 50,000 users: %v", len(state), err)
		}
	})
}

// A real cluster loses orders, changes marks and goes unwatched, and its feeds have gaps.
func TestOrdersAreAllowedWhateverAControllerSees(t *testing.T) {
	eachPolicy(t, func(t *testing.T, name string) {
		random, w := rng.New(1, t.Name()), oneJob(time.Hour)
		w.Days, w.Step, w.CoresPerNode, w.GPUs, w.GPUPower = 400, 15*time.Minute, 4, 2, 0.3
		joinWave(t, w, 400)
		p, outlook, now, orders := newPolicy(t, w, name), w.Outlook(), time.Duration(0), 0
		within := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
		for range 150 {
			now += within([]time.Duration{time.Minute, time.Minute, time.Hour, time.Hour, site.Day, 10 * site.Day}[random.IntN(6)])
			present := w.Record.Origin + w.StepAt(now)
			outlook.AdvanceTo(w.StepAt(now))
			o := batch.Observation{Now: now, Outlook: outlook, Present: w.Record.Steps[present], Past: w.Record.Steps[present-random.IntN(500) : present]}
			blind := random.IntN(10) == 0
			if blind {
				o.Present[site.Intensity] = math.NaN()
			}
			jobs := map[string]batch.Pending{}
			var running []batch.Running
			for i := range random.IntN(12) {
				j := batch.Job{
					ID: fmt.Sprint(i), Size: batch.Size{Cores: random.IntN(40), GPUs: random.IntN(4)}, Submit: now - within(30*time.Hour),
					Limit: within(site.Day) * time.Duration(random.IntN(3)), Flexible: random.IntN(4) > 0,
					Begin: (now + within(site.Week)) * time.Duration(random.IntN(4)/3), Latest: (now + within(site.Day)) * time.Duration(random.IntN(2)),
				}
				switch random.IntN(6) {
				case 0:
					running = append(running, batch.Running{Job: j, Start: now - within(site.Day) + time.Hour})
				case 1:
					o.Finished = append(o.Finished, batch.Finished{Job: j, Start: now - within(site.Day) + time.Hour, End: now})
				default:
					jobs[j.ID] = batch.Pending{Job: j, Eligible: j.Ready() + within(site.Day)*time.Duration(random.IntN(3))}
					o.Arrived = append(o.Arrived, jobs[j.ID])
				}
			}
			o.Queue = batch.Snapshot(now, o.Arrived, running)
			given, err := p.Decide(t.Context(), o)
			sitetest.Must(t, err)
			for _, order := range given {
				j := jobs[order.Job]
				if blind || !j.Flexible || order.Earliest < max(now, j.Ready()) || order.Earliest > w.LastEligible(&j.Job) || order.Reason == "" || !(order.Gain >= 0) {
					t.Fatalf("at %v, %+v was ordered for %+v", now, order, j)
				}
			}
			orders += len(given)
		}
		if orders < 30 {
			t.Errorf("there were only %d orders", orders)
		}
	})
}

func TestAJobWaitsForTheBestTime(t *testing.T) {
	hourly := func(value func(hour int) float64) datasets.Series {
		s := datasets.Series{Start: sitetest.June.Add(-site.LookBack), Step: time.Hour, Values: make([]float64, 40*24)}
		for i := range s.Values {
			s.Values[i] = value(i % 24)
		}
		return s
	}
	atFive := func(usual, then float64) datasets.Series {
		return hourly(func(hour int) float64 { return map[bool]float64{false: usual, true: then}[hour == 5] })
	}
	type inputs = map[site.Quantity]datasets.Series
	for name, c := range map[string]struct {
		inputs
		site.Weights
		want time.Duration
	}{
		"carbon":         {inputs{site.Intensity: atFive(400, 100)}, site.Weights{Kg: 1}, 5 * time.Hour},
		"negative price": {inputs{site.ImportPrice: atFive(0.1, -0.1)}, site.Weights{Money: 1}, 5 * time.Hour},
		"sun":            {inputs{site.Intensity: atFive(400, 400), site.Solar: atFive(0, 9000)}, site.Weights{Kg: 1}, 5 * time.Hour},
		"sun all used":   {inputs{site.Intensity: atFive(400, 400), site.Solar: atFive(0, 9000), site.BaseLoad: atFive(2e4, 2e4)}, site.Weights{Kg: 1}, 0},
		"flat":           {inputs{site.Intensity: atFive(400, 400)}, site.Weights{Kg: 1}, 0},
		"other series":   {inputs{site.Intensity: atFive(400, 100), site.ImportPrice: atFive(0.1, 0.1)}, site.Weights{Money: 1}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			eachPolicy(t, func(t *testing.T, name string) {
				w := oneJob(time.Hour)
				w.Weights = c.Weights
				w.Join(t, c.inputs)
				if start := w.Run(t, newPolicy(t, w, name)).Start[0]; start != c.want {
					t.Errorf("the job starts at %v, want %v", start, c.want)
				}
			})
		})
	}
}

func TestADeferralOfMinutes(t *testing.T) {
	eachPolicy(t, func(t *testing.T, name string) {
		w := oneJob(time.Minute)
		w.Step, w.MaxDelay, w.Weights, w.Jobs[0].Submit = time.Minute, 5*time.Minute, site.Weights{Money: 1}, 20*time.Second
		price := datasets.Series{Start: w.Origin, Step: time.Minute, Values: slices.Repeat([]float64{0.1}, 24*60)}
		price.Values[0], price.Values[1] = 0.5, 0.5
		w.Join(t, map[site.Quantity]datasets.Series{site.ImportPrice: price})
		if orders, _ := ordersOf(t, w, newPolicy(t, w, name)); len(orders) != 1 || orders[0].Earliest != 2*time.Minute {
			t.Errorf("the orders are %+v", orders)
		}
	})
}

func TestAnUnknownPolicyIsRefused(t *testing.T) {
	if _, err := policy.New("as-logged", policy.Settings{}); err == nil {
		t.Error("there is no error")
	}
}
