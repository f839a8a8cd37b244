package placement

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// bestStart returns the best of best-fit's placement, of two fresh ones that
// have room for headroom, and of the round before's if migrations cost money.
func (s *search) bestStart(m *market) *board {
	best := m.seated(bestFit(m.round))
	others := []*board{s.spread(m, 0), s.spread(m, 1)}
	if m.prices.Migration > 0 {
		others = append(others, s.unmoved(m))
	}
	for _, b := range others {
		if b != nil && b.profit > best.profit {
			best = b
		}
	}
	return best
}

// seated returns the board of a feasible placement.
func (m *market) seated(p placement) *board {
	b := newBoard(m)
	for vm, host := range p.Hosts {
		to := seat{host, served}
		for to.mode < waived && m.offered[vm][to.mode+1] != nil && p.Grants[vm] < m.offered[vm][to.mode][0].grant {
			to.mode++
		}
		b.seat(vm, to)
	}
	return b
}

func (b *board) admits(vm int, to seat) bool {
	return !math.IsInf(b.change(to.host, &nothing, b.items[vm][to.mode]), -1)
}

// spread turns on as many of the thriftiest hosts as the VMs would fill at the
// price of a CPU, rounded down, plus extra; then it deals the VMs out. It returns
// nil if one finds no seat.
func (s *search) spread(m *market, extra int) *board {
	wattsPerCPU := func(g *group) float64 { return g.watts(g.cpus) / g.cpus }
	groups := slices.SortedStableFunc(slices.Values(m.fleet.groups), func(a, b *group) int { return cmp.Compare(wattsPerCPU(a), wattsPerCPU(b)) })
	order, demand := m.buyers(m.bill(wattsPerCPU(groups[0])))
	b := newBoard(m)
	for _, vm := range order {
		if i := slices.IndexFunc(groups, func(g *group) bool { return b.emptyIn(g) >= 0 }); i >= 0 {
			g := groups[i]
			if to := (seat{b.emptyIn(g), served}); demand+float64(extra)*g.cpus >= g.cpus && b.admits(vm, to) {
				b.seat(vm, to)
				demand -= g.cpus
				continue
			}
		}
		to := b.anySeat(vm, s.candidates(b, vm))
		if to == unseated {
			return nil
		}
		b.seat(vm, to)
	}
	if m.prices.Migration == 0 {
		return b
	}
	kept := newBoard(m)
	for vm, to := range m.keepHosts(b.seats) {
		kept.seat(vm, to)
	}
	return kept
}

// buyers returns the CPUs that VMs would buy at a price, or at the higher one
// at which the fleet suffices. It also orders the VMs: the buyers by falling
// need, then the others by rising need.
func (m *market) buyers(price float64) (order []int, demand float64) {
	byNeed := m.byFallingNeed()
	for rung := m.rungAt(price); ; rung++ {
		var others []int
		order, demand = order[:0], 0
		for _, vm := range byNeed {
			full, least := m.items[vm][served].ladder[rung], m.items[vm][starved].ladder[rung]
			if full.revenue-least.revenue > max(price, m.cpuPrices[rung])*(full.grant-least.grant) {
				order, demand = append(order, vm), demand+full.grant
			} else {
				others, demand = append(others, vm), demand+least.grant
			}
		}
		if demand <= m.fleet.cpus || rung == rungs-1 {
			slices.Reverse(others)
			return append(order, others...), demand
		}
	}
}

// unmoved leaves each VM on its host of the round before, if it can; or returns nil.
func (s *search) unmoved(m *market) *board {
	b := newBoard(m)
	var rest []int
	for _, vm := range m.byFallingNeed() {
		if to := (seat{m.guests[vm].previous, served}); to.host >= 0 && b.admits(vm, to) {
			b.seat(vm, to)
		} else {
			rest = append(rest, vm)
		}
	}
	for _, vm := range rest {
		to := b.anySeat(vm, s.candidates(b, vm))
		if to == unseated {
			return nil
		}
		b.seat(vm, to)
	}
	return b
}

// keepHosts renames equal hosts among themselves, if fewer VMs then migrate.
// It pairs first the hosts that have the most VMs in common with the round before.
func (r *round) keepHosts(seats []seat) []seat {
	type pair struct{ now, before int }
	shared, gained := map[pair]int{}, 0
	for vm, s := range seats {
		if before := r.guests[vm].previous; before >= 0 && r.fleet.hosts[before] == r.fleet.hosts[s.host] {
			shared[pair{s.host, before}]++
			if before == s.host {
				gained--
			}
		}
	}
	names, taken := map[int]int{}, map[int]bool{}
	for _, p := range slices.SortedFunc(maps.Keys(shared), func(a, b pair) int { return cmp.Or(shared[b]-shared[a], a.now-b.now, a.before-b.before) }) {
		if _, named := names[p.now]; !named && !taken[p.before] {
			names[p.now], taken[p.before], gained = p.before, true, gained+shared[p]
		}
	}
	if gained <= 0 {
		return seats
	}
	renamed := slices.Clone(seats)
	for vm, s := range seats {
		if _, named := names[s.host]; !named {
			name := r.fleet.hosts[s.host].first
			for taken[name] {
				name++
			}
			names[s.host], taken[name] = name, true
		}
		renamed[vm].host = names[s.host]
	}
	return renamed
}
