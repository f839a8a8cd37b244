package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

// jobReader turns the rows of a table with jobColumns into jobs.
type jobReader struct {
	JobLog
	*tableReader
	table                               *Table
	zone                                *time.Location
	runs                                map[string][]int // the jobs under each ID
	misfits                             [3]int           // the jobs whose run time, limit and energy are implausible
	requested                           [3]bool          // whether the column of nodes, cores or GPUs holds only requests
	sacctsID, sacctsUser                bool             // whether those columns have the very headers that sacct gives them
	steps, idle, repeats, reruns, early int
}

// stepID matches a step of a job, of an array's task or of a heterogeneous job's component. A plus ends what sacct cut short.
var stepID = regexp.MustCompile(`^\d+(?:_\d+|\+\d+)?\.(?:\d+|batch|extern|interactive|\w*\+\d*)$`)

// isStep tells Slurm's steps from the jobs of other schedulers, such as 7.1 and 7.server, and from 7.0 as pandas writes 7.
func (r *jobReader) isStep(row int, id string) bool {
	if parent, step, dotted := strings.Cut(id, "."); dotted {
		return stepID.MatchString(id) && (r.runs[parent] != nil || !cell.IsDigit(step[0]) ||
			r.sacctsID && (step != "0" || !strings.HasSuffix(r.table.Texts("id")[0], ".0")))
	}
	// With no ID, or one that a spreadsheet has rounded, a step still shows: it follows its job, has no user and never waits.
	t := r.table
	return r.sacctsUser && t.Texts("user")[row] == "" && len(r.Jobs) > 0 && r.Jobs[len(r.Jobs)-1].User != "" &&
		(!t.Has("id") || r.runs[id] != nil) && (!t.Has("submit") || !t.Has("start") || t.Times("submit")[row].Equal(t.Times("start")[row]))
}

func (r *jobReader) take(row int) error {
	id := cmp.Or(cellOf(r.table.Texts("id"), row), strconv.Itoa(row+1))
	if r.isStep(row, id) {
		r.steps++
		return nil
	}
	switch job, err := r.job(row, id); {
	case err != nil:
		return fmt.Errorf("job %q %w", id, err)
	case job.RunS == 0:
		r.idle++
	default:
		r.add(job)
	}
	return nil
}

// add keeps each run of a requeued job, and each job of a reused ID, under an ID of its own.
func (r *jobReader) add(job LoggedJob) {
	runs := r.runs[job.ID]
	for _, i := range runs[max(len(runs)-100, 0):] {
		if earlier := &r.Jobs[i]; earlier.Submit.Equal(job.Submit) && earlier.Start.Equal(job.Start) && earlier.User == job.User {
			// Exports for adjoining periods both list a job that spans their border, the first as still running.
			if r.repeats++; job.RunS >= earlier.RunS {
				job.ID = earlier.ID
				*earlier = job
			}
			return
		}
	}
	if r.runs[job.ID] = append(runs, len(r.Jobs)); len(runs) > 0 {
		job.ID, r.reruns = fmt.Sprintf("%s#%d", job.ID, len(runs)+1), r.reruns+1
	}
	r.Jobs = append(r.Jobs, job)
}

func (r *jobReader) job(row int, id string) (LoggedJob, error) {
	t := r.table
	text := func(name string) string { return cellOf(t.Texts(name), row) }
	when := func(name string) time.Time { return cellOf(t.Times(name), row) }
	job := LoggedJob{
		ID: id, Submit: cmp.Or(when("submit"), when("eligible"), when("start")), Eligible: when("eligible"), Deadline: when("deadline"),
		State: TaskState(text("state")), LimitS: t.NumberOr("limit_s", row, 60*t.NumberOr("time_limit_raw", row, 0)),
		User: text("user"), Account: text("account"), Partition: text("partition"), QOS: text("qos"), Comment: text("comment"),
	}
	span := 0.0
	if job.Start = r.following(job.Submit, when("start")); !job.Start.IsZero() && !when("end").IsZero() {
		span = r.following(job.Start, when("end")).Sub(job.Start).Seconds() - t.NumberOr("suspended", row, 0)
	} else if job.Start.IsZero() && !t.Missing("wait_s", row) {
		job.Start = job.Submit.Add(seconds(max(-1, min(t.Numbers("wait_s")[row], maxWorkS))))
	}
	switch job.RunS = t.NumberOr("run_s", row, span); {
	case job.RunS < 0 || job.RunS > maxWorkS:
		return job, fmt.Errorf("has a run time of %g s; it must be from 0 to %g", job.RunS, float64(maxWorkS))
	case job.RunS > 0 && job.Submit.IsZero():
		return job, errors.New("ran, and has no submit time")
	case job.Start.IsZero() || !job.Start.Before(job.Submit):
	case !r.sacctsID:
		return job, errors.New("starts before it is submitted")
	default: // on a local clock whose zone is not given
		job.Start, r.early = job.Submit, r.early+1
	}
	err := r.setResources(&job, row)
	r.countMisfits(job, span)
	return job, err
}

// following moves a time that precedes another to the second pass of an hour that the clock repeats, if it lies in one.
func (r *jobReader) following(earlier, t time.Time) time.Time {
	if later := t.Add(time.Hour); t.Before(earlier) && later.In(r.zone).Hour() == t.In(r.zone).Hour() {
		return later
	}
	return t
}

func (r *jobReader) countMisfits(job LoggedJob, span float64) {
	const apart, overrun, leastWatts = 30, 2, 1 // minutes are 60 apart from seconds
	for i, misfit := range [...]bool{
		span > 0 && max(span/job.RunS, job.RunS/span) > apart,
		job.LimitS > 0 && job.RunS > overrun*job.LimitS,
		job.EnergyJ > 0 && job.EnergyJ < leastWatts*job.RunS*float64(max(job.Nodes, 1)),
	} {
		if misfit && job.RunS > 0 {
			r.misfits[i]++
		}
	}
}

var jobCounts = []string{"nodes", "cores", "gpus"}

// setResources reads the counts, and fills in from a list such as cpu=16,gres/gpu=2,node=1 what they lack or only request.
func (r *jobReader) setResources(job *LoggedJob, row int) error {
	var listed [4]float64
	typedGPUs := 0.0
	for entry := range strings.SplitSeq(cellOf(r.table.Texts("alloc_tres"), row), ",") {
		name, text, _ := strings.Cut(entry, "=")
		if i := slices.Index([]string{"node", "cpu", "gres/gpu", "energy"}, name); i >= 0 {
			listed[i] = slurmNumber(text, [...]float64{1024, 1024, 1024, 1000}[i])
		} else if strings.HasPrefix(name, "gres/gpu:") { // counted in gres/gpu too, where the site tracks that
			typedGPUs += slurmNumber(text, 1024)
		}
	}
	listed[2] = cmp.Or(listed[2], typedGPUs)
	for i, count := range []*int{&job.Nodes, &job.Cores, &job.GPUs} {
		value := r.table.NumberOr(jobCounts[i], row, listed[i])
		if listed[i] > 0 && r.requested[i] {
			value = listed[i]
		}
		if value < 0 || value > math.MaxInt32 || value != math.Trunc(value) {
			return fmt.Errorf("has %g %s, and a whole number from 0 is needed", value, jobCounts[i])
		}
		*count = int(value)
	}
	const noValue = 1e18 // Slurm's marks for "none" are the largest 64-bit numbers
	if job.EnergyJ = r.table.NumberOr("energy_j", row, listed[3]); !(job.EnergyJ < noValue) {
		job.EnergyJ = 0
	}
	if job.LimitS < 0 || job.EnergyJ < 0 {
		return errors.New("has a negative time limit or energy")
	}
	return nil
}

// slurmNumber reads 12 or, as sacct shortens it without --noconvert, 1.50K. It is NaN for other text.
func slurmNumber(text string, kilo float64) float64 {
	digits := strings.TrimRight(text, "KMGTP")
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || len(text) > len(digits)+1 {
		return math.NaN()
	}
	return math.Round(number * math.Pow(kilo, float64(1+strings.IndexByte("KMGTP", text[len(text)-1]))))
}

// inFull returns a function that writes out the numbers that sacct has shortened.
func inFull(kilo float64) func(string) string {
	return func(text string) string {
		if text == "" || cell.IsDigit(text[len(text)-1]) || math.IsNaN(slurmNumber(text, kilo)) {
			return text
		}
		return strconv.FormatFloat(slurmNumber(text, kilo), 'f', 0, 64)
	}
}

func (r *jobReader) report() {
	if !r.table.Has("submit") {
		r.say("there is no field Submit, so jobs arrive when they became eligible, or else when they started")
	}
	counted := func(count int, noun, sentence string) {
		if count > 0 {
			r.say(sentence, cell.Count(count, noun))
		}
	}
	counted(r.steps, "job step", "skipped %s, whose time is part of their jobs'")
	counted(r.idle, "job", "skipped %s with no run time: pending, cancelled before the start, or with no end yet")
	counted(r.early, "start", "moved %s from before the submission to it; check timezone")
	counted(r.repeats, "row", "skipped %s that listed the same run again")
	counted(r.reruns, "further run", "kept %s of a requeued job or a reused ID, named as in 7#2")
	if slices.ContainsFunc(r.Jobs, func(job LoggedJob) bool { return job.State.Phase() == Running }) {
		r.say("jobs that were still running count with their run time so far")
	}
	if r.Format == Sacct && !slices.ContainsFunc(r.Jobs, func(job LoggedJob) bool { return job.Nodes > 0 }) {
		r.say("the jobs' nodes are not stated; add NNodes or AllocTRES to sacct's fields")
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
