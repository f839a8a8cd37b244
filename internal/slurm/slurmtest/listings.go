package slurmtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
)

// Run answers a client's command. It is a slurm.Runner.
func (c *Cluster) Run(ctx context.Context, command slurm.Command) (slurm.Output, error) {
	return c.runAs(ctx, operatorUID, command)
}

func (c *Cluster) runAs(ctx context.Context, uid int, command slurm.Command) (slurm.Output, error) {
	if err := ctx.Err(); err != nil {
		return slurm.Output{}, err
	}
	defer c.lock()()
	c.settle()
	c.calls++
	switch {
	case setting(command.Env, "SLURM_TIME_FORMAT") != "%s":
		return failure("the fake prints times only as epochs"), nil
	case command.Program == "sacct":
		return c.sacct(command.Args), nil
	case c.down:
		return failure("slurm_load_jobs error: Unable to contact slurm controller (connect failure)"), nil
	case command.Program == "squeue":
		return c.squeue(setting(command.Env, "SQUEUE_FORMAT2")), nil
	case len(command.Args) > 0:
		return c.scontrol(uid, command.Args), nil
	}
	var all slurm.Output
	for line := range strings.Lines(command.Stdin) {
		out := c.scontrol(uid, strings.Fields(line))
		all.Stderr, all.ExitCode = all.Stderr+out.Stderr, max(all.ExitCode, out.ExitCode)
	}
	return all, nil
}

func failure(format string, args ...any) slurm.Output {
	return slurm.Output{Stderr: fmt.Sprintf(format+"\n", args...), ExitCode: 1}
}

// setting returns the value of name=value in a list.
func setting(list []string, name string) string {
	for _, entry := range list {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

func (c *Cluster) squeue(format string) slurm.Output {
	var names []string
	var delimiter string
	for field := range strings.SplitSeq(format, ",") {
		name, suffix, _ := strings.Cut(field, ":0")
		names, delimiter = append(names, name), suffix
	}
	return table(names, delimiter, c.queue, c.queueField)
}

func (c *Cluster) sacct(args []string) slurm.Output {
	from, to := parseTime(setting(args, "--starttime")), parseTime(setting(args, "--endtime"))
	first, _ := slices.BinarySearchFunc(c.ended, from, func(r record, t time.Time) int { return r.end.Compare(t) })
	var runs []*record
	for i := first; i < len(c.ended); i++ {
		runs = append(runs, &c.ended[i])
	}
	runs = slices.DeleteFunc(append(runs, c.queue...), func(r *record) bool { return r.Begin.IsZero() || r.Begin.After(to) })
	names := strings.Split(strings.ReplaceAll(setting(args, "--format"), "%30", ""), ",")
	return table(names, setting(args, "--delimiter"), runs, c.accountingField)
}

func table(names []string, delimiter string, rows []*record, field func(*record, string) string) slurm.Output {
	var text strings.Builder
	text.WriteString(strings.Join(names, delimiter) + delimiter + "\n")
	for _, r := range rows {
		for _, name := range names {
			text.WriteString(field(r, name))
			text.WriteString(delimiter)
		}
		text.WriteByte('\n')
	}
	return slurm.Output{Stdout: text.String()}
}

func (c *Cluster) queueField(r *record, name string) string {
	switch name {
	case "JobArrayID":
		return r.id
	case "JobID":
		return r.rawID
	case "SubmitTime":
		return formatTime(r.submit, "N/A")
	case "EligibleTime":
		return formatTime(r.Begin, "N/A")
	case "StartTime":
		return formatTime(cmp.Or(r.start, r.Begin), "N/A")
	case "Deadline":
		return formatTime(r.Deadline, "N/A")
	case "TimeUsed":
		return formatDuration(r.elapsed(c.now))
	case "NumCPUs":
		return strconv.Itoa(r.Cores)
	case "RestartCnt":
		return strconv.Itoa(r.restarts)
	case "OverSubscribe":
		return either(r.Nodes > 0, "NO", "OK")
	case "Reason":
		return either(r.state == slurm.Pending && c.throttled(r), "JobArrayTaskLimit", "None")
	case "BatchFlag":
		return "1"
	case "Reservation":
		return "(null)"
	case "PriorityLong":
		return either(r.Hold, "0", "1")
	case "Dependency":
		return cmp.Or(c.openDependency(r), "(null)")
	}
	return cmp.Or(r.commonField(name), "(null)")
}

func (c *Cluster) accountingField(r *record, name string) string {
	switch name {
	case "JobID":
		return r.id
	case "Submit":
		return formatTime(r.submit, "Unknown")
	case "Eligible":
		return formatTime(r.Begin, "Unknown")
	case "Start":
		return formatTime(r.start, either(r.end.IsZero(), "Unknown", "None"))
	case "End":
		return formatTime(r.end, "Unknown")
	case "ElapsedRaw":
		return strconv.Itoa(int(r.elapsed(c.now).Seconds()))
	case "ConsumedEnergyRaw":
		return "0"
	case "Timelimit":
		return either(r.Limit == 0, "365-00:00:00", fmt.Sprintf("%02d:%02d:00", int(r.Limit.Hours()), int(r.Limit.Minutes())%60))
	}
	return r.commonField(name)
}

func (r *record) commonField(name string) string {
	nodes := (r.Cores + CoresPerNode - 1) / CoresPerNode
	switch name {
	case "State":
		return r.state
	case "TimeLimit":
		return either(r.Limit == 0, "UNLIMITED", formatDuration(r.Limit))
	case "NumNodes", "NNodes":
		return strconv.Itoa(nodes)
	case "tres-alloc", "AllocTRES":
		return fmt.Sprintf("cpu=%d,node=%d", r.Cores, nodes) + either(r.GPUs > 0, ",gres/gpu="+strconv.Itoa(r.GPUs), "")
	case "UserName", "User":
		return r.User
	case "Account":
		return r.Account
	case "Partition":
		return r.Partition
	case "QOS":
		return r.QOS
	case "Comment":
		return r.Comment
	case "Name":
		return r.Name
	}
	panic("the fake Slurm has no field " + name)
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func formatTime(t time.Time, none string) string {
	return either(t.IsZero(), none, strconv.FormatInt(t.Unix(), 10))
}

func formatDuration(d time.Duration) string {
	s := int(d.Seconds())
	switch {
	case s >= 86400:
		return fmt.Sprintf("%d-%02d:%02d:%02d", s/86400, s/3600%24, s/60%60, s%60)
	case s >= 3600:
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}

// Epoch writes a time as scontrol and sbatch read it.
func Epoch(t time.Time) string { return fmt.Sprintf("uts%d", t.Unix()) }

// parseTime reads what Epoch wrote. Anything else, such as "now", is long past.
func parseTime(text string) time.Time {
	seconds, _ := strconv.ParseInt(strings.TrimPrefix(text, "uts"), 10, 64)
	return time.Unix(seconds, 0).UTC()
}
