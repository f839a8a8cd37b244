package placement

import (
	"math"
	"slices"
)

// assignment gives each VM a position, and updates the profit incrementally.
type assignment struct {
	*pricedRound
	positions []position
	hosts     []*hostState // nil until first used
	on        []int
	empty     []int // by group, a host before which none is empty
	profit    float64
}

type hostState struct {
	vmDemand
	members    []int
	hostProfit float64
}

var (
	unassigned = position{host: -1}
	emptyHost  hostState
)

func newAssignment(m *pricedRound) *assignment {
	b := &assignment{pricedRound: m, positions: slices.Repeat([]position{unassigned}, len(m.guests)), hosts: make([]*hostState, len(m.fleet.hosts))}
	for _, g := range m.fleet.groups {
		b.empty = append(b.empty, g.first)
	}
	return b
}

// host returns a host's state, to be read only.
func (b *assignment) host(h int) *hostState {
	if b.hosts[h] == nil {
		return &emptyHost
	}
	return b.hosts[h]
}

// emptyIn returns a group's first empty host, or -1.
func (b *assignment) emptyIn(g *group) int {
	for at := &b.empty[g.index]; *at < g.first+g.count; *at++ {
		if b.host(*at).count == 0 {
			return *at
		}
	}
	return -1
}

// change returns how a host's profit changes when one VM leaves and another
// comes, or −∞ if they would not fit.
func (b *assignment) change(h int, out, in *vmDemand) float64 {
	return b.hostProfit(h, out, in) - b.host(h).hostProfit
}

// changeBound is an upper bound on change, and far cheaper to compute.
func (b *assignment) changeBound(h int, out, in *vmDemand) float64 {
	state := b.host(h)
	return state.surplus - out.surplus + in.surplus - b.idleBill[b.fleet.hosts[h].index] - state.hostProfit
}

// hostProfit returns a host's revenue less its power bill, at its best level of load.
func (b *assignment) hostProfit(h int, out, in *vmDemand) float64 {
	state, g := b.host(h), b.fleet.hosts[h]
	if state.count-out.count+in.count == 0 {
		return 0
	}
	grant := func(i int) float64 {
		return state.demandCurve[i].grant - out.demandCurve[i].grant + in.demandCurve[i].grant
	}
	revenue := func(i int) float64 {
		return state.demandCurve[i].revenue - out.demandCurve[i].revenue + in.demandCurve[i].revenue
	}
	best, least := math.Inf(-1), grant(priceCount-1)
	// A host that only loses a VM is never too full, whatever the rounding.
	if in != &nothing && (least > g.cpus+rounding || state.memory-out.memory+in.memory > g.memory+rounding) {
		return best
	}
	low, level := 0, g.levelAbove(grant(b.marginalPrice[g.index]))
	if level < least {
		level = least
	}
	for ; level >= least; level = g.levelBelow(level) {
		var value float64
		if grant(low) <= level {
			value = revenue(low)
		} else {
			high := priceCount - 1
			for high-low > 1 {
				if middle := (low + high) / 2; grant(middle) > level {
					low = middle
				} else {
					high = middle
				}
			}
			value = revenue(high) + (revenue(low)-revenue(high))*(level-grant(high))/(grant(low)-grant(high))
		}
		value -= b.bill(g.watts(level))
		if value <= best {
			break
		}
		best = value
	}
	return best
}

func (b *assignment) demandOf(vm int) *vmDemand { return b.demands[vm][b.positions[vm].mode] }

// assign moves a VM to a position that fits, or to none.
func (b *assignment) assign(vm int, to position) {
	if from := b.positions[vm]; from != unassigned {
		b.update(from.host, vm, -1)
	}
	b.positions[vm] = to
	if to != unassigned {
		b.update(to.host, vm, 1)
	}
}

// update adds a VM to its host, or with sign −1 takes it away.
func (b *assignment) update(h, vm int, sign float64) {
	if b.hosts[h] == nil {
		b.hosts[h] = new(hostState)
	}
	state, it := b.hosts[h], b.demandOf(vm)
	for i := range it.demandCurve {
		state.demandCurve[i].grant += sign * it.demandCurve[i].grant
		state.demandCurve[i].revenue += sign * it.demandCurve[i].revenue
	}
	state.memory += sign * it.memory
	state.surplus += sign * it.surplus
	state.count += int(sign)
	if sign > 0 {
		state.members = append(state.members, vm)
	} else {
		state.members = without(state.members, vm)
	}
	if group := b.fleet.hosts[h].index; state.count == 0 {
		state.vmDemand = nothing
		b.on = without(b.on, h)
		b.empty[group] = min(b.empty[group], h)
	} else if state.count == 1 && sign > 0 {
		b.on = append(b.on, h)
	}
	hostProfit := b.hostProfit(h, &nothing, &nothing)
	b.profit += hostProfit - state.hostProfit - sign*b.moveCost(vm, h)
	state.hostProfit = hostProfit
}

func without(list []int, x int) []int {
	last := len(list) - 1
	list[slices.Index(list, x)] = list[last]
	return list[:last]
}
