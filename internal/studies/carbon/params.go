package carbon

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/policy"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

type inputs struct {
	Tasks           datasets.TaskSource `param:"tasks,required" doc:"tasks; those that arrive in the period are taken"`
	sitespec.Inputs `param:",inline"`
}

type params struct {
	Dates        tasks.Dates        `param:",inline"`
	Timezone     string             `param:"timezone" unset:"the first that an input names, or UTC" doc:"the site's zone, for days, months, tariffs and plans"`
	Step         time.Duration      `param:"step" min:"1m" max:"24h" unset:"the finest of the series" doc:"step on which the series are joined and billed"`
	Site         siteParams         `param:"site" doc:"the nodes"`
	Battery      batteryParams      `param:"battery" doc:"the battery"`
	DemandCharge float64            `param:"demand_charge" default:"0" min:"0" max:"1e9" unit:"money per kW" doc:"charge on the bill's highest import"`
	Objective    sitespec.Objective `param:"objective" default:"carbon" doc:"carbon, cost, or a carbon price that joins them: 0.08 per kg, or 80/t"`
	tasks.Leeway `param:",inline"`
	MaxLate      float64                 `param:"max_late" default:"0.01" min:"0" max:"1" doc:"share of the tasks, and of the work, that may be past due; with more, a trial is infeasible"`
	Refresh      time.Duration           `param:"refresh" default:"24h" min:"1m" doc:"time between forecasts"`
	Forecast     sitespec.ForecastParams `param:"forecast" default:"{horizon: 48h}" doc:"the forecasts of solar power and carbon intensity"`
	Options      policy.Options          `param:",inline"`
	PeakKW       float64                 `param:"peak_so_far_kw" default:"0" min:"0" max:"1e12" unit:"kW" doc:"for starter plan: the highest import of the billing period so far, which costs nothing more"`
	MaxAge       time.Duration           `param:"max_age" default:"36h" above:"0s" max:"8760h" doc:"oldest that a series' last value may be for starter plan"`
}

// Validate implements param.Validator.
func (p params) Validate() error { return sitespec.CheckClock(p.Timezone, p.Step) }

type siteParams struct {
	Nodes int     `param:"nodes" default:"16" min:"1" max:"100000000" doc:"nodes of the site"`
	IdleW float64 `param:"idle_w" default:"0" min:"0" max:"1e9" unit:"W" doc:"power of an idle node"`
	MaxW  float64 `param:"max_w" default:"400" above:"0" max:"1e9" unit:"W" doc:"power of a busy node"`
	PUE   float64 `param:"pue" default:"1" min:"1" max:"10" doc:"power usage effectiveness: the factor on the nodes' power"`
}

// Validate implements param.Validator.
func (s siteParams) Validate() error { return sitespec.CheckNode(s.IdleW, s.MaxW) }

type batteryParams struct {
	KWh        float64  `param:"kwh" default:"0" min:"0" max:"1e9" unit:"kWh" doc:"usable capacity; 0 is no battery"`
	KW         *float64 `param:"kw" min:"0" max:"1e9" unit:"kW" unset:"half of kwh" doc:"highest power in or out"`
	Efficiency float64  `param:"efficiency" default:"0.9" min:"0.01" max:"1" doc:"round-trip efficiency, split evenly between charge and discharge"`
	Initial    float64  `param:"initial" default:"0" min:"0" max:"1" doc:"share of the capacity that is charged at the start, and at least at the end"`
}

func (b batteryParams) battery() site.Battery {
	kw := b.KWh / 2
	if b.KW != nil && b.KWh > 0 {
		kw = *b.KW
	}
	return site.Battery{Capacity: site.KWh(b.KWh), MaxPower: site.KW(kw), Initial: site.KWh(b.Initial * b.KWh), OneWay: math.Sqrt(b.Efficiency)}
}
