// Package slurmtest gives tests a Slurm: a small fake with a clock of its own, or the real one of
// scripts/devslurm. The contract tests of package slurm hold the two to the same behaviour.
package slurmtest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
)

// CoresPerNode is the size of a node, as in scripts/devslurm.
const CoresPerNode = 8

// Job is a submission. Only what differs from a small job that may start at once needs to be set.
type Job struct {
	Name, Comment                 string
	User, Account, Partition, QOS string
	Begin, Deadline               time.Time
	Run                           time.Duration // how long it takes; a second by default
	Limit                         time.Duration // unlimited by default
	Nodes                         int           // whole nodes
	Cores                         int           // otherwise; one by default
	GPUs                          int
	Tasks                         int    // makes it an array, with the tasks 1 to Tasks
	Throttle                      int    // the most tasks that run at once
	Dependency                    string // afterany:ID, afterok:ID or singleton
	Hold                          bool
}

// Cluster is a fake Slurm, which answers the commands that slurm.Client sends with text. It starts
// each eligible job that fits, in order of submission. Its methods may be called concurrently.
type Cluster struct {
	mu       sync.Mutex
	now      time.Time
	clock    func() time.Time // nil unless time passes by itself
	free     int              // cores
	lastID   int
	queue    []*record
	byID     map[string]*record
	arrays   map[string][]*record // a job that is no array is its own only task
	ended    []record             // by end
	changed  bool                 // since the last round of scheduling
	down     bool
	operator bool
	lease    reservation
	calls    int
}

type record struct {
	Job
	id, rawID, array   string
	state              string
	submit, start, end time.Time
	resumed            time.Time     // when it last began to run
	used               time.Duration // until then
	restarts           int
}

// New returns an idle cluster whose clock stands at a time.
func New(nodes int, now time.Time) *Cluster {
	return &Cluster{
		now: now.UTC().Truncate(time.Second), free: nodes * CoresPerNode, operator: true,
		byID: map[string]*record{}, arrays: map[string][]*record{},
	}
}

// lock also brings the cluster up to its clock.
func (c *Cluster) lock() (unlock func()) {
	c.mu.Lock()
	if c.clock != nil {
		c.advanceTo(c.clock().UTC().Truncate(time.Second))
	}
	return c.mu.Unlock
}

// Client returns a client of a user at Operator level. Tests may wrap its Run.
func (c *Cluster) Client() *slurm.Client {
	return &slurm.Client{Run: c.Run, Now: c.Now, UID: operatorUID}
}

// Now is the cluster's time.
func (c *Cluster) Now() time.Time {
	defer c.lock()()
	return c.now
}

// Follow makes the cluster's time that of a clock, such as time.Now.
func (c *Cluster) Follow(clock func() time.Time) {
	defer c.lock()()
	c.clock = clock
}

// Advance lets time pass, in which jobs start and end.
func (c *Cluster) Advance(d time.Duration) {
	defer c.lock()()
	c.advanceTo(c.now.Add(d))
}

// SetDown stops or restarts the controller. The queue and accounting survive, and no job starts meanwhile.
func (c *Cluster) SetDown(down bool) {
	defer c.lock()()
	c.settle()
	c.down, c.changed = down, true
}

// SetOperator gives or takes the client's Operator level.
func (c *Cluster) SetOperator(operator bool) {
	defer c.lock()()
	c.operator = operator
}

// WrapIDs makes job IDs begin again at 1, as they do at MaxJobId.
func (c *Cluster) WrapIDs() {
	defer c.lock()()
	c.lastID = 0
}

// Calls counts the commands that clients have run.
func (c *Cluster) Calls() int {
	defer c.lock()()
	return c.calls
}

// Submit adds a job, and returns its ID.
func (c *Cluster) Submit(job Job) string {
	defer c.lock()()
	job.Name, job.User, job.Account = cmp.Or(job.Name, "job"), cmp.Or(job.User, Owner), cmp.Or(job.Account, "lab")
	job.Partition, job.QOS = cmp.Or(job.Partition, "batch"), cmp.Or(job.QOS, "normal")
	job.Run, job.Limit = max(job.Run.Truncate(time.Second), time.Second), (job.Limit + time.Minute - 1).Truncate(time.Minute)
	job.Cores = cmp.Or(job.Nodes*CoresPerNode, job.Cores, 1)
	job.Begin, job.Deadline = job.Begin.Truncate(time.Second), job.Deadline.Truncate(time.Second)
	if job.Begin.Before(c.now) {
		job.Begin = time.Time{}
	}
	id := c.newID()
	for task := range max(job.Tasks, 1) {
		r := &record{Job: job, id: id, rawID: id, array: id, state: slurm.Pending, submit: c.now}
		if job.Tasks > 0 {
			r.id = fmt.Sprintf("%s_%d", id, task+1)
		}
		c.queue, c.byID[r.id], c.arrays[id] = append(c.queue, r), r, append(c.arrays[id], r)
	}
	c.changed = true
	return id
}

func (c *Cluster) newID() string {
	for {
		c.lastID++
		if id := strconv.Itoa(c.lastID); c.arrays[id] == nil {
			return id
		}
	}
}

// Cancel ends a job, or all tasks of an array.
func (c *Cluster) Cancel(id string) {
	defer c.lock()()
	c.settle()
	for _, r := range c.named(id) {
		c.finish(r, "CANCELLED")
	}
}

// named returns a job, a task, or an array's tasks.
func (c *Cluster) named(id string) []*record {
	if r := c.byID[id]; r != nil {
		return []*record{r}
	}
	return slices.Clone(c.arrays[strings.TrimSuffix(id, "_*")])
}
