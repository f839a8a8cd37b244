package carbon

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// queueOf has 100 tasks of a node of 1 kW, due after two hours, and a schedule that runs each at
// once. The first works for an hour, and the rest for a minute. Only the third hour is clean.
func queueOf(maxLate float64) (*site.Instance, site.Schedule) {
	in := &site.Instance{
		Site:  site.Site{Nodes: 100, NodePower: 1, Weights: site.Weights{Kg: 1}, Step: time.Hour, PeriodEnd: 3 * time.Hour, MaxLate: maxLate, Battery: site.Battery{OneWay: 1}},
		Truth: []site.Conditions{{site.Intensity: 300}, {site.Intensity: 400}, {site.Intensity: 100}},
	}
	s := site.Schedule{Battery: make([]site.KW, 3)}
	for i := range int32(100) {
		work := time.Minute
		if i == 0 {
			work = time.Hour
		}
		in.IDs = append(in.IDs, fmt.Sprint(i))
		in.Tasks = append(in.Tasks, site.Task{Deadline: 2 * time.Hour, Due: 2 * time.Hour, Work: work, Nodes: 1, Interruptible: true, Baseline: site.Spans{{End: work}}})
		s.Runs = append(s.Runs, site.Run{Task: i, End: work})
	}
	return in, s
}

func delay(s site.Schedule, task int, by time.Duration) {
	s.Runs[task].Start += by
	s.Runs[task].End += by
}

func metricsOf(t *testing.T, in *site.Instance, s site.Schedule) metrics {
	t.Helper()
	outcome, err := in.Audit(s)
	must(t, err)
	return measure(in, outcome, compare(in, outcome), 0)
}

func TestLatenessIsLimitedByTasksAndByWork(t *testing.T) {
	for _, c := range []struct {
		maxLate float64
		late    []int
		by      time.Duration
		want    string
	}{
		{0.01, []int{1}, 2 * time.Hour, ""},
		{0.01, []int{0}, time.Hour + 59*time.Second, ""},
		{0, []int{1}, 2 * time.Hour, "1 of 100 tasks end past due, and params.max_late allows 0%"},
		{0.01, []int{1, 2}, 2 * time.Hour, "2 of 100 tasks end past due, and params.max_late allows 1%"},
		{0.01, []int{0}, 2 * time.Hour, `37.7% of the work is done past due, and params.max_late allows 1%; task "0"`},
		{1, []int{1}, 3 * time.Hour, "after the bill's end"},
	} {
		in, s := queueOf(c.maxLate)
		for _, task := range c.late {
			delay(s, task, c.by)
		}
		if _, err := in.Audit(s); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("the error is %v, want %q", err, c.want)
		}
	}
}

func TestAStarvedTaskSavesNothing(t *testing.T) {
	in, s := queueOf(1)
	delay(s, 0, 2*time.Hour)
	m := metricsOf(t, in, s)
	near(t, "emissions_kg", m.Emissions, 0.1+99*0.3/60)
	near(t, "late_charge", m.LateCharge, 0.4-0.1)
	near(t, "objective", m.Objective, 0.4+99*0.3/60)
	near(t, "saving", m.Saving, 0.3-0.4)
}

func TestAStarvedTaskSavesNoDemandCharge(t *testing.T) {
	in, s := queueOf(1)
	in.Weights, in.DemandCharge = site.Weights{Money: 1}, 10
	delay(s, 0, 2*time.Hour)
	m := metricsOf(t, in, s)
	near(t, "cost", m.Cost, 10*99.0/60)
	near(t, "saving", m.Saving, 0)
}

func TestWaitingWorkedByHand(t *testing.T) {
	in, s := queueOf(0.05)
	for task := range 98 {
		delay(s, task, time.Duration(task)*time.Minute)
	}
	delay(s, 98, 2*time.Hour)
	delay(s, 99, 2*time.Hour+2*time.Minute)
	s.Runs[0].End = 20 * time.Minute // the second stretch follows at once, and the third after a pause
	s.Runs = append(s.Runs, site.Run{Start: 20 * time.Minute, End: 40 * time.Minute}, site.Run{Start: 41 * time.Minute, End: 61 * time.Minute})
	m := metricsOf(t, in, s)
	near(t, "p95_delay_s", m.P95Delay, 94*60)
	near(t, "max_delay_s", m.MaxDelay, 122*60)
	near(t, "mean_lateness_s", m.MeanLateness, 120)
	near(t, "max_lateness_s", m.MaxLateness, 180)
	if m.PastDue != 2 || m.LateTasks != 2 || m.Pauses != 1 {
		t.Errorf("%d tasks are past due, %d are late, and there are %d pauses", m.PastDue, m.LateTasks, m.Pauses)
	}
}
