package solar

import "github.com/wattflow/wattflow/internal/energy/tasks"

// outlook is the speed that a policy expects of the green node. It has a far
// part, set when a forecast comes, and a near part that overrides the first
// steps from the present one. Work is counted from the far part's start, so that
// a new near part changes no total beyond itself.
type outlook struct {
	steps     tasks.Steps
	far, near ramp
	cycle     int // past its end, the far part repeats this many of its last steps

	version, farVersion uint32  // of the latest change, and of the far part's
	nearEnd             float64 // no total from here on has changed since farVersion
}

// ramp is the speed in some steps, and the total work at their edges.
type ramp struct {
	first       int
	speed, work []float64
}

func (r *ramp) set(first int, speed []float64, seconds float64) {
	r.first, r.speed, r.work = first, append(r.speed[:0], speed...), append(r.work[:0], 0)
	for i, u := range speed {
		r.work = append(r.work, r.work[i]+u*seconds)
	}
}

// setFar expects some speeds from a step on, and then their last cycle for ever.
func (o *outlook) setFar(first int, speed []float64, cycle int) {
	o.far.set(first, speed, o.steps.Seconds)
	o.near.set(first, nil, 0)
	o.version++
	o.cycle, o.farVersion, o.nearEnd = cycle, o.version, 0
}

// setNear overrides the speeds from the present step on.
func (o *outlook) setNear(present int, speed []float64) {
	o.near.set(present, speed, o.steps.Seconds)
	joint, _ := o.farAt(present + len(speed))
	shift := joint - o.near.work[len(speed)]
	for i := range o.near.work {
		o.near.work[i] += shift
	}
	o.version++
	o.nearEnd = max(o.nearEnd, o.steps.Edge(present+len(speed)))
}

// farAt returns the far part's total at the start of step k, and its speed there.
func (o *outlook) farAt(k int) (work, speed float64) {
	i, n := max(0, k-o.far.first), len(o.far.speed)
	if i < n {
		return o.far.work[i], o.far.speed[i]
	}
	repeats := (i-n)/o.cycle + 1
	i -= repeats * o.cycle
	return o.far.work[i] + float64(repeats)*(o.far.work[n]-o.far.work[n-o.cycle]), o.far.speed[i]
}

// workBy returns the total work expected by a time, which must not be past. Only
// differences between totals have a meaning. The node stops at the period's end.
func (o *outlook) workBy(t float64) float64 {
	if t > o.steps.End {
		t = o.steps.End
	}
	k := max(o.steps.At(t), o.near.first)
	into := t - o.steps.Edge(k)
	if i := k - o.near.first; i < len(o.near.speed) {
		return o.near.work[i] + o.near.speed[i]*into
	}
	work, speed := o.farAt(k)
	return work + speed*into
}
