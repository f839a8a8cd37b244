package studies

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

// gappyFile writes ten days of hourly readings, with gaps of up to six hours. One of them
// ends at the hour cut, and the readings from there on are multiplied by a factor.
func gappyFile(t *testing.T, header string, seed uint64, cut int, factor float64, reading func(hour int) float64) string {
	random, text, gapEnd := rand.New(rand.NewPCG(seed, 0)), header+"\n", 0
	for hour := range 10 * 24 {
		value := reading(hour) * (1 + random.Float64()/2)
		if hour > 0 && hour < cut-12 && hour > gapEnd && random.IntN(20) == 0 {
			gapEnd = hour + 1 + random.IntN(6)
		}
		if hour >= cut {
			value *= factor
		}
		text += time.Date(2025, 6, 1, hour, 0, 0, 0, time.UTC).Format(time.RFC3339) + ","
		if hour >= gapEnd && (hour >= cut || hour < cut-1-int(seed%5)) {
			text += fmt.Sprint(value)
		}
		text += "\n"
	}
	return studytest.File(t, "series.csv", text)
}

// The gaps lie in the training data, in the forecasts' context and in the period, and the
// series are resampled to finer steps: by their input, or by the study.
func TestNoPolicySeesTheReadingAfterAGap(t *testing.T) {
	const periodStart, stepsPerHour = 6 * 24, 2
	const period = "start: 2025-06-07, days: 2, refresh: 3h, forecast: {model: %[1]s, batches: 5, hidden: 4, samples: 10}"
	sun := func(hour int) float64 { return max(0, -3000*math.Cos(float64(hour)*math.Pi/12)) }
	carbon := func(hour int) float64 { return 300 + 100*math.Sin(float64(hour)/4) }
	for name, c := range map[string]struct {
		spec    string
		columns []string
	}{
		"solar": {`study: solar
policies: [reactive, predictive, forward, lazy, adaptive]
inputs: {solar: {path: %[2]s, max_gap: 6h, step: 30m}, tasks: {generate: {per_day: 40}}}
params: {` + period + `}`, []string{"solar_w", "forecast_w", "green_w", "grid_w"}},
		"carbon": {`study: carbon
policies: [immediate, best-window, planner]
inputs: {solar: {path: %[2]s, max_gap: 6h}, carbon: {path: %[3]s, max_gap: 6h}, tasks: {generate: {per_day: 10, slack: 12h}}}
params: {step: 30m, battery: {kwh: 5}, ` + period + `}`, []string{"solar_w", "carbon_g_per_kwh", "load_w", "battery_kwh"}},
	} {
		t.Run(name, func(t *testing.T) {
			for i, model := range []string{"seasonal-naive", "empirical", "deepar"} {
				seed, cut := uint64(2*i), periodStart+24+10+2*i
				var runs [2]studytest.Trials
				for r, factor := range []float64{1, 0.2} {
					runs[r] = studytest.Run(t, All.Find(name), fmt.Sprintf(c.spec, model,
						gappyFile(t, "timestamp,solar_w", seed, cut, factor, sun), gappyFile(t, "timestamp,g/kWh", seed+1, cut, factor, carbon)))
				}
				before := (cut - periodStart) * stepsPerHour
				for p, trial := range runs[0] {
					a, b := trial.Tables["power"], runs[1][p].Tables["power"]
					for _, column := range c.columns {
						if !slices.EqualFunc(a[column].Floats[:before], b[column].Floats[:before], studytest.Near) {
							t.Errorf("%s on %s: later readings changed %s", trial.Policy, model, column)
						}
					}
					if a["solar_w"].Floats[before] == b["solar_w"].Floats[before] {
						t.Errorf("%s on %s: the readings did not change where the gap ends", trial.Policy, model)
					}
				}
			}
		})
	}
}
