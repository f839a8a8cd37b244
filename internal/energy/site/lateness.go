package site

import (
	"fmt"
	"time"
)

// shareRounding keeps a share that is exactly at its limit, such as 29 of 100 at 0.29, within it.
const shareRounding = 1e-12

// Lateness is how far a schedule passes its tasks' due times.
type Lateness struct {
	Tasks         int
	Mean, Longest time.Duration // of those tasks
	// Charge is added to the objective, so that work gains nothing by being late. It brings the
	// cost of all the work that is done past due up to the highest price of the bill.
	Charge float64
}

// checkLateness holds both the tasks that end past due, and the work that is done past due, to
// MaxLate. With only the first, a policy could starve its few largest tasks. It returns that work.
func (in *Instance) checkLateness(runs []Run, ends []time.Duration) (l Lateness, lateRuns []Run, err error) {
	var worst int
	var seconds, allWork, lateWork float64
	for i, t := range in.Tasks {
		allWork += float64(t.Nodes) * t.Work.Seconds()
		if over := ends[i] - t.Due; over > 0 {
			l.Tasks++
			seconds += over.Seconds()
			if over > l.Longest {
				l.Longest, worst = over, i
			}
		}
	}
	if l.Tasks == 0 {
		return l, nil, nil
	}
	l.Mean = FromSeconds(seconds / float64(l.Tasks))
	for _, r := range runs {
		if t := &in.Tasks[r.Task]; r.End > t.Due {
			r.Start = max(r.Start, t.Due)
			lateRuns = append(lateRuns, r)
			lateWork += float64(t.Nodes) * (r.End - r.Start).Seconds()
		}
	}
	var excess string
	switch limit := in.MaxLate + shareRounding; {
	case float64(l.Tasks) > limit*float64(len(in.Tasks)):
		excess = fmt.Sprintf("%d of %d tasks end past due", l.Tasks, len(in.Tasks))
	case lateWork > limit*allWork:
		excess = fmt.Sprintf("%.3g%% of the work is done past due", 100*lateWork/allWork)
	default:
		return l, lateRuns, nil
	}
	return l, nil, fmt.Errorf("%s, and params.max_late allows %.6g%%; task %q runs until %s, and is due at %s; params.margin and params.headroom make best-window and planner keep more room for arrivals",
		excess, 100*in.MaxLate, in.IDs[worst], in.clock(ends[worst]), in.clock(in.Tasks[worst].Due))
}

// lateCharge returns what some late runs would cost at the bill's highest price, and on top
// of its peak, less what they did cost.
func (in *Instance) lateCharge(lateRuns []Run, o *Outcome, battery []KW) float64 {
	if len(lateRuns) == 0 {
		return 0
	}
	onTime := make([]float64, len(in.Truth))
	var energy KWh
	highest, mostNodes := 0.0, 0.0
	for k, late := range in.BusyNodes(lateRuns) {
		onTime[k] = o.BusyNodes[k] - late
		energy += (in.NodePower * KW(late)).Over(in.StepHours())
		mostNodes = max(mostNodes, late)
		highest = max(highest, in.ImportCost(in.Truth[k]), in.ExportValue(in.Truth[k]))
	}
	paid := in.Weights.Of(o.Total().Minus(in.Meter(in.Truth, onTime, battery).Total()))
	return max(0, highest*float64(energy)+in.PeakCost()*float64(in.NodePower)*mostNodes-paid)
}
