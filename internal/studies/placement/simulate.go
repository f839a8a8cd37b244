package placement

import (
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/study"
)

type scheduleArgs struct {
	Instance study.Ref[instance]
	Forecast study.Ref[forecast]
	MinGrant float64
	Policy   study.Choice
	Knobs    knobs
	Warning  study.Ref[struct{}] // only there to be run at validation
}

func runPolicy(env *study.Env, args scheduleArgs) (schedule, error) {
	in, predicted := args.Instance.Get(env), args.Forecast.Get(env)
	var out schedule
	decide, checkpoint := outsidePolicy(env, args.Policy.Program), func() error { return env.Context().Err() }
	// A program may keep a state of its own, so only built-in policies resume.
	if args.Policy.Program == nil {
		var err error
		if decide, err = policies.Named(args.Policy.Builtin).start(env.Context(), args.Knobs); err != nil {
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
		r := in.view(predicted, out.Rounds, args.MinGrant, args.Knobs.Prices)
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
