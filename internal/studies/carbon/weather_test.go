package carbon

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// gustyCarbon is clean for six hours a day, at a time that only the weather foretells.
func gustyCarbon(hour int) any {
	day := int(math.Floor(float64(hour)/24)) + 100
	if (hour+2400)%24/6 == day*day/7%4 {
		return 100
	}
	return 400
}

// gustySpec has two runs a day, up to some hour from the period's start.
func gustySpec(t *testing.T, lastIssued int) string {
	var runs, series strings.Builder
	at := func(hour int) string { return june.Add(time.Duration(hour) * time.Hour).Format(time.RFC3339) }
	for hour := -40 * 24; hour < 6*24; hour++ {
		fmt.Fprintf(&series, "%s,%v\n", at(hour), gustyCarbon(hour))
		for lead := 0; lead < 60 && hour%12 == 0 && hour <= lastIssued; lead++ {
			fmt.Fprintf(&runs, "carbon,%s,%s,%v\nsolar,%[1]s,%[2]s,0\n", at(hour), at(hour+lead), 1200/gustyCarbon(hour+lead).(int))
		}
	}
	return fmt.Sprintf(`
study: carbon
inputs: {carbon: %s, weather: {path: %s, delay: 5h}, tasks: {generate: {per_day: 20, work_s: 3600, slack: 20h}}}
policies: best-window
params: {start: 2025-06-02, days: 3, site: {nodes: 50}, forecast: {hidden: 4, batch_size: 4, batches: 2, samples: 5}}
`, write(t, "timestamp,g/kWh\n"+series.String()), write(t, "series,issued,timestamp,wind\n"+runs.String()))
}

func TestWeatherPays(t *testing.T) {
	spec := gustySpec(t, 6*24)
	saving := func(sets ...string) float64 { return studytest.Run(t, Study, spec, sets...)[0].Metrics["saving"] }
	if ours, naive, oracle := saving(), saving("params.forecast.model=seasonal-naive"), saving("params.forecast.model=oracle"); ours-naive < 0.8*(oracle-naive) || oracle <= naive {
		t.Errorf("the default saves %v, the day before %v, and the oracle %v", ours, naive, oracle)
	}
}

func TestAPlanReadsTheRunsPublishedByThen(t *testing.T) {
	planWith := func(lastIssued int) (dayahead.Plan, string) {
		var notes strings.Builder
		session := &study.Session{Memo: new(study.Memo), Store: runsModels{}, Threads: func() int { return 1 }, Note: func(note string) { notes.WriteString(note) }}
		tasks := write(t, taskHeader+"job,2025-06-02 14:00,2025-06-03 14:00,3600,tolerant,1,false\n")
		return planIn(t, session, parse(t, gustySpec(t, lastIssued), "policies=planner", "inputs.tasks="+tasks), june.Add(14*time.Hour)), notes.String()
	}
	plan, _ := planWith(6 * 24)
	if start := plan.Runs[0].Start; plan.Models[0].Model != "ensemble" || gustyCarbon(int(start.Sub(june).Hours())) != 100 {
		t.Errorf("%+v starts the job at %s", plan.Models, start)
	}
	// The run of 12:00 is published at 17:00.
	if same, _ := planWith(0); same.Expected != plan.Expected {
		t.Errorf("later runs change the plan from %+v to %+v", same.Expected, plan.Expected)
	}
	if _, notes := planWith(-72); !strings.Contains(notes, "forecast without weather") {
		t.Errorf("with old runs, the notes are %q", notes)
	}
}
