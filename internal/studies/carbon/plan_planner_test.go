package carbon

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/study"
)

func TestThePlanCorrectsItsCarbonForecast(t *testing.T) {
	// The grid is cleanest at 20:00 on working days, and at noon on weekends.
	carbon := hourly(t, "g/kWh", 35, 7, func(hour int) any {
		at := june.Add(time.Duration(hour) * time.Hour)
		cleanest := 20
		if at.Weekday() == time.Saturday || at.Weekday() == time.Sunday {
			cleanest = 12
		}
		return 400 - 100*max(0, 3-math.Abs(float64(at.Hour()-cleanest)))
	})
	for _, c := range []struct{ date, hour int }{{5, 20}, {7, 12}} { // a Thursday and a Saturday
		spec := fmt.Sprintf("study: carbon\ninputs: {carbon: %s, tasks: %s}\npolicies: planner\nparams: {site: {max_w: 1000}, forecast: {model: seasonal-naive}}",
			carbon, write(t, taskHeader+fmt.Sprintf("a,2025-06-%02d 06:00,2025-06-%02[1]d 23:00,3600,tolerant,1,false\n", c.date)))
		plan := planAt(t, spec, time.Date(2025, 6, c.date, 6, 0, 0, 0, time.UTC))
		if got := plan.Runs[0].Start.Hour(); got != c.hour {
			t.Errorf("on June %d the task starts at %d:00, want %d:00", c.date, got, c.hour)
		}
	}
}

func TestThePlanSaysWhenItCannotCorrectAForecastFile(t *testing.T) {
	var notes []string
	session := &study.Session{Memo: new(study.Memo), Note: func(note string) { notes = append(notes, note) }}
	plan := planIn(t, session, parse(t, handSpec(t, onRecord), "params.objective=carbon", "inputs.base_load=1000",
		"inputs.carbon="+hourly(t, "g/kWh", 20, 0, carbonAt), "params.forecast={model: file, file: "+hourly(t, "q50", 0, 3, func(int) any { return 500 })+"}"), june)
	near(t, "the expected CO2", plan.Expected.Emissions, 24*0.5)
	if !strings.Contains(fmt.Sprint(notes), "inputs.carbon is not corrected") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestThePlanLeavesRoomForExpectedArrivals(t *testing.T) {
	const pending = "a,2025-06-02 00:00,2025-06-02 23:00,3600,2,pending\n"
	// Each night a task arrives that needs all of the cheapest hours.
	nightly := func(date time.Time, state string) string {
		return fmt.Sprintf("n%s,%[1]s 01:00,%[1]s 08:00,14400,2,%s\n", date.Format(time.DateOnly), state)
	}
	history := ""
	for daysAgo := 10; daysAgo > 0; daysAgo-- {
		history += nightly(june.AddDate(0, 0, -daysAgo), "finished")
	}
	for name, c := range map[string]struct {
		rows        string
		nodes, hour int
	}{
		"with no history":                       {pending, 2, 2},
		"with one":                              {history + pending, 2, 12},
		"with room for both":                    {history + pending, 4, 2},
		"a listed task is not expected as well": {history + pending + nightly(june, "pending"), 4, 2},
	} {
		t.Run(name, func(t *testing.T) {
			spec := strings.Replace(queueSpec(t, "id,arrival,deadline,work_s,nodes,state\n"+c.rows), "{price: 0.3}", `{from: "12:00", to: "13:00", price: 0.15}, {price: 0.3}`, 1)
			plan := planAt(t, spec, june, fmt.Sprint("params.site.nodes=", c.nodes))
			first := plan.Runs[slices.IndexFunc(plan.Runs, func(r dayahead.Run) bool { return r.Task == "a" })]
			if first.Start.Hour() != c.hour {
				t.Errorf("the runs are %+v, and a should start at %d:00", plan.Runs, c.hour)
			}
		})
	}
}

func TestSetPointsServeOnlyTheListedTasks(t *testing.T) {
	table := "id,arrival,deadline,work_s,nodes,state\n"
	for date := 25; date <= 31; date++ {
		table += fmt.Sprintf("n%d,2025-05-%[1]d 14:00,2025-05-%[1]d 18:00,14400,2,finished\n", date)
	}
	plan := planAt(t, queueSpec(t, table), june, "params.battery.kwh=10")
	near(t, "the import with no task listed", plan.Expected.Import, 0)
}

func TestATrainedModelIsCorrectedEvenFromOldData(t *testing.T) {
	spec := parse(t, handSpec(t, onRecord), "params.objective=carbon", "inputs.base_load=1000",
		"inputs.carbon="+hourly(t, "g/kWh", 20, 0, carbonAt), "params.forecast={hidden: 4, batch_size: 4, batches: 2, samples: 5}")
	var notes string
	session := &study.Session{Memo: new(study.Memo), Store: runsModels{}, Threads: func() int { return 1 }, Note: func(note string) { notes += note }}
	plan := planIn(t, session, spec, june.Add(7*time.Hour+20*time.Minute))
	// Every day is the same, with a mean of 300 g/kWh.
	if kg := plan.Expected.Emissions; strings.Contains(notes, "not corrected") || !(math.Abs(kg-24*0.3) < 0.3) {
		t.Errorf("it expects %v kg, with the notes %q", kg, notes)
	}
}
