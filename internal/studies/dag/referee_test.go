package dag

import (
	"math"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

// fork is a, then b and c; d stands alone and takes no time.
func fork() (*instance, []run) {
	in := handMade([]float64{2, 3, 3, 0}, edge(0, 1, 5), edge(0, 2, 1))
	return in, []run{{0, 0, 0, 1}, {1, 0, 2, 0.5}, {2, 7, 3, 0.75}, {3, 0, 2, 1}}
}

func TestRefereeCountsEnergy(t *testing.T) {
	in, runs := fork()
	const running = 2*100 + 6*30 + 4*65
	for name, c := range map[string]struct {
		span bool
		more []run
		want float64
	}{
		"until the makespan":        {false, nil, running + (16-12)*10 + 4},
		"over spans":                {true, nil, running + 4},
		"a copy saves the transfer": {true, []run{{0, 7, 0, 1}}, running + 200 + 10},
		"but not a later copy":      {true, []run{{0, 7, 7, 1}}, running + 200 + 4},
	} {
		a, err := judge(in, setting{Power: plain, Span: c.span}, 8, slices.Concat(runs, c.more))
		if err != nil || !near(a.energy(), c.want) || a.processors != 2 {
			t.Errorf("%s: %g J on %d processors (%v), want %g J", name, a.energy(), a.processors, err, c.want)
		}
	}
}

func TestRefereeCatchesEachBrokenRule(t *testing.T) {
	for _, c := range []struct {
		at   int
		put  run
		want string
	}{
		{1, run{3, 5, 0, 1}, `task "b" of "w" is never run`},
		{1, run{4, 0, 2, 1}, "task number 4"},
		{1, run{-1, 0, 2, 1}, "task number -1"},
		{1, run{1, -2, 2, 1}, "on processor -2"},
		{0, run{0, 0, -1, 1}, "before 0"},
		{0, run{0, 0, math.NaN(), 1}, "starts at NaN"},
		{2, run{2, 7, math.Inf(1), 1}, "too late"},
		{2, run{2, 7, 1e18, 1}, "too late"},
		{1, run{1, 0, 2, 0.49}, "speeds are from 0.5 to 1"},
		{1, run{1, 0, 2, 1.01}, "speed 1.01"},
		{1, run{1, 0, 2, 0}, "speed 0"},
		{1, run{1, 0, 2, math.NaN()}, "speed NaN"},
		{2, run{2, 0, 7.999, 1}, "processor 0 runs two tasks at once"},
		{3, run{3, 0, 1, 1}, "processor 0 runs two tasks at once"},
		{4, run{2, 7, 3, 0.75}, "processor 7 runs two tasks at once"},
		{2, run{2, 7, 2.999, 1}, `task "c" of "w" starts at 2.999 s on processor 7, before the output of its parent, task "a"`},
		{0, run{0, 0, 8, 1}, "before the output of its parent"},
		{4, run{1, 9, 6, 1}, "on processor 9, before the output of its parent"},
	} {
		in, runs := fork()
		runs = slices.Replace(runs, c.at, min(c.at+1, len(runs)), c.put)
		_, err := judge(in, setting{Power: plain}, 8, runs)
		studytest.WantInfeasible(t, err, c.want)
	}
}
