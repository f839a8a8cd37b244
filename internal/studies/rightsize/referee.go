package rightsize

import (
	"errors"
	"fmt"
	"math"

	"github.com/wattflow/wattflow/internal/study"
)

// referee follows the job's server through a schedule.
type referee struct {
	in     *instance
	phase  int // the next to run
	nowS   float64
	size   amounts
	pause  *step // the job's last step, if that was a pause
	probes int   // of this phase
}

// judge checks a schedule, and scores it from the instance alone.
func judge(in *instance, s schedule, optima []float64, detail bool) (study.Verdict, error) {
	if err := check(in, s.Steps); err != nil {
		return study.Verdict{}, err
	}
	var m metrics
	var runs []step
	for _, step := range s.Steps {
		m.bill(step)
		if step.Kind == stepRun {
			runs = append(runs, step)
		}
	}
	m.compare(in, runs, optima)
	if !detail {
		return study.Score(m), nil
	}
	return study.Score(m, scheduleRows(in, s.Steps), probeRows(in, s.Steps), surfaceRows(in, s.Surfaces, runs)), nil
}

// check returns an Infeasible error for the first rule that a schedule breaks.
func check(in *instance, steps []step) error {
	if len(steps) == 0 {
		return study.Infeasible("the schedule is empty")
	}
	first := steps[0]
	if first.Size != in.Start && !in.Live && first.Kind != stepResize {
		return study.Infeasible("the job starts at %v, not at the starting size", first.Size.size())
	}
	if in.SetupS > 0 && first.Kind != stepSetup {
		return study.Infeasible("the set-up does not come first")
	}
	r := referee{in: in, size: first.Size}
	for i, s := range steps {
		err := r.checkAny(s)
		if err == nil {
			err = r.follow(i, s)
		}
		if err != nil {
			return study.Infeasible("step %d (%s): %v", i+1, s.Kind, err)
		}
	}
	if r.phase < len(in.Phases) {
		return study.Infeasible("%s never runs", in.name(r.phase))
	}
	return nil
}

// checkAny holds the rules for every kind of step. Each is written so that NaN breaks it.
func (r *referee) checkAny(s step) error {
	forward := s.StartS <= s.EndS && s.EndS-s.StartS < math.Inf(1)
	switch {
	case s.Phase != r.phase || r.phase == len(r.in.Phases):
		return errors.New("the phases must run once each, in order")
	case !forward:
		return fmt.Errorf("it lasts from %g s to %g s", s.StartS, s.EndS)
	case !r.in.Live && !r.in.Goal.allows(s.Size):
		return fmt.Errorf("the size %v is not whole, or is outside the limits", s.Size)
	}
	for i := range s.Size {
		// A real cloud may grant more than the limits, and never less.
		granted, share := s.Size[i] >= r.in.Goal.Min[i] && s.Size[i] < math.Inf(1), s.Use[i] >= 0 && s.Use[i] <= 1
		if !granted || !share {
			return fmt.Errorf("the size %v or the utilisation %v is impossible", s.Size, s.Use)
		}
	}
	return nil
}

func (r *referee) follow(index int, s step) error {
	if s.Kind == stepProbe {
		return r.checkProbe(s)
	}
	if !near(s.StartS, r.nowS, r.nowS) {
		return fmt.Errorf("it starts at %g s, and the job's last step ended at %g s", s.StartS, r.nowS)
	}
	if s.Kind != stepResize && s.Size != r.size {
		return errors.New("the size changes without a resize")
	}
	r.nowS, r.size, r.pause = s.EndS, s.Size, nil
	switch phase := r.in.Phases[s.Phase]; s.Kind {
	case stepSetup:
		if index > 0 {
			return errors.New("the set-up does not come first")
		}
		return lasts(s, r.in.SetupS, phase.real())
	case stepPause:
		r.pause = &s
		return nil
	case stepResize:
		return lasts(s, r.in.ResizeS, r.in.Live)
	case stepRun:
		r.phase, r.probes = r.phase+1, 0
		if phase.real() {
			return nil
		}
		return lasts(s, phase.seconds(s.Size), false)
	}
	return errors.New("there is no such kind of step")
}

func (r *referee) checkProbe(s step) error {
	if r.pause == nil || s.StartS < r.pause.StartS || s.EndS > r.pause.EndS {
		return errors.New("the job is not paused throughout")
	}
	r.probes++
	if r.probes > r.in.Probes {
		return fmt.Errorf("%s has more than %d probes", r.in.name(s.Phase), r.in.Probes)
	}
	return lasts(s, r.in.ProbeS, r.in.real())
}

// lasts checks a step's length, unless that was measured on a real cloud.
func lasts(s step, seconds float64, measured bool) error {
	if !measured && !near(s.EndS-s.StartS, seconds, s.EndS) {
		return fmt.Errorf("it lasts %g s, and must last %g s", s.EndS-s.StartS, seconds)
	}
	return nil
}

// near allows for the rounding of times as late as scale.
func near(a, b, scale float64) bool { return math.Abs(a-b) <= 1e-9*(1+scale) }
