package grid

import (
	"math"

	"github.com/wattflow/wattflow/internal/study"
)

// metrics is a row of the trials table.
type metrics struct {
	MakespanS       float64 `col:"makespan_s" doc:"end of the last attempt, from time 0" better:"lower" bound:"makespan_bound_s"`
	MakespanBoundS  float64 `col:"makespan_bound_s" doc:"no schedule of these jobs ends sooner"`
	MeanCompletionS float64 `col:"mean_completion_s" doc:"mean of end minus arrival, over the jobs done" better:"lower"`
	MeanWaitS       float64 `col:"mean_wait_s" doc:"mean time in the queue, over the jobs done" better:"lower"`
	Cost            float64 `col:"cost" doc:"run time times price, over all attempts" better:"lower"`
	MeanTrust       float64 `col:"mean_trust" doc:"mean trust of the resource that finished a job" better:"higher"`
	Utilisation     float64 `col:"utilisation" doc:"share of the resources' time present, up to the makespan, spent on attempts"`
	Failures        int     `col:"failures" doc:"attempts that failed" better:"lower"`
	Evictions       int     `col:"evictions" doc:"attempts cut short by a resource's leave" better:"lower"`
	LostWorkS       float64 `col:"lost_work_s" doc:"work, at speed 1, put into attempts that failed or were evicted" better:"lower"`
	Unserved        int     `col:"unserved" doc:"jobs never done, because no resource was left that could take them" better:"lower"`
	Jobs            int     `col:"jobs" doc:"jobs in the input, served or not"`
	EnergyKWh       float64 `col:"energy_kwh" doc:"run time times watts, over all attempts; null unless watts are given" better:"lower"`
}

type scheduleRow struct {
	Job      string  `col:"job" doc:"the job's id"`
	Resource string  `col:"resource" doc:"the resource's id"`
	StartS   float64 `col:"start_s" doc:"start of the attempt"`
	EndS     float64 `col:"end_s" doc:"end of the attempt"`
	Outcome  string  `col:"outcome" doc:"done, failed or evicted"`
	Score    float64 `col:"score" doc:"geometric mean of the pair's ability, trust and benefit; null if infinite"`
	ScoreSum float64 `col:"score_sum" doc:"sum of the pair's ability, trust and benefit; null if infinite"`
	ArrivalS float64 `col:"arrival_s" doc:"the job's first arrival"`
}

type resourceRow struct {
	Resource    string  `col:"resource" doc:"the resource's id"`
	Speed       float64 `col:"speed" doc:"work done per second; null with a matrix"`
	Trust       float64 `col:"trust" doc:"security times reliability, unless given outright"`
	Done        int     `col:"done" doc:"jobs that it finished"`
	Failures    int     `col:"failures" doc:"attempts that failed on it"`
	BusyS       float64 `col:"busy_s" doc:"time spent on attempts"`
	Utilisation float64 `col:"utilisation" doc:"share of its time present, up to the makespan, spent on attempts"`
	Cost        float64 `col:"cost" doc:"its busy time times its price"`
}

var (
	scheduleTable  = study.NewTable[scheduleRow]("schedule", "every attempt, in the order of the starts")
	resourcesTable = study.NewTable[resourceRow]("resources", "what each resource did")
)

const joulesPerKWh = 3.6e6

// measure scores a schedule that the referee has accepted. A mean over nothing is NaN, and so null.
func measure(in *instance, schedule []attempt, b bounds) (metrics, []resourceRow) {
	m := metrics{Jobs: len(in.jobs), Unserved: len(in.jobs)}
	used := make([]resourceRow, len(in.resources))
	ranS := make([]float64, len(in.jobs))
	for _, a := range schedule {
		j, r, u, length := &in.jobs[a.Job], &in.resources[a.Resource], &used[a.Resource], a.EndS-a.StartS
		m.MakespanS = max(m.MakespanS, a.EndS)
		u.BusyS += length
		if a.Outcome == done {
			m.Unserved--
			u.Done++
			m.MeanCompletionS += a.EndS - j.arrivalS
			m.MeanWaitS += max(0, a.StartS-j.arrivalS-ranS[a.Job])
			m.MeanTrust += r.trust
			continue
		}
		ranS[a.Job] += length
		m.LostWorkS += length * r.speed
		if a.Outcome == evicted {
			m.Evictions++
		} else {
			m.Failures++
			u.Failures++
		}
	}
	served := float64(m.Jobs - m.Unserved)
	m.MeanCompletionS, m.MeanWaitS, m.MeanTrust = m.MeanCompletionS/served, m.MeanWaitS/served, m.MeanTrust/served
	m.MakespanBoundS = b.given(m.Jobs - m.Unserved)
	m.addResources(in, used)
	return m, used
}

// addResources completes the resources' rows, and adds up what they used.
func (m *metrics) addResources(in *instance, used []resourceRow) {
	var busyS, presentS float64
	for row := range used {
		r, u := &in.resources[row], &used[row]
		present := max(0, min(in.stays[row].leaveS, m.MakespanS)-in.stays[row].joinS)
		u.Speed, u.Trust, u.Cost, u.Utilisation = r.speed, r.trust, u.BusyS*r.pricePerS, min(1, u.BusyS/present)
		if in.matrix {
			u.Speed = math.NaN()
		}
		m.Cost += u.Cost
		m.EnergyKWh += u.BusyS * r.watts / joulesPerKWh
		busyS, presentS = busyS+u.BusyS, presentS+present
	}
	m.Utilisation = min(1, busyS/presentS)
}

func detailTables(in *instance, schedule []attempt, used []resourceRow) []study.Rows {
	for row := range used {
		used[row].Resource = in.resourceID(int32(row))
	}
	rows := make([]scheduleRow, len(schedule))
	for i, a := range schedule {
		j := &in.jobs[a.Job]
		geometric, sum := scores(j, &in.resources[a.Resource])
		rows[i] = scheduleRow{in.jobID(a.Job), used[a.Resource].Resource, a.StartS, a.EndS, a.Outcome.String(), geometric, sum, j.arrivalS}
	}
	return []study.Rows{scheduleTable.Rows(rows), resourcesTable.Rows(used)}
}
