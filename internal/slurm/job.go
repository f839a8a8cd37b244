package slurm

import (
	"strconv"
	"strings"
	"time"
)

// The states of a job that steering tells apart. Slurm has more, such as COMPLETING.
const (
	Pending   = "PENDING"
	Running   = "RUNNING"
	Suspended = "SUSPENDED"
)

// Job is a job, or one task of an array, in the queue. Times are whole seconds in UTC, or zero for none.
type Job struct {
	ID    string // 7; 15_3 for an array's task; 6+1 for a heterogeneous job's component
	RawID string // changes when a task is split off its array
	State string

	// These are text that users chose. A pending job's Partition may be a list, with commas.
	Name, User, Account, Partition, QOS, Comment string

	Submit   time.Time
	Eligible time.Time // the earliest start; may be zero while a hold, a dependency or an array's limit keeps it waiting
	Start    time.Time // zero while pending
	Deadline time.Time

	Limit   time.Duration // 0 if unlimited
	Elapsed time.Duration // without the time suspended

	Nodes, Cores, GPUs int
	Exclusive          bool // takes whole nodes, whatever Cores says while it is pending

	Interactive bool // from srun or salloc
	Reservation string

	Held       bool
	Limited    bool   // when last considered, it waited for something other than free nodes, such as a limit of its QOS
	Restarts   int    // requeues so far
	Dependency string // those still open, as in afterok:7(unfulfilled)
}

// Key names one run of a job, in the queue and in accounting.
func (j Job) Key() string { return Key(j.ID, j.Submit) }

// Key names one run of a job. The ID alone does not, since IDs wrap and a requeued job keeps its own.
// The mark that a job log adds to a repeated ID, as in 7#2, is ignored.
func Key(id string, submit time.Time) string {
	id, _, _ = strings.Cut(id, "#")
	return id + "@" + strconv.FormatInt(submit.Unix(), 10)
}

// Heterogeneous reports whether the job is a component that must start together with others.
func (j Job) Heterogeneous() bool { return strings.Contains(j.ID, "+") }

// Queue is every job that had not ended at one time.
type Queue struct {
	Cluster Cluster
	Time    time.Time // just before it was read
	Jobs    []Job     // by submission, and then by ID
}
