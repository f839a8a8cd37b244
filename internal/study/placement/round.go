package placement

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/codec"
	"github.com/wattflow/wattflow/internal/study"
)

// round is all that a policy is told. It holds predictions, and no true need.
type round struct {
	number int // from 0 at the end of training
	start  time.Time
	hours  float64
	prices prices
	fleet  *fleet
	guests []guest
	misses []miss
}

// guest is a VM that runs in the round.
type guest struct {
	prediction
	name     string
	floor    float64 // the grant that it is owed where there is room
	memory   float64
	previous int // its host in the round before, or -1
}

// fullGrant returns the grant at which the SLA is expected to reach 1, or the floor if that is more.
func (v *guest) fullGrant() float64 { return max(v.floor, v.Response.grantAt(1, v.Need)) }

// revenue returns what a VM is expected to pay for a grant, if its need is as predicted.
func (r *round) revenue(v *guest, given float64) float64 {
	return r.prices.VM * r.hours * v.Response.sla(v.Need, given, r.prices.Alpha)
}

// bill returns the price of drawing some watts for the round.
func (r *round) bill(watts float64) float64 { return watts * 0.001 * r.hours * r.prices.Energy }

// cheapestCPU returns the least that a further CPU costs on any host.
func (r *round) cheapestCPU() float64 {
	least := math.Inf(1)
	for _, g := range r.fleet.groups {
		least = min(least, r.bill(g.leastSlope()))
	}
	return least
}

// moveCost returns what it costs to have a VM on a host.
func (r *round) moveCost(vm, host int) float64 {
	if previous := r.guests[vm].previous; previous < 0 || previous == host {
		return 0
	}
	return r.prices.Migration
}

func (r *round) byFallingNeed() []int {
	return descending(len(r.guests), func(vm int) float64 { return r.guests[vm].Need })
}

type scheduleArgs struct {
	Instance study.Ref[instance]
	Forecast study.Ref[forecast]
	MinGrant float64
	Policy   study.Choice
	Settings settings
	Warning  study.Ref[struct{}] // only there to be run at validation
}

func runPolicy(env *study.Env, args scheduleArgs) (schedule, error) {
	in, predicted := args.Instance.Get(env), args.Forecast.Get(env)
	var out schedule
	decide, checkpoint := outsidePolicy(env, args.Policy.Program), func() error { return env.Context().Err() }
	// A program may keep a state of its own, so only built-in policies resume.
	if args.Policy.Program == nil {
		var err error
		if decide, err = policies.Named(args.Policy.Builtin).start(env.Context(), args.Settings); err != nil {
			return out, err
		}
		if out, err = resume(env); err != nil {
			return out, err
		}
		checkpoint = func() error {
			return env.Checkpoint(func() ([]byte, error) { return codec.Append(nil, &out, nil), nil })
		}
	}
	for len(out.Rounds) < len(predicted.Rounds) {
		r := in.view(predicted, out.Rounds, args.MinGrant, args.Settings.Prices)
		var d decision
		if len(r.guests) > 0 {
			var err error
			if d, err = decide(r); err != nil {
				return out, fmt.Errorf("in the round at %s: %w", r.start.Format(time.RFC3339), err)
			}
		}
		out.Rounds, out.Gaps = append(out.Rounds, d.placement), append(out.Gaps, d.gaps...)
		if !r.answeredBy(d.placement) {
			break // the referee says what is wrong
		}
		env.Progress(len(out.Rounds), len(predicted.Rounds))
		if err := checkpoint(); err != nil {
			return out, err
		}
	}
	return out, nil
}

func resume(env *study.Env) (done schedule, err error) {
	data, err := env.Resume()
	if err == nil && data != nil {
		err = codec.Decode(data, &done)
	}
	return done, err
}

// answeredBy reports whether a later round can build on a placement.
func (r *round) answeredBy(p placement) bool {
	return len(p.Hosts) == len(r.guests) && len(p.Grants) == len(r.guests) &&
		!slices.ContainsFunc(p.Hosts, func(h int) bool { return h < 0 || h >= len(r.fleet.hosts) })
}

// view returns the round that follows some placements.
func (in instance) view(predicted forecast, earlier []placement, minGrant float64, prices prices) *round {
	number := len(earlier)
	now := in.first + number
	previous := slices.Repeat([]int{-1}, len(in.Names))
	if number > 0 {
		for i, vm := range in.running(now - 1) {
			previous[vm] = earlier[number-1].Hosts[i]
		}
	}
	r := &round{number, in.Time(now), in.Length.Hours(), prices, in.fleet, make([]guest, len(predicted.Rounds[number])), predicted.Misses}
	for i, vm := range in.running(now) {
		p := predicted.Rounds[number][i]
		r.guests[i] = guest{p, in.Names[vm], min(minGrant*p.Need, in.fleet.largest), in.memory(now, vm), previous[vm]}
	}
	return r
}
