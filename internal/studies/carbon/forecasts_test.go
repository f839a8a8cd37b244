package carbon

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func sunAt(hour int) any    { return math.Round(1500 * max(0, -math.Cos(float64(hour)*math.Pi/12))) }
func carbonAt(hour int) any { return math.Round(300 + 100*math.Cos(float64(hour-2)*math.Pi/12)) }

// repeatingSpec has the same sun and carbon every day, so that an honest forecast is as good as the oracle.
func repeatingSpec(t *testing.T) string {
	return fmt.Sprintf(`
study: carbon
inputs: {solar: %s, carbon: %s, tasks: {generate: {per_day: 20, work_s: 3600, slack: 16h}}}
policies: best-window
params: {start: 2025-06-02, days: 2, site: {nodes: 20, idle_w: 100, max_w: 600}}
`, hourly(t, "power_w", 7, 5, sunAt), hourly(t, "g/kWh", 7, 5, carbonAt))
}

// bothSeries writes one forecast file, with the sun and carbon under some names.
func bothSeries(t *testing.T, sun, carbon string) string {
	text := "series,timestamp,q50\n"
	for hour := range 5 * 24 {
		text += fmt.Sprintf("%s,%s,%v\n%s,%[2]s,%[5]v\n", sun, june.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339), sunAt(hour), carbon, carbonAt(hour))
	}
	return write(t, text)
}

func TestEachSeriesHasItsOwnForecast(t *testing.T) {
	spec, sun, carbon := repeatingSpec(t), hourly(t, "q50", 0, 5, sunAt), hourly(t, "q50", 0, 5, carbonAt)
	want := studytest.Run(t, Study, spec, "params.forecast.model=oracle")[0].Metrics["saving"]
	if want <= 0 {
		t.Fatalf("the oracle saves %v", want)
	}
	for _, c := range []struct {
		forecast  string
		hindsight bool
	}{
		{"{model: seasonal-naive}", false},
		{"{model: oracle, solar: empirical, carbon: empirical}", false},
		{"{model: seasonal-naive, carbon: oracle}", true},
		{"{model: seasonal-naive, solar: {model: file, file: " + sun + "}}", true},
		{"{model: file, file: " + sun + ", carbon: {model: seasonal-naive}}", true},
		{"{model: file, solar: {file: " + sun + "}, carbon: {file: " + carbon + "}}", true},
		{"{model: file, file: " + bothSeries(t, "solar", "carbon") + "}", true},
		{"{model: file, file: " + bothSeries(t, "power_w", "g/kWh") + "}", true},
	} {
		set := "params.forecast=" + c.forecast
		near(t, "the saving with "+set, studytest.Run(t, Study, spec, set)[0].Metrics["saving"], want)
		session := &study.Session{Memo: new(study.Memo)}
		if got, err := session.Hindsight(t.Context(), firstTrial(t, spec, set).Last); err != nil || got != c.hindsight {
			t.Errorf("with %s, hindsight is %v (%v)", set, got, err)
		}
	}
}

func TestOneFileIsNeverReadAsBoth(t *testing.T) {
	spec, sun := repeatingSpec(t), hourly(t, "q50", 0, 5, sunAt)
	for _, forecast := range []string{"{model: file, file: %s}", "{model: file, solar: {file: %s}, carbon: {file: %[1]s}}"} {
		studytest.WantInvalid(t, "params.forecast.solar", Study, spec, "params.forecast="+fmt.Sprintf(forecast, sun))
	}
	studytest.WantInvalid(t, "or carbon.file", Study, spec, "params.forecast={model: file, solar: {file: "+sun+"}}")
	// Where only money counts, carbon is not forecast.
	studytest.Run(t, Study, spec, "params.forecast={model: file, file: "+sun+"}", "params.objective=cost", "inputs.price=0.2")
}

func TestTheOracleSeesTheWholeBill(t *testing.T) {
	carbon := hourly(t, "g/kWh", 2, 6, func(hour int) any {
		if hour >= 100 && hour < 110 {
			return 100
		}
		return 400
	})
	spec := fmt.Sprintf(`
study: carbon
inputs: {carbon: %s, tasks: %s}
policies: [best-window, planner]
params: {start: 2025-06-02, site: {max_w: 1000}, forecast: {model: oracle}}
`, carbon, write(t, taskHeader+onRecord+"a,2025-06-02 00:00,2025-06-07 12:00,36000,tolerant,1,false\n"))
	for _, trial := range studytest.Run(t, Study, spec) {
		near(t, trial.Policy+"'s CO2", trial.Metrics["emissions_kg"], 1)
	}
}

func TestALogsJobsRunUnbrokenAndItsWaitsAreACaveat(t *testing.T) {
	for wait, caveat := range map[int]bool{-1: false, 0: false, 28800: true} {
		log := fmt.Sprintf("; UnixStartTime: %d\n", june.Add(-site.Day).Unix())
		for i := range 2 {
			log += fmt.Sprintf("%d %d %d 7200 1 -1 -1 1 -1 -1 1 1 1 -1 1 -1 -1 -1\n", i+1, i*86400, wait)
		}
		spec := fmt.Sprintf(`
study: carbon
inputs:
  tasks: {path: %s}
  price: [{from: "01:00", to: "02:00", price: 0.1}, {from: "03:00", to: "04:00", price: 0.1}, {price: 0.3}]
policies: planner
params: {start: 2025-06-02, objective: cost, site: {max_w: 1000}}
`, write(t, log))
		outcome := studytest.Complete(t, Study, spec)
		near(t, "the cost", outcome.Trials[0].Metrics["cost"], 0.4)
		near(t, "the cost with pauses", studytest.Run(t, Study, spec, "inputs.tasks.interruptible=true")[0].Metrics["cost"], 0.2)
		want := study.CaveatPrefix + "the logged waits are ignored (1 of 1 tasks waited, for 8h on average), so the baseline is not what the cluster did"
		if notes := fmt.Sprint(outcome.Notes); strings.Contains(notes, want) != caveat {
			t.Errorf("with a wait of %d s, the notes are %s", wait, notes)
		}
	}
}

func TestTermsFollowTheObjective(t *testing.T) {
	meanings := map[string]bool{}
	for objective, unit := range map[string]string{"carbon": "kg", "cost": study.Currency, "100/t": study.Currency, "0.2": study.Currency} {
		got := firstTrial(t, smallSpec+"policies: immediate", "params.objective="+objective).Last.Terms()
		if got.Units["objective"] != unit || meanings[got.Meaning] {
			t.Errorf("with the objective %s, the terms are %+v", objective, got)
		}
		meanings[got.Meaning] = true
	}
}
