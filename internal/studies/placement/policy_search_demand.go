package placement

import (
	"math"
	"slices"
)

// A demandCurve holds the grant that maximises a VM's revenue − λ × grant, with that revenue, at each of
// some rising prices λ of a CPU. Sharing a host is a separable concave allocation problem, so at its
// optimum all VMs have the same marginal revenue λ. Demand curves add up, so valuing a host with
// one VM more or less takes a binary search on λ, however many VMs it has.
type demandCurve [priceCount]point

// The prices are geometric. More of them value a host more exactly, and make each move slower.
const (
	priceCount      = 48
	pricesPerOctave = 3
	lowestOctave    = -9 // against the price at which an average VM just pays for itself
)

// vmDemand is a VM in one mode.
type vmDemand struct {
	demandCurve demandCurve
	memory      float64
	count       int
	// surplus is the most that the VM can earn after the cheapest CPUs' power.
	surplus float64
}

var nothing vmDemand

// pricedRound is a round with each VM's demand curves.
type pricedRound struct {
	*round
	curves    []revenueCurve
	cpuPrices []float64
	demands   [][modes]*vmDemand // nil where a VM has no such mode
	// By group, the highest price index whose price any further CPU costs, and the bill of an idle host.
	marginalPrice []int
	idleBill      []float64
}

func newPricedRound(r *round, revenueCurves []revenueCurve) *pricedRound {
	m := &pricedRound{round: r, curves: revenueCurves, cpuPrices: r.priceSteps(), demands: make([][modes]*vmDemand, len(revenueCurves))}
	cheapest := r.cheapestCPU()
	for vm, o := range revenueCurves {
		for mode, points := range o {
			if points != nil {
				m.demands[vm][mode] = m.newDemand(points, r.guests[vm].memory)
				m.demands[vm][mode].surplus = surplusOf(points, cheapest)
			}
		}
	}
	for _, g := range r.fleet.groups {
		m.marginalPrice = append(m.marginalPrice, m.priceIndexAt(r.bill(g.leastSlope())))
		m.idleBill = append(m.idleBill, r.bill(g.watts(0)))
	}
	return m
}

// priceSteps returns the price of a CPU at each price index, from 0 to ∞.
func (r *round) priceSteps() []float64 {
	meanNeed := slack
	for _, v := range r.guests {
		meanNeed += min(v.Need, r.fleet.largest) / float64(len(r.guests))
	}
	steps := make([]float64, priceCount)
	for i := 1; i < priceCount-1; i++ {
		steps[i] = r.prices.VM * r.hours / meanNeed * math.Exp2(lowestOctave+float64(i)/pricesPerOctave)
	}
	steps[priceCount-1] = math.Inf(1)
	return steps
}

// priceIndexAt returns the highest price index whose price is no more than price.
func (m *pricedRound) priceIndexAt(price float64) int {
	return slices.IndexFunc(m.cpuPrices, func(p float64) bool { return p > price }) - 1
}

func (m *pricedRound) newDemand(points []point, memory float64) *vmDemand {
	it, last := &vmDemand{memory: memory, count: 1}, len(points)-1
	for i, price := range m.cpuPrices {
		for last > 0 && points[last].revenue-points[last-1].revenue < price*(points[last].grant-points[last-1].grant) {
			last--
		}
		it.demandCurve[i] = points[last]
	}
	return it
}
