// Package batch models a batch cluster as a controller can steer it: a [Policy] only sets a
// job's earliest start, and the cluster's EASY backfilling does the rest. The built-in
// policies are in the package below. It knows nothing of studies, Slurm or Temporal.
//
// A time is a duration from the cluster's Origin, and may be negative.
package batch

import (
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// NoLimit is what the scheduler reserves for a job with no time limit, as Slurm does.
const NoLimit = 365 * site.Day

// Size is what a job takes, or what a machine has. A whole node counts as all its cores.
// Cores and GPUs are each one pool: the model does not place jobs on nodes.
type Size struct{ Cores, GPUs int }

// Fits reports whether there is room for s.
func (s Size) Fits(room Size) bool { return s.Cores <= room.Cores && s.GPUs <= room.GPUs }

func (s Size) plus(other Size) Size  { return Size{s.Cores + other.Cores, s.GPUs + other.GPUs} }
func (s Size) minus(other Size) Size { return Size{s.Cores - other.Cores, s.GPUs - other.GPUs} }

// Job is what is known of a job once it is submitted.
type Job struct {
	ID   string // no two unfinished jobs share one
	User string
	Size
	Submit   time.Duration
	Limit    time.Duration // of its run time; 0 if it has none
	Flexible bool          // whether a policy may defer it
	// Begin and Latest are the earliest and the latest start that its owner allows, or 0 for none.
	Begin, Latest time.Duration
}

// Ready returns when the job joins the queue if it is not deferred.
func (j *Job) Ready() time.Duration {
	if j.Begin == 0 {
		return j.Submit
	}
	return max(j.Submit, j.Begin)
}

// Reserved returns how long the scheduler expects the job to run.
func (j *Job) Reserved() time.Duration {
	if j.Limit <= 0 {
		return NoLimit
	}
	return min(j.Limit, NoLimit)
}

// Pending is a job that has not started.
type Pending struct {
	Job
	Eligible time.Duration // its earliest start as it now stands: Ready, or later if it was deferred
}

// Running is a job that has started.
type Running struct {
	Job
	Start time.Duration
}

// Finished is a job that ran and has ended.
type Finished struct {
	Job
	Start, End time.Duration
	Power      site.KW // the mean that it added to the site's load, if that was measured; else 0
}

// Logged is a job of a log, with what no policy may know before it ends.
type Logged struct {
	Job
	Run   time.Duration // may pass Limit, and the scheduler then expects it to end at any moment
	Power site.KW       // as in Finished
}

// Cluster is what a policy knows from the start.
type Cluster struct {
	site.Site              // its Battery, PeriodEnd and MaxLate are not used
	CoresPerNode int       // 0 counts as 1
	GPUs         int       // of the whole machine
	GPUPower     site.KW   // what a busy GPU adds
	Origin       time.Time // time 0 and the start of step 0, in the site's zone
	MaxDelay     time.Duration
	PriceLead    time.Duration // how far ahead prices are known
}

// Capacity returns the size of the whole machine.
func (c *Cluster) Capacity() Size { return Size{c.Nodes * max(1, c.CoresPerNode), c.GPUs} }

// NodesOf returns how many nodes a size fills, which may be a fraction.
func (c *Cluster) NodesOf(s Size) float64 { return float64(s.Cores) / float64(max(1, c.CoresPerNode)) }

// Power returns what a job of some size adds to the site's load, by the site's ratings.
func (c *Cluster) Power(s Size) site.KW {
	return c.NodePower*site.KW(c.NodesOf(s)) + c.GPUPower*site.KW(s.GPUs)
}

// LastEligible returns the latest time to which a job may be deferred. It is Ready for a job
// that may not be deferred at all.
func (c *Cluster) LastEligible(j *Job) time.Duration {
	ready := j.Ready()
	switch {
	case !j.Flexible:
		return ready
	case j.Latest != 0:
		return max(ready, min(ready+c.MaxDelay, j.Latest))
	default:
		return ready + c.MaxDelay
	}
}
