package site

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
)

const (
	// workTolerance forgives the rounding of times that a program gave in seconds.
	workTolerance = 10 * time.Microsecond
	// batteryTolerance, a share of the battery's size, forgives the rounding of its sums.
	batteryTolerance = 1e-9
)

// Outcome is what a feasible schedule comes to.
type Outcome struct {
	*Account
	Runs      []Run           // by start
	Ends      []time.Duration // by task
	BusyNodes []float64       // the mean, by step
	Stored    []KWh           // at each step's end
	Late      Lateness
}

// Pauses counts the times that a task stops with work left.
func (o *Outcome) Pauses() (pauses int) {
	stopped := make([]time.Duration, len(o.Ends))
	for _, r := range o.Runs {
		if stopped[r.Task] > 0 && r.Start > stopped[r.Task] {
			pauses++
		}
		stopped[r.Task] = r.End
	}
	return pauses
}

// Audit checks a schedule against every rule, and settles its bill. An error names a broken rule.
func (in *Instance) Audit(s Schedule) (*Outcome, error) {
	runs := slices.Clone(s.Runs)
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Task, b.Task)) })
	ends, err := in.checkTasks(runs)
	if err != nil {
		return nil, err
	}
	late, lateRuns, err := in.checkLateness(runs, ends)
	if err != nil {
		return nil, err
	}
	if err := in.checkNodes(runs); err != nil {
		return nil, err
	}
	busy := in.BusyNodes(runs)
	stored, err := in.checkBattery(busy, s.Battery)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{in.Meter(in.Truth, busy, s.Battery), runs, ends, busy, stored, late}
	outcome.Late.Charge = in.lateCharge(lateRuns, outcome, s.Battery)
	return outcome, nil
}

func (in *Instance) clock(t time.Duration) string {
	return in.Time(t).Format("2006-01-02 15:04:05.999999 MST")
}

// checkTasks returns when each task ends.
func (in *Instance) checkTasks(runs []Run) ([]time.Duration, error) {
	ends, done := make([]time.Duration, len(in.Tasks)), make([]time.Duration, len(in.Tasks))
	for _, r := range runs {
		if r.Task < 0 || int(r.Task) >= len(in.Tasks) {
			return nil, fmt.Errorf("a run is of task number %d, and there are %d tasks", r.Task, len(in.Tasks))
		}
		t, id, begun := &in.Tasks[r.Task], in.IDs[r.Task], done[r.Task] > 0
		switch {
		case r.End <= r.Start:
			return nil, fmt.Errorf("a run of task %q does not end after its start, %s", id, in.clock(r.Start))
		case r.Start < t.Release:
			return nil, fmt.Errorf("task %q starts at %s, before its earliest start, %s", id, in.clock(r.Start), in.clock(t.Release))
		case r.End > in.StepStart(len(in.Truth)):
			return nil, fmt.Errorf("task %q runs until %s, after the bill's end, and is due at %s", id, in.clock(r.End), in.clock(t.Due))
		case begun && r.Start < ends[r.Task]:
			return nil, fmt.Errorf("task %q runs twice at %s", id, in.clock(r.Start))
		case begun && r.Start > ends[r.Task] && !t.Interruptible:
			return nil, fmt.Errorf("task %q is not interruptible, and is paused at %s", id, in.clock(ends[r.Task]))
		}
		ends[r.Task] = r.End
		done[r.Task] += r.End - r.Start
	}
	for i, t := range in.Tasks {
		if (done[i] - t.Work).Abs() > workTolerance {
			return nil, fmt.Errorf("task %q runs for %g s, and has %g s of work", in.IDs[i], done[i].Seconds(), t.Work.Seconds())
		}
		if done[i] == 0 {
			ends[i] = t.Arrival
		}
	}
	return ends, nil
}

// checkNodes takes runs by their starts.
func (in *Instance) checkNodes(runs []Run) error {
	ending := slices.Clone(runs)
	slices.SortFunc(ending, func(a, b Run) int { return cmp.Compare(a.End, b.End) })
	busy := 0
	for _, r := range runs {
		for ; ending[0].End <= r.Start; ending = ending[1:] {
			busy -= in.Tasks[ending[0].Task].Nodes
		}
		busy += in.Tasks[r.Task].Nodes
		if busy > in.Nodes {
			return fmt.Errorf("%d nodes are busy when task %q starts at %s, and the site has %d", busy, in.IDs[r.Task], in.clock(r.Start), in.Nodes)
		}
	}
	return nil
}

// BusyNodes returns the mean number of nodes that some runs hold in each billed step.
func (in *Instance) BusyNodes(runs []Run) []float64 {
	busy := make([]float64, len(in.Truth))
	for _, r := range runs {
		for k := in.StepAt(r.Start); in.StepStart(k) < r.End; k++ {
			busy[k] += float64(in.Tasks[r.Task].Nodes) * in.InSteps(in.Overlap(Span{r.Start, r.End}, k))
		}
	}
	return busy
}

// checkBattery returns what is stored at the end of each step. It does not use Battery's
// methods, so that a mistake in them would show.
func (in *Instance) checkBattery(busy []float64, powers []KW) ([]KWh, error) {
	if len(powers) != len(in.Truth) {
		return nil, fmt.Errorf("the battery's power is given for %d steps, and the bill has %d", len(powers), len(in.Truth))
	}
	b, levels := in.Battery, make([]KWh, len(powers))
	stored, tolerance := b.Initial, batteryTolerance*(float64(b.Capacity)+float64(b.MaxPower))
	for k, power := range powers {
		stored += (max(0, power)*KW(b.OneWay) + min(0, power)/KW(b.OneWay)).Over(in.StepHours())
		broken := ""
		switch {
		case !(math.Abs(float64(power)) <= float64(b.MaxPower)+tolerance):
			broken = "passes its power limit"
		case -power > in.Load(in.Truth[k], busy[k])+KW(tolerance):
			broken = "gives more than the site draws, though only solar power may be exported"
		case stored < -KWh(tolerance):
			broken = "gives more than it holds"
		case stored > b.Capacity+KWh(tolerance):
			broken = "takes more than it can hold"
		}
		if broken != "" {
			return nil, fmt.Errorf("at %s, with %g kW, the battery %s", tasks.Clock(in.StepTime(k)), power, broken)
		}
		stored = max(0, min(stored, b.Capacity))
		levels[k] = stored
	}
	if stored < b.Initial-KWh(tolerance) {
		return nil, fmt.Errorf("the battery ends with %g kWh, and began with %g", stored, b.Initial)
	}
	return levels, nil
}
