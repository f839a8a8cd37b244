package forecasting

import (
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
)

// Settings are the parameters of a forecast, whichever model makes it.
type Settings struct {
	Horizon time.Duration    `param:"horizon" default:"24h" above:"0s" max:"8784h" doc:"how far ahead a forecast reaches"`
	History *time.Duration   `param:"history" above:"0s" unset:"all of it" doc:"how much of what precedes the first origin is used"`
	Refit   time.Duration    `param:"refit" above:"0s" unset:"never, but for the ensemble with weather in a simulation" doc:"time after which a model trains again, on all that is known by then"`
	Samples int              `param:"samples" default:"100" min:"1" max:"100000" doc:"paths that DeepAR draws at each origin"`
	Network forecast.Network `param:",inline"`
	File    param.File       `param:"file" doc:"forecast made elsewhere, for the file model"`
}

// Params is params.forecast in a study that plans on forecasts.
type Params struct {
	Model    string   `param:"model" unset:"ensemble with inputs.weather, and else deepar" oneof:"deepar|deepar-paper|ensemble|seasonal-naive|empirical|file|oracle" doc:"what makes the forecast; oracle is the truth"`
	Settings Settings `param:",inline"`
}

// OrDefault returns the parameters with the default model, if they name none.
func (p Params) OrDefault(weather bool) Params {
	switch {
	case p.Model != "":
	case weather:
		p.Model = ensembleModel
	default:
		p.Model = "deepar"
	}
	return p
}

// Validate implements param.Validator.
func (p Params) Validate() error {
	if p.Model == fileModel && !p.Settings.File.Given() {
		return param.Errorf("model", "the file model needs the parameter file")
	}
	return nil
}
