package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/sacct"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/base/param"
)

var noLimit = []string{"unlimited", "partition_limit", "invalid"}

// sacctColumns has the names of taskColumns where they mean the same, since the option columns uses those.
var sacctColumns = []Column{
	{Name: "id", Required: true, Synonyms: []string{"JobID", "JobIDRaw"}},
	{Name: "arrival", Type: Time, Synonyms: []string{"Submit", "submit_time", "submitted"}},
	{Name: "eligible", Type: Time}, {Name: "start", Type: Time}, {Name: "end", Type: Time}, {Name: "deadline", Type: Time},
	{Name: "work_s", Type: Duration, Synonyms: []string{"ElapsedRaw", "Elapsed"}, Blanks: []string{"invalid"}},
	{Name: "suspended", Type: Duration},
	{Name: "time_limit", Type: Duration, Blanks: noLimit},
	{Name: "time_limit_raw", Type: Number, Blanks: noLimit}, // in minutes
	{Name: "nodes", Synonyms: []string{"NNodes", "AllocNodes", "ReqNodes"}},
	{Name: "ncpus", Synonyms: []string{"AllocCPUS", "ReqCPUS"}},
	{Name: "alloc_tres", Synonyms: []string{"ReqTRES"}},
	{Name: "consumed_energy_raw", Synonyms: []string{"ConsumedEnergy"}},
	{Name: "state"}, {Name: "user", Synonyms: []string{"UID"}},
	{Name: "account"}, {Name: "partition"}, {Name: "qos"}, {Name: "comment"},
}

func readSacct(ctx context.Context, file param.File, options TableOptions, note func(string)) (JobLog, error) {
	table, err := sacctTable(ctx, file, options, note)
	if errors.Is(err, sheet.ErrNoRows) {
		return JobLog{}, fmt.Errorf("%w; sacct lists only today's jobs, and your own, unless it is given -S and -a", err)
	} else if err != nil {
		return JobLog{}, err
	}
	r := sacctReader{table: table, jobs: make([]LoggedJob, 0, table.Len()), runs: map[string][]int{}}
	for row := range table.Len() {
		if err := r.take(row); err != nil {
			return JobLog{}, table.Errorf(row, "%w", err)
		}
	}
	skipped := r.steps + r.idle + r.repeats
	if len(r.jobs) == 0 {
		return JobLog{}, fmt.Errorf("%s: the log has no job that ran (%d skipped)", file.Name, skipped)
	}
	r.report(Noter(file, note))
	first := slices.MinFunc(r.jobs, func(a, b LoggedJob) int { return a.Submit.Compare(b.Submit) })
	return JobLog{Format: Sacct, Origin: first.Submit, Jobs: r.jobs, Skipped: skipped}, nil
}

func sacctTable(ctx context.Context, file param.File, options TableOptions, note func(string)) (*Table, error) {
	sheets, err := sacct.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	r, err := findTable(file, sheets, options, sacctColumns, note)
	if err != nil {
		return nil, err
	}
	// With columns: {deadline: End}, that field still is the end too.
	wants, _ := wantsOf(sacctColumns, nil)
	unmapped, _ := r.found.Match(wants, nil)
	for i, match := range unmapped {
		if r.matches[i].Column < 0 {
			r.matches[i] = match
		}
	}
	table, err := r.read(ctx, sacctColumns)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc([]string{"arrival", "eligible", "start"}, table.Has) || !table.Has("work_s") && (!table.Has("start") || !table.Has("end")) {
		return nil, fmt.Errorf("%s: this output of sacct does not say when jobs were submitted and how long they ran; export them with: %s", file.Name, sacct.Command)
	}
	if !table.Has("arrival") {
		r.say("there is no field Submit, so jobs arrive when they became eligible, or else when they started")
	}
	return table, nil
}

type sacctReader struct {
	table                        *Table
	jobs                         []LoggedJob
	runs                         map[string][]int // the jobs under each ID
	steps, idle, repeats, reruns int
}

// stepID matches a step of a job, of an array's task or of a heterogeneous job's component.
var stepID = regexp.MustCompile(`^\d+(?:_\d+|\+\d+)?\.`)

func (r *sacctReader) take(row int) error {
	if id := r.table.Texts("id")[row]; strings.Contains(id, ".") && stepID.MatchString(id) {
		r.steps++
		return nil
	}
	switch job, err := r.job(row); {
	case err != nil:
		return err
	case job.RunS == 0:
		r.idle++
	default:
		r.add(job)
	}
	return nil
}

// add keeps each run of a requeued job, and each job of a reused ID, under an ID of its own.
func (r *sacctReader) add(job LoggedJob) {
	runs := r.runs[job.ID]
	for _, i := range runs[max(len(runs)-100, 0):] {
		if earlier := &r.jobs[i]; earlier.Submit.Equal(job.Submit) && earlier.Start.Equal(job.Start) && earlier.User == job.User {
			// Exports for adjoining periods both list a job that spans their border, the first as still running.
			if r.repeats++; job.RunS >= earlier.RunS {
				job.ID = earlier.ID
				*earlier = job
			}
			return
		}
	}
	if r.runs[job.ID] = append(runs, len(r.jobs)); len(runs) > 0 {
		job.ID, r.reruns = fmt.Sprintf("%s#%d", job.ID, len(runs)+1), r.reruns+1
	}
	r.jobs = append(r.jobs, job)
}

func (r *sacctReader) job(row int) (LoggedJob, error) {
	t := r.table
	text := func(name string) string { return cellOf(t.Texts(name), row) }
	when := func(name string) time.Time { return cellOf(t.Times(name), row) }
	job := LoggedJob{
		ID: text("id"), Submit: cmp.Or(when("arrival"), when("eligible"), when("start")), Eligible: when("eligible"), Start: when("start"),
		Deadline: when("deadline"), RunS: t.NumberOr("work_s", row, 0), State: TaskState(text("state")),
		LimitS: t.NumberOr("time_limit", row, 60*t.NumberOr("time_limit_raw", row, 0)),
		User:   text("user"), Account: text("account"), Partition: text("partition"), QOS: text("qos"), Comment: text("comment"),
	}
	if t.Missing("work_s", row) && !job.Start.IsZero() && !when("end").IsZero() {
		job.RunS = when("end").Sub(job.Start).Seconds() - t.NumberOr("suspended", row, 0)
	}
	if !job.Start.IsZero() && job.Start.Before(job.Submit) { // as in the hour that a local clock repeats
		job.Start = job.Submit
	}
	switch {
	case job.RunS < 0 || job.RunS > maxWorkS || job.LimitS < 0:
		return job, fmt.Errorf("job %s has an impossible run time or time limit", job.ID)
	case job.RunS > 0 && job.Submit.IsZero():
		return job, fmt.Errorf("job %s ran, and has no submit time", job.ID)
	}
	return job, job.setResources(text("alloc_tres"), text("nodes"), text("ncpus"), text("consumed_energy_raw"))
}

// setResources reads a list such as cpu=16,gres/gpu=2,node=1. A field of its own comes before the list.
func (j *LoggedJob) setResources(tres, nodes, cores, energy string) (err error) {
	number := func(text string, base float64) float64 {
		value, ok := slurmNumber(text, base)
		if !ok {
			err = fmt.Errorf("job %s has %s where a count is needed", j.ID, cell.Quote(text))
		}
		return value
	}
	count := func(text string) int { return int(min(math.Round(number(text, 1024)), math.MaxInt32)) }
	typedGPUs := 0
	for entry := range strings.SplitSeq(tres, ",") {
		switch name, value, _ := strings.Cut(entry, "="); {
		case name == "node":
			nodes = cmp.Or(nodes, value)
		case name == "cpu":
			cores = cmp.Or(cores, value)
		case name == "energy":
			energy = cmp.Or(energy, value)
		case name == "gres/gpu":
			j.GPUs = count(value)
		case strings.HasPrefix(name, "gres/gpu:"): // counted in gres/gpu too, where the site tracks that
			typedGPUs += count(value)
		}
	}
	j.Nodes, j.Cores, j.GPUs = count(nodes), count(cores), cmp.Or(j.GPUs, typedGPUs)
	const noValue = 1e18 // Slurm's marks for "none" are the largest 64-bit numbers
	if joules := number(energy, 1000); joules < noValue {
		j.EnergyJ = joules
	}
	return err
}

// slurmNumber reads 12 or, as sacct shortens it without --noconvert, 1.50K.
func slurmNumber(text string, base float64) (float64, bool) {
	if cell.Missing(text) {
		return 0, true
	}
	power := 1 + strings.IndexByte("KMGTP", text[len(text)-1])
	number, err := strconv.ParseFloat(text[:len(text)-min(power, 1)], 64)
	return number * math.Pow(base, float64(power)), err == nil && number >= 0 && number < 1e20
}

func (r *sacctReader) report(say func(string, ...any)) {
	if r.steps > 0 {
		say("skipped %s, whose time is part of their jobs'", cell.Count(r.steps, "job step"))
	}
	if r.idle > 0 {
		say("skipped %s with no run time: pending, or cancelled before the start", cell.Count(r.idle, "job"))
	}
	if r.repeats > 0 {
		say("skipped %s that listed the same run again", cell.Count(r.repeats, "row"))
	}
	if r.reruns > 0 {
		say("kept %s of a requeued job or a reused ID, named as in 7#2", cell.Count(r.reruns, "further run"))
	}
	if slices.ContainsFunc(r.jobs, func(job LoggedJob) bool { return job.State.Phase() == Running }) {
		say("jobs that were still running count with their run time so far")
	}
	if !slices.ContainsFunc(r.jobs, func(job LoggedJob) bool { return job.Nodes > 0 }) {
		say("the jobs' nodes are not stated; add NNodes or AllocTRES to sacct's fields")
	}
}

// noteSharedNodes counts the jobs that had fewer cores on each node than others in their partition.
func noteSharedNodes(jobs []LoggedJob, say func(string, ...any)) {
	most, small := map[string]int{}, 0
	for _, job := range jobs {
		most[job.Partition] = max(most[job.Partition], job.Cores/max(job.Nodes, 1))
	}
	for _, job := range jobs {
		if job.Cores < job.Nodes*most[job.Partition] {
			small++
		}
	}
	if small > 0 {
		say("a task takes whole nodes, which overstates the energy of %s that had only some of their cores", cell.Count(small, "job"))
	}
}
