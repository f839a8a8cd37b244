package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

const joulesPerKWh = 3.6e6

var jobColumns = []Column{
	{Name: "id", Synonyms: []string{"job_id", "job", "task_id"}},
	{Name: "submit", Type: Time, Required: true, Synonyms: []string{"submit_time", "submitted", "submitted_at", "submission_time", "arrival", "arrival_time"}},
	{Name: "eligible", Type: Time, Synonyms: []string{"eligible_time"}},
	{Name: "start", Type: Time, Synonyms: []string{"start_time", "started", "started_at"}},
	{Name: "end", Type: Time, Synonyms: []string{"end_time", "ended", "ended_at", "finished", "finished_at"}},
	{Name: "wait_s", Type: Duration, Synonyms: []string{"wait", "wait_time"}},
	{Name: "run_s", Type: Duration, Synonyms: []string{"run", "run_time", "runtime", "work_s", "work", "duration", "elapsed"}},
	{Name: "limit_s", Type: Duration, Blanks: noLimit, Synonyms: []string{"limit", "time_limit", "timelimit", "requested_time", "walltime"}},
	{Name: "nodes", Type: Number, Synonyms: []string{"node_count", "num_nodes", "nnodes"}},
	{Name: "cores", Type: Number, Synonyms: []string{"cpus", "ncpus", "num_cores", "num_cpus", "processors"}},
	{Name: "gpus", Type: Number, Synonyms: []string{"ngpus", "num_gpus"}},
	{Name: "energy_j", Type: Number, Synonyms: []string{"energy"}, Units: map[string]float64{"j": 1, "kj": 1e3, "wh": joulesPerKWh / 1e3, "kwh": joulesPerKWh}},
	{Name: "state", Synonyms: []string{"job_state", "status"}},
	{Name: "user", Synonyms: []string{"user_id", "user_name", "owner"}},
	{Name: "account", Synonyms: []string{"project", "group"}},
	{Name: "partition", Synonyms: []string{"queue"}},
	{Name: "qos"}, {Name: "comment"},
}

func readJobTable(ctx context.Context, file param.File, options TableOptions, note func(string)) (JobLog, error) {
	table, err := ReadTable(ctx, file, options, jobColumns, note)
	if err != nil {
		return JobLog{}, err
	}
	if !table.Has("run_s") && (!table.Has("start") || !table.Has("end")) {
		return JobLog{}, fmt.Errorf("%s: the table does not say how long jobs ran; it needs a column run_s, or start and end; "+
			"if one has another name, set columns: {run_s: NAME}", file.Name)
	}
	ids, err := table.IDs()
	if err != nil {
		return JobLog{}, err
	}
	log := JobLog{Format: JobTable, Origin: table.Times("submit")[0], Jobs: make([]LoggedJob, 0, table.Len())}
	for row := range table.Len() {
		switch job, err := tabledJob(table, row, cmp.Or(ids[row], strconv.Itoa(row+1))); {
		case err != nil:
			return JobLog{}, table.Errorf(row, "job %q %w", job.ID, err)
		case job.RunS == 0:
			log.Skipped++
		default:
			log.Jobs = append(log.Jobs, job)
		}
	}
	if len(log.Jobs) == 0 {
		return JobLog{}, fmt.Errorf("%s: the table has no job that ran (%d skipped)", file.Name, log.Skipped)
	}
	if log.Skipped > 0 {
		Noter(file, note)("skipped %d of %d jobs, which have no run time", log.Skipped, table.Len())
	}
	return log, nil
}

func tabledJob(t *Table, row int, id string) (LoggedJob, error) {
	text := func(name string) string { return cellOf(t.Texts(name), row) }
	when := func(name string) time.Time { return cellOf(t.Times(name), row) }
	job := LoggedJob{
		ID: id, Submit: when("submit"), Eligible: when("eligible"), Start: when("start"), State: TaskState(text("state")),
		RunS: t.NumberOr("run_s", row, 0), LimitS: t.NumberOr("limit_s", row, 0), EnergyJ: t.NumberOr("energy_j", row, 0),
		User: text("user"), Account: text("account"), Partition: text("partition"), QOS: text("qos"), Comment: text("comment"),
	}
	if job.Start.IsZero() && !t.Missing("wait_s", row) {
		job.Start = job.Submit.Add(seconds(max(-1, min(t.Numbers("wait_s")[row], maxWorkS))))
	}
	if t.Missing("run_s", row) && !job.Start.IsZero() && !when("end").IsZero() {
		job.RunS = when("end").Sub(job.Start).Seconds()
	}
	for i, count := range []*int{&job.Nodes, &job.Cores, &job.GPUs} {
		name := [...]string{"nodes", "cores", "gpus"}[i]
		value := t.NumberOr(name, row, 0)
		if value < 0 || value > math.MaxInt32 || value != math.Trunc(value) {
			return job, fmt.Errorf("has %g %s, and a whole number from 0 is needed", value, name)
		}
		*count = int(value)
	}
	switch {
	case job.RunS < 0 || job.RunS > maxWorkS:
		return job, fmt.Errorf("has a run time of %g s; it must be from 0 to %g", job.RunS, float64(maxWorkS))
	case job.LimitS < 0 || job.EnergyJ < 0:
		return job, errors.New("has a negative time limit or energy")
	case !job.Start.IsZero() && job.Start.Before(job.Submit):
		return job, errors.New("starts before it is submitted")
	}
	return job, nil
}
