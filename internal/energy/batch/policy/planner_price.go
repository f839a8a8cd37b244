package policy

import (
	"math"

	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// Until the budget moves the price, a job of the mean energy waits patienceHours to gain the swing of the cost.
	patienceHours = 14
	// leastSwing, as a share of the cost, keeps jobs from waiting on a grid that is all but flat.
	leastSwing = 0.02
)

// pricing is what the default price of waiting is derived from, as sums with exponential forgetting.
type pricing struct {
	// Swing is the mean absolute deviation of a kWh's cost over the coming day, summed over Reviews.
	Swing, Reviews float64
}

func (p *pricing) swing() float64 { return p.Swing / p.Reviews }

// slotDecay is what a sum keeps of itself from one review to the next.
func (p *planner) slotDecay() float64 {
	return math.Exp(-float64(p.grid.Slot) / float64(workloadMemory))
}

// learnPricing takes a new plan's conditions.
func (p *planner) learnPricing() {
	pl, s := &p.state.Plan, &p.state.Pricing
	costs := make([]float64, min(len(pl.Ahead), p.grid.slotAt(site.Day)+1))
	mean, swing := 0.0, 0.0
	for k := range costs {
		costs[k] = unitCost(&p.Site, pl.Ahead[k], 0, p.Power(p.Capacity()))
		mean += costs[k] / float64(len(costs))
	}
	for _, c := range costs {
		swing += math.Abs(c-mean) / float64(len(costs))
	}
	decay := p.slotDecay()
	*s = pricing{decay*s.Swing + max(swing, leastSwing*math.Abs(mean)), decay*s.Reviews + 1}

	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, c := range pl.Ahead {
		lowest, highest = min(lowest, p.ImportCost(c)), max(highest, p.ImportCost(c))
		if c[site.Solar] > 0 {
			lowest, highest = min(lowest, p.ExportValue(c)), max(highest, p.ExportValue(c))
		}
	}
	pl.CostRange = highest - lowest + p.PeakCost()/peakHours
}

// meanEnergy is that of the finished jobs and of one more, in kWh.
func (p *planner) meanEnergy(c *candidate) float64 {
	w := &p.state.Workload
	return (w.Energy*w.powerRatio() + c.energy) / (w.Jobs + 1)
}

// waitingPrice returns what an hour of a job's waiting adds to the objective.
func (p *planner) waitingPrice(c *candidate) float64 {
	if p.WaitingPrice != nil {
		return *p.WaitingPrice
	}
	return math.Exp(p.state.Budget.LogFactor) * p.meanEnergy(c) * p.state.Pricing.swing() / patienceHours
}
