package solar

import (
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestWeatherMakesTheEnsembleTheDefault(t *testing.T) {
	const spec = `
study: solar
inputs: {solar: {generate: {days: 45, step: 1h}}, tasks: {generate: {per_day: 5}}}
policies: predictive
params: {days: 7, forecast: {hidden: 8, batches: 10, samples: 10}}
`
	const weather = "inputs.weather={generate: {error: 0.2}}"
	wql := func(sets ...string) float64 { return studytest.Run(t, Study, spec, sets...)[0].Metrics["wql"] }
	without, with := wql(), wql(weather)
	if without != wql("params.forecast.model=deepar") || with != wql(weather, "params.forecast.model=ensemble") || !(with < 0.7*without) {
		t.Errorf("the default's WQL is %v with weather and %v without", with, without)
	}
}
