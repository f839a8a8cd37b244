package placement

import (
	"math"
	"slices"
)

// slot is a host that the program may use.
type slot struct {
	host int
	// rank is the slot's place among interchangeable ones. These are sorted by
	// their largest VM, so the k-th has none of the k largest, and is on only if
	// the one before it is. That breaks their symmetry for the solver.
	rank int
}

// chooseSlots returns the hosts that an optimum may need, and the slot of each
// VM in a start, which earns profit.
func chooseSlots(r *round, revenueCurves []revenueCurve, start []position, profit float64) (slots []slot, slotOf []int) {
	unique := make([]bool, len(r.fleet.hosts))
	for _, v := range r.guests {
		if v.previous >= 0 && r.prices.Migration > 0 {
			unique[v.previous] = true
		}
	}
	var used []int // by their largest VM
	for _, vm := range r.byFallingNeed() {
		if !slices.Contains(used, start[vm].host) {
			used = append(used, start[vm].host)
		}
	}
	// This is all that an answer as good as the start can spend on idle power.
	spare := surplus(revenueCurves, r.cheapestCPU()) - profit
	for _, g := range r.fleet.groups {
		alike := slices.DeleteFunc(slices.Clone(used), func(h int) bool { return r.fleet.hosts[h] != g || unique[h] })
		limit := float64(len(r.guests))
		if idle := r.bill(g.watts(0)); idle > 0 {
			limit = min(limit, math.Floor(spare/idle+slack))
		}
		for host := g.first; host < g.first+g.count; host++ {
			if unique[host] {
				slots = append(slots, slot{host, 0})
			} else if float64(len(alike)) < limit && !slices.Contains(alike, host) {
				alike = append(alike, host)
			}
		}
		for rank, host := range alike {
			slots = append(slots, slot{host, rank})
		}
	}
	for _, s := range start {
		slotOf = append(slotOf, slices.IndexFunc(slots, func(c slot) bool { return c.host == s.host }))
	}
	return slots, slotOf
}

// surplus returns the most that the VMs could gain if CPUs were sold at a price.
func surplus(revenueCurves []revenueCurve, cpuPrice float64) float64 {
	total := 0.0
	for _, o := range revenueCurves {
		total += max(surplusOf(o[served], cpuPrice), surplusOf(o[atFloor], cpuPrice))
	}
	return total
}

// leastHosts returns how many hosts any answer needs to earn profit, as a cut. At any
// price of a CPU, what the VMs' surplus lacks of it must be the hosts' gain
// from selling. A solver would take many nodes to find that out.
func leastHosts(r *round, revenueCurves []revenueCurve, profit float64) float64 {
	least := 1.0
	for _, price := range r.priceSteps()[1 : priceCount-1] {
		gain := 0.0
		for _, g := range r.fleet.groups {
			for load := g.cpus; load >= 0; load = g.levelBelow(load) {
				gain = max(gain, price*(load+slack)-r.bill(g.watts(load)))
			}
		}
		if gain > 0 {
			least = max(least, math.Ceil((profit-surplus(revenueCurves, price)-rounding*r.waiverPenalty())/gain))
		}
	}
	return least
}
