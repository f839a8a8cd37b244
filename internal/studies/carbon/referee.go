package carbon

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// findings are what the referee makes of a feasible schedule.
type findings struct {
	*account
	runs   []run           // by start
	ends   []time.Duration // by task
	busy   []float64       // mean nodes, by step
	stored []float64       // at each step's end
}

// judge checks a schedule against every rule, and settles its bill.
func judge(in *instance, s *schedule) (*findings, error) {
	f := &findings{runs: slices.Clone(s.Runs)}
	slices.SortStableFunc(f.runs, func(a, b run) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Task, b.Task)) })
	var err error
	if f.ends, err = checkTasks(in, f.runs); err != nil {
		return nil, err
	}
	if err := checkNodes(in, f.runs); err != nil {
		return nil, err
	}
	f.busy = busyNodes(in, f.runs)
	if f.stored, err = checkBattery(in, f.busy, s.BatteryKW); err != nil {
		return nil, err
	}
	f.account = in.settleAll(in.truth, f.busy, s.BatteryKW)
	return f, nil
}

func (in *instance) clock(t time.Duration) string {
	return in.time(t).Format("2006-01-02 15:04:05.999999 MST")
}

// checkTasks returns when each task ends.
func checkTasks(in *instance, runs []run) ([]time.Duration, error) {
	ends, done := make([]time.Duration, len(in.tasks)), make([]time.Duration, len(in.tasks))
	for _, r := range runs {
		if r.Task < 0 || int(r.Task) >= len(in.tasks) {
			return nil, study.Infeasible("a run is of task number %d, and there are %d tasks", r.Task, len(in.tasks))
		}
		t, id, begun := &in.tasks[r.Task], in.ids[r.Task], done[r.Task] > 0
		switch {
		case r.End <= r.Start:
			return nil, study.Infeasible("a run of task %q does not end after its start, %s", id, in.clock(r.Start))
		case r.Start < t.release:
			return nil, study.Infeasible("task %q starts at %s, before its earliest start, %s", id, in.clock(r.Start), in.clock(t.release))
		case r.End > t.due:
			return nil, study.Infeasible("task %q runs until %s, and is due at %s; params.margin and params.headroom keep more room for arrivals",
				id, in.clock(r.End), in.clock(t.due))
		case begun && r.Start < ends[r.Task]:
			return nil, study.Infeasible("task %q runs twice at %s", id, in.clock(r.Start))
		case begun && r.Start > ends[r.Task] && !t.interruptible:
			return nil, study.Infeasible("task %q is not interruptible, and is paused at %s", id, in.clock(ends[r.Task]))
		}
		ends[r.Task], done[r.Task] = r.End, done[r.Task]+r.End-r.Start
	}
	for i, t := range in.tasks {
		const rounding = 10 * time.Microsecond // of a program's times
		if (done[i] - t.work).Abs() > rounding {
			return nil, study.Infeasible("task %q runs for %g s, and has %g s of work", in.ids[i], done[i].Seconds(), t.work.Seconds())
		}
		if done[i] == 0 {
			ends[i] = t.arrival
		}
	}
	return ends, nil
}

// checkNodes takes runs by their starts.
func checkNodes(in *instance, runs []run) error {
	ending := slices.SortedFunc(slices.Values(runs), func(a, b run) int { return cmp.Compare(a.End, b.End) })
	busy := 0
	for _, r := range runs {
		for ; ending[0].End <= r.Start; ending = ending[1:] {
			busy -= in.tasks[ending[0].Task].nodes
		}
		if busy += in.tasks[r.Task].nodes; busy > in.nodes {
			return study.Infeasible("%d nodes are busy when task %q starts at %s, and the site has %d", busy, in.ids[r.Task], in.clock(r.Start), in.nodes)
		}
	}
	return nil
}

// busyNodes returns the mean number of busy nodes in each step.
func busyNodes(in *instance, runs []run) []float64 {
	busy := make([]float64, len(in.truth))
	for _, r := range runs {
		for k := in.stepAt(r.Start); in.edge(k) < r.End; k++ {
			busy[k] += float64(in.tasks[r.Task].nodes) * in.share(span{r.Start, r.End}.within(in.edge(k), in.edge(k+1)))
		}
	}
	return busy
}

// checkBattery returns what is stored at the end of each step.
func checkBattery(in *instance, busy, powers []float64) ([]float64, error) {
	if len(powers) != len(in.truth) {
		return nil, study.Infeasible("the battery's power is given for %d steps, and the bill has %d", len(powers), len(in.truth))
	}
	b, levels := in.battery, make([]float64, len(powers))
	stored, rounding := b.initial, 1e-9*(b.kwh+b.kw)
	for k, kw := range powers {
		stored += (max(0, kw)*b.oneWay + min(0, kw)/b.oneWay) * in.hours()
		broken := ""
		switch load := in.load(in.truth[k], busy[k]); {
		case !(math.Abs(kw) <= b.kw+rounding):
			broken = "passes its power limit"
		case -kw > load+rounding:
			broken = "gives more than the site draws, though only solar power may be exported"
		case stored < -rounding:
			broken = "gives more than it holds"
		case stored > b.kwh+rounding:
			broken = "takes more than it can hold"
		}
		if broken != "" {
			return nil, study.Infeasible("at %s, with %g kW, the battery %s", tasks.Clock(in.time(in.edge(k))), kw, broken)
		}
		stored = max(0, min(stored, b.kwh))
		levels[k] = stored
	}
	if stored < b.initial-rounding {
		return nil, study.Infeasible("the battery ends with %g kWh, and began with %g", stored, b.initial)
	}
	return levels, nil
}
