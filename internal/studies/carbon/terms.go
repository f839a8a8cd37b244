package carbon

import (
	"fmt"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// terms say how the policies of an instance are compared.
func terms(t trial) study.Terms {
	p := t.Params
	unit, plain, meaning := p.Objective.Terms()
	defaults := []study.Default{
		{Key: "params.site.nodes", Value: fmt.Sprint(p.Site.Nodes)},
		{Key: "params.site.idle_w", Value: fmt.Sprintf("%g W", p.Site.IdleW)},
		{Key: "params.site.max_w", Value: fmt.Sprintf("%g W", p.Site.MaxW)},
		{Key: "params.site.pue", Value: fmt.Sprint(p.Site.PUE)},
	}
	if !t.Inputs.BaseLoad.Given() {
		defaults = append(defaults, study.Default{Key: "inputs.base_load", Value: "0 W"})
	}
	if b := p.Battery.battery(); b.Capacity > 0 {
		defaults = append(defaults,
			study.Default{Key: "params.battery.kw", Value: fmt.Sprintf("%g kW", b.MaxPower)},
			study.Default{Key: "params.battery.efficiency", Value: fmt.Sprint(p.Battery.Efficiency)})
	}
	chance := "the forecaster's training"
	if p.Forecast.Noise > 0 {
		chance = "the forecast's noise"
	}
	return study.Terms{
		Objective: []string{"objective", plain}, Meaning: meaning, Price: []string{"mean_delay_s", "late_tasks", "max_lateness_s"},
		Units: map[string]string{
			"objective": unit, "objective_bound": unit, "saving": unit, "shifting_saving": unit, "battery_saving": unit, "late_charge": unit,
			"cost": study.Currency, "share_of_bound": study.Share, "self_consumption": study.Share,
		},
		Chance: chance, Defaults: defaults, Period: time.Duration(p.Dates.Days) * site.Day,
		Limits: []string{"max_late"},
	}
}

// warnOfWaits says that the baseline starts on arrival the tasks that really had to wait.
func warnOfWaits(listed []datasets.Task, caveat site.Noter) {
	waited, seconds := 0, 0.0
	for _, t := range listed {
		if t.Start.After(t.Arrival) {
			waited++
			seconds += t.Start.Sub(t.Arrival).Seconds()
		}
	}
	if waited > 0 {
		caveat("the logged waits are ignored (%d of %d tasks waited, for %s on average), so the baseline is not what the cluster did",
			waited, len(listed), tasks.InWords(time.Duration(seconds/float64(waited)*float64(time.Second))))
	}
}
