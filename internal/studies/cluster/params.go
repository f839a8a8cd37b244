package cluster

import (
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

type inputs struct {
	Jobs            datasets.JobSource `param:"jobs,required" doc:"jobs; those submitted in the period are taken"`
	sitespec.Inputs `param:",inline"`
}

type params struct {
	Dates        dates                   `param:",inline"`
	Timezone     string                  `param:"timezone" unset:"the first that an input names, or UTC" doc:"the site's zone, for days, months, tariffs and plans"`
	Step         time.Duration           `param:"step" min:"1m" max:"24h" unset:"the series' finest, from 5m" doc:"step on which the series are joined and billed"`
	Site         siteParams              `param:"site" doc:"the machine"`
	Objective    sitespec.Objective      `param:"objective" default:"carbon" doc:"carbon, cost, or a carbon price that joins them: 0.08 per kg, or 80/t"`
	MaxDelay     time.Duration           `param:"max_delay" default:"24h" min:"0s" max:"720h" doc:"longest time by which a job may be deferred"`
	Flexible     *flexible               `param:"flexible" unset:"all" doc:"jobs that may be deferred; a job must meet every condition given"`
	WaitingPrice *float64                `param:"waiting_price" min:"0" max:"1e12" unset:"learned from the jobs" doc:"what planner counts for an hour of a job's waiting, in the objective's unit"`
	Refresh      time.Duration           `param:"refresh" default:"24h" min:"1m" doc:"time between forecasts"`
	Forecast     sitespec.ForecastParams `param:"forecast" default:"{horizon: 48h}" doc:"the forecasts of solar power and carbon intensity"`
	PriceLead    time.Duration           `param:"price_lead" default:"24h" min:"0s" max:"8760h" doc:"how far ahead prices from a series are known"`
	MaxAge       time.Duration           `param:"max_age" default:"6h" min:"1m" doc:"for steering: age from which a file's series is stale"`
}

// Validate implements param.Validator.
func (p params) Validate() error { return sitespec.CheckClock(p.Timezone, p.Step) }

type dates struct {
	Start *tasks.Start `param:"start" unset:"from the log" doc:"first day of the period"`
	Days  int          `param:"days" min:"1" max:"3660" unit:"days" unset:"all of the log; 28 if generated" doc:"length of the period"`
}

type siteParams struct {
	Nodes        int     `param:"nodes" min:"1" max:"10000000" unset:"from the log" doc:"nodes of the machine"`
	CoresPerNode int     `param:"cores_per_node" min:"1" max:"100000" unset:"whole nodes" doc:"cores of a node, which jobs may then share"`
	GPUs         int     `param:"gpus" min:"0" max:"100000000" unset:"from the log" doc:"GPUs of the whole machine"`
	IdleW        float64 `param:"idle_w" default:"0" min:"0" max:"1e9" unit:"W" doc:"power of an idle node"`
	MaxW         float64 `param:"max_w" default:"400" above:"0" max:"1e9" unit:"W" doc:"power of a busy node"`
	GPUW         float64 `param:"gpu_w" default:"0" min:"0" max:"1e9" unit:"W" doc:"power that a busy GPU adds"`
	PUE          float64 `param:"pue" default:"1" min:"1" max:"10" doc:"power usage effectiveness: the factor on the nodes' power"`
}

// Validate implements param.Validator.
func (s siteParams) Validate() error { return sitespec.CheckNode(s.IdleW, s.MaxW) }
