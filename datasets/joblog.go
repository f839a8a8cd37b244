package datasets

import (
	"context"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/sacct"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/base/param"
)

// The formats of a job log.
const (
	SWF   = "Standard Workload Format" // of the Parallel Workloads Archive (Chapin and others, 1999)
	Sacct = "Slurm accounting"
	// JobTable is a plain table, which only a JobSource reads as a log.
	JobTable = "table of jobs"
)

// SacctCommand exports a log with all that is read.
const SacctCommand = sacct.Command

// JobLog is a batch system's record of the jobs that ran.
type JobLog struct {
	Format  string
	Origin  time.Time   // SWF's UnixStartTime, or else 1970-01-01 UTC; sacct's first submission
	Zone    string      // SWF's TimeZoneString, or ""
	Jobs    []LoggedJob // at least one, in the file's order; IDs are distinct
	Skipped int         // jobs that never ran, and parts of others
	// The machine's size, if SWF's MaxNodes and MaxProcs state it.
	Nodes, Cores int
	// NodeMeters says that a job's energy is that of its whole nodes, as Slurm's is.
	NodeMeters bool
}

// LoggedJob is one run of a job. What the log does not say is zero.
type LoggedJob struct {
	ID               string
	Submit, Eligible time.Time // Eligible is when holds and dependencies let it start
	Start            time.Time // not before Submit
	Deadline         time.Time // only if the user names a column of them
	RunS, LimitS     float64   // RunS is above 0, and may exceed the limit
	// These are for the whole job. SWF has processors, which are Cores, and no nodes.
	Nodes, Cores, GPUs int
	EnergyJ            float64 // as metered
	State              TaskState
	// SWF's group is the Account, and its queue the QOS.
	User, Account, Partition, QOS, Comment string
}

// LogFormat returns SWF or Sacct, or "" for a file that is no job log.
func LogFormat(ctx context.Context, file param.File) (string, error) {
	switch head, err := sheet.Head(file); {
	case err != nil:
		return "", err
	case swfStart.Match(head):
		return SWF, nil
	case sacct.Is(ctx, file, head):
		return Sacct, nil
	}
	return "", nil
}

// ReadJobLog reads a log in one of the formats. What it skips and assumes goes to note.
func ReadJobLog(ctx context.Context, file param.File, format string, options TableOptions, note func(string)) (JobLog, error) {
	if format != SWF {
		return readJobs(ctx, file, format, options, note)
	}
	return readSWF(ctx, file, swfReader{}, note)
}

func noteUndated(log JobLog, say func(string, ...any)) {
	if log.Origin.Unix() == 0 {
		say("the log has no UnixStartTime, so its times count from 1970-01-01 UTC; the year option moves them")
	}
}
