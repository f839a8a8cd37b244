package forecast

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestWindowsOverlapByTheStride(t *testing.T) {
	ramp := plant(t, 240, func(hour int) float64 { return float64(1000 + hour) })
	trial := studytest.Run(t, Study, spec("series: "+ramp, "seasonal-naive", "windows: 3, horizon: 48h, stride: 6h"))[0]
	var want []int64
	for _, hour := range []time.Duration{180, 186, 192} {
		want = append(want, epoch.Add(hour*time.Hour).UnixMicro())
	}
	if origins := trial.Tables["forecast"]["origin"].Ints; len(origins) != 3*48 || !slices.Equal(slices.Compact(origins), want) {
		t.Errorf("the origins are %v, want %v", slices.Compact(origins), want)
	}
	// The day before is 24 too low, and on the second day 48.
	studytest.WantMetrics(t, trial, map[string]float64{"pinball": (24 + 48) / 4})
	lead := trial.Tables["lead"]
	if mae := lead["mae"].Floats; len(mae) != 48 || mae[23] != 24 || mae[24] != 48 || lead["lead_s"].Floats[24] != 86400 || lead["steps"].Ints[47] != 3 {
		t.Errorf("the error by lead is %v", lead)
	}
}

func TestCovariatesReachTheLastOverlappingWindow(t *testing.T) {
	inputs := func(hours int) string {
		return "series: " + plant(t, 240, sun) + ", covariates: " + plant(t, hours, func(hour int) float64 { return math.Sqrt(float64(hour)) })
	}
	studytest.WantInvalid(t, "must be known in advance", Study, spec(inputs(230), "empirical", "windows: 2, stride: 6h"))
	studytest.WantNote(t, studytest.Complete(t, Study, spec(inputs(240), "empirical", "windows: 2, stride: 6h")), "stitched from the newest runs is the future")
}

func TestTheWeatherExampleShowsItsWorth(t *testing.T) {
	scores := map[string]float64{}
	for _, trial := range studytest.Run(t, Study, studytest.Shipped(t, "weather"), "params.batches=30", "params.hidden=8") {
		scores[trial.Policy] = trial.Metrics["pinball"]
	}
	if !(scores["ensemble"] < 0.6*scores["empirical"]) {
		t.Errorf("the pinball losses are %v", scores)
	}
}

func TestOnlyModelsThatReadTheWeatherDependOnIt(t *testing.T) {
	text := spec("series: "+plant(t, 400, sun)+", weather: {generate: {}}", "ensemble, deepar, empirical", "batches: 5, windows: 2, refit: 24h")
	outcome := studytest.Complete(t, Study, text+"sweep: {inputs.weather.delay: [0s, 6h]}")
	if got := [2]int{outcome.Computed[study.Train], outcome.Computed[study.Forecast]}; got != [2]int{4, 5} {
		t.Errorf("it trains and forecasts %v times", got)
	}
}
