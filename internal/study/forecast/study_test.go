package forecast

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

var epoch = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

const tinyNetwork = "layers: 1, hidden: 8, batch_size: 5, samples: 20, learning_rate: 0.01"

func spec(inputs, policies, params string) string {
	return fmt.Sprintf("name: test\nstudy: forecast\ninputs: {%s}\npolicies: [%s]\nparams: {%s, %s}\n", inputs, policies, tinyNetwork, params)
}

// sun is hourly solar power whose clouds never repeat.
func sun(hour int) float64 {
	return math.Round(max(0, 900*math.Sin(float64(hour%24-6)/12*math.Pi)) * (0.7 + 0.3*math.Sin(float64(hour*hour/50))))
}

// writeSeries writes hours of series, with NaN as an empty cell, and returns the path in quotes.
func writeSeries(t *testing.T, hours int, columns map[string]func(hour int) float64) string {
	names := slices.Sorted(maps.Keys(columns))
	var text strings.Builder
	text.WriteString("timestamp," + strings.Join(names, ","))
	for hour := range hours {
		text.WriteString("\n" + stamp(epoch.Add(time.Duration(hour)*time.Hour)))
		for _, name := range names {
			fmt.Fprint(&text, ",", columns[name](hour))
		}
	}
	return write(t, strings.ReplaceAll(text.String(), "NaN", "")+"\n")
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "data.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%q", path)
}

func plant(t *testing.T, hours int, f func(int) float64) string {
	return writeSeries(t, hours, map[string]func(int) float64{"roof": f})
}

func until(end int, f func(int) float64) func(int) float64 {
	return func(hour int) float64 {
		if hour >= end {
			return math.NaN()
		}
		return f(hour)
	}
}

func TestConform(t *testing.T) {
	studytest.Conform(t, Study, spec("series: {generate: {count: 2, days: 10, step: 1h}}, covariates: {generate: {days: 10, step: 30m}}",
		"deepar, {name: paper, use: deepar-paper, params: {batches: 20}}, seasonal-naive, empirical", "windows: 2"))
}

func TestTheWindowsAreTheLastStretches(t *testing.T) {
	trial := studytest.Run(t, Study, spec("series: "+plant(t, 245, sun), "seasonal-naive", "windows: 3, horizon: 6h"))[0]
	table := trial.Tables["forecast"]
	if len(table["actual"].Floats) != 18 || len(trial.Tables["training"]["batch"].Ints) != 0 {
		t.Fatalf("the tables are %v", trial.Tables)
	}
	for row := range 18 {
		hour := 227 + row
		micros := func(hour int) int64 { return epoch.Add(time.Duration(hour) * time.Hour).UnixMicro() }
		if table["series"].Texts[row] != "roof" || table["origin"].Ints[row] != micros(hour-row%6) || table["timestamp"].Ints[row] != micros(hour) ||
			table["actual"].Floats[row] != sun(hour) || table["q50"].Floats[row] != sun(hour-24) || table["mean"].Floats[row] != sun(hour-24) {
			t.Fatalf("row %d is wrong in %v", row, table)
		}
	}
}

func TestNoWindowsForecastsPastTheEnd(t *testing.T) {
	both := writeSeries(t, 264, map[string]func(int) float64{"roof": until(240, sun)})
	for _, series := range []string{plant(t, 240, sun), both} {
		trial := studytest.Run(t, Study, spec("series: "+series+", covariates: "+plant(t, 264, sun), "deepar", "windows: 0, batches: 30"))[0]
		table := trial.Tables["forecast"]
		if stamps := table["timestamp"].Ints; len(stamps) != 24 || stamps[0] != epoch.Add(240*time.Hour).UnixMicro() ||
			!math.IsNaN(table["actual"].Floats[12]) || !(table["q10"].Floats[12] > 0) {
			t.Errorf("the forecast is %v", table)
		}
		for name, value := range trial.Metrics {
			if !math.IsNaN(value) {
				t.Errorf("%s is %v, with nothing to score", name, value)
			}
		}
		if batches := trial.Tables["training"]["batch"].Ints; len(batches) != 30 || batches[29] != 30 {
			t.Errorf("the batches are %v", batches)
		}
	}
}

func TestHistoryHidesWhatIsOlder(t *testing.T) {
	run := func(old float64) studytest.Trial {
		series := plant(t, 288, func(hour int) float64 {
			if hour < 144 {
				return old
			}
			return sun(hour)
		})
		return studytest.Run(t, Study, spec("series: "+series, "deepar", "history: 120h, batches: 20"))[0]
	}
	if a, b := run(0), run(7); !reflect.DeepEqual(a.Metrics, b.Metrics) {
		t.Errorf("values older than the history change %v to %v", a.Metrics, b.Metrics)
	}
}

func TestOneSeriesDoesNotTeachAnothersFuture(t *testing.T) {
	// Series a ends at hour 240, so that its window begins at 216; b runs on.
	forecastOfA := func(policy string, from int) []float64 {
		b := func(hour int) float64 {
			if hour >= from {
				return sun(hour + 48)
			}
			return sun(hour + 24)
		}
		series := writeSeries(t, 360, map[string]func(int) float64{"a": until(240, sun), "b": b})
		return studytest.Run(t, Study, spec("series: "+series, policy, "batches: 20"))[0].Tables["forecast"]["mean"].Floats[:24]
	}
	for _, policy := range []string{"deepar", "deepar-paper"} {
		want := forecastOfA(policy, 360)
		if !slices.Equal(forecastOfA(policy, 216), want) {
			t.Errorf("%s: b's values during a's window change a's forecast", policy)
		}
		if slices.Equal(forecastOfA(policy, 120), want) {
			t.Errorf("%s: b's earlier values teach nothing about a", policy)
		}
	}
}

func TestAForecastScoresTheSameFromAFile(t *testing.T) {
	series := "series: " + plant(t, 240, sun)
	want := studytest.Run(t, Study, spec(series, "empirical", "windows: 2"))[0]
	table, columns := want.Tables["forecast"], strings.Split("mean,q10,q20,q30,q40,q50,q60,q70,q80,q90", ",")
	var text strings.Builder
	text.WriteString("series,origin,timestamp," + strings.Join(columns, ","))
	for row, micros := range table["timestamp"].Ints {
		fmt.Fprint(&text, "\nroof,", stamp(time.UnixMicro(table["origin"].Ints[row])), ",", stamp(time.UnixMicro(micros)))
		for _, column := range columns {
			fmt.Fprint(&text, ",", table[column].Floats[row])
		}
	}
	got := studytest.Run(t, Study, spec(series, "file", "windows: 2, file: "+write(t, text.String())))[0]
	if !reflect.DeepEqual(got.Metrics, want.Metrics) || !reflect.DeepEqual(got.Tables, want.Tables) {
		t.Errorf("the file scores %v, and its source %v", got.Metrics, want.Metrics)
	}
}

func TestSweepsReuseStages(t *testing.T) {
	base := spec("series: "+plant(t, 240, sun), "deepar, empirical", "batches: 5")
	for extra, want := range map[string][2]int{
		"sweep: {params.samples: [10, 20, 30]}": {1, 3 + 1},
		"sweep: {params.hidden: [4, 8]}":        {2, 2 + 1},
		"seeds: 3":                              {3, 3 + 1},
	} {
		outcome, err := studytest.Try(t.Context(), Study, base+extra, 1)
		if got := [2]int{outcome.Computed[study.Train], outcome.Computed[study.Forecast]}; err != nil || got != want {
			t.Errorf("%s trains and forecasts %v times, want %v (%v)", extra, got, want, err)
		}
	}
}

func TestValidationReportsWhatCannotRun(t *testing.T) {
	series := "series: " + plant(t, 240, sun)
	for want, text := range map[string]string{
		"leaves none to learn from":  spec(series, "empirical", "windows: 10"),
		"too short to forecast":      spec(series, "empirical", "history: 5h"),
		"too short to train on":      spec(series, "deepar", "context: 216h"),
		"not a whole number":         spec(series, "empirical", "horizon: 90m"),
		"needs params.file":          spec(series, "file", "windows: 1"),
		"has no row for":             spec(series, "file", "file: "+write(t, "timestamp,q50\n2025-03-10T00:00:00Z,0\n")),
		"must be known in advance":   spec(series+", covariates: "+plant(t, 240, sun), "deepar", "windows: 0"),
		"has only missing values":    spec("series: "+plant(t, 48, func(hour int) float64 { return math.Sqrt(float64(hour - 24)) }), "empirical", "windows: 1"),
		"no values in the training ": spec(series+", covariates: "+plant(t, 240, func(hour int) float64 { return math.Sqrt(float64(hour - 216)) }), "deepar", "windows: 1"),
	} {
		if _, err := studytest.Try(t.Context(), Study, text, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestASeriesThatBeginsInAnothersWindowsTeachesNothing(t *testing.T) {
	const day = 24
	early := plant(t, 16*day, sun)
	losses := func(scale func(hour int) float64) []float64 {
		late := writeSeries(t, 30*day, map[string]func(int) float64{"shed": func(hour int) float64 {
			if hour < 13*day {
				return math.NaN()
			}
			return sun(hour) * scale(hour)
		}})
		trials := studytest.Run(t, Study, spec("series: ["+early+", "+late+"]", "deepar-paper", "windows: 4, batches: 5"))
		return trials[0].Tables["training"]["loss"].Floats
	}
	same, other := losses(func(int) float64 { return 1 }), losses(func(hour int) float64 { return float64(1 + hour/day%3) })
	if len(same) == 0 || !slices.Equal(same, other) {
		t.Errorf("the later series changed the losses from %v to %v", same, other)
	}
}
