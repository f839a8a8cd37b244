package forecast

import (
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
)

type inputs struct {
	Series     datasets.ManySource     `param:"series,required" doc:"what to forecast; several series train one model"`
	Covariates *datasets.ManySource    `param:"covariates" unset:"none" doc:"series known in advance, such as a calendar"`
	Weather    *forecast.WeatherSource `param:"weather" unset:"none" doc:"weather forecasts, each with its time of issue"`
}

type params struct {
	Windows  int                  `param:"windows" default:"1" min:"0" max:"1000000" doc:"last stretches of one horizon to backtest on; 0 forecasts past the data's end"`
	Stride   time.Duration        `param:"stride" above:"0s" max:"8784h" unset:"the horizon" doc:"time between the windows' origins; less than the horizon makes them overlap"`
	Settings forecasting.Settings `param:",inline"`
}
