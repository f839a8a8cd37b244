package placement

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/milp"
)

// program is a round as a mixed-integer program, with a feasible start. For VM
// i and slot h, placed[i][h] is 0 or 1, and share[i][h] ≤ top grant × placed[i][h]
// is what the VM takes there. The shares add up to a mix of the points of the
// VM's revenue curve, unless it is held at its floor.
type program struct {
	*round
	model milp.Model
	start []float64
	// unit is the money that counts as 1, so that the solver's tolerances suit any currency.
	unit float64

	slots   []slot
	placed  [][]choice // by VM
	atFloor []milp.Var
	unpaid  []mode // each VM's mode if atFloor is 1
	// By slot, the terms of the CPUs, the memory and the count of its VMs.
	cpus, memory, counts [][]milp.Term
}

type choice struct {
	slot int
	v    milp.Var
}

// penaltyUnits is the program's largest coefficient, the waiver penalty, in its unit of money.
const penaltyUnits = 1e4

func newProgram(r *round, revenueCurves []revenueCurve, start []position) *program {
	p := &program{
		round: r, model: milp.Model{Maximize: true}, unit: r.waiverPenalty() / penaltyUnits,
		placed: make([][]choice, len(start)), atFloor: make([]milp.Var, len(start)), unpaid: make([]mode, len(start)),
	}
	// A floor for which the search found no room stays waived, at no penalty.
	start = slices.Clone(start)
	for vm, s := range start {
		p.unpaid[vm] = atFloor
		if s.mode == belowFloor {
			revenueCurves[vm][atFloor] = []point{{}}
			start[vm].mode = atFloor
			p.unpaid[vm] = belowFloor
		}
	}
	settled, profit := r.optimalGrants(revenueCurves, start)
	var slotOf []int
	p.slots, slotOf = chooseSlots(r, revenueCurves, start, profit)
	p.cpus, p.memory, p.counts = make([][]milp.Term, len(p.slots)), make([][]milp.Term, len(p.slots)), make([][]milp.Term, len(p.slots))
	for rank, vm := range r.byFallingNeed() {
		grant := p.addGrant(vm, revenueCurves[vm], start[vm].mode, settled.Grants[vm])
		p.addChoices(vm, rank, grant, revenueCurves[vm], slotOf[vm], settled.Grants[vm])
	}
	var on []milp.Term
	for i, s := range p.slots {
		on = append(on, p.addHost(i, settled.count[s.host] > 0, settled.load[s.host]).Times(1))
		if s.rank > 0 {
			p.model.AtMost(0, on[i], on[i-1].Var.Times(-1))
		}
	}
	p.model.AtLeast(leastHosts(r, revenueCurves, profit), on...)
	return p
}

func (p *program) real(high, money, start float64) milp.Var {
	p.start = append(p.start, start)
	return p.model.Real(0, high, money/p.unit)
}

func (p *program) integer(high, money, start float64) milp.Var {
	p.start = append(p.start, start)
	return p.model.Integer(0, high, money/p.unit)
}

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// addGrant adds a VM's revenue, and returns the terms of its grant. The revenue curve
// is concave, so the best mix of its points is of two neighbours.
func (p *program) addGrant(vm int, o revenueCurve, startMode mode, startGrant float64) (grant []milp.Term) {
	p.atFloor[vm] = p.integer(1, o[atFloor][0].revenue, oneIf(startMode == atFloor))
	mix, grant := []milp.Term{p.atFloor[vm].Times(1)}, []milp.Term{p.atFloor[vm].Times(o[atFloor][0].grant)}
	points := o[served]
	// reached is how much of the segment that ends at a point the start covers.
	reached := func(i int) float64 {
		switch {
		case startMode == atFloor || i == len(points):
			return 0
		case i == 0:
			return 1
		}
		return min(1, max(0, (startGrant-points[i-1].grant)/(points[i].grant-points[i-1].grant)))
	}
	for i, at := range points {
		weight := p.real(1, at.revenue, reached(i)-reached(i+1))
		mix, grant = append(mix, weight.Times(1)), append(grant, weight.Times(at.grant))
	}
	p.model.Equal(1, mix...)
	return grant
}

// addChoices puts a VM, the rank-th largest, and its grant on one slot.
func (p *program) addChoices(vm, rank int, grant []milp.Term, o revenueCurve, startSlot int, startGrant float64) {
	var once []milp.Term
	for i, s := range p.slots {
		if s.rank > rank {
			continue
		}
		top := min(o[served][len(o[served])-1].grant, p.fleet.hosts[s.host].cpus)
		placed := p.integer(1, -p.moveCost(vm, s.host), oneIf(i == startSlot))
		share := p.real(top, 0, oneIf(i == startSlot)*startGrant)
		p.model.AtMost(0, share.Times(1), placed.Times(-top))
		once, grant = append(once, placed.Times(1)), append(grant, share.Times(-1))
		p.placed[vm] = append(p.placed[vm], choice{i, placed})
		p.cpus[i], p.counts[i] = append(p.cpus[i], share.Times(1)), append(p.counts[i], placed.Times(1))
		p.memory[i] = append(p.memory[i], placed.Times(p.guests[vm].memory))
	}
	p.model.Equal(1, once...)
	p.model.Equal(0, grant...)
}

// addHost adds a slot's limits and its power, and returns whether it is on.
func (p *program) addHost(i int, startOn bool, startLoad float64) (on milp.Var) {
	g := p.fleet.hosts[p.slots[i].host]
	on = p.integer(1, -p.bill(g.watts(0)), oneIf(startOn))
	p.model.AtMost(0, append(p.counts[i], on.Times(-float64(len(p.counts[i]))))...)
	if !math.IsInf(g.memory, 1) {
		p.model.AtMost(0, append(p.memory[i], on.Times(-g.memory))...)
	}
	if g.curve == nil {
		active := p.integer(g.cpus, -p.bill(g.cpuW), activeCPUs(startLoad))
		p.model.AtMost(0, active.Times(1), on.Times(-g.cpus))
		p.model.AtMost(0, append(p.cpus[i], active.Times(-1))...)
		return on
	}
	// A measured curve need not be convex, so each piece opens only once the one before is full.
	open := on
	for k, to := range g.curve[1:] {
		from := g.curve[k]
		filled := p.real(1, -p.bill(to.Watts-from.Watts), min(1, max(0, (startLoad-from.Load)/(to.Load-from.Load))))
		p.model.AtMost(0, filled.Times(1), open.Times(-1))
		p.cpus[i] = append(p.cpus[i], filled.Times(from.Load-to.Load))
		if k+2 < len(g.curve) {
			open = p.integer(1, 0, oneIf(startLoad > to.Load))
			p.model.AtMost(0, open.Times(1), filled.Times(-1))
		}
	}
	p.model.AtMost(0, p.cpus[i]...)
	return on
}

// positions reads a solution.
func (p *program) positions(values []float64) []position {
	positions := make([]position, len(p.placed))
	for vm, choices := range p.placed {
		for _, c := range choices {
			if values[c.v] == 1 {
				positions[vm].host = p.slots[c.slot].host
			}
		}
		if values[p.atFloor[vm]] == 1 {
			positions[vm].mode = p.unpaid[vm]
		}
	}
	return positions
}
