package placement

import (
	"math"
	"slices"
)

// board is an assignment of seats that can be changed, and valued, quickly.
type board struct {
	*market
	seats  []seat
	hosts  []*hostState // nil until first used
	on     []int
	empty  []int // by group, a host before which none is empty
	profit float64
}

type hostState struct {
	item
	members []int
	worth   float64
}

var (
	unseated  = seat{host: -1}
	emptyHost hostState
)

func newBoard(m *market) *board {
	b := &board{market: m, seats: slices.Repeat([]seat{unseated}, len(m.guests)), hosts: make([]*hostState, len(m.fleet.hosts))}
	for _, g := range m.fleet.groups {
		b.empty = append(b.empty, g.first)
	}
	return b
}

// host returns a host's state, to be read only.
func (b *board) host(h int) *hostState {
	if b.hosts[h] == nil {
		return &emptyHost
	}
	return b.hosts[h]
}

// emptyIn returns a group's first empty host, or -1.
func (b *board) emptyIn(g *group) int {
	for at := &b.empty[g.index]; *at < g.first+g.count; *at++ {
		if b.host(*at).count == 0 {
			return *at
		}
	}
	return -1
}

// change returns how a host's profit changes when one item leaves and another
// comes, or −∞ if they would not fit.
func (b *board) change(h int, out, in *item) float64 {
	return b.worth(h, out, in) - b.host(h).worth
}

// ceiling returns what change cannot pass when an item comes. It is far cheaper.
func (b *board) ceiling(h int, out, in *item) float64 {
	state := b.host(h)
	return state.surplus - out.surplus + in.surplus - b.idleBill[b.fleet.hosts[h].index] - state.worth
}

// worth returns a host's revenue less its power bill, at its best level of load.
func (b *board) worth(h int, out, in *item) float64 {
	state, g := b.host(h), b.fleet.hosts[h]
	if state.count-out.count+in.count == 0 {
		return 0
	}
	grant := func(i int) float64 { return state.ladder[i].grant - out.ladder[i].grant + in.ladder[i].grant }
	revenue := func(i int) float64 { return state.ladder[i].revenue - out.ladder[i].revenue + in.ladder[i].revenue }
	best, least := math.Inf(-1), grant(rungs-1)
	// A host that only loses a VM is never too full, whatever the rounding.
	if in != &nothing && (least > g.cpus+rounding || state.memory-out.memory+in.memory > g.memory+rounding) {
		return best
	}
	low, level := 0, g.levelAbove(grant(b.freeRung[g.index]))
	if level < least {
		level = least
	}
	for ; level >= least; level = g.levelBelow(level) {
		var value float64
		if grant(low) <= level {
			value = revenue(low)
		} else {
			high := rungs - 1
			for high-low > 1 {
				if middle := (low + high) / 2; grant(middle) > level {
					low = middle
				} else {
					high = middle
				}
			}
			value = revenue(high) + (revenue(low)-revenue(high))*(level-grant(high))/(grant(low)-grant(high))
		}
		if value -= b.bill(g.watts(level)); value <= best {
			break
		}
		best = value
	}
	return best
}

func (b *board) itemOf(vm int) *item { return b.items[vm][b.seats[vm].mode] }

// seat moves a VM to a seat that fits, or to none.
func (b *board) seat(vm int, to seat) {
	if from := b.seats[vm]; from != unseated {
		b.update(from.host, vm, -1)
	}
	if b.seats[vm] = to; to != unseated {
		b.update(to.host, vm, 1)
	}
}

// update adds a VM to its host, or with sign −1 takes it away.
func (b *board) update(h, vm int, sign float64) {
	if b.hosts[h] == nil {
		b.hosts[h] = new(hostState)
	}
	state, it := b.hosts[h], b.itemOf(vm)
	for i := range it.ladder {
		state.ladder[i].grant += sign * it.ladder[i].grant
		state.ladder[i].revenue += sign * it.ladder[i].revenue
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
		state.item, b.on, b.empty[group] = nothing, without(b.on, h), min(b.empty[group], h)
	} else if state.count == 1 && sign > 0 {
		b.on = append(b.on, h)
	}
	worth := b.worth(h, &nothing, &nothing)
	b.profit += worth - state.worth - sign*b.moveCost(vm, h)
	state.worth = worth
}

func without(list []int, x int) []int {
	last := len(list) - 1
	list[slices.Index(list, x)] = list[last]
	return list[:last]
}
