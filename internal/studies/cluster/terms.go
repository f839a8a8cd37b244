package cluster

import (
	"fmt"

	"github.com/wattflow/wattflow/internal/study"
)

// terms say how the policies of an instance are compared.
func terms(t trial) study.Terms {
	p := t.Params
	unit, plain, meaning := p.Objective.Terms()
	units := map[string]string{"cost": study.Currency, "load": study.Share, "logged_load": study.Share, "bounded_slowdown": study.Share}
	for _, metric := range []string{"objective", "objective_bound", "saving", "saving_vs_logged", "backfill_objective", "logged_objective"} {
		units[metric] = unit
	}
	defaults := []study.Default{
		{Key: "params.site.max_w", Value: fmt.Sprintf("%g W", p.Site.MaxW)},
		{Key: "params.site.idle_w", Value: fmt.Sprintf("%g W", p.Site.IdleW)},
		{Key: "params.site.pue", Value: fmt.Sprint(p.Site.PUE)},
		{Key: "params.flexible", Value: "all"},
	}
	if t.Inputs.Jobs.Generate != nil {
		defaults = append(defaults, study.Default{Key: "params.site.nodes", Value: fmt.Sprint(p.Site.forGenerator().Nodes)})
	}
	return study.Terms{
		Objective: []string{"objective", plain}, Meaning: meaning, Units: units, Chance: "the forecasts", Defaults: defaults,
		Price:      []string{"mean_wait_s", "p95_wait_s", "inflexible_added_wait_s"},
		Yardsticks: []study.Yardstick{{Name: "backfill", Metric: "backfill_objective"}, {Name: asLogged, Metric: "logged_objective"}},
	}
}
