package cluster

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

// lowerBound returns an objective that no policy, nor the log, can pass. It is the higher of two
// relaxations that know the future. max_delay limits when a job joins the queue, and not when it
// starts, so on a busy machine neither can limit how late work is done, and the bound is loose.
func (in *instance) lowerBound() float64 {
	return in.Weights.Of(in.meter.withoutJobs) + max(in.fluidCost(), in.windowsCost())
}

// fluidCost treats the jobs' energy as a fluid. Each part may flow to any later step than if no
// job ever waited, up to the machine's highest power. Since the steps that are open to each part
// are nested, it is optimal to let the latest take the cheapest room first.
func (in *instance) fluidCost() float64 {
	ready := make([]time.Duration, len(in.own()))
	for i := range ready {
		ready[i] = in.own()[i].Ready()
	}
	released, overrun := in.addedPower(ready)
	highestRate, most := in.Weights.Of(in.meter.highest), in.highestPower()
	cost := highestRate * float64(overrun)
	var cheapest minheap.Heap
	var rooms []float64 // the kW that are left at each rate
	open := func(rate, kw float64) {
		cheapest.Push(minheap.Entry{Key: rate, Item: int32(len(rooms))})
		rooms = append(rooms, kw)
	}
	open(highestRate, math.Inf(1)) // after the bill's end
	for k, kw := range slices.Backward(released) {
		surplus, within, beyond := in.meter.leastRates(k)
		open(within, min(float64(surplus), most))
		open(beyond, max(0, most-float64(surplus)))
		for kw > 0 {
			room := &rooms[cheapest[0].Item]
			used := min(kw, *room)
			cost += cheapest[0].Key * used * in.StepHours()
			kw, *room = kw-used, *room-used
			if *room == 0 {
				cheapest.Pop()
			}
		}
	}
	return cost
}

// highestPower returns kW that the jobs together never pass.
func (in *instance) highestPower() float64 {
	perCore, ofRating := 0.0, 0.0
	for i := range in.own() {
		j := &in.own()[i]
		if power := in.power(j); power > 0 {
			perCore, ofRating = max(perCore, float64(power)/float64(j.Cores)), max(ofRating, float64(power/in.Power(j.Size)))
		}
	}
	most := perCore * float64(in.Capacity().Cores)
	if rated := ofRating * float64(in.Power(in.Capacity())); rated < most { // false for NaN, where all ratings are 0
		most = rated
	}
	if in.logged != nil { // a log may overfill the machine
		logged, _ := in.addedPower(in.logged.starts)
		most = max(most, slices.Max(logged))
	}
	return most
}

// windowsCost gives each job the cheapest unbroken run that it could get, as if nodes were free.
// It is the tighter one where jobs are few.
func (in *instance) windowsCost() (cost float64) {
	rates, latest := in.newRates(), in.latestEnds()[in.carried:]
	for i := range in.own() {
		j := &in.own()[i]
		if latest[i] == site.Forever {
			cost += float64(in.power(j)) * j.Run.Hours() * rates.leastFrom[min(in.StepAt(j.Ready()), len(rates.byStep)-1)]
			continue
		}
		lastStart := latest[i] - j.Run
		if in.logged != nil {
			lastStart = max(lastStart, in.logged.starts[i])
		}
		cost += float64(in.power(j)) * rates.cheapestRun(j.Ready(), lastStart, j.Run)
	}
	return cost
}

// latestEnds returns a time by which each job has ended under any policy, or site.Forever. While
// any job is eligible, one runs. So at worst jobs run one at a time, each from its last eligible
// time, and a job is also passed by all those that may become eligible before it ends.
func (in *instance) latestEnds() []time.Duration {
	// Past these, the time is too late to tighten the bound.
	const mostPassing, longestWait = 32, site.Week
	order, ends := make([]*batch.Logged, len(in.Jobs)), make(map[*batch.Logged]time.Duration)
	for i := range order {
		order[i] = &in.Jobs[i]
	}
	slices.SortStableFunc(order, func(a, b *batch.Logged) int { return cmp.Compare(in.LastEligible(&a.Job), in.LastEligible(&b.Job)) })
	serial := -site.Forever
	for i, j := range order {
		serial = min(max(serial, in.LastEligible(&j.Job))+j.Run, site.Forever)
		end, tooLate := serial, in.LastEligible(&j.Job)+j.Run+longestWait
		next := i + 1
		for ; next < len(order) && next-i <= mostPassing && end <= tooLate && in.LastEligible(&order[next].Job) <= end+in.MaxDelay; next++ {
			end += order[next].Run
		}
		if next-i <= mostPassing && end <= tooLate {
			ends[j] = end
		}
	}
	latest := make([]time.Duration, len(in.Jobs))
	for i := range latest {
		latest[i] = cmp.Or(ends[&in.Jobs[i]], site.Forever)
	}
	return latest
}

// rates are the least that a kWh adds to the objective in each step. The last stands for all time after the bill.
type rates struct {
	step      time.Duration
	byStep    []float64
	before    []float64 // the cost of 1 kW up to each step
	leastFrom []float64
}

func (in *instance) newRates() rates {
	steps := len(in.grid.Truth)
	r := rates{step: in.Step, byStep: make([]float64, steps+1), before: make([]float64, steps+1)}
	for k := range steps {
		_, r.byStep[k], _ = in.meter.leastRates(k)
		r.before[k+1] = r.before[k] + r.byStep[k]*in.StepHours()
	}
	r.byStep[steps] = in.Weights.Of(in.meter.highest)
	r.leastFrom = slices.Clone(r.byStep)
	for k := steps - 1; k >= 0; k-- {
		r.leastFrom[k] = min(r.leastFrom[k], r.leastFrom[k+1])
	}
	return r
}

// upTo returns the cost of 1 kW from time 0.
func (r rates) upTo(t time.Duration) float64 {
	k := min(int(t/r.step), len(r.byStep)-1)
	return r.before[k] + r.byStep[k]*(t-time.Duration(k)*r.step).Hours()
}

// cheapestRun returns the least cost of 1 kW for some time, over a range of starts. The cost is
// linear in the start until the run's start or end meets the edge of a step.
func (r rates) cheapestRun(first, last, length time.Duration) float64 {
	last = max(first, min(last, time.Duration(len(r.byStep))*r.step))
	least := math.Inf(1)
	for start := first; ; start = min(last, start+min(r.step-start%r.step, r.step-(start+length)%r.step)) {
		least = min(least, r.upTo(start+length)-r.upTo(start))
		if start == last {
			return least
		}
	}
}
