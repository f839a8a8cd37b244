package placement

import (
	"fmt"

	"github.com/wattflow/wattflow/internal/study"
)

func (p *params) terms() study.Terms {
	defaults := []study.Default{
		{Key: "params.vm_price", Value: fmt.Sprintf("%g per VM-hour", p.Prices.VM)},
		{Key: "params.energy_price", Value: fmt.Sprintf("%g per kWh", p.Prices.Energy)},
		{Key: "params.migration_cost", Value: fmt.Sprint(p.Prices.Migration)},
	}
	for i, group := range p.Hosts {
		key := "params.hosts."
		if len(p.Hosts) > 1 {
			key += fmt.Sprint(i, ".")
		}
		defaults = append(defaults,
			study.Default{Key: key + "count", Value: fmt.Sprint(group.Count)}, study.Default{Key: key + "cpus", Value: fmt.Sprint(group.CPUs)})
		if group.PowerCurve == nil {
			defaults = append(defaults,
				study.Default{Key: key + "base_w", Value: fmt.Sprint(group.BaseW, " W")}, study.Default{Key: key + "cpu_w", Value: fmt.Sprint(group.CPUW, " W")})
		}
	}
	return study.Terms{
		Objective: []string{"profit"}, Meaning: "the revenue less the cost of energy and migrations",
		Units: map[string]string{"profit": study.Currency, "profit_bound": study.Currency, "revenue": study.Currency},
		Price: []string{"mean_sla", "migrations"}, Tie: study.NearTie, Chance: "the search's moves", Defaults: defaults,
	}
}
