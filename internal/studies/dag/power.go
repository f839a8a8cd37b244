package dag

import (
	"slices"
	"sort"
)

// power is what a processor and a link draw. Levels rise in speed, up to 1.
type power struct {
	IdleW  float64 `json:"idle_w"`
	LinkW  float64 `json:"link_w"`
	Levels []level `json:"levels"`
}

var presets = map[string]power{"server": serverPower(), "phone": phonePower()}

// serverPower is a model of one server processor, not a measurement: idle power
// plus a share in V²f, at the frequencies and voltages of an AMD Opteron 2218.
// The three wattages are assumptions.
func serverPower() power {
	const idleW, fullW, linkW = 15, 95, 5
	gigahertz := []float64{1.0, 1.8, 2.0, 2.2, 2.4, 2.6}
	volts := []float64{1.05, 1.10, 1.15, 1.20, 1.25, 1.30}
	p, top := power{IdleW: idleW, LinkW: linkW}, len(volts)-1
	for i := range volts {
		speed, voltage := gigahertz[i]/gigahertz[top], volts[i]/volts[top]
		p.Levels = append(p.Levels, level{speed, idleW + (fullW-idleW)*voltage*voltage*speed})
	}
	return p
}

// phonePower is one core of a Nexus 5 and its Wi-Fi, from the currents in the
// phone's Android power profile, at an assumed battery voltage.
func phonePower() power {
	const wattsPerMilliamp, awake, wifi = 3.8e-3, 3.2 + 17.4, 73.24
	megahertz := []float64{300, 422.4, 652.8, 729.6, 883.2, 960, 1036.8, 1190.4, 1267.2, 1497.6, 1574, 1728, 1958.4, 2265.6}
	milliamps := []float64{57.9, 88.2, 99.6, 138.8, 149.6, 170.2, 178.3, 189.1, 232.1, 256.5, 266.4, 287.7, 325.7, 386.2}
	p := power{IdleW: awake * wattsPerMilliamp, LinkW: wifi * wattsPerMilliamp}
	for i, core := range milliamps {
		p.Levels = append(p.Levels, level{megahertz[i] / megahertz[len(megahertz)-1], (awake + core) * wattsPerMilliamp})
	}
	return p
}

// watts returns the power at a speed, which is linear between levels.
func (p *power) watts(speed float64) float64 {
	above := len(p.Levels) - 1
	if speed < 1 {
		above = sort.Search(above, func(i int) bool { return p.Levels[i].Speed >= speed })
	}
	high := p.Levels[above]
	if above == 0 || speed >= high.Speed {
		return high.Watts
	}
	low := p.Levels[above-1]
	return low.Watts + (high.Watts-low.Watts)*(speed-low.Speed)/(high.Speed-low.Speed)
}

// operatingPoint is a DVFS speed with its pace, 1 / speed, and its cost per second of work.
type operatingPoint struct{ speed, pace, cost float64 }

// speedTable is the levels from fast to slow. Between two of them the cost is linear
// in the pace, since power is linear in the speed.
type speedTable struct {
	points   []operatingPoint
	cheapest []operatingPoint // among the points up to each
}

// speedTable prices work at (watts - credit) / speed. The credit is what a processor
// would draw anyway in the time that a task takes.
func (p *power) speedTable(credit float64) speedTable {
	var l speedTable
	for _, level := range slices.Backward(p.Levels) {
		r := operatingPoint{level.Speed, 1 / level.Speed, (level.Watts - credit) / level.Speed}
		l.points = append(l.points, r)
		if n := len(l.cheapest); n > 0 && l.cheapest[n-1].cost <= r.cost {
			r = l.cheapest[n-1]
		}
		l.cheapest = append(l.cheapest, r)
	}
	return l
}

// within returns the cheapest speed whose pace is at most limit, or else full
// speed. It may lie between levels if between is set.
func (l speedTable) within(limit float64, between bool) operatingPoint {
	const rounding = 1e-12
	i := 0
	for i+1 < len(l.points) && l.points[i+1].pace <= limit*(1+rounding) {
		i++
	}
	if between && i+1 < len(l.points) && limit > l.points[i].pace*(1+rounding) {
		if cost := costBetween(l.points[i], l.points[i+1], limit); cost < l.cheapest[i].cost {
			return operatingPoint{1 / limit, limit, cost}
		}
	}
	return l.cheapest[i]
}

func costBetween(fast, slow operatingPoint, pace float64) float64 {
	return fast.cost + (slow.cost-fast.cost)*(pace-fast.pace)/(slow.pace-fast.pace)
}

// hull returns the corners of the lower convex hull of cost against pace, from
// full speed to the cheapest level.
func (l speedTable) hull() []operatingPoint {
	var corners []operatingPoint
	for _, r := range slices.Compact(slices.Clone(l.cheapest)) {
		for n := len(corners); n >= 2 && corners[n-1].cost >= costBetween(corners[n-2], r, corners[n-1].pace); n-- {
			corners = corners[:n-1]
		}
		corners = append(corners, r)
	}
	return corners
}
