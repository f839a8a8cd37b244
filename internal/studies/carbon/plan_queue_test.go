package carbon

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/study"
)

// queueSpec is handSpec with a table of other columns.
func queueSpec(t *testing.T, table string) string {
	return fmt.Sprintf(`
study: carbon
inputs: {tasks: %s, price: [{from: "02:00", to: "06:00", price: 0.1}, {price: 0.3}]}
policies: planner
params: {objective: cost, site: {nodes: 2, max_w: 1000}}
`, write(t, table))
}

func TestAQueueIsPlannedAsItStands(t *testing.T) {
	const plain, full = "id,arrival,deadline,work_s,nodes\n", "id,arrival,deadline,work_s,nodes,state,start\n"
	const b = "b,2025-06-01 23:00,2025-06-02 04:00,3600,2,PENDING,\n"
	for name, c := range map[string]struct{ table, runs, late, note string }{
		"an empty table": {plain, "", "", "lists no task"},
		"an overdue task goes first": {
			plain + "a,2025-06-01 20:00,2025-06-02 02:00,3600,2\nold,2025-05-30 09:00,2025-05-30 17:00,3600,2\n",
			"start old 00:00-01:00, start a 01:00-02:00", "old: it is already late", "not begun",
		},
		"a row of long ago is history":    {plain + "old,2025-05-20 09:00,2025-05-20 17:00,3600,2\n", "", "", `taken as done: "old"`},
		"unless it is said to be pending": {full + "old,2025-05-20 09:00,2025-05-20 17:00,3600,2,PD,\n", "start old 00:00-01:00", "old: it is already late", ""},
		"a finished task is left out":     {full + "a,2025-06-01 20:00,2025-06-02 20:00,3600,2,CANCELLED by 0,\n", "", "", ""},
		"a running task keeps its nodes through the dear hours": {
			full + "a,2025-06-01 20:00,2025-06-02 20:00,14400,1,RUNNING,2025-06-01 23:00\n" + b, "continue a 00:00-03:00, start b 03:00-04:00", "", "",
		},
		"even if another is then late": {
			full + "a,2025-06-01 20:00,2025-06-02 20:00,14400,1,RUNNING,\n" + b,
			"continue a 00:00-04:00, start b 04:00-05:00", "b: too much work", "all their work is taken to remain",
		},
		"a task that overruns": {
			full + "a,2025-06-01 20:00,2025-06-01 22:00,3600,1,RUNNING,2025-06-01 20:00\n", "continue a 00:00-01:00", "a: it is running, and will be late", "one more step",
		},
		"a start alone tells the state": {
			full + "a,2025-06-01 20:00,2025-06-02 20:00,7200,1,,2025-06-01 23:00\nz,2025-06-01 20:00,2025-06-02 20:00,7200,1,,2025-06-01 21:00\n",
			"continue a 00:00-01:00", "", "",
		},
		"a pending task's start is a guess": {
			full + "a,2025-06-01 20:00,2025-06-02 09:00,3600,1,PENDING,2025-06-01 23:30\n", "start a 02:00-03:00", "", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var notes string
			session := &study.Session{Memo: new(study.Memo), Note: func(note string) { notes += note }}
			plan := planIn(t, session, parse(t, queueSpec(t, c.table)), june)
			var runs, late []string
			for _, r := range append(plan.Runs, plan.Later...) {
				runs = append(runs, fmt.Sprintf("%s %s %s-%s", r.Action, r.Task, r.Start.Format("15:04"), r.End.Format("15:04")))
			}
			for _, u := range plan.Unfit {
				late = append(late, u.Task+": "+u.Reason)
			}
			if got := strings.Join(runs, ", "); got != c.runs {
				t.Errorf("the runs are %q, want %q", got, c.runs)
			}
			if got := strings.Join(late, ", "); !strings.HasPrefix(got, c.late) || len(late) != min(1, len(c.late)) {
				t.Errorf("these are late: %q, want %q", got, c.late)
			}
			if !strings.Contains(notes, c.note) {
				t.Errorf("the notes are %q, want %q", notes, c.note)
			}
		})
	}
}

func TestAQueueThatCannotBeIsRefused(t *testing.T) {
	const row = ",2025-06-01 20:00,2025-06-02 20:00,3600,2,"
	for rows, want := range map[string]string{
		"a" + row + "asleep\n":                 `task "a" has the unknown state "asleep"`,
		"a" + row + "R\nb" + row + "running\n": "running tasks hold 4 nodes, and params.site.nodes is 2",
	} {
		_, err := tryPlan(t, &study.Session{Memo: new(study.Memo)}, parse(t, queueSpec(t, "id,arrival,deadline,work_s,nodes,state\n"+rows)), june)
		if _, refused := errors.AsType[dayahead.Refusal](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestEveryTaskOfARandomQueueGetsItsWork(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, _ sitetest.World, random *rand.Rand) {
		minutes := func(most int) time.Duration { return time.Duration(1+random.IntN(most)) * time.Minute }
		now, free := june.Add(minutes(240)), 6
		table, left, running, deadlines := "id,arrival,deadline,work_s,nodes,interruptible,state,start\n", map[string]time.Duration{}, map[string]bool{}, map[string]time.Time{}
		for i := range 14 {
			id, work, nodes := fmt.Sprint("t", i), minutes(300)+time.Minute, 1+random.IntN(4)
			state, start := []string{"pending", "pending", "running", "finished"}[random.IntN(4)], ""
			deadlines[id] = now.Add(minutes(1800) - 3*time.Hour)
			switch {
			case state == "running" && nodes <= free:
				left[id], running[id], free = minutes(int(work.Minutes())-1), true, free-nodes
				start = now.Add(left[id] - work).Format(time.RFC3339)
			case state != "finished":
				state, left[id] = "pending", work
			}
			table += fmt.Sprintf("%s,2025-06-01T12:00:00Z,%s,%g,%d,%t,%s,%s\n", id, deadlines[id].Format(time.RFC3339), work.Seconds(), nodes, random.IntN(2) == 0, state, start)
		}
		plan, named := planAt(t, queueSpec(t, table), now, "params.site.nodes=6"), map[string]bool{}
		for _, u := range plan.Unfit {
			named[u.Task] = true
		}
		for _, r := range append(plan.Runs, plan.Later...) {
			left[r.Task] -= r.End.Sub(r.Start)
			if running[r.Task] != (r.Action == "continue") || running[r.Task] && !r.Start.Equal(now) || r.End.After(deadlines[r.Task]) && !named[r.Task] {
				t.Errorf("%+v, at %v, of\n%s", r, now, table)
			}
		}
		for id, work := range left {
			if work != 0 {
				t.Errorf("%s has %v of work left", id, work)
			}
		}
	})
}

// hourly writes a series from some days before June 2 until some days after.
func hourly(t *testing.T, header string, before, after int, row func(hour int) any) string {
	text := "timestamp," + header + "\n"
	for hour := -24 * before; hour < 24*after; hour++ {
		text += fmt.Sprintf("%s,%v\n", june.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339), row(hour))
	}
	return write(t, text)
}

func TestABadDayIsWorseUnderAForecastWithNoSpread(t *testing.T) {
	// Each series differs by a step from the day before, and yesterday's was the higher.
	alternating := func(header string, step float64) string {
		return hourly(t, header, 6, 0, func(hour int) any { return step * float64(3+(hour+240)/24%2) })
	}
	const z = 1.2815516
	for set, want := range map[string][2]float64{
		"inputs.carbon=" + alternating("g/kWh", 100):     {24 * 0.4, 24 * (0.4 + z*0.1)},
		"inputs.solar=" + alternating("power_w", 100):    {24 * 0.6, 24 * (0.6 + z*0.1)},
		"inputs.base_load=" + alternating("load_w", 100): {24 * 0.35, 24 * (0.35 + z*0.1)},
		"inputs.solar=0": {24, 24},
	} {
		plan := planAt(t, handSpec(t, onRecord), june, "params.forecast.model=seasonal-naive", "inputs.base_load=1000", "inputs.carbon=1000", set)
		near(t, "the expected CO2 with "+set, plan.Expected.Emissions, math.Round(1000*want[0])/1000)
		near(t, "a bad day's CO2 with "+set, plan.BadDay.Emissions, math.Round(1000*want[1])/1000)
	}
}
