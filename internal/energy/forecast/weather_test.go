package forecast

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// attach reads a table of runs for some targets, and returns the notes too.
func attach(t *testing.T, source WeatherSource, text string, targets ...Target) ([]Target, string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "runs.csv")
	err := os.WriteFile(path, []byte(text), 0o600)
	if err == nil {
		source.Path, err = param.ReadFile(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	var notes strings.Builder
	table, err := source.Load(t.Context(), 0, func(note string) { notes.WriteString(note) })
	if err == nil {
		targets, err = table.Attach(targets, "", func(format string, args ...any) { fmt.Fprintf(&notes, format, args...) })
	}
	return targets, notes.String(), err
}

// hourlyRows turns rows of "issued,timestamp,value", with times as hours from the epoch, into a table.
func hourlyRows(rows ...string) string {
	text := "issued,timestamp,x\n"
	for _, row := range rows {
		cells := strings.Split(row, ",")
		for i := range 2 {
			hours, _ := time.ParseDuration(cells[i] + "h")
			cells[i] = stamp(epoch.Add(hours))
		}
		text += strings.Join(cells, ",") + "\n"
	}
	return text
}

func TestAnOriginReadsTheNewestPublishedValue(t *testing.T) {
	overlapping := hourlyRows("2,3,30", "0,0,1", "0,1,2", "0,2,3", "0,3,4", "0,4,5", "2,2,20", "2,4,", "2,5,50", "0,1,2")
	threeHourly := hourlyRows("0,3,0", "0,6,30")
	for name, c := range map[string]struct {
		source WeatherSource
		text   string
		step   time.Duration
		origin int
		want   []float64
	}{
		"before the second run": {WeatherSource{}, overlapping, time.Hour, 1, []float64{2, 3, 4, 5, nan}},
		"as it is published":    {WeatherSource{}, overlapping, time.Hour, 2, []float64{20, 30, 5, 50, nan}},
		"while it is delayed":   {WeatherSource{Delay: time.Minute}, overlapping, time.Hour, 2, []float64{3, 4, 5, nan}},
		"before any run":        {WeatherSource{Delay: time.Minute}, overlapping, time.Hour, 0, []float64{nan, nan}},
		"longer steps":          {WeatherSource{}, overlapping, 2 * time.Hour, 0, []float64{1.5, 3.5, 5, nan}},
		"shorter steps":         {WeatherSource{}, threeHourly, time.Hour, 2, []float64{nan, 0, 0, 10, 20, 30, 30, nan}},
		"stamped at the end":    {WeatherSource{Stamp: "end"}, threeHourly, 3 * time.Hour, 0, []float64{0, 30, nan}},
		"stamped in the middle": {WeatherSource{Stamp: "middle"}, threeHourly, 3 * time.Hour, 0, []float64{0, 15, 30, nan}},
		"a fill value":          {WeatherSource{}, hourlyRows("0,0,1", "0,1,9.999e20", "0,2,-9999", "0,3,4"), 4 * time.Hour, 0, []float64{2.5, nan}},
		"a hole":                {WeatherSource{}, hourlyRows("0,0,1", "0,1,2", "0,12,3"), 4 * time.Hour, 0, []float64{1.5, nan, nan, 3}},
	} {
		targets, _, err := attach(t, c.source, c.text, lastOf(make([]float64, 48), c.step, 0))
		if err != nil {
			t.Fatal(err)
		}
		got := newArchive(targets[0], targets[0].Weather.Runs, 1).ahead(c.origin, len(c.want))[0]
		if fmt.Sprintf("%.3f", got) != fmt.Sprintf("%.3f", c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestASeriesKeepsItsRegionWhenAnotherLacksWeather(t *testing.T) {
	run := func(day int64, value float64) Run {
		return Run{Published: time.Unix(day*86400, 0), Starts: []int64{day * 86400}, Values: []float64{value}}
	}
	table := WeatherTable{series: map[string][]Run{"roof": {run(0, 1), run(1, 5), run(2, 7)}, "shed": {run(0, 3), run(1, math.NaN())}}}
	var means []float64
	for _, r := range table.regionalMeans() {
		means = append(means, r.Values...)
	}
	if got := fmt.Sprint(means); got != "[2 5 7]" {
		t.Errorf("the regional means are %s, want [2 5 7]", got)
	}
}

func TestWeatherTablesAreChecked(t *testing.T) {
	const row = "2025-03-01T00:00:00Z,2025-03-01T00:00:00Z"
	plant := lastOf(sunny(3, time.Hour), time.Hour, 1)
	other := plant
	other.Name = "shed"
	for want, text := range map[string]string{
		"issued":                           "timestamp,x\n2025-03-01T00:00:00Z,1\n",
		"has 0 columns of numbers":         "issued,timestamp\n" + row + "\n",
		"line 3: the run of":               hourlyRows("0,0,1", "0,0,2"),
		`has no runs of the series "plant`: "series,issued,timestamp,x\nplan," + row + ",1\n",
		`"shed", which is forecast withou`: "series,issued,timestamp,x\nplant," + row + ",1\n",
		"foresees nothing of the training": hourlyRows("50,0,1", "50,1,2"),
		"foresees 0% of the steps":         hourlyRows("0,0,1", "0,1,2"),
		"marks the ends of steps":          "issued,period_end,x\n" + row + ",1\n",
		`ignored 1 column: "step"`:         "issued,timestamp,x,step\n" + row + ",1,0 days 00:00:00\n",
		"set delay":                        hourlyRows("0,0,1"),
	} {
		_, said, err := attach(t, WeatherSource{}, text, plant, other)
		if err != nil {
			said = err.Error()
		}
		if !strings.Contains(said, want) || !strings.Contains(said, "runs.csv") {
			t.Errorf("got %q, want %q", said, want)
		}
	}
}

func TestAStridePastTheSeriesNeedsNoWeather(t *testing.T) {
	target := withRuns(lastOf(windy(10), time.Hour, 2), day)
	target.Until = target.Until.Add(5 * day)
	if _, after := target.weatherCover(); after != 1 {
		t.Errorf("the weather foresees %v of the steps", after)
	}
}

func TestTooMuchGeneratedWeatherIsRefused(t *testing.T) {
	table := WeatherTable{source: WeatherSource{Generate: &WeatherGenerator{Every: time.Hour, Reach: 16 * day}}}
	_, err := table.Attach(slices.Repeat([]Target{lastOf(windy(365), time.Hour, 1)}, 20), "", t.Logf)
	if err == nil || !strings.Contains(err.Error(), "the limit is 50000000") {
		t.Errorf("got %v", err)
	}
}

// windy returns days of hourly values with no nights, which a wind moves for days at a time.
func windy(days int) []float64 {
	random, wind := rng.New(2, "wind"), 0.0
	return changed(make([]float64, 24*days), func(i int, _ float64) float64 {
		wind = 0.97*wind + 0.25*random.NormFloat64()
		return 300 * math.Exp(0.1*math.Sin(float64(i)*math.Pi/12)-0.25*wind)
	})
}

// withRuns gives a target daily runs that foresee it well.
func withRuns(t Target, reach time.Duration) Target {
	t.Weather = WeatherSource{Generate: &WeatherGenerator{Error: 0.2, Every: day, Reach: reach}}.generate(t, 1)
	return t
}

// randomRuns writes runs of two plants, issued every so many hours. Some are missing, short or have empty cells.
func randomRuns(random *rand.Rand, values []float64, from, to, every int, offset float64) (text string) {
	for issued := from; issued < to; issued += every {
		for _, name := range []string{"plant", "shed"} {
			if random.IntN(6) == 0 {
				continue
			}
			// Rows may also describe the past.
			for hour, end := issued-3, issued+6+random.IntN(50); hour < end; hour++ {
				x := missingIf(random.IntN(20) == 0, at(values, hour)+offset+20*random.Float64())
				text += fmt.Sprintf("%s,%s,%s,%.1f,%.2f\n", name, stamp(epoch.Add(time.Duration(issued)*time.Hour)), stamp(epoch.Add(time.Duration(hour)*time.Hour)), x, random.Float64())
			}
		}
	}
	return strings.ReplaceAll(text, "NaN", "")
}

func TestLaterRunsAndValuesChangeNoEarlierForecast(t *testing.T) {
	const header, days, stride, horizon = "series,issued,timestamp,x,noise\n", 16, 9 * time.Hour, 30 * time.Hour
	refitted := func(tb testing.TB, t Target) Forecaster {
		fits, err := Refit(&host{}, Train, small(false, 20), []Target{t}, Refits{Every: day})
		if err != nil {
			tb.Fatal(err)
		}
		return fits.InTurn(t, func(m Model, t Target) (Forecaster, error) { return forecaster(tb, m, t), nil })
	}
	makers := []maker{blended(stride, horizon, 0), blended(stride, horizon, 2*day), trained(small(true, 20)), refitted}
	for seed := range 4 * len(makers) {
		random, model := rng.New(int64(seed), "case"), makers[seed/4]
		values := [][]float64{sunny(days, time.Hour), windy(days)}[seed%2]
		base := lastOf(values, time.Hour, 4)
		every, delay, origin := []int{6, 11, 24}[random.IntN(3)], random.IntN(9), random.IntN(8)*(seed/2%2)
		now := base.Index(base.Split) + 9*origin
		// The runs from this one on are published after the origin.
		first := now - delay + 1
		earlier := header + randomRuns(random, values, 0, first, every, 0)
		forecasts := func(values []float64, offset float64) Rolling {
			text := earlier + randomRuns(random, values, first, len(values), every, offset)
			targets, _, err := attach(t, WeatherSource{Delay: time.Duration(delay) * time.Hour}, text, lastOf(values, time.Hour, 4))
			if err != nil {
				t.Fatal(err)
			}
			return roll(t, targets[0], model(t, targets[0]), stride, horizon)
		}
		want, otherRuns := forecasts(values, 0), forecasts(values, 500)
		otherValues := forecasts(changed(values, func(i int, y float64) float64 { return y - 700*indicator(i >= now) }), 0)
		if !reflect.DeepEqual(otherRuns[:origin+1], want[:origin+1]) || !reflect.DeepEqual(otherValues[:origin+1], want[:origin+1]) {
			t.Errorf("case %d: what came after origin %d changed a forecast made by then", seed, origin)
		}
		if reflect.DeepEqual(otherRuns, want) {
			t.Errorf("case %d: the forecasts ignore the weather", seed)
		}
	}
}

func TestWeatherHelpsAndItsLossIsGraceful(t *testing.T) {
	for kind, values := range map[string][]float64{"solar": sunny(130, time.Hour), "carbon": windy(130)} {
		plain := lastOf(values, time.Hour, 60)
		informed, lost := withRuns(plain, 2*day), plain
		lost.Weather = informed.Weather.PublishedBy(plain.Split.Add(-2 * day))
		for name, share := range map[string]float64{"ensemble": 0.5, "deepar": 0.7} {
			scores := func(target Target) Scores { return score(t, target, models[name](t, target), day) }
			without, with, after := scores(plain), scores(informed), scores(lost)
			if !(with.WQL < share*without.WQL && after.WQL < 1.25*without.WQL) {
				t.Errorf("%s, %s: the WQL is %.4f without weather, %.4f with it, and %.4f once the runs stop", kind, name, without.WQL, with.WQL, after.WQL)
			}
			for _, s := range []Scores{without, with, after} {
				if name == "ensemble" && math.Abs(s.Coverage80Daylight-0.8) > 0.07 {
					t.Errorf("%s: the 80%% band covers %.2f, at a WQL of %.4f", kind, s.Coverage80Daylight, s.WQL)
				}
			}
		}
	}
}

func TestMostlyEmptyVariablesCostTheOthersNothing(t *testing.T) {
	whole := withRuns(lastOf(windy(60), time.Hour, 10), 2*day)
	sparse := whole
	sparse.Weather = &Weather{Variables: []string{"outlook", "a", "b"}}
	for i, r := range whole.Weather.Runs {
		values := r.Values
		r.Values = nil
		for _, x := range values {
			if r.Values = append(r.Values, x, nan, nan); i < 5 {
				r.Values[len(r.Values)-1], r.Values[len(r.Values)-2] = 2*x, x+1
			}
		}
		sparse.Weather.Runs = append(sparse.Weather.Runs, r)
	}
	wql := func(target Target) float64 { return score(t, target, models["ensemble"](t, target), day).WQL }
	if got, want := wql(sparse), wql(whole); !(got < 1.2*want) {
		t.Errorf("the WQL is %.4f, and %.4f without those variables", got, want)
	}
}

func TestRunsMayEndBeforeTheHorizon(t *testing.T) {
	target := withRuns(lastOf(windy(100), time.Hour, 30), day)
	byLead := func(f Forecaster) []LeadScores {
		return ScoreByLead([]Target{target}, []Rolling{roll(t, target, f, day, 2*day)})
	}
	ours, empirical := byLead(blended(day, 2*day, 0)(t, target)), byLead(Empirical(target))
	if !(ours[20].WQL < 0.5*empirical[20].WQL && ours[40].WQL < 1.1*empirical[40].WQL) || slices.ContainsFunc(ours, func(s LeadScores) bool { return s.Steps < 29 }) {
		t.Errorf("within the runs %+v against %+v, and past them %+v against %+v", ours[20], empirical[20], ours[40], empirical[40])
	}
}
