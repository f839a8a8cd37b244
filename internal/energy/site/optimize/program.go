package optimize

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/milp"
)

const (
	// horizonVariables keeps a horizon's program within some hundredths of a second.
	// With fewer, more demands are pooled, and the optimum is coarser.
	horizonVariables = 2500
	// overbookingPrice, a multiple of the typical price, is paid for work that does not fit. It keeps
	// the program feasible, and is low enough not to spoil its conditioning. minNodeKW keeps it
	// above zero where nodes draw nothing.
	overbookingPrice = 100
	minNodeKW        = 1e-3
	// peakShareFactor sets the share of the demand charge that a horizon bears: this times its
	// share of the rest of the bill, which a higher peak serves too. More holds the peak lower,
	// and shifts less.
	peakShareFactor = 2
	// minCoefficient is the least ratio within a constraint. Solvers drop smaller ones.
	minCoefficient = 1e-6
)

// Solve places some demands on the horizon, in place of all the work that was there, together
// with the battery. It returns each demand's allocations, and sets the peak to that of the optimum.
// Should rounding keep the optimum from being found, only the rigid demands are placed, and
// the caller places the others one by one: a slightly dearer day is better than no schedule.
func (h *Horizon) Solve(ctx context.Context, demands []Demand, o site.Observation) ([][]Allocation, error) {
	h.ClearWork(0)
	p, allocations := h.program(demands, o), make([][]Allocation, len(demands))
	switch best, err := p.solve(ctx, nil); {
	case err == nil:
		h.Peak, allocations = site.KW(best.peak), p.allocations(best)
		h.forgetSupplies()
	case !errors.Is(err, milp.ErrNoOptimum):
		return nil, err
	}
	for i, d := range demands {
		if d.rigid() {
			allocations[i] = h.AppendSpan(nil, d.Window)
		}
		h.Add(allocations[i], d.Nodes)
	}
	return allocations, nil
}

func (h *Horizon) program(demands []Demand, o site.Observation) *program {
	peakShare := min(1, peakShareFactor*float64(h.End()-o.Now)/float64(max(h.Step, o.BillEnd-o.Now)))
	return &program{
		Site: h.Site, first: h.First, slots: slices.Clone(h.Slots), demands: demands, maxVariables: horizonVariables,
		stored: float64(o.Stored), batterySteps: h.BilledSteps(o.BillEnd), terminalValue: h.terminalValue(h.BilledSteps(o.BillEnd)),
		paidPeak: float64(o.Peak), peakCost: h.PeakCost() * peakShare,
		overbookingCost: overbookingPrice * h.TypicalPrice * max(float64(h.NodePower), minNodeKW), scale: h.TypicalPrice,
	}
}

// BilledSteps returns how many of the horizon's steps lie before the bill's end.
func (h *Horizon) BilledSteps(billEnd time.Duration) int {
	return min(len(h.Slots), h.StepsTo(billEnd)-h.First)
}

// program is the linear program of work and battery over some steps k:
//
//	minimise    Σ (buy·import − sell·export) × hours + peakCost·peak − terminalValue·stored at the end
//	subject to  import + solar used + discharge = fixed load + node power × busy + charge
//	            stored(k) = stored(k−1) + (charge × η − discharge / η) × hours
//	            import ≤ peak,  busy ≤ nodes,  busy = Σ over the demands of work(k)
//	            Σ over its window of work(k) = each demand's work
//
// It is a relaxation: it pauses any task, and asks of the nodes only that each step holds its
// work. So every feasible schedule is a feasible point of it, or costs no less than one.
//
// The solver sees mean powers and mean busy nodes, and an objective divided by hours × scale.
type program struct {
	*site.Site
	first   int
	slots   []Slot
	demands []Demand
	// maxVariables is about the most that the demands may take: see poolDemands.
	maxVariables int

	stored, terminalValue float64
	batterySteps          int
	paidPeak, peakCost    float64
	overbookingCost       float64 // of a node that the site lacks; 0 forbids it
	scale                 float64

	model      milp.Model
	blockSteps int
	pools      []pool
	busy       []milp.Var
}

type optimum struct {
	objective, peak float64
	values          []float64
}

// solve finds the optimum with an outside solver or, if that is nil, in process.
func (p *program) solve(ctx context.Context, solver *milp.Solver) (optimum, error) {
	hours := p.StepHours()
	p.poolDemands()
	p.addWork()
	peak := p.model.Real(p.paidPeak, math.Inf(1), p.peakCost/hours/p.scale)
	stored := p.model.Real(p.stored/hours, p.stored/hours, 0)
	constant := 0.0
	for i := range p.slots {
		balance := []milp.Term{p.busy[i].Times(-float64(p.NodePower))}
		if i < p.batterySteps && p.Battery.Capacity > 0 {
			stored, balance = p.addBattery(i, stored, balance)
		}
		constant += p.addMeter(&p.slots[i], peak, balance)
	}
	var solution milp.Solution
	var err error
	if solver == nil {
		solution.Values, solution.Objective, err = p.model.Optimum(ctx)
	} else {
		solution, err = solver.Solve(ctx, &p.model, milp.Options{})
	}
	if err != nil {
		return optimum{}, err
	}
	return optimum{(solution.Objective*p.scale + constant) * hours, solution.Values[peak], solution.Values}, nil
}

// addWork adds the busy nodes of each step, and ties them to the pools. It moves rigid demands
// into the slots' fixed load, and leaves in their BusyNodes the most that the others can be.
func (p *program) addWork() {
	rigid := make([]float64, len(p.slots))
	for _, d := range p.demands {
		if !d.rigid() {
			continue
		}
		for i, open := range p.stepsOf(d) {
			rigid[i] += d.Nodes * p.InSteps(open)
		}
	}
	least, most := make([]float64, len(p.slots)), make([]float64, len(p.slots))
	blocks := make([][]milp.Term, (len(p.slots)+p.blockSteps-1)/p.blockSteps)
	for n := range p.pools {
		pool := &p.pools[n]
		p.measure(pool, least, most)
		pool.firstVar = milp.Var(p.model.Vars())
		var all []milp.Term
		for at, limit := range pool.limits {
			work := p.model.Real(0, limit, 0)
			all = append(all, work.Times(1))
			blocks[pool.firstBlock+at] = append(blocks[pool.firstBlock+at], work.Times(-1))
		}
		p.model.Equal(pool.work, all...)
	}
	for i := range p.slots {
		slot := &p.slots[i]
		slot.FixedLoad += float64(p.NodePower) * rigid[i]
		slot.BusyNodes = min(most[i], max(0, float64(p.Nodes)-rigid[i]))
		p.busy = append(p.busy, p.model.Real(min(least[i], slot.BusyNodes), slot.BusyNodes, 0))
		blocks[i/p.blockSteps] = append(blocks[i/p.blockSteps], p.busy[i].Times(1))
	}
	for _, terms := range blocks {
		if p.overbookingCost > 0 {
			terms = append(terms, p.model.Real(0, math.Inf(1), p.overbookingCost/p.scale).Times(1))
		}
		p.model.Equal(0, terms...)
	}
}

// addBattery adds a step of the battery, whose level is in kW for one step.
func (p *program) addBattery(i int, before milp.Var, balance []milp.Term) (milp.Var, []milp.Term) {
	maxPower, oneWay, hours := float64(p.Battery.MaxPower), p.Battery.OneWay, p.StepHours()
	floor, value := 0.0, 0.0
	if i == p.batterySteps-1 {
		reachable := p.stored + float64(p.batterySteps)*maxPower*hours*oneWay
		floor, value = min(float64(p.Battery.Initial), reachable), p.terminalValue
	}
	charge, discharge := p.model.Real(0, maxPower, 0), p.model.Real(0, maxPower, 0)
	after := p.model.Real(floor/hours, float64(p.Battery.Capacity)/hours, -value/p.scale)
	p.model.Equal(0, after.Times(1), before.Times(-1), charge.Times(-oneWay), discharge.Times(1/oneWay))
	if slot := &p.slots[i]; slot.Buy < 0 && maxPower > 0 {
		// Only here would doing both at once pay. This is the convex hull of doing either.
		maxDischarge := max(minCoefficient*maxPower, min(maxPower, slot.load(p.NodePower)))
		p.model.AtMost(maxDischarge, charge.Times(maxDischarge/maxPower), discharge.Times(1))
	}
	return after, append(balance, charge.Times(-1), discharge.Times(1))
}

// addMeter balances a step, and returns the constant part of its cost.
func (p *program) addMeter(slot *Slot, peak milp.Var, balance []milp.Term) (constant float64) {
	imported := p.model.Real(0, math.Inf(1), slot.Buy/p.scale)
	if p.peakCost > 0 {
		p.model.AtMost(0, imported.Times(1), peak.Times(-1))
	}
	balance = append(balance, imported.Times(1))
	switch {
	case slot.uncertain():
		balance = p.appendScenarios(balance, slot)
	case slot.Solar == 0:
	case slot.Sell <= max(0, slot.Buy):
		// All the sun is exported, less what the site uses.
		constant = -slot.Sell * slot.Solar
		balance = append(balance, p.model.Real(0, slot.Solar, slot.Sell/p.scale).Times(1))
	default:
		balance = append(balance, p.addExports(slot, imported).Times(1))
	}
	p.model.Equal(slot.FixedLoad, balance...)
	return constant
}

// appendScenarios adds the solar power from each scenario to the next, at its expected price.
// That is the piecewise linear form of a stochastic program with simple recourse.
func (p *program) appendScenarios(balance []milp.Term, slot *Slot) []milp.Term {
	darker := 0.0
	for k, solar := range slot.Scenarios {
		if p.peakCost > 0 {
			solar = min(solar, slot.Solar) // a bright scenario is no reason to risk a new peak
		}
		if solar > darker {
			balance = append(balance, p.model.Real(0, solar-darker, slot.expectedPrice(k)/p.scale).Times(1))
			darker = solar
		}
	}
	return balance
}

// addExports serves a step in which importing while exporting would pay, with the convex hull
// of doing either. It returns the solar power that the site uses.
func (p *program) addExports(slot *Slot, imported milp.Var) milp.Var {
	batteryPower := float64(p.Battery.MaxPower)
	maxExport := max(0, slot.Solar-max(0, slot.FixedLoad-batteryPower))
	maxImport := slot.load(p.NodePower) + batteryPower
	if slot.Buy >= 0 {
		maxImport = max(0, maxImport-slot.Solar)
	}
	used, exported := p.model.Real(0, slot.Solar, 0), p.model.Real(0, maxExport, -slot.Sell/p.scale)
	p.model.AtMost(slot.Solar, used.Times(1), exported.Times(1))
	if maxExport > minCoefficient*maxImport {
		p.model.AtMost(maxImport, imported.Times(1), exported.Times(maxImport/maxExport))
	}
	return used
}
