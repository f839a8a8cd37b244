package dag

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/study"
)

const (
	// timeTolerance is the rounding that the referee forgives, as a share of
	// traditional's makespan.
	timeTolerance = 1e-9
	// speedTolerance lets a program write the lowest level with fewer digits.
	speedTolerance = 1e-9
)

// referee checks a schedule and measures it. It shares no timing or accounting
// with the policies.
type referee struct {
	*instance
	setting
	scale float64 // traditional's makespan

	runs   []run // by processor and start
	copies [][]int
}

// account is what a feasible schedule took.
type account struct {
	runningJ, idleJ, linkJ float64
	busyS, onS, makespanS  float64
	processors             int
	runs                   []run
}

func (a account) energy() float64 { return a.runningJ + a.idleJ + a.linkJ }

func judge(in *instance, s setting, scale float64, schedule []run) (account, error) {
	r := referee{instance: in, setting: s, scale: scale, runs: slices.Clone(schedule), copies: make([][]int, in.tasks())}
	for i := range r.runs {
		if err := r.checkRun(i); err != nil {
			return account{}, err
		}
	}
	slices.SortFunc(r.runs, func(a, b run) int {
		return cmp.Or(cmp.Compare(a.Processor, b.Processor), cmp.Compare(a.Start, b.Start), cmp.Compare(r.end(a), r.end(b)), cmp.Compare(a.Task, b.Task))
	})
	for i, c := range r.runs {
		r.copies[c.Task] = append(r.copies[c.Task], i)
	}
	if task := slices.IndexFunc(r.copies, func(copies []int) bool { return copies == nil }); task >= 0 {
		return account{}, study.Infeasible("%s is never run", r.name(int32(task)))
	}
	a := account{runs: r.runs}
	if err := r.checkProcessors(&a); err != nil {
		return a, err
	}
	return a, r.checkParents(&a)
}

func (r *referee) name(task int32) string {
	dag, id := r.names(task)
	return fmt.Sprintf("task %q of %q", id, dag)
}

func (r *referee) end(c run) float64 { return c.Start + r.work[c.Task]/c.Speed }

// after reports whether one time is later than another by more than rounding.
func (r *referee) after(time, other float64) bool {
	return time > other+timeTolerance*r.scale+1e-14*other
}

func (r *referee) checkRun(i int) error {
	// Further out, a float64 could no longer tell whether two tasks overlap.
	const farthest = 1e8
	c, lowest := &r.runs[i], r.Power.Levels[0].Speed
	switch {
	case c.Task < 0 || c.Task >= r.tasks():
		return study.Infeasible("run %d is of task number %d; tasks are numbered from 0 to %d", i, c.Task, r.tasks()-1)
	case c.Processor < 0:
		return study.Infeasible("%s is on processor %d; processors are numbered from 0", r.name(c.Task), c.Processor)
	case math.IsNaN(c.Start) || c.Start < -timeTolerance*r.scale:
		return study.Infeasible("%s starts at %g s; no task may start before 0", r.name(c.Task), c.Start)
	case c.Start > farthest*cmp.Or(r.scale, 1):
		return study.Infeasible("%s starts at %g s, which is too late to be checked", r.name(c.Task), c.Start)
	case math.IsNaN(c.Speed) || c.Speed < lowest-speedTolerance || c.Speed > 1+speedTolerance:
		return study.Infeasible("%s runs at speed %g; speeds are from %g to 1", r.name(c.Task), c.Speed, lowest)
	}
	c.Start, c.Speed = max(c.Start, 0), min(max(c.Speed, lowest), 1)
	return nil
}

// checkProcessors checks that runs do not overlap, and counts their energy.
func (r *referee) checkProcessors(a *account) error {
	var spans float64
	for rest := r.runs; len(rest) > 0; a.processors++ {
		first, longest := rest[0], rest[0]
		for i := 0; len(rest) > 0 && rest[0].Processor == first.Processor; i, rest = i+1, rest[1:] {
			c := rest[0]
			if i > 0 && r.after(r.end(longest), c.Start) && r.after(r.end(c), longest.Start) {
				return study.Infeasible("processor %d runs two tasks at once: %s starts at %g s, and %s ends at %g s",
					c.Processor, r.name(c.Task), c.Start, r.name(longest.Task), r.end(longest))
			}
			if r.end(c) > r.end(longest) {
				longest = c
			}
			duration := r.work[c.Task] / c.Speed
			a.busyS, a.runningJ = a.busyS+duration, a.runningJ+duration*r.Power.watts(c.Speed)
		}
		spans, a.makespanS = spans+r.end(longest)-first.Start, max(a.makespanS, r.end(longest))
	}
	a.onS = float64(a.processors) * a.makespanS
	if r.Span {
		a.onS = spans
	}
	a.onS = max(a.onS, a.busyS)
	a.idleJ = r.Power.IdleW * (a.onS - a.busyS)
	return nil
}

// checkParents checks that each copy has its inputs, and counts the transfers.
func (r *referee) checkParents(a *account) error {
	soonest := filled(len(r.work), math.Inf(1))
	for _, c := range r.runs {
		soonest[c.Task] = min(soonest[c.Task], r.end(c))
	}
	for _, c := range r.runs {
		for _, parent := range r.parents.of(c.Task) {
			if r.endedHere(parent.node, c) {
				continue
			}
			if r.after(soonest[parent.node]+parent.transfer, c.Start) {
				return study.Infeasible("%s starts at %g s on processor %d, before the output of its parent, %s, is there: that ends at %g s, and a transfer takes %g s",
					r.name(c.Task), c.Start, c.Processor, r.name(parent.node), soonest[parent.node], parent.transfer)
			}
			a.linkJ += r.Power.LinkW * parent.transfer
		}
	}
	return nil
}

// endedHere reports whether a task has ended on a run's processor when that starts.
func (r *referee) endedHere(task int32, c run) bool {
	copies := r.copies[task]
	first, found := slices.BinarySearchFunc(copies, c.Processor, func(i int, processor int32) int {
		return cmp.Compare(r.runs[i].Processor, processor)
	})
	return found && !r.after(r.end(r.runs[copies[first]]), c.Start)
}
