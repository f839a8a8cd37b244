package solar

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

const joulesPerKWh = 3.6e6

type metrics struct {
	Utilisation     float64 `col:"solar_utilisation" doc:"share of the solar energy that the green node used; null with no sun" better:"higher"`
	Solar           float64 `col:"solar_kwh" doc:"solar energy of the period"`
	SolarUsed       float64 `col:"solar_used_kwh" doc:"energy that the green node drew" better:"higher"`
	Grid            float64 `col:"grid_kwh" doc:"energy that the grid nodes drew, also after the period" better:"lower"`
	GridAfterPeriod float64 `col:"grid_after_period_kwh" doc:"part of grid_kwh drawn after the period's end, which the power table leaves out"`
	GreenWork       float64 `col:"green_work_s" doc:"work done on the green node" better:"higher" bound:"green_work_bound_s"`
	GreenWorkBound  float64 `col:"green_work_bound_s" doc:"most work that the green node could do, knowing the future"`
	ShareOfBound    float64 `col:"share_of_bound" doc:"green work as a share of its bound; null if that is 0" better:"higher"`
	Work            float64 `col:"work_s" doc:"work of all tasks"`
	Tasks           int     `col:"tasks" doc:"tasks that arrive in the period"`
	Rejected        int     `col:"rejected" doc:"tasks that the policy sent to the grid; late tasks are not offered"`
	Handovers       int     `col:"handovers" doc:"admitted tasks that the grid had to finish" better:"lower"`
	LateTasks       int     `col:"late_tasks" doc:"tasks whose window is shorter than their work"`
	MASE            float64 `col:"mase" doc:"forecast's mean absolute scaled error" better:"lower"`
	WQL             float64 `col:"wql" doc:"forecast's weighted quantile loss" better:"lower"`
}

func (a *account) metrics(s *site, load *workload, bound float64) metrics {
	return metrics{
		Utilisation: roundedDown(a.solarUsedJ, s.solarJ) / s.solarJ, Solar: s.solarJ / joulesPerKWh, SolarUsed: min(a.solarUsedJ, s.solarJ) / joulesPerKWh,
		Grid: a.gridWork * s.node.maxW / joulesPerKWh, GridAfterPeriod: a.gridWorkAfterPeriod * s.node.maxW / joulesPerKWh,
		GreenWork: roundedDown(a.greenWork, bound), GreenWorkBound: bound, ShareOfBound: roundedDown(a.greenWork, bound) / bound, Work: load.work,
		Tasks: len(load.tasks), Rejected: a.rejected, Handovers: a.handovers, LateTasks: load.late,
	}
}

// roundedDown returns limit for a sum that passes it by rounding error alone.
func roundedDown(sum, limit float64) float64 {
	if sum > limit && sum <= limit*(1+1e-9) {
		return limit
	}
	return sum
}

type scheduleRow struct {
	Task  string    `col:"task_id" doc:"task's ID"`
	Node  string    `col:"node" doc:"green or grid"`
	Start time.Time `col:"start" doc:"start of the stretch"`
	End   time.Time `col:"end" doc:"end of the stretch"`
	Work  float64   `col:"work_s" doc:"work done in it, in seconds at full speed"`
}

type powerRow struct {
	Time     time.Time `col:"timestamp" doc:"start of the step"`
	Solar    float64   `col:"solar_w" doc:"actual solar power"`
	Forecast float64   `col:"forecast_w" doc:"latest forecast of it, at params.quantile"`
	Green    float64   `col:"green_w" doc:"mean draw of the green node"`
	Grid     float64   `col:"grid_w" doc:"mean draw of the grid nodes"`
}

var (
	scheduleTable = study.NewTable[scheduleRow]("schedule", "A row per unbroken stretch of a task on one node.")
	powerTable    = study.NewTable[powerRow]("power", "Mean power in each step of the period.")
)

// scheduleRows lists the green stretches by time, and then the grid's by arrival.
// An admitted task that took no time is among the latter, so that every task has a row.
func scheduleRows(s *site, load *workload, sched *schedule, a *account) []scheduleRow {
	rows := make([]scheduleRow, 0, len(sched.Green)+a.rejected+a.handovers+load.late)
	for _, g := range sched.Green {
		work := s.workBy(g.End) - s.workBy(g.Start)
		rows = append(rows, scheduleRow{load.ids[g.Task], "green", s.period.Time(g.Start), s.period.Time(g.End), work})
	}
	for i, start := range sched.Grid {
		switch {
		case !math.IsNaN(start):
			work := max(0, load.tasks[i].Work-a.green[i])
			rows = append(rows, scheduleRow{load.ids[i], "grid", s.period.Time(start), s.period.Time(start + work), work})
		case a.green[i] == 0:
			arrival := s.period.Time(load.tasks[i].Arrival)
			rows = append(rows, scheduleRow{load.ids[i], "green", arrival, arrival, 0})
		}
	}
	return rows
}

func powerRows(s *site, load *workload, sched *schedule, a *account, forecasts []bulletin, quantile float64) []powerRow {
	green, grid := newOccupancy(s.steps), newOccupancy(s.steps)
	for _, g := range sched.Green {
		green.add(g.Start, g.End)
	}
	for i, start := range sched.Grid {
		if !math.IsNaN(start) {
			grid.add(start, start+load.tasks[i].Work-a.green[i])
		}
	}
	greenNodes, gridNodes := green.means(), grid.means()
	rows := make([]powerRow, s.steps.Count)
	for k := range rows {
		for len(forecasts) > 1 && forecasts[1].issued <= k {
			forecasts = forecasts[1:]
		}
		from, _ := s.steps.Span(k)
		expected := max(0, forecasts[0].Ahead(k-forecasts[0].issued).Quantile(quantile))
		rows[k] = powerRow{s.period.Time(from), s.solarW[k], expected, min(1, greenNodes[k]) * s.drawW[k], gridNodes[k] * s.node.maxW}
	}
	return rows
}

// occupancy finds how many stretches run in each step, at O(1) a stretch.
type occupancy struct {
	steps   tasks.Steps
	seconds []float64 // of the stretches that start or end in a step
	spans   []int     // the change, at a step, in the stretches that cover it whole
}

func newOccupancy(steps tasks.Steps) occupancy {
	return occupancy{steps, make([]float64, steps.Count), make([]int, steps.Count)}
}

func (o occupancy) add(start, end float64) {
	end = min(end, o.steps.End)
	if start >= end {
		return
	}
	first, last := o.steps.At(start), o.steps.At(end)
	if first == last {
		o.seconds[first] += end - start
		return
	}
	o.seconds[first] += o.steps.Edge(first+1) - start
	o.seconds[last] += end - o.steps.Edge(last)
	o.spans[first+1]++
	o.spans[last]--
}

func (o occupancy) means() []float64 {
	means, spans := make([]float64, o.steps.Count), 0
	for k := range means {
		from, to := o.steps.Span(k)
		spans += o.spans[k]
		means[k] = float64(spans) + o.seconds[k]/(to-from)
	}
	return means
}
