package rightsize

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestRefereeCatchesEachBrokenRule(t *testing.T) {
	p := param.Defaults[params]()
	j := newPhaseLoop(trial{Params: &p, Policy: study.Choice{Builtin: "kriging"}, Seed: 1})
	state, err := cloud.Simulate(t.Context(), &j, 30*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	good, err := scheduleOf(state)
	if err != nil || check(&j.Instance, good.Steps) != nil {
		t.Fatalf("the policy's own schedule is rejected: %v", err)
	}
	first := func(kind string) int {
		return slices.IndexFunc(good.Steps, func(s step) bool { return s.Kind == kind })
	}
	probe, resize, run := first(stepProbe), first(stepResize), first(stepRun)
	edit := func(i int, change func(*step)) []step {
		steps := slices.Clone(good.Steps)
		change(&steps[i])
		return steps
	}
	for _, c := range []struct {
		want  string
		steps []step
	}{
		{"empty", nil},
		{"phase-2 never runs", good.Steps[:run+1]},
		{"set-up does not come first", good.Steps[1:]},
		{"once each", append(slices.Clone(good.Steps), good.Steps[run])},
		{"once each", edit(run, func(s *step) { s.Phase = -1 })},
		{"starting size", edit(0, func(s *step) { s.Size[cpu] = 6 })},
		{"must last", edit(run, func(s *step) { s.EndS-- })},
		{"must last 30 s", edit(resize, func(s *step) { s.EndS = s.StartS })},
		{"must last 60 s", edit(probe, func(s *step) { s.EndS-- })},
		{"last step ended", edit(run, func(s *step) { s.StartS-- })},
		{"without a resize", edit(run, func(s *step) { s.Size = amounts{1, 2} })},
		{"outside the limits", edit(resize, func(s *step) { s.Size[cpu] = 7 })},
		{"not whole", edit(resize, func(s *step) { s.Size[memory] = math.NaN() })},
		{"impossible", edit(probe, func(s *step) { s.Use[cpu] = math.NaN() })},
		{"lasts from", edit(run, func(s *step) { s.EndS = math.Inf(1) })},
		{"not paused", edit(probe, func(s *step) { s.StartS, s.EndS = 0, 60 })},
		{"more than 8 probes", slices.Insert(slices.Clone(good.Steps), probe, good.Steps[probe])},
		{"no such kind", edit(resize-9, func(s *step) { s.Kind = "nap" })},
	} {
		studytest.WantInfeasible(t, check(&j.Instance, c.steps), c.want)
	}
}
