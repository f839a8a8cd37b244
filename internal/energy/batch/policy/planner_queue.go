package policy

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
)

// The pools of a machine. Load is measured as a share of each.
const (
	corePool = iota
	gpuPool
	pools
)

func (p *planner) shares(s batch.Size) [pools]float64 {
	all := p.Capacity()
	return [pools]float64{float64(s.Cores) / float64(max(1, all.Cores)), float64(s.GPUs) / float64(max(1, all.GPUs))}
}

func dominant(shares [pools]float64) float64 { return max(shares[corePool], shares[gpuPool]) }

// plan is what the planner expects of the horizon, as of its last review.
type plan struct {
	Slot   int               // the first
	Ahead  []site.Conditions // nil if they are unknown
	Demand [pools][]float64  // the load in each slot if no job had to queue
	Peak   site.KW           // the import above which a demand charge rises
	// CostRange is the most that a kWh can gain by moving.
	CostRange float64
	// FullFor is for how many slots the queue will stay too long for a deferral to gain anything.
	FullFor int
}

// add puts a job's expected load on the plan from a start, in slots. A weight of -1 takes it off.
func (pl *plan) add(shares [pools]float64, run []outcome, start, weight float64) {
	first := int(start)
	late := start - float64(first)
	for pool, share := range shares {
		demand := pl.Demand[pool]
		if share == 0 || first >= len(demand) {
			continue
		}
		demand = demand[first:]
		survival, k := chanceOf(run), 0
		carried := 0.0 // what a start within a slot pushes into the next
		for _, o := range run {
			load := weight * share * survival
			for ; k < min(o.slots, len(demand)); k++ {
				demand[k] += (1-late)*load + carried
				carried = late * load
			}
			survival -= o.chance
		}
		if k < len(demand) {
			demand[k] += carried
		}
	}
}

const (
	// softness is how far the true load strays from what is expected, as a share of the machine:
	// at an expected load of 1, about half of that finds no room.
	softness = 0.25
	// drainHours is about how long the jobs that hold most of the work run. A backlog offers
	// itself again over that time.
	drainHours = 4
	// narrowShare of a pool is a job that can use the same prices as the one before it, until
	// that share of the load has moved.
	narrowShare = 0.03
	// solarDoubt is the error of a forecast of the sun, as a share of it.
	solarDoubt = 0.4
	// peakHours is over how many hours a rise of the peak is taken to spread its demand charge.
	peakHours = 4
)

// fluidQueue gives the marginal cost of load on a machine that may be full. In each slot, a demand
// d and a backlog B offer the load x = d + r·B, where r is the slot over drainHours. The machine
// serves s(x), a smooth minimum of x and 1, and the rest joins the backlog.
//
// Of some more load, the share s′ runs in the slot, at its cost c. The rest displaces other work,
// whose cost V is found backwards in time (the adjoint of the model):
//
//	marginal(k) = s′·c(k) + (1 − s′)·V(k+1),   V(k) = V(k+1) + r·s′·(c(k) − V(k+1))
//
// So a clean hour that is already full gains nothing, and neither does emptying a dirty one that
// the backlog would fill. The time that displaced work waits follows in the same way.
type fluidQueue struct {
	offered, served, backlog [pools][]float64
	// cost and crowding are sums up to each slot, for twice the horizon: what a kW adds to the
	// objective, and the kWh × hours by which it holds up other work.
	cost, crowding [pools][]float64
	moved          float64 // the share of the load that has moved since narrow jobs were priced

	totals, cumulative []float64 // working space for one job
}

func newFluidQueue(g grid) *fluidQueue {
	sums := 2*g.Slots + 2
	q := &fluidQueue{totals: make([]float64, g.Slots+1), cumulative: make([]float64, sums)}
	for pool := range pools {
		q.offered[pool], q.served[pool] = make([]float64, g.Slots), make([]float64, g.Slots)
		q.backlog[pool] = make([]float64, g.Slots)
		q.cost[pool], q.crowding[pool] = make([]float64, sums), make([]float64, sums)
	}
	return q
}

// serve is a smooth minimum of a load and 1, which is 0 at 0: a non-rectangular hyperbola.
func serve(offered float64) float64 {
	sum := offered + 1 + softness*softness/4
	return (sum - math.Sqrt(sum*sum-4*offered)) / 2
}

// priceFor prices the plan's slots for a job that takes a share of a pool.
func (p *planner) priceFor(width float64) {
	q := p.queue
	switch {
	case width > narrowShare:
		q.moved = math.Inf(1)
	case q.moved > narrowShare:
		q.moved, width = 0, narrowShare
	default:
		return
	}
	used, drain := 1, min(1, p.grid.Slot.Hours()/drainHours)
	if p.GPUs > 0 {
		used = pools
	}
	for pool := range used {
		backlog := 0.0
		for k, demand := range p.state.Plan.Demand[pool] {
			q.backlog[pool][k] = backlog
			q.offered[pool][k] = max(0, demand+drain*backlog)
			q.served[pool][k] = serve(q.offered[pool][k])
			backlog = max(0, backlog+demand-q.served[pool][k])
		}
	}
	for pool := range used {
		p.pricePool(pool, width, drain)
	}
}

func (p *planner) pricePool(pool int, width, drain float64) {
	q, slots, hours := p.queue, p.grid.Slots, p.grid.Slot.Hours()
	cost, crowding := q.cost[pool][1:], q.crowding[pool][1:]
	p.setUnitCosts(cost[:slots], pool, width)
	// Past the horizon, each slot is like the mean of its last day.
	tailCost := stat.Mean(cost[max(0, slots-max(1, p.grid.slotAt(site.Day))):slots], nil)
	displaced, held := tailCost, 0.0
	for k := slots - 1; k >= 0; k-- {
		unit, room := cost[k], (serve(q.offered[pool][k]+width)-q.served[pool][k])/width
		held += hours
		cost[k], crowding[k] = room*unit+(1-room)*displaced, (1-room)*held
		displaced += drain * room * (unit - displaced)
		held -= drain * room * held
	}
	tailCrowding := stat.Mean(crowding[:slots], nil)
	costSum, crowdingSum := 0.0, 0.0
	for k := range cost {
		if k >= slots {
			cost[k], crowding[k] = tailCost, tailCrowding
		}
		costSum, crowdingSum = costSum+hours*cost[k], crowdingSum+hours*crowding[k]
		cost[k], crowding[k] = costSum, crowdingSum
	}
}

// power returns what some shares of the pools add to the site's load.
func (p *planner) power(cores, gpus float64) site.KW {
	rated := p.NodePower*site.KW(cores*float64(p.Nodes)) + p.GPUPower*site.KW(gpus*float64(p.GPUs))
	return rated * site.KW(p.state.Workload.powerRatio())
}

// presentImport is that of a plan which holds only the running jobs.
func (p *planner) presentImport() site.KW {
	pl := &p.state.Plan
	load := p.Load(pl.Ahead[0], 0) + p.power(pl.Demand[corePool][0], pl.Demand[gpuPool][0])
	return p.Settle(pl.Ahead[0], load, 0, 0).Imported
}

// setUnitCosts gives what a kWh of a job adds to the objective in each slot, on top of the load
// that is served. Where the sun or a peak makes that depend on the load, it is the mean over the
// loads that are likely.
func (p *planner) setUnitCosts(costs []float64, pool int, width float64) {
	pl, served := &p.state.Plan, &p.queue.served
	var shares [pools]float64
	shares[pool] = width
	job, whole := p.power(shares[corePool], shares[gpuPool]), p.power(1, 1)
	for k, c := range pl.Ahead {
		if c[site.Solar] == 0 && p.PeakCost() == 0 {
			costs[k] = p.ImportCost(c)
			continue
		}
		load, sun := p.power(served[corePool][k], served[gpuPool][k]), site.KW(c[site.Solar])
		doubt := softness / 2 * load
		from, to := max(0, load-doubt-solarDoubt*sun), min(whole, load+job+doubt)+solarDoubt*sun
		costs[k] = unitCost(&p.Site, c, from, to)
		if newPeak := max(from, pl.Peak+sun-p.Load(c, 0)); to > newPeak {
			costs[k] += p.PeakCost() / peakHours * float64((to-newPeak)/(to-from))
		}
	}
}
