package cluster

import (
	"cmp"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

// wholeLogDays stands for a period that runs to the end of its log, and so overlaps any later one.
const wholeLogDays = 36600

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
	days := cmp.Or(p.Dates.Days, wholeLogDays)
	if t.Inputs.Jobs.Generate != nil {
		days = cmp.Or(p.Dates.Days, generatedDays)
		defaults = append(defaults, study.Default{Key: "params.site.nodes", Value: fmt.Sprint(p.Site.forGenerator().Nodes)})
	}
	return study.Terms{
		Objective: []string{"objective", plain}, Meaning: meaning, Units: units, Chance: "the forecasts", Defaults: defaults,
		Period: time.Duration(days) * site.Day, Limits: []string{"max_delay", "flexible"},
		Price:      []string{"mean_wait_s", "p95_wait_s", "inflexible_added_wait_s"},
		Yardsticks: []study.Yardstick{{Name: "backfill", Metric: "backfill_objective"}, {Name: asLogged, Metric: "logged_objective"}},
	}
}
