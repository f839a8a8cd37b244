package cluster

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

type scheduleRow struct {
	Job      string    `col:"job_id" doc:"job's ID"`
	Submit   time.Time `col:"submit" doc:"when the job was submitted"`
	Eligible time.Time `col:"eligible" doc:"earliest start, after any deferral"`
	Start    time.Time `col:"start" doc:"when the job started"`
	End      time.Time `col:"end" doc:"when the job ended"`
	Nodes    float64   `col:"nodes" doc:"nodes that the job took; may be a fraction"`
	User     string    `col:"user" doc:"job's owner"`
	Flexible bool      `col:"flexible" doc:"whether the job may be deferred"`
}

type userRow struct {
	User       string  `col:"user" doc:"user's name; null if unknown"`
	Jobs       int     `col:"jobs" doc:"user's jobs"`
	Flexible   int     `col:"flexible_jobs" doc:"jobs that may be deferred"`
	Deferred   int     `col:"deferred_jobs" doc:"jobs that were deferred"`
	NodeHours  float64 `col:"node_hours" doc:"work of the user's jobs"`
	MeanWait   float64 `col:"mean_wait_s" doc:"mean wait"`
	MaxWait    float64 `col:"max_wait_s" doc:"longest wait"`
	AddedWait  float64 `col:"added_wait_s" doc:"mean wait less backfill's"`
	LoggedWait float64 `col:"logged_mean_wait_s" doc:"mean wait in the log"`
}

type powerRow struct {
	Time       time.Time `col:"timestamp" doc:"start of the step"`
	Load       float64   `col:"load_w" doc:"draw of the site"`
	Import     float64   `col:"import_w" doc:"power from the grid"`
	Export     float64   `col:"export_w" doc:"power to the grid"`
	Carbon     float64   `col:"carbon_g_per_kwh" doc:"carbon intensity of the grid"`
	Price      float64   `col:"price" doc:"price of imports, per kWh"`
	Busy       float64   `col:"busy_nodes" doc:"mean number of busy nodes"`
	LoggedBusy float64   `col:"logged_busy_nodes" doc:"mean number of busy nodes in the log"`
}

type dayRow struct {
	Day        time.Time `col:"day" doc:"start of the day"`
	Load       float64   `col:"load" doc:"share of the nodes that is busy"`
	LoggedLoad float64   `col:"logged_load" doc:"load with the log's own starts"`
	Wait       float64   `col:"mean_wait_h" doc:"mean wait of the day's submissions"`
	LoggedWait float64   `col:"logged_mean_wait_h" doc:"mean logged wait of the day's submissions"`
}

var (
	scheduleTable = study.NewTable[scheduleRow]("schedule", "A row per job.")
	usersTable    = study.NewTable[userRow]("users", "Each user's waits, the heaviest user first.")
	powerTable    = study.NewTable[powerRow]("power", "Each step of the bill; after the period, only what its jobs add.")
	dailyTable    = study.NewTable[dayRow]("daily", "Each day's load and wait, as simulated and as logged.")
)

func (in *instance) tables(r *run) []study.Rows {
	return []study.Rows{
		scheduleTable.Rows(in.scheduleRows(r)), usersTable.Rows(in.userRows(r)), powerTable.Rows(in.powerRows(r)), dailyTable.Rows(in.dayRows(r)),
	}
}

// loggedWait and loggedBusy are NaN if the log has no starts.
func (in *instance) loggedWait(job int) float64 {
	if in.logged == nil {
		return math.NaN()
	}
	return in.wait(in.logged, job)
}

func (in *instance) loggedBusy(step int) float64 {
	if in.logged == nil {
		return math.NaN()
	}
	return in.logged.busyNodes[step]
}

func (in *instance) scheduleRows(r *run) []scheduleRow {
	rows, at := make([]scheduleRow, len(r.starts)), in.grid.Time
	for i, j := range in.own() {
		eligible := j.Ready()
		if in.deferred(r, i) {
			eligible = r.eligible[i]
		}
		rows[i] = scheduleRow{j.ID, at(j.Submit), at(eligible), at(r.starts[i]), at(r.starts[i] + j.Run), in.NodesOf(j.Size), j.User, j.Flexible}
	}
	return rows
}

func (in *instance) userRows(r *run) (rows []userRow) {
	sums := map[string]userRow{}
	for i, j := range in.own() {
		u, wait := sums[j.User], in.wait(r, i)
		u.Jobs++
		if j.Flexible {
			u.Flexible++
		}
		if in.deferred(r, i) {
			u.Deferred++
		}
		u.NodeHours += in.NodesOf(j.Size) * j.Run.Hours()
		u.MeanWait += wait
		u.MaxWait = max(u.MaxWait, wait)
		u.AddedWait += wait - in.wait(in.backfill, i)
		u.LoggedWait += in.loggedWait(i)
		sums[j.User] = u
	}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		u := sums[name]
		jobs := float64(u.Jobs)
		u.User, u.MeanWait, u.AddedWait, u.LoggedWait = name, u.MeanWait/jobs, u.AddedWait/jobs, u.LoggedWait/jobs
		rows = append(rows, u)
	}
	slices.SortStableFunc(rows, func(a, b userRow) int { return cmp.Compare(b.NodeHours, a.NodeHours) })
	return rows
}

func (in *instance) powerRows(r *run) []powerRow {
	rows := make([]powerRow, len(r.flows))
	for k, step := range r.flows {
		c := in.grid.Truth[k]
		rows[k] = powerRow{
			in.grid.StepTime(k), step.Load.Watts(), step.Imported.Watts(), step.Exported.Watts(), c[site.Intensity], c[site.ImportPrice], r.busyNodes[k], in.loggedBusy(k),
		}
	}
	return rows
}

func (in *instance) dayRows(r *run) (rows []dayRow) {
	jobs, next := in.own(), 0
	for start := in.Origin; start.Before(in.grid.Period.End); {
		end := earlier(dayOf(start, start.Location()).End, in.grid.Period.End)
		row, day := dayRow{Day: start}, site.Span{Start: start.Sub(in.Origin), End: end.Sub(in.Origin)}
		for k := in.StepAt(day.Start); k < in.StepsTo(day.End); k++ {
			weight := in.Overlap(day, k).Hours() / day.Length().Hours() / float64(in.Nodes)
			row.Load += weight * r.busyNodes[k]
			row.LoggedLoad += weight * in.loggedBusy(k)
		}
		first := next
		for ; next < len(jobs) && jobs[next].Submit < day.End; next++ {
			row.Wait += in.wait(r, next)
			row.LoggedWait += in.loggedWait(next)
		}
		perHour := float64(next-first) * time.Hour.Seconds()
		row.Wait, row.LoggedWait = row.Wait/perHour, row.LoggedWait/perHour
		rows, start = append(rows, row), end
	}
	return rows
}
