package cluster

import (
	"math"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// meter bills the site for the period, and the period's jobs until they end. After the period it
// counts only what those jobs add, so the bill does not depend on how long that tail is. Energy
// after the bill's last step is charged at its highest rates, so pushing work there saves nothing.
type meter struct {
	// site has a busy node of 1 kW, so that its meter takes the jobs' power for the busy nodes.
	site        site.Instance
	periodSteps int
	idle        *site.Account // with no job
	withoutJobs site.Bill
	highest     site.Bill // of a kWh
}

func newMeter(grid *site.Instance, periodSteps int) *meter {
	m := &meter{site: *grid, periodSteps: periodSteps, highest: site.Bill{Money: math.Inf(-1)}}
	m.site.NodePower = 1
	m.idle = m.account(make([]float64, len(grid.Truth)))
	m.withoutJobs = m.idle.Bill(0, periodSteps)
	for _, c := range grid.Truth {
		m.highest.Kg = max(m.highest.Kg, site.GramsPerKWh(c[site.Intensity]).Kg(1))
		m.highest.Money = max(m.highest.Money, c[site.ImportPrice])
		if c[site.Solar] > 0 {
			m.highest.Money = max(m.highest.Money, c[site.ExportPrice], 0)
		}
	}
	return m
}

func (m *meter) account(power []float64) *site.Account {
	return m.site.Meter(m.site.Truth, power, make([]site.KW, len(power)))
}

// read returns the billed flows and the bill, given the jobs' kW in each step and their energy after the last.
func (m *meter) read(power []float64, overrun site.KWh) ([]site.Flows, site.Bill) {
	account := m.account(power)
	tail := account.Bill(m.periodSteps, len(power)).Minus(m.idle.Bill(m.periodSteps, len(power)))
	bill := account.Bill(0, m.periodSteps).Plus(tail).Plus(site.Bill{Kg: m.highest.Kg * float64(overrun), Money: m.highest.Money * float64(overrun)})
	for k := m.periodSteps; k < len(power); k++ {
		flows, idle := &account.Flows[k], m.idle.Flows[k]
		flows.Load -= idle.Load
		flows.Imported -= idle.Imported
		flows.Exported -= idle.Exported
	}
	return account.Flows, bill
}

// leastRates returns the least that a further kWh adds to the objective in a step: while the
// sun has a surplus, and beyond that.
func (m *meter) leastRates(step int) (surplus site.KW, within, beyond float64) {
	c := m.site.Truth[step]
	surplus, beyond = max(0, site.KW(c[site.Solar])-m.site.Load(c, 0)), m.site.ImportCost(c)
	if surplus == 0 {
		return 0, beyond, beyond
	}
	return surplus, min(beyond, m.site.ExportValue(c)), beyond
}
