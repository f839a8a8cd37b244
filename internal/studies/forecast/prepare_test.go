package forecast

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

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
