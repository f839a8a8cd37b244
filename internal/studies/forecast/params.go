package forecast

import (
	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
)

type inputs struct {
	Series     datasets.ManySource  `param:"series,required" doc:"what to forecast; several series train one model"`
	Covariates *datasets.ManySource `param:"covariates" unset:"none" doc:"series known in advance, such as a weather forecast"`
}

type params struct {
	Windows  int                  `param:"windows" default:"1" min:"0" max:"1000000" doc:"last stretches of one horizon to backtest on; 0 forecasts past the data's end"`
	Settings forecasting.Settings `param:",inline"`
}
