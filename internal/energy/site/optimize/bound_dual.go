package optimize

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

// relaxation is the Lagrangian relaxation of an instance with no demand charge. Each step gets a
// price for energy, in place of the balance at its meter, and a rent for nodes, in place of their
// limit. The tasks, the battery and the meters then each have a problem of their own, which is
// solved exactly. Whatever the prices, and any rents from 0 up, the sum is a lower bound.
//
// Work is counted in the kW that it draws, and costs are per hour of a step.
type relaxation struct {
	*site.Site
	meters   []meter
	flexible []*site.Task
	// The battery's levels are in kW for one step.
	batteryPower, initial, capacity float64

	steps minheap.Heap // a buffer
}

// meter is a step, with the tasks that cannot move in its fixed load.
type meter struct {
	fixedLoad    float64
	room         float64 // for flexible work
	maxDischarge float64
	// The cost of the demand, which is the load plus the battery's power, is concave from the least
	// demand to the sun's power, and from there to the most. So these corners give its convex hull.
	demands, costs [3]float64
	slopes         [2]float64 // of the hull
}

func newRelaxation(in *site.Instance) *relaxation {
	r := &relaxation{Site: &in.Site, meters: make([]meter, len(in.Truth))}
	b, hours := in.Battery, in.StepHours()
	r.initial, r.capacity = float64(b.Initial.Per(hours)), float64(b.Capacity.Per(hours))
	if b.Capacity > 0 {
		r.batteryPower = float64(b.MaxPower)
	}
	rigid, least, most := make([]float64, len(in.Truth)), make([]float64, len(in.Truth)), make([]float64, len(in.Truth))
	for i := range in.Tasks {
		t := &in.Tasks[i]
		window, nodes := site.Span{Start: t.Release, End: t.Due}, float64(t.Nodes)
		slack := window.Length() - t.Work
		if t.Work == 0 || in.NodePower == 0 {
			continue
		}
		if slack == 0 {
			r.addSpan(rigid, window, nodes)
			continue
		}
		r.flexible = append(r.flexible, t)
		for k := in.StepAt(window.Start); in.StepStart(k) < window.End; k++ {
			open := in.Overlap(window, k)
			least[k] += nodes * in.InSteps(max(0, open-slack))
			most[k] += nodes * in.InSteps(min(open, t.Work))
		}
	}
	for k, c := range in.Truth {
		free := max(0, float64(in.Nodes)-rigid[k])
		r.meters[k] = r.newMeter(c, in.Load(c, rigid[k]+least[k]), in.Load(c, rigid[k]+min(most[k], free)))
		r.meters[k].fixedLoad, r.meters[k].room = float64(in.Load(c, rigid[k])), free*float64(in.NodePower)
	}
	return r
}

func (r *relaxation) newMeter(c site.Conditions, leastLoad, mostLoad site.KW) meter {
	m := meter{maxDischarge: min(r.batteryPower, float64(mostLoad))}
	low, high := max(0, float64(leastLoad)-m.maxDischarge), float64(mostLoad)+r.batteryPower
	m.demands = [3]float64{low, max(low, min(c[site.Solar], high)), high}
	for i, demand := range m.demands {
		f := r.Settle(c, site.KW(demand), 0, 0)
		m.costs[i] = r.ImportCost(c)*float64(f.Imported) - r.ExportValue(c)*float64(f.Exported)
	}
	slope := func(from, to int) float64 { return (m.costs[to] - m.costs[from]) / (m.demands[to] - m.demands[from]) }
	switch {
	case high <= low:
		m.slopes = [2]float64{r.ImportCost(c), r.ImportCost(c)}
	case low < m.demands[1] && m.demands[1] < high && slope(0, 1) < slope(1, 2):
		m.slopes = [2]float64{slope(0, 1), slope(1, 2)}
	default:
		m.slopes = [2]float64{slope(0, 2), slope(0, 2)}
	}
	return m
}

// cost is the hull at a demand.
func (m *meter) cost(demand float64) float64 {
	return max(m.costs[0]+m.slopes[0]*(demand-m.demands[0]), m.costs[2]+m.slopes[1]*(demand-m.demands[2]))
}

// addSpan adds an amount to each step, for the share of it that a span covers.
func (r *relaxation) addSpan(byStep []float64, span site.Span, amount float64) {
	for k := r.StepAt(span.Start); r.StepStart(k) < span.End; k++ {
		byStep[k] += amount * r.InSteps(r.Overlap(span, k))
	}
}

func (r *relaxation) power(t *site.Task) float64 { return float64(t.Nodes) * float64(r.NodePower) }

// bound returns the value of the dual function.
func (r *relaxation) bound(prices, rents []float64) float64 {
	sum, workPrices := r.arbitrage(prices), make([]float64, len(prices))
	for k := range r.meters {
		m, least := &r.meters[k], math.Inf(1)
		for i, demand := range m.demands {
			least = min(least, m.costs[i]+prices[k]*(m.fixedLoad-demand))
		}
		sum += least - rents[k]*m.room
		workPrices[k] = prices[k] + rents[k]
	}
	for _, t := range r.flexible {
		r.placeCheapest(t, workPrices, func(k int, kw float64) { sum += workPrices[k] * kw })
	}
	return sum * r.StepHours()
}

// placeCheapest gives the mean power in each step of a task's cheapest schedule.
func (r *relaxation) placeCheapest(t *site.Task, prices []float64, add func(step int, kw float64)) {
	if !t.Interruptible {
		run := site.SpanFrom(r.cheapestStart(t, prices), t.Work)
		for k := r.StepAt(run.Start); r.StepStart(k) < run.End; k++ {
			add(k, r.power(t)*r.InSteps(r.Overlap(run, k)))
		}
		return
	}
	r.steps = r.steps[:0]
	for k, end := r.StepAt(t.Release), r.StepsTo(t.Due); k < end; k++ {
		r.steps.Push(minheap.Entry{Key: prices[k], Tie: int32(k), Item: int32(k)})
	}
	for left := t.Work; left > 0; {
		k := int(r.steps.Pop().Item)
		work := min(left, r.Overlap(site.Span{Start: t.Release, End: t.Due}, k))
		add(k, r.power(t)*r.InSteps(work))
		left -= work
	}
}

// cheapestStart slides a run through the task's window. The cost changes at a steady rate until
// either end of the run meets the edge of a step, so the least is at one of those starts.
func (r *relaxation) cheapestStart(t *site.Task, prices []float64) time.Duration {
	start, latest := t.Release, t.Due-t.Work
	first, last := r.StepAt(start), r.StepAt(start+t.Work)
	best, extra, least := start, 0.0, 0.0
	for start < latest {
		next := min(latest, r.StepStart(first+1), r.StepStart(last+1)-t.Work)
		extra += (prices[last] - prices[first]) * float64(next-start)
		start = next
		if extra < least {
			best, least = start, extra
		}
		if start == r.StepStart(first+1) {
			first++
		}
		if start+t.Work == r.StepStart(last+1) {
			last++
		}
	}
	return best
}

// arbitrage returns the least that the battery can pay, trading at some prices. It is forward dynamic
// programming: the cost of each level is convex, and is kept as its lowest point and its slopes.
func (r *relaxation) arbitrage(prices []float64) (cost float64) {
	if r.batteryPower == 0 {
		return 0
	}
	oneWay, level, capacity := r.Battery.OneWay, r.initial, r.capacity
	var blocks []block // by price
	offer := func(size, price float64) {
		at, found := slices.BinarySearchFunc(blocks, price, func(b block, price float64) int { return cmp.Compare(b.price, price) })
		if found {
			blocks[at].size += size
		} else {
			blocks = slices.Insert(blocks, at, block{size, price})
		}
	}
	buyUpTo := func(floor float64) {
		for level < floor && len(blocks) > 0 {
			bought := min(blocks[0].size, floor-level)
			cost += bought * blocks[0].price
			if bought < blocks[0].size {
				blocks[0].size, level = blocks[0].size-bought, floor
			} else {
				blocks, level = blocks[1:], level+bought
			}
		}
	}
	top := level
	for k, price := range prices {
		// It discharges all that it can, and may buy that back, and then a charge.
		discharge, charge := r.meters[k].maxDischarge, r.batteryPower
		drawn, stored := discharge/oneWay, charge*oneWay
		cost, level, top = cost-price*discharge, level-drawn, top+stored
		if price >= 0 {
			offer(drawn, price*oneWay)
			offer(stored, price/oneWay)
		} else { // losses pay, so this is the hull of doing one or the other
			offer(drawn+stored, price*(discharge+charge)/(drawn+stored))
		}
		buyUpTo(0)
		for top > capacity && len(blocks) > 0 {
			dearest := &blocks[len(blocks)-1]
			if dearest.size > top-capacity {
				dearest.size, top = dearest.size-(top-capacity), capacity
			} else {
				blocks, top = blocks[:len(blocks)-1], top-dearest.size
			}
		}
	}
	buyUpTo(r.initial)
	for _, b := range blocks {
		cost += b.size * min(0, b.price)
	}
	return cost
}
