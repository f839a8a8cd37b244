package placement

import (
	"math"
	"slices"
)

// A ladder holds the grant that a VM would buy at each of some rising prices of
// a CPU, with its revenue. The best grants on a host are those at one common
// price, and ladders add up; so a host's worth with one VM more or less takes a
// binary search, however many VMs it has.
type ladder [rungs]point

const (
	rungs          = 48
	rungsPerOctave = 3
	lowestOctave   = -9 // against the price at which an average VM just pays for itself
)

// item is a VM in one mode.
type item struct {
	ladder ladder
	memory float64
	count  int
	// surplus is the most that the VM can earn after the cheapest CPUs' power.
	surplus float64
}

var nothing item

// market is a round's offers, as ladders.
type market struct {
	*round
	offered   []offer
	cpuPrices []float64
	items     [][modes]*item // nil where a VM has no such mode
	// By group, the highest rung whose price any further CPU costs, and the bill of an idle host.
	freeRung []int
	idleBill []float64
}

func newMarket(r *round, offers []offer) *market {
	m := &market{round: r, offered: offers, cpuPrices: r.priceSteps(), items: make([][modes]*item, len(offers))}
	cheapest := r.cheapestCPU()
	for vm, o := range offers {
		for mode, points := range o {
			if points != nil {
				m.items[vm][mode] = m.newItem(points, r.guests[vm].memory)
				m.items[vm][mode].surplus = surplusOf(points, cheapest)
			}
		}
	}
	for _, g := range r.fleet.groups {
		m.freeRung = append(m.freeRung, m.rungAt(r.bill(g.leastSlope())))
		m.idleBill = append(m.idleBill, r.bill(g.watts(0)))
	}
	return m
}

// priceSteps returns the price of a CPU at each rung, from 0 to ∞.
func (r *round) priceSteps() []float64 {
	meanNeed := slack
	for _, v := range r.guests {
		meanNeed += min(v.Need, r.fleet.largest) / float64(len(r.guests))
	}
	steps := make([]float64, rungs)
	for i := 1; i < rungs-1; i++ {
		steps[i] = r.prices.VM * r.hours / meanNeed * math.Exp2(lowestOctave+float64(i)/rungsPerOctave)
	}
	steps[rungs-1] = math.Inf(1)
	return steps
}

// rungAt returns the highest rung whose price is no more than price.
func (m *market) rungAt(price float64) int {
	return slices.IndexFunc(m.cpuPrices, func(p float64) bool { return p > price }) - 1
}

func (m *market) newItem(points []point, memory float64) *item {
	it, last := &item{memory: memory, count: 1}, len(points)-1
	for i, price := range m.cpuPrices {
		for last > 0 && points[last].revenue-points[last-1].revenue < price*(points[last].grant-points[last-1].grant) {
			last--
		}
		it.ladder[i] = points[last]
	}
	return it
}
