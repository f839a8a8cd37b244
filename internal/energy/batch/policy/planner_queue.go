package policy

import (
	"math"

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

// plan is what the planner expects of the horizon, as of its last review.
type plan struct {
	Slot   int               // the first
	Ahead  []site.Conditions // nil if they are unknown
	Demand [pools][]float64  // the load in each slot if no job had to queue
	Peak   site.KW
	Full   bool // the queue alone fills the machine for longer than a job can be deferred
}

// add puts a job's expected load on the plan from a start, in slots. A negative sign takes it off.
func (pl *plan) add(shares [pools]float64, run []outcome, start, sign float64) {
	first := int(start)
	late := start - float64(first)
	for pool, share := range shares {
		demand := pl.Demand[pool]
		if share == 0 || first >= len(demand) {
			continue
		}
		demand = demand[first:]
		survival, k := 0.0, 0
		for _, o := range run {
			survival += o.chance
		}
		carried := 0.0
		for _, o := range run {
			load := sign * share * survival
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

// fluidQueue gives the marginal cost of load on a machine that may be full.
type fluidQueue struct {
	softness        []float64
	offered, served [pools][]float64
	backlog         [pools][]float64
	// cost and crowding are cumulative: up to each slot, what a kW adds to the objective, and
	// the kWh × hours by which it holds up other work.
	cost, crowding [pools][]float64
}

func newFluidQueue(g grid) *fluidQueue {
	q := &fluidQueue{softness: make([]float64, g.Slots)}
	for k := range q.softness {
		q.softness[k] = T.Soft1 + (T.Soft0-T.Soft1)*math.Exp(-g.start(k).Hours()/T.SoftH)
	}
	for pool := range pools {
		q.offered[pool], q.served[pool], q.backlog[pool] = make([]float64, g.Slots), make([]float64, g.Slots), make([]float64, g.Slots+1)
		q.cost[pool], q.crowding[pool] = make([]float64, 2*g.Slots+2), make([]float64, 2*g.Slots+2)
	}
	return q
}

// serve is a smooth minimum of an offered load and the usable capacity, which is 0 at 0.
func serve(offered, softness float64) float64 {
	k := T.Usable
	sum := offered + k + softness*softness/4
	return (sum - math.Sqrt(sum*sum-4*offered*k)) / 2
}

const smallShare = 0.01

// solve prices a job of some width, as a share of a pool.
func (p *planner) solve(width float64) {
	q, pl, hours := p.queue, &p.state.Plan, p.grid.Slot.Hours()
	drain := min(1, hours/T.Drain)
	ratio := site.KW(p.state.Workload.powerRatio())
	rating := [pools]site.KW{ratio * p.NodePower * site.KW(p.Nodes), ratio * p.GPUPower * site.KW(p.GPUs)}
	used := 1
	if p.GPUs > 0 {
		used = pools
	}
	for pool := range used {
		for k, demand := range pl.Demand[pool] {
			offered := max(0, demand+drain*q.backlog[pool][k])
			served := serve(offered, q.softness[k])
			q.offered[pool][k], q.served[pool][k] = offered, served
			q.backlog[pool][k+1] = max(0, q.backlog[pool][k]+demand-served)
		}
	}
	n := len(pl.Ahead)
	for pool := range used {
		cost, crowding := q.cost[pool], q.crowding[pool]
		tail, last := 0.0, min(n, max(1, p.grid.slotAt(site.Day)))
		for k := range pl.Ahead {
			load := rating[corePool]*site.KW(q.served[corePool][k]) + rating[gpuPool]*site.KW(q.served[gpuPool][k])
			cost[k+1] = p.marginalCost(k, load, rating[pool]*site.KW(width))
			if k >= n-last {
				tail += cost[k+1] / float64(last)
			}
		}
		later, held := tail, 0.0
		for k := n - 1; k >= 0; k-- {
			room := (serve(q.offered[pool][k]+width, q.softness[k]) - q.served[pool][k]) / width
			unit := cost[k+1]
			held += hours
			cost[k+1], crowding[k+1] = room*unit+(1-room)*later, (1-room)*held
			later += drain * room * (unit - later)
			held -= drain * room * held
		}
		meanCrowding := 0.0
		for k := range n {
			meanCrowding += crowding[k+1] / float64(n)
		}
		for k := n; k+1 < len(cost); k++ {
			cost[k+1], crowding[k+1] = tail, meanCrowding
		}
		for k := 1; k < len(cost); k++ {
			cost[k], crowding[k] = cost[k-1]+hours*cost[k], crowding[k-1]+hours*crowding[k]
		}
	}
}

const (
	solarDoubt = 0.4
	peakHours  = 4
)

// marginalCost returns what a kWh of a job adds to the objective in a slot, on top of some load.
func (p *planner) marginalCost(k int, load, job site.KW) float64 {
	pl := &p.state.Plan
	c := pl.Ahead[k]
	if c[site.Solar] == 0 && p.PeakCost() == 0 {
		return p.ImportCost(c)
	}
	doubt := site.KW(solarDoubt*c[site.Solar]) + load*site.KW(p.queue.softness[k])/2
	from, to := max(0, load-doubt), load+job+doubt
	cost := unitCost(&p.Site, c, from, to)
	if room := pl.Peak + site.KW(c[site.Solar]) - p.Load(c, 0); p.PeakCost() > 0 && to > max(from, room) {
		cost += p.PeakCost() / peakHours * float64((to-max(from, room))/(to-from))
	}
	return cost
}
