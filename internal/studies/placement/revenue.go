package placement

import (
	"cmp"
	"math"
	"slices"
)

// point is what a VM is expected to pay for a grant.
type point struct{ grant, revenue float64 }

func slope(from, to point) float64 { return (to.revenue - from.revenue) / (to.grant - from.grant) }

// surplusOf returns the most that is left of the revenue at some points, if CPUs are sold at a price.
func surplusOf(points []point, cpuPrice float64) float64 {
	best := math.Inf(-1)
	for _, p := range points {
		best = max(best, p.revenue-cpuPrice*p.grant)
	}
	return best
}

// mode is how a VM is treated. Revenue is flat up to some grant and concave
// beyond it, so once the modes are chosen, a host's best grants are easy to find.
type mode int

const (
	served     mode = iota // somewhere on the concave part
	atFloor                // at its floor
	belowFloor             // below its floor, for want of room
	modes
)

// revenueCurve is a VM's revenue in each mode, as points by rising grant and falling slope.
type revenueCurve [modes][]point

// position is a VM's host and mode.
type position struct {
	host int
	mode mode
}

// fineSegments keeps a piecewise SLA curve within 0.0002 of the true one, at alpha 1.
const fineSegments = 32

// revenueCurves values grants as if the predictions were right. Points are even in
// 1 / √grant, which gives every segment the same error.
func (r *round) revenueCurves(segments int) []revenueCurve {
	revenueCurves := make([]revenueCurve, len(r.guests))
	for vm := range revenueCurves {
		v := &r.guests[vm]
		low, top := r.lowGrant(v), min(v.fullGrant(), r.fleet.largest)
		grants := make([]float64, 0, segments+1)
		for i := 0; i < segments && low < top; i++ {
			share := float64(i) / float64(segments)
			grants = append(grants, max(low, 1/square((1-share)/math.Sqrt(low)+share/math.Sqrt(top))))
		}
		revenueCurves[vm] = r.newRevenueCurve(v, append(grants, top), func(given float64) float64 { return r.revenue(v, given) })
	}
	return revenueCurves
}

// expectedRevenueCurves values a grant by its expected revenue over a discrete
// distribution of the predictor's errors. Headroom is then bought where it pays.
func (r *round) expectedRevenueCurves() []revenueCurve {
	const stepsBelowFull = 5
	revenueCurves, needs := make([]revenueCurve, len(r.guests)), make([]float64, len(r.misses))
	for vm := range revenueCurves {
		v := &r.guests[vm]
		low, full, fullPerNeed := r.lowGrant(v), v.fullGrant(), 1.0
		if v.Need > 0 {
			fullPerNeed = v.Response.grantAt(1, v.Need) / v.Need
		}
		grants := make([]float64, 0, stepsBelowFull+1+len(needs))
		for i := range stepsBelowFull + 1 {
			grants = append(grants, min(low+(full-low)*float64(i)/stepsBelowFull, r.fleet.largest))
		}
		for i, m := range r.misses {
			needs[i] = max(0, v.Need+m.Size*v.Error)
			grants = append(grants, min(max(low, needs[i]*fullPerNeed), r.fleet.largest))
		}
		slices.Sort(grants)
		revenueCurves[vm] = r.newRevenueCurve(v, grants, func(given float64) float64 {
			sla := 0.0
			for i, m := range r.misses {
				sla += m.Chance * v.Response.sla(needs[i], given, r.prices.Alpha)
			}
			return r.prices.VM * r.hours * sla
		})
	}
	return revenueCurves
}

// lowGrant returns where serving begins: at the floor, or where the SLA leaves 0.
func (r *round) lowGrant(v *guest) float64 {
	// At alpha 0 any positive grant gives the full SLA, so serving begins just above 0.
	const leastShare = 1e-4
	low := max(v.floor, leastShare*v.fullGrant())
	if r.prices.Alpha > 0 {
		low = max(low, v.Response.grantAt(1+1/r.prices.Alpha, v.Need))
	}
	return low
}

// newRevenueCurve keeps, of some rising grants, those on the rising part of the revenue's concave hull.
func (r *round) newRevenueCurve(v *guest, grants []float64, revenue func(given float64) float64) revenueCurve {
	hull := make([]point, 0, len(grants))
	for _, grant := range grants {
		next := point{grant, revenue(grant)}
		if n := len(hull); n > 0 && (next.grant <= hull[n-1].grant || next.revenue <= hull[n-1].revenue) {
			continue
		}
		for n := len(hull); n >= 2 && slope(hull[n-2], hull[n-1]) <= slope(hull[n-1], next); n-- {
			hull = hull[:n-1]
		}
		hull = append(hull, next)
	}
	o := revenueCurve{served: hull, atFloor: {{v.floor, revenue(v.floor)}}}
	if v.floor > 0 {
		o[belowFloor] = []point{{0, -r.waiverPenalty()}}
	}
	return o
}

// waiverPenalty is more than leaving a VM below its floor could ever save.
func (r *round) waiverPenalty() float64 {
	dearest := 0.0
	for _, g := range r.fleet.groups {
		dearest = max(dearest, r.bill(g.watts(g.cpus)))
	}
	const bigM = 100
	return bigM*(r.prices.VM*r.hours+r.prices.Migration+dearest) + rounding
}

// optimalGrants returns the best grants for VMs whose positions are given, and their profit.
func (r *round) optimalGrants(revenueCurves []revenueCurve, positions []position) (p *packing, profit float64) {
	p = newPacking(r)
	members := make([][]int, len(r.fleet.hosts))
	for vm, s := range positions {
		least := revenueCurves[vm][s.mode][0]
		p.put(vm, s.host, least.grant)
		members[s.host] = append(members[s.host], vm)
		profit += least.revenue - r.moveCost(vm, s.host)
	}
	var segments []segment
	for host, vms := range members {
		if vms == nil {
			continue
		}
		segments = segments[:0]
		for _, vm := range vms {
			points := revenueCurves[vm][positions[vm].mode]
			for i, to := range points[1:] {
				segments = append(segments, segment{vm, to.grant - points[i].grant, slope(points[i], to)})
			}
		}
		slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(b.slope, a.slope) })
		profit += p.fill(host, segments)
	}
	return p, profit
}

type segment struct {
	vm           int
	width, slope float64
}

// fill is greedy marginal allocation: it grants a host's segments, steepest first, up to the load
// that earns the most after the power bill. It returns that gain.
func (p *packing) fill(host int, segments []segment) float64 {
	g, least := p.fleet.hosts[host], p.load[host]
	best, bestLoad := -p.bill(g.watts(least)), least
	load, revenue := least, 0.0
	for _, s := range segments {
		end := min(load+s.width, g.cpus)
		for level := end; level > load; level = g.levelBelow(level) {
			if gain := revenue + (level-load)*s.slope - p.bill(g.watts(level)); gain > best {
				best, bestLoad = gain, level
			}
		}
		load, revenue = end, revenue+(end-load)*s.slope
	}
	for _, s := range segments {
		more := max(0, min(s.width, bestLoad-p.load[host]))
		p.Grants[s.vm] += more
		p.load[host] += more
	}
	return best
}
