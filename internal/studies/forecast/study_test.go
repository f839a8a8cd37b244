package forecast

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestConform(t *testing.T) {
	studytest.Conform(t, Study, spec("series: {generate: {count: 2, days: 13, step: 1h}}, covariates: {generate: {days: 13, step: 30m}}, weather: {generate: {}}",
		"deepar, {name: paper, use: deepar-paper, params: {batches: 20}}, "+
			"{name: refitted, use: deepar, params: {batches: 20, refit: 24h}}, {name: blend, use: ensemble, params: {batches: 20}}, seasonal-naive, empirical",
		"windows: 2"))
}

func TestAForecastScoresTheSameFromAFile(t *testing.T) {
	series := "series: " + plant(t, 240, sun)
	want := studytest.Run(t, Study, spec(series, "empirical", "windows: 2"))[0]
	table, columns := want.Tables["forecast"], strings.Split("mean,q10,q20,q30,q40,q50,q60,q70,q80,q90,q01,q05,q95,q99", ",")
	var text strings.Builder
	text.WriteString("series,origin,timestamp," + strings.Join(columns, ","))
	for row, micros := range table["timestamp"].Ints {
		fmt.Fprint(&text, "\nroof,", stamp(time.UnixMicro(table["origin"].Ints[row])), ",", stamp(time.UnixMicro(micros)))
		for _, column := range columns {
			fmt.Fprint(&text, ",", table[column].Floats[row])
		}
	}
	got := studytest.Run(t, Study, spec(series, "file", "windows: 2, file: "+studytest.File(t, "data.csv", text.String())))[0]
	// The file has 13 of the 99 levels.
	if math.Abs(got.Metrics["pinball"]/want.Metrics["pinball"]-1) > 0.01 {
		t.Errorf("the file scores %v, and its source %v", got.Metrics, want.Metrics)
	}
	delete(want.Metrics, "pinball")
	studytest.WantMetrics(t, got, want.Metrics)
	for _, column := range columns {
		if values := got.Tables["forecast"][column].Floats; !slices.EqualFunc(values, table[column].Floats, studytest.Near) {
			t.Errorf("%s is %v, want %v", column, values, table[column].Floats)
		}
	}
}

func TestSweepsReuseStages(t *testing.T) {
	base := spec("series: "+plant(t, 240, sun), "deepar, empirical", "batches: 5")
	for extra, want := range map[string][2]int{
		"sweep: {params.samples: [10, 20, 30]}": {1, 3 + 1},
		"sweep: {params.hidden: [4, 8]}":        {2, 2 + 1},
		"seeds: 3":                              {3, 3 + 1},
	} {
		outcome := studytest.Complete(t, Study, base+extra)
		if got := [2]int{outcome.Computed[study.Train], outcome.Computed[study.Forecast]}; got != want {
			t.Errorf("%s trains and forecasts %v times, want %v", extra, got, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	series := "series: " + plant(t, 240, sun)
	for want, text := range map[string]string{
		"leaves none to learn from":  spec(series, "empirical", "windows: 10"),
		"too short to forecast":      spec(series, "empirical", "history: 5h"),
		"too short to train on":      spec(series, "deepar", "context: 216h"),
		"not a whole number":         spec(series, "empirical", "horizon: 90m"),
		"params.stride, 1h30m":       spec(series, "empirical", "stride: 90m"),
		"the limit is 1000":          spec(series, "deepar", "refit: 1s"),
		"one of path and generate":   spec(series+", weather: {delay: 6h}", "deepar", "windows: 1"),
		"needs params.file":          spec(series, "file", "windows: 1"),
		"has no row for":             spec(series, "file", "file: "+studytest.File(t, "data.csv", "timestamp,q50\n2025-03-10T00:00:00Z,0\n")),
		"must be known in advance":   spec(series+", covariates: "+plant(t, 240, sun), "deepar", "windows: 0"),
		"has only missing values":    spec("series: "+plant(t, 48, func(hour int) float64 { return math.Sqrt(float64(hour - 24)) }), "empirical", "windows: 1"),
		"no values in the training ": spec(series+", covariates: "+plant(t, 240, func(hour int) float64 { return math.Sqrt(float64(hour - 216)) }), "deepar", "windows: 1"),
	} {
		studytest.WantInvalid(t, want, Study, text)
	}
}
