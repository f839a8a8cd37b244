package placement

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// bestStart returns the best of best-fit's placement, of two fresh ones that
// have room for headroom, and of the round before's if migrations cost money.
func (s *search) bestStart(m *pricedRound) *assignment {
	best := m.assignmentOf(bestFit(m.round))
	others := []*assignment{s.spread(m, 0), s.spread(m, 1)}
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

// assignmentOf converts a feasible placement.
func (m *pricedRound) assignmentOf(p placement) *assignment {
	b := newAssignment(m)
	for vm, host := range p.Hosts {
		to := position{host, served}
		for to.mode < belowFloor && m.curves[vm][to.mode+1] != nil && p.Grants[vm] < m.curves[vm][to.mode][0].grant {
			to.mode++
		}
		b.assign(vm, to)
	}
	return b
}

func (b *assignment) admits(vm int, to position) bool {
	return !math.IsInf(b.change(to.host, &nothing, b.demands[vm][to.mode]), -1)
}

// spread turns on as many of the most efficient hosts as the VMs would fill at the
// price of a CPU, rounded down, plus extra; then it deals the VMs out. It returns
// nil if one finds no position.
func (s *search) spread(m *pricedRound, extra int) *assignment {
	wattsPerCPU := func(g *group) float64 { return g.watts(g.cpus) / g.cpus }
	groups := slices.SortedStableFunc(slices.Values(m.fleet.groups), func(a, b *group) int { return cmp.Compare(wattsPerCPU(a), wattsPerCPU(b)) })
	order, demand := m.buyers(m.bill(wattsPerCPU(groups[0])))
	b := newAssignment(m)
	for _, vm := range order {
		if i := slices.IndexFunc(groups, func(g *group) bool { return b.emptyIn(g) >= 0 }); i >= 0 {
			g := groups[i]
			if to := (position{b.emptyIn(g), served}); demand+float64(extra)*g.cpus >= g.cpus && b.admits(vm, to) {
				b.assign(vm, to)
				demand -= g.cpus
				continue
			}
		}
		to := b.anyPosition(vm, s.candidates(b, vm))
		if to == unassigned {
			return nil
		}
		b.assign(vm, to)
	}
	if m.prices.Migration == 0 {
		return b
	}
	kept := newAssignment(m)
	for vm, to := range m.keepHosts(b.positions) {
		kept.assign(vm, to)
	}
	return kept
}

// buyers returns the CPUs that VMs would buy at a price, or at the higher one
// at which the fleet suffices. It also orders the VMs: the buyers by falling
// need, then the others by rising need.
func (m *pricedRound) buyers(price float64) (order []int, demand float64) {
	byNeed := m.byFallingNeed()
	for priceIndex := m.priceIndexAt(price); ; priceIndex++ {
		var others []int
		order, demand = order[:0], 0
		for _, vm := range byNeed {
			full, least := m.demands[vm][served].demandCurve[priceIndex], m.demands[vm][atFloor].demandCurve[priceIndex]
			if full.revenue-least.revenue > max(price, m.cpuPrices[priceIndex])*(full.grant-least.grant) {
				order, demand = append(order, vm), demand+full.grant
			} else {
				others, demand = append(others, vm), demand+least.grant
			}
		}
		if demand <= m.fleet.cpus || priceIndex == priceCount-1 {
			slices.Reverse(others)
			return append(order, others...), demand
		}
	}
}

// unmoved leaves each VM on its host of the round before, if it can; or returns nil.
func (s *search) unmoved(m *pricedRound) *assignment {
	b := newAssignment(m)
	var rest []int
	for _, vm := range m.byFallingNeed() {
		if to := (position{m.guests[vm].previous, served}); to.host >= 0 && b.admits(vm, to) {
			b.assign(vm, to)
		} else {
			rest = append(rest, vm)
		}
	}
	for _, vm := range rest {
		to := b.anyPosition(vm, s.candidates(b, vm))
		if to == unassigned {
			return nil
		}
		b.assign(vm, to)
	}
	return b
}

// keepHosts renames equal hosts among themselves, if fewer VMs then migrate.
// It pairs first the hosts that have the most VMs in common with the round before.
func (r *round) keepHosts(positions []position) []position {
	type pair struct{ now, before int }
	shared, gained := map[pair]int{}, 0
	for vm, s := range positions {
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
		return positions
	}
	renamed := slices.Clone(positions)
	for vm, s := range positions {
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
