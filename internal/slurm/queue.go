package slurm

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// queueFields are squeue's names of the fields that are read, each with where it goes.
var queueFields = []struct {
	name string
	set  func(*Job, string) error
}{
	{"JobArrayID", setID},
	{"JobID", text(func(j *Job) *string { return &j.RawID })},
	{"State", text(func(j *Job) *string { return &j.State })},
	{"SubmitTime", instant(func(j *Job) *time.Time { return &j.Submit })},
	{"EligibleTime", instant(func(j *Job) *time.Time { return &j.Eligible })},
	{"StartTime", instant(func(j *Job) *time.Time { return &j.Start })},
	{"Deadline", instant(func(j *Job) *time.Time { return &j.Deadline })},
	{"TimeLimit", func(j *Job, s string) error { j.Limit = duration(s); return nil }},
	{"TimeUsed", func(j *Job, s string) error { j.Elapsed = duration(s); return nil }},
	{"NumNodes", count(func(j *Job) *int { return &j.Nodes })},
	{"NumCPUs", count(func(j *Job) *int { return &j.Cores })},
	{"RestartCnt", count(func(j *Job) *int { return &j.Restarts })},
	{"tres-alloc", func(j *Job, s string) error { j.GPUs = gpus(s); return nil }},
	{"OverSubscribe", func(j *Job, s string) error { j.Exclusive = s == "NO"; return nil }},
	// Reason would not do: it is None for a moment after any update.
	{"PriorityLong", func(j *Job, s string) error { j.Held = s == "0" && j.State == Pending; return nil }},
	{"Reason", func(j *Job, s string) error { j.Limited = j.State == Pending && isLimit(s); return nil }},
	{"BatchFlag", func(j *Job, s string) error { j.Interactive = s == "0"; return nil }},
	{"Reservation", text(func(j *Job) *string { return &j.Reservation })},
	{"Dependency", text(func(j *Job) *string { return &j.Dependency })},
	{"UserName", text(func(j *Job) *string { return &j.User })},
	{"Account", text(func(j *Job) *string { return &j.Account })},
	{"Partition", text(func(j *Job) *string { return &j.Partition })},
	{"QOS", text(func(j *Job) *string { return &j.QOS })},
	{"Comment", text(func(j *Job) *string { return &j.Comment })},
	{"Name", text(func(j *Job) *string { return &j.Name })},
}

// Queue reads the whole queue, with hidden partitions, and with each task of an array as a job.
// It fails if the controller does not answer, or might be hiding jobs from this user.
//
// Slurm 22.05 leaves out the last task of a pending range with a step, such as 2-400:2.
// That task is then not deferred. One that was deferred has a record of its own, and is listed.
func (c *Client) Queue(ctx context.Context) (Queue, error) {
	cluster, err := c.Cluster(ctx)
	if err != nil {
		return Queue{}, err
	}
	queue, delimiter := Queue{Cluster: cluster, Time: c.Now().UTC().Truncate(time.Second)}, newDelimiter()
	format := make([]string, len(queueFields))
	for i, field := range queueFields {
		format[i] = field.name + ":0" + delimiter // a width of 0 cuts nothing off
	}
	reply, err := c.output(ctx, Command{
		Program: "squeue", Args: []string{"--all", "--array", "--local", "--noconvert"},
		// Other users can read a program's arguments, but not its environment.
		Env: []string{"SQUEUE_FORMAT2=" + strings.Join(format, ","), "SLURM_BITSTR_LEN=0"},
	})
	if err != nil {
		return Queue{}, err
	}
	queue.Jobs = make([]Job, 0, strings.Count(reply, delimiter)/len(queueFields))
	err = eachRow("squeue", reply, delimiter, len(queueFields), func(fields []string) error {
		queue.Jobs = append(queue.Jobs, Job{})
		return queue.Jobs[len(queue.Jobs)-1].read(fields)
	})
	if err != nil {
		return Queue{}, err
	}
	slices.SortFunc(queue.Jobs, func(a, b Job) int {
		return cmp.Or(a.Submit.Compare(b.Submit), compareIDs(a.ID, b.ID))
	})
	return queue, nil
}

// compareIDs orders by job number, and then by task.
func compareIDs(a, b string) int {
	jobA, taskA, _ := strings.Cut(a, "_")
	jobB, taskB, _ := strings.Cut(b, "_")
	return cmp.Or(len(jobA)-len(jobB), strings.Compare(jobA, jobB), len(taskA)-len(taskB), strings.Compare(taskA, taskB))
}

func (j *Job) read(fields []string) error {
	for i, field := range queueFields {
		if err := field.set(j, fields[i]); err != nil {
			return fmt.Errorf("cannot read %s from %s", field.name, excerpt(fields[i]))
		}
	}
	if j.State == Pending {
		j.Start = time.Time{} // it was the scheduler's estimate
	}
	return nil
}

// limitReasons begin the reasons for which a job would not start even on an idle cluster.
var limitReasons = strings.Fields("JobArrayTaskLimit QOS Assoc Max Account Partition Invalid ReqNodeNotAvail BadConstraints Licenses Reservation")

func isLimit(reason string) bool {
	return slices.ContainsFunc(limitReasons, func(prefix string) bool { return strings.HasPrefix(reason, prefix) })
}

var jobID = regexp.MustCompile(`^\d+(?:[_+]\d+)?$`)

func setID(j *Job, s string) error {
	if !jobID.MatchString(s) {
		return strconv.ErrSyntax
	}
	j.ID = strings.Clone(s)
	return nil
}

func text(field func(*Job) *string) func(*Job, string) error {
	return func(j *Job, s string) error {
		if s != "(null)" {
			*field(j) = strings.Clone(s) // or one job would keep the whole reply in memory
		}
		return nil
	}
}

func instant(field func(*Job) *time.Time) func(*Job, string) error {
	return func(j *Job, s string) error {
		if s == "N/A" || s == "Unknown" || s == "None" || s == "NONE" {
			return nil
		}
		seconds, err := strconv.ParseInt(s, 10, 64)
		*field(j) = time.Unix(seconds, 0).UTC()
		return err
	}
}

// count reads a number, or the lower end of a range such as 2-4.
func count(field func(*Job) *int) func(*Job, string) error {
	return func(j *Job, s string) (err error) {
		least, _, _ := strings.Cut(s, "-")
		*field(j), err = strconv.Atoi(least)
		return err
	}
}

// unlimited is how Slurm may show no time limit, once a job has started.
const unlimited = "365-00:00:00"

// duration reads [[days-]hours:]minutes:seconds. Words such as UNLIMITED and NOT_SET give 0.
func duration(s string) time.Duration {
	if s == unlimited {
		return 0
	}
	var days, seconds int
	if before, after, found := strings.Cut(s, "-"); found {
		days, _ = strconv.Atoi(before)
		s = after
	}
	for part := range strings.SplitSeq(s, ":") {
		n, _ := strconv.Atoi(part)
		seconds = 60*seconds + n
	}
	return time.Duration(86400*days+seconds) * time.Second
}

// gpus counts those in a list such as cpu=16,gres/gpu=2,gres/gpu:a100=2. A site may track the total, the types or both.
func gpus(tres string) int {
	var total, typed int
	for entry := range strings.SplitSeq(tres, ",") {
		name, value, _ := strings.Cut(entry, "=")
		if name == "gres/gpu" {
			total, _ = strconv.Atoi(value)
		} else if strings.HasPrefix(name, "gres/gpu:") {
			n, _ := strconv.Atoi(value)
			typed += n
		}
	}
	return cmp.Or(total, typed)
}
