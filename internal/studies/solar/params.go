package solar

import (
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

type inputs struct {
	Solar   datasets.SolarSource    `param:"solar,required" doc:"solar power: the period, and what precedes it to train on"`
	Tasks   datasets.TaskSource     `param:"tasks,required" doc:"tasks; those that arrive in the period are taken"`
	Weather *forecast.WeatherSource `param:"weather" unset:"none" doc:"weather forecasts, each with its time of issue"`
}

type params struct {
	Dates        tasks.Dates `param:",inline"`
	Node         nodeParams  `param:"node" doc:"the green node, and each grid node"`
	tasks.Leeway `param:",inline"`
	Quantile     float64            `param:"quantile" default:"0.5" min:"0" max:"1" doc:"level of the forecast that predictive and forward plan on"`
	Refresh      time.Duration      `param:"refresh" default:"24h" min:"1m" doc:"time between forecasts"`
	Forecast     forecasting.Params `param:"forecast" doc:"the forecast of solar power"`
}

type nodeParams struct {
	IdleW float64  `param:"idle_w" default:"0" min:"0" max:"1e15" unit:"W" doc:"power that a node needs before it does any work"`
	MaxW  *float64 `param:"max_w" above:"0" max:"1e15" unit:"W" unset:"the training period's peak" doc:"power at full speed"`
}

// Validate implements param.Validator.
func (n nodeParams) Validate() error {
	if n.MaxW != nil && *n.MaxW <= n.IdleW {
		return param.Errorf("max_w", "must be above idle_w, which is %g", n.IdleW)
	}
	return nil
}
