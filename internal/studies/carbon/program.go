package carbon

import (
	"context"
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/milp"
)

// program is the linear program of tasks and battery over some steps. Every schedule
// that the referee accepts is a feasible point of it, or costs no less than one: it
// pauses any task, and asks of the nodes only that each step holds its work.
//
// Variables are mean powers and mean busy nodes, and the objective is per hour of a step.
type program struct {
	*site
	first  int
	cells  []cell // busy is work that is not among the claims
	claims []claim
	// budget is about the most variables that the claims may take. To stay within it, similar
	// claims are pooled, and work is tied to blocks of steps, within which it may move
	// freely. Both only add feasible points.
	budget int

	stored, salvage float64
	batterySteps    int
	peak, peakCost  float64 // the import that is already paid for, and the cost of each kW
	// overbooking is the cost of a node that the site lacks; 0 forbids it.
	overbooking float64
	scale       float64 // a typical price, by which the objective is divided

	model milp.Model
	block int // steps in a block
	pools []pool
	busy  []milp.Var
}

// pool is some claims that are placed together.
type pool struct {
	members    []int
	firstBlock int
	work       float64   // in node-steps
	room       []float64 // by block
	firstVar   milp.Var
}

type optimum struct {
	objective, peak float64
	values          []float64
}

func (p *program) solve(ctx context.Context, solver *milp.Solver) (optimum, error) {
	p.poolClaims()
	p.addWork()
	peak := p.model.Real(p.peak, math.Inf(1), p.peakCost/p.hours()/p.scale)
	stored := p.model.Real(p.stored/p.hours(), p.stored/p.hours(), 0)
	constant := 0.0
	for i := range p.cells {
		balance := []milp.Term{p.busy[i].Times(-p.nodeKW)}
		if i < p.batterySteps && p.battery.kwh > 0 {
			stored, balance = p.addBattery(i, stored, balance)
		}
		constant += p.addMeter(&p.cells[i], peak, balance)
	}
	solution, err := solver.Solve(ctx, &p.model, milp.Options{})
	if err != nil {
		return optimum{}, err
	}
	return optimum{(solution.Objective*p.scale + constant) * p.hours(), solution.Values[peak], solution.Values}, nil
}

func (c claim) rigid() bool { return c.window.End-c.window.Start <= c.work }

// poolClaims finds the finest pools that fit the budget.
func (p *program) poolClaims() {
	type likeness struct{ first, last, length, alone int }
	for p.block = 0; ; p.block = max(p.block+1, p.block*3/2) {
		size, vars, byLikeness := max(1, p.block), 0, map[likeness]int{}
		p.pools = p.pools[:0]
		for i, c := range p.claims {
			if c.rigid() || c.work == 0 {
				continue
			}
			like := likeness{(p.stepAt(c.window.Start) - p.first) / size, (p.stepAt(c.window.End-1) - p.first) / size, p.stepsTo(c.work) / size, 0}
			if p.block == 0 {
				like.alone = i
			}
			at, ok := byLikeness[like]
			if !ok {
				at, vars = len(p.pools), vars+like.last-like.first+1
				byLikeness[like], p.pools = at, append(p.pools, pool{firstBlock: like.first})
			}
			p.pools[at].members = append(p.pools[at].members, i)
		}
		if vars <= p.budget || size >= len(p.cells) {
			p.block = size
			return
		}
	}
}

// addWork adds the busy nodes of each step, and ties them to the pools.
func (p *program) addWork() {
	least, most, held := make([]float64, len(p.cells)), make([]float64, len(p.cells)), make([]float64, len(p.cells))
	eachStep := func(c claim, visit func(i int, open time.Duration)) {
		for k := p.stepAt(c.window.Start); p.edge(k) < c.window.End; k++ {
			visit(k-p.first, c.window.within(p.edge(k), p.edge(k+1)))
		}
	}
	for _, c := range p.claims {
		if c.rigid() {
			eachStep(c, func(i int, open time.Duration) { held[i] += c.nodes * p.share(open) })
		}
	}
	blocks := make([][]milp.Term, (len(p.cells)+p.block-1)/p.block)
	for n := range p.pools {
		pool := &p.pools[n]
		for _, member := range pool.members {
			c := p.claims[member]
			pool.work += c.nodes * p.share(c.work)
			eachStep(c, func(i int, open time.Duration) {
				at, room := i/p.block-pool.firstBlock, c.nodes*p.share(min(open, c.work))
				if at == len(pool.room) {
					pool.room = append(pool.room, 0)
				}
				pool.room[at], most[i] = pool.room[at]+room, most[i]+room
				least[i] += c.nodes * p.share(max(0, open-(c.window.End-c.window.Start-c.work)))
			})
		}
		pool.firstVar = milp.Var(p.model.Vars())
		var all []milp.Term
		for at, room := range pool.room {
			work := p.model.Real(0, room, 0)
			all, blocks[pool.firstBlock+at] = append(all, work.Times(1)), append(blocks[pool.firstBlock+at], work.Times(-1))
		}
		p.model.Equal(pool.work, all...)
	}
	for i := range p.cells {
		held[i] += p.cells[i].busy
		p.cells[i].fixed += p.nodeKW * held[i]
		p.cells[i].busy = min(most[i], max(0, float64(p.nodes)-held[i]))
		p.busy = append(p.busy, p.model.Real(min(least[i], p.cells[i].busy), p.cells[i].busy, 0))
		blocks[i/p.block] = append(blocks[i/p.block], p.busy[i].Times(1))
	}
	for _, terms := range blocks {
		if p.overbooking > 0 {
			terms = append(terms, p.model.Real(0, math.Inf(1), p.overbooking/p.scale).Times(1))
		}
		p.model.Equal(0, terms...)
	}
}

// addBattery adds a step of the battery, whose level is in kW for one step.
func (p *program) addBattery(i int, before milp.Var, balance []milp.Term) (milp.Var, []milp.Term) {
	b, floor, worth := p.battery, 0.0, 0.0
	if i == p.batterySteps-1 {
		floor, worth = min(b.initial, p.stored+float64(p.batterySteps)*b.kw*p.hours()*b.oneWay), p.salvage
	}
	in, out := p.model.Real(0, b.kw, 0), p.model.Real(0, b.kw, 0)
	after := p.model.Real(floor/p.hours(), b.kwh/p.hours(), -worth/p.scale)
	p.model.Equal(0, after.Times(1), before.Times(-1), in.Times(-b.oneWay), out.Times(1/b.oneWay))
	if c := p.cells[i]; c.buy < 0 && b.kw > 0 {
		// Only here would doing both at once pay. This is the hull of doing either.
		mostOut := max(1e-6*b.kw, min(b.kw, c.fixed+p.nodeKW*c.busy))
		p.model.AtMost(mostOut, in.Times(mostOut/b.kw), out.Times(1))
	}
	return after, append(balance, in.Times(-1), out.Times(1))
}

// addMeter balances a step, and returns the constant part of its cost.
func (p *program) addMeter(c *cell, peak milp.Var, balance []milp.Term) (constant float64) {
	imported := p.model.Real(0, math.Inf(1), c.buy/p.scale)
	if p.peakCost > 0 {
		p.model.AtMost(0, imported.Times(1), peak.Times(-1))
	}
	balance = append(balance, imported.Times(1))
	switch {
	case c.unsure():
		met := 0.0
		for k, sun := range c.suns {
			if p.peakCost > 0 {
				sun = min(sun, c.solar) // a lucky sun is no reason to risk a new peak
			}
			if sun > met {
				balance, met = append(balance, p.model.Real(0, sun-met, c.sunPrice(k)/p.scale).Times(1)), sun
			}
		}
	case c.solar == 0:
	case c.sell <= max(0, c.buy):
		// All the sun that the site does not use is exported.
		constant, balance = -c.sell*c.solar, append(balance, p.model.Real(0, c.solar, c.sell/p.scale).Times(1))
	default:
		// Importing while exporting would pay. This is the hull of doing either.
		mostOut, mostIn := max(0, c.solar-max(0, c.fixed-p.battery.kw)), c.fixed+p.nodeKW*c.busy+p.battery.kw
		if c.buy >= 0 {
			mostIn = max(0, mostIn-c.solar)
		}
		used, exported := p.model.Real(0, c.solar, 0), p.model.Real(0, mostOut, -c.sell/p.scale)
		p.model.AtMost(c.solar, used.Times(1), exported.Times(1))
		if mostOut > 1e-6*mostIn {
			p.model.AtMost(mostIn, imported.Times(1), exported.Times(mostIn/mostOut))
		}
		balance = append(balance, used.Times(1))
	}
	p.model.Equal(c.fixed, balance...)
	return constant
}

// pieces returns each claim's part of an optimum. A rigid claim has none.
func (p *program) pieces(o optimum) [][]piece {
	all := make([][]piece, len(p.claims))
	sums := make([]float64, len(p.cells)/p.block+1)
	for i, busy := range p.busy {
		sums[i/p.block] += o.values[busy]
	}
	for _, pool := range p.pools {
		for i := pool.firstBlock * p.block; i < min(len(p.cells), (pool.firstBlock+len(pool.room))*p.block); i++ {
			inBlock := o.values[int(pool.firstVar)+i/p.block-pool.firstBlock]
			if inBlock <= 0 || o.values[p.busy[i]] <= 0 {
				continue
			}
			for _, member := range pool.members {
				work := p.claims[member].work.Seconds() * inBlock / pool.work * o.values[p.busy[i]] / sums[i/p.block]
				all[member] = append(all[member], piece{p.first + i, fromSeconds(work)})
			}
		}
	}
	return all
}
