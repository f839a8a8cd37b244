package placement

import "math"

// bestFit is best fit decreasing. It takes the VMs by falling predicted need, and gives each the host and
// the grant that add the most profit. Of equal choices it takes the tightest.
// It never revises a grant.
func bestFit(r *round) placement {
	p := newPacking(r)
	// Empty hosts of a group are all alike, so only the first is tried.
	var on []int
	firstEmpty := make([]int, len(r.fleet.groups))
	for _, vm := range r.byFallingNeed() {
		choice := fitChoice{packing: p, vm: vm, full: r.guests[vm].fullGrant(), host: -1, gain: math.Inf(-1)}
		for _, host := range on {
			choice.try(host)
		}
		for i, g := range r.fleet.groups {
			for firstEmpty[i] < g.count && p.count[g.first+firstEmpty[i]] > 0 {
				firstEmpty[i]++
			}
			if firstEmpty[i] < g.count {
				choice.try(g.first + firstEmpty[i])
			}
		}
		if previous := r.guests[vm].previous; previous >= 0 && r.prices.Migration > 0 {
			choice.try(previous)
		}
		if choice.host >= 0 {
			p.put(vm, choice.host, choice.grant)
		} else if !p.overflow(vm) {
			return r.byMemory()
		}
		if p.count[p.Hosts[vm]] == 1 {
			on = append(on, p.Hosts[vm])
		}
	}
	return p.finish()
}

// fitChoice is the best host and grant so far for one VM.
type fitChoice struct {
	*packing
	vm   int
	full float64

	host              int
	grant, gain, left float64
}

// try weighs the full grant, each lesser one that stops at a step in the host's power, and the floor.
func (c *fitChoice) try(host int) {
	v, g, load, room := &c.guests[c.vm], c.fleet.hosts[host], c.load[host], c.room(host)
	if !c.fits(host, c.vm, v.floor) {
		return
	}
	before := 0.0
	if c.count[host] > 0 {
		before = g.watts(load)
	}
	const tieShare = 1e-12 // of a VM's fee, within which two gains are equal but for rounding
	tie := tieShare * c.prices.VM * c.hours
	for grant := max(v.floor, min(c.full, room)); ; grant = max(v.floor, g.levelBelow(load+grant)-load) {
		revenue := c.revenue(v, grant)
		if revenue < c.gain-tie {
			return
		}
		gain := revenue - c.bill(g.watts(load+grant)-before) - c.moveCost(c.vm, host)
		if gain > c.gain+tie || gain >= c.gain-tie && host != c.host && room-grant < c.left {
			c.host, c.grant, c.gain, c.left = host, grant, gain, room-grant
		}
		if grant <= v.floor {
			return
		}
	}
}
