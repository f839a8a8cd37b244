package solar

import (
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

// admitted offers adaptive a thousand one-minute tasks at once, due at midnight,
// and returns how many it takes. The sun is constant, and so is the forecast.
func admitted(t *testing.T, at, solarW float64, knots ...float64) int {
	t.Helper()
	s := testSite(node{0, 1000}, 10*time.Minute, 0, slices.Repeat([]float64{solarW}, 144)...)
	load := testLoad(slices.Repeat([]tasks.Task{{Arrival: at, Deadline: 24 * hour, Work: 60}}, 1000)...)
	_, found := world{site: s, load: load, forecasts: foresee(s, 144, 144, func(int) []float64 { return knots })}.play(t, "adaptive")
	return 1000 - found.rejected
}

func TestAdaptiveUsesTheForecastsSpread(t *testing.T) {
	// With no other offer in sight, it pays to be ready for a good day.
	if sure, unsure := admitted(t, 0, 300, 300), admitted(t, 0, 300, 100, 500); sure != 432 || unsure < 550 {
		t.Errorf("it admits %d tasks on a sure forecast, and %d on a wide one with the same median", sure, unsure)
	}
}

func TestAdaptiveUsesTheDaySoFar(t *testing.T) {
	// The forecast leaves room for 120 tasks; the present step alone would move that by 2.
	dull, bright := admitted(t, 20*hour, 300, 500), admitted(t, 20*hour, 700, 500)
	if dull > 100 || bright < 135 {
		t.Errorf("it admits %d tasks on a dull day, and %d on a bright one", dull, bright)
	}
	if thaw := admitted(t, 20*hour, 500, 0); thaw < 40 {
		t.Errorf("it admits %d tasks in sun that was forecast as none", thaw)
	}
}

func TestAdaptiveRefusesWhatItWouldHandOverAtOnce(t *testing.T) {
	s := testSite(node{0, 1000}, time.Hour, 0, 900)
	w := world{site: s, load: testLoad(tasks.Task{Arrival: 60, Deadline: 120, Work: 60, Kind: datasets.Sensitive}), forecasts: perfectForecast(s)}
	if _, found := w.play(t, "adaptive"); found.rejected != 1 {
		t.Errorf("got %+v", found)
	}
}

func TestAdaptiveNearsTheBoundWithFewHandovers(t *testing.T) {
	trials := try(t, "policies=[lazy, adaptive]", "seeds=4", "params.days=5", "params.node={max_w: 1000}", "detail=none",
		"inputs.solar.generate={days: 14, step: 10m, capacity_w: 300, cloudiness: 0.2}", "inputs.tasks.generate={per_day: 300}",
		"sweep={inputs.tasks.generate.profile: [ml, edge]}").Trials
	for profile := range slices.Chunk(trials, 8) {
		own, lazy := profile.Of("adaptive"), profile.Of("lazy").Mean("handovers")
		if share, handovers := own.Mean("share_of_bound"), own.Mean("handovers"); share < 0.99 || handovers > lazy/10 {
			t.Errorf("%v: %g of the bound, with %g handovers against lazy's %g", profile[0].Point, share, handovers, lazy)
		}
	}
}
