package solar

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestConform(t *testing.T) { studytest.Conform(t, Study, smallSpec) }

func TestTablesAddUpToTheMetrics(t *testing.T) {
	for _, trial := range try(t, "inputs.tasks.generate.per_day=400").Trials {
		power, rows := trial.Tables["power"], trial.Tables["schedule"]
		kWh := func(column string) float64 { return sum(power[column].Floats) / 2000 }
		work := map[string]float64{}
		for i, node := range rows["node"].Texts {
			work[node] += rows["work_s"].Floats[i]
		}
		studytest.WantMetrics(t, trial, map[string]float64{
			"solar_kwh": kWh("solar_w"), "solar_used_kwh": kWh("green_w"), "solar_utilisation": kWh("green_w") / kWh("solar_w"),
			"grid_kwh":     kWh("grid_w") + trial.Metrics["grid_after_period_kwh"],
			"green_work_s": work["green"], "work_s": work["green"] + work["grid"],
			"tasks": float64(len(slices.Compact(slices.Sorted(slices.Values(rows["task_id"].Texts))))),
		})
		// Each forecast is in force for the first half of its 48 steps.
		for k, watts := range power["forecast_w"].Floats {
			if want := trial.Tables["forecast"]["q50"].Floats[k/24*48+k%24]; !studytest.Near(watts, want) {
				t.Fatalf("forecast_w is %g in step %d, and the median %g", watts, k, want)
			}
		}
	}
}

// The task can run only on the second day, past the horizon. The first day is dark, and so is a repeat of it.
func TestTheOracleSeesPastItsHorizon(t *testing.T) {
	second := epoch.AddDate(0, 0, 4)
	sun := sunFile(t, epoch, 5, time.Hour, func(at time.Time) float64 {
		if at.Before(second) {
			return 0
		}
		return 1000
	})
	task := studytest.File(t, "tasks.csv", "id,arrival,deadline,work_s\na,"+second.Add(-23*time.Hour).Format(time.RFC3339)+","+second.Add(12*time.Hour).Format(time.RFC3339)+",3600")
	for _, trial := range try(t, "inputs={solar: "+sun+", tasks: "+task+"}", "policies=[predictive, adaptive]", "params.node.max_w=1000", "params.forecast.model=oracle").Trials {
		studytest.WantMetrics(t, trial, map[string]float64{"green_work_s": 3600, "handovers": 0})
	}
}

func TestLoggedWaitsAreACaveat(t *testing.T) {
	for wait, want := range map[string]bool{"0": false, "600": true} {
		log := studytest.File(t, "jobs.swf", fmt.Sprintf("; UnixStartTime: %d\n1 60 %s 100 1 -1 -1 1 100 -1 1 1 1 1 1 1 -1 -1\n", epoch.AddDate(0, 0, 4).Unix(), wait))
		outcome := try(t, "inputs={solar: "+sunFile(t, epoch, 5, time.Hour, hourlySun)+", tasks: "+log+"}", "policies=[reactive]")
		if got := slices.Contains(outcome.Notes, "caveat: the logged waits are ignored, so the baseline is not what the cluster did"); got != want {
			t.Errorf("a wait of %s s gave the notes %q", wait, outcome.Notes)
		}
	}
}

func TestSnow(t *testing.T) {
	snow := sunFile(t, epoch, 14, time.Hour, func(time.Time) float64 { return 0 })
	for _, model := range []string{"empirical", "deepar"} {
		outcome := try(t, "inputs.solar="+snow, "params.node.idle_w=0", "params.forecast={model: "+model+", batches: 2, hidden: 4}")
		studytest.WantNote(t, outcome, "no sun before the period")
		for _, trial := range outcome.Trials {
			studytest.WantMetrics(t, trial, map[string]float64{"solar_utilisation": math.NaN(), "green_work_bound_s": 0, "grid_kwh": trial.Metrics["work_s"] / hour})
			if got := sum(trial.Tables["forecast"]["q90"].Floats); got != 0 {
				t.Errorf("%s foresees %g W in all", model, got)
			}
		}
	}
}

func TestClockChanges(t *testing.T) {
	for day, hours := range map[string]float64{"2025-03-30": 23, "2025-10-26": 25} {
		date, _ := time.Parse(time.DateOnly, day)
		path := sunFile(t, date.AddDate(0, 0, -3), 5, time.Hour, func(time.Time) float64 { return 1000 })
		for _, trial := range try(t, "inputs.solar={path: "+path+", timezone: Europe/Berlin}", "params.start="+day, "params.days=1").Trials {
			studytest.WantMetrics(t, trial, map[string]float64{"solar_kwh": hours, "tasks": 150})
			if got := len(trial.Tables["power"]["timestamp"].Ints); got != int(hours) {
				t.Errorf("%s has %d steps", day, got)
			}
		}
	}
}

func TestMidnightInsideAStep(t *testing.T) {
	path := sunFile(t, epoch, 5, time.Hour, func(time.Time) float64 { return 1000 })
	for _, trial := range try(t, "inputs.solar={path: "+path+", timezone: Asia/Kolkata}").Trials {
		studytest.WantMetrics(t, trial, map[string]float64{"solar_kwh": 48, "green_work_s": trial.Metrics["solar_used_kwh"] * hour})
	}
}

func TestTheSameSunAtThreeSteps(t *testing.T) {
	var hourly []studytest.Trial
	for _, step := range []time.Duration{time.Hour, 15 * time.Minute, 5 * time.Minute} {
		trials := try(t, "inputs.solar="+sunFile(t, epoch, 5, step, hourlySun)).Trials
		if hourly == nil {
			hourly = trials
		}
		for i, trial := range trials {
			want := map[string]float64{"solar_kwh": 2 * 5.4, "green_work_bound_s": hourly[0].Metrics["green_work_bound_s"]}
			if trial.Policy != "adaptive" { // which learns a little from every step
				want["solar_used_kwh"], want["handovers"] = hourly[i].Metrics["solar_used_kwh"], hourly[i].Metrics["handovers"]
			}
			studytest.WantMetrics(t, trial, want)
		}
	}
}

func TestEmptyCellsAtNoonAreFilledAndReported(t *testing.T) {
	path := sunFile(t, epoch, 5, 15*time.Minute, func(at time.Time) float64 {
		if at.Day() == 5 && at.Hour() == 12 && at.Minute() > 0 {
			return math.NaN()
		}
		return 1000
	})
	outcome := try(t, "inputs.solar="+path)
	studytest.WantNote(t, outcome, "3 missing solar value(s)")
	studytest.WantMetrics(t, outcome.Trials[0], map[string]float64{"solar_kwh": 48})
}

func TestTasksAtThePeriodsEdges(t *testing.T) {
	outcome := try(t, "inputs.solar="+sunFile(t, epoch, 5, time.Hour, func(time.Time) float64 { return 1000 }),
		"params.days=1", "params.node.idle_w=0", "inputs.tasks="+studytest.File(t, "input.csv", `id,arrival,deadline,work_s,kind
before,2025-06-04T23:59:59Z,2025-06-05T12:00:00Z,60,tolerant
first,2025-06-05T01:00:00Z,2025-06-05T02:00:00Z,60,scheduled
short,2025-06-05T12:00:00Z,2025-06-05T12:00:30Z,60,tolerant
last,2025-06-05T23:00:00Z,2025-06-06T06:00:00Z,7200,tolerant
after,2025-06-06T00:00:00Z,2025-06-06T12:00:00Z,60,scheduled
`))
	studytest.WantNote(t, outcome, `1 task(s) have less time than work, the first being "short"`)
	for _, trial := range outcome.Trials {
		green, handovers := 60.0, 0.0
		if trial.Policy == "lazy" || trial.Policy == "adaptive" { // half of the last task fits
			green, handovers = 60+hour, 1
		}
		studytest.WantMetrics(t, trial, map[string]float64{
			"tasks": 3, "late_tasks": 1, "work_s": 7320, "green_work_bound_s": 60 + hour, "green_work_s": green,
			"grid_kwh": (7320 - green) / hour, "grid_after_period_kwh": 1, "handovers": handovers, "rejected": 1 - handovers,
		})
		start := epoch.AddDate(0, 0, 4)
		if !policies.Named(trial.Policy).startsEarly {
			start = start.Add(time.Hour)
		}
		if got := trial.Tables["schedule"]["start"].Ints[0]; got != start.UnixMicro() {
			t.Errorf("%s starts the first task at %v", trial.Policy, time.UnixMicro(got).UTC())
		}
	}
}

func TestATaskWithNoWorkIsInTheSchedule(t *testing.T) {
	outcome := try(t, "inputs.solar="+sunFile(t, epoch, 5, time.Hour, hourlySun), "inputs.tasks="+studytest.File(t, "input.csv", `id,arrival,deadline,work_s
night,2025-06-05T01:00:00Z,2025-06-05T02:00:00Z,0
noon,2025-06-05T12:00:00Z,2025-06-05T12:00:00Z,0
`))
	for _, trial := range outcome.Trials {
		rows := trial.Tables["schedule"]
		if ids := rows["task_id"].Texts; !slices.Equal(ids, []string{"night", "noon"}) || !slices.Equal(rows["start"].Ints, rows["end"].Ints) {
			t.Errorf("%s: the tasks %q run from %v to %v", trial.Policy, ids, rows["start"].Ints, rows["end"].Ints)
		}
	}
}

func TestTomorrowsSunChangesNothingToday(t *testing.T) {
	cut := epoch.AddDate(0, 0, 4).Add(11 * time.Hour)
	var first []studytest.Trial
	for _, later := range []float64{0, 5000} {
		trials := try(t, "params.refresh=2h", "inputs.solar="+sunFile(t, epoch, 5, time.Hour, func(at time.Time) float64 {
			if at.Before(cut) {
				return hourlySun(at) * float64(at.Day()) / 4
			}
			return later
		})).Trials
		if first == nil {
			first = trials
		}
		for i, trial := range trials {
			for _, column := range []string{"forecast_w", "green_w", "grid_w"} {
				if a, b := first[i].Tables["power"][column].Floats[:35], trial.Tables["power"][column].Floats[:35]; !slices.EqualFunc(a, b, studytest.Near) {
					t.Errorf("%s: %s was %v, and is %v", trial.Policy, column, a, b)
				}
			}
		}
	}
}

func TestSweepsReuseStages(t *testing.T) {
	got := try(t, "sweep={params.quantile: [0.2, 0.5, 0.8], params.forward_window: [2h, 8h]}").Computed
	// reactive reads neither, predictive the quantile, forward both, and lazy and adaptive the window.
	if got[study.Forecast] != 1 || got[study.Schedule] != 1+3+6+2+2 {
		t.Errorf("computed %v", got)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for set, want := range map[string]string{
		"params.start=2024-01-01":             "is not within the series",
		"params.start=June":                   "is not a date",
		"params.days=11":                      "less than 11 whole day(s)",
		"params.node={idle_w: 9, max_w: 9}":   "must be above idle_w",
		"params.node.idle_w=5000":             "not below the training period's peak",
		"params.quantile=1.5":                 "params.quantile",
		"params.forecast={model: perfection}": "params.forecast.model",
	} {
		studytest.WantInvalid(t, want, Study, smallSpec, set)
	}
}
