package slurmtest

import (
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
)

func (c *Cluster) advanceTo(end time.Time) {
	c.settle()
	for c.now.Before(end) {
		next := end
		for _, r := range c.queue {
			event := r.Begin
			if r.state == slurm.Running {
				event = r.expectedEnd()
			}
			if event.After(c.now) && !event.After(next) {
				next, c.changed = event, true
			}
		}
		c.now = next
		c.settle()
	}
}

func (r *record) expectedEnd() time.Time {
	if r.Limit > 0 && r.Limit < r.Run {
		return r.resumed.Add(r.Limit - r.used)
	}
	return r.resumed.Add(r.Run - r.used)
}

func (r *record) elapsed(now time.Time) time.Duration {
	if r.state == slurm.Running {
		return r.used + now.Sub(r.resumed)
	}
	return r.used
}

// settle ends and starts the jobs that are due.
func (c *Cluster) settle() {
	for c.changed {
		c.changed = false
		for _, r := range c.queue {
			if r.state != slurm.Running || r.expectedEnd().After(c.now) {
				continue
			}
			if r.elapsed(c.now) < r.Run {
				c.finish(r, "TIMEOUT")
			} else {
				c.finish(r, "COMPLETED")
			}
		}
		c.queue = slices.DeleteFunc(c.queue, func(r *record) bool { return !r.end.IsZero() })
		for _, r := range c.queue {
			if r.state == slurm.Pending && !c.down {
				c.consider(r)
			}
		}
	}
}

func (c *Cluster) consider(r *record) {
	if r.Begin.After(c.now) {
		return
	}
	if r.Hold || c.openDependency(r) != "" || c.throttled(r) {
		r.Begin = time.Time{}
		return
	}
	if r.Begin.IsZero() {
		r.Begin = c.now
	}
	if !r.Deadline.IsZero() && c.now.Add(r.Limit).After(r.Deadline) {
		c.finish(r, "DEADLINE")
	} else if r.Cores <= c.free {
		c.split(r)
		r.state, r.start, r.resumed = slurm.Running, c.now, c.now
		c.free -= r.Cores
	}
}

// split gives an array's task a raw ID of its own.
func (c *Cluster) split(r *record) {
	if r.Tasks > 0 && r.rawID == r.array {
		r.rawID = c.newID()
	}
}

func (c *Cluster) throttled(r *record) bool {
	if r.Throttle == 0 {
		return false
	}
	started := 0
	for _, task := range c.arrays[r.array] {
		if task.state != slurm.Pending {
			started++
		}
	}
	return started >= r.Throttle
}

// openDependency is a job's dependency as squeue prints it, or "" once it is met.
func (c *Cluster) openDependency(r *record) string {
	if r.Dependency == "" {
		return ""
	}
	if r.Dependency == "singleton" {
		earlier := c.queue[:slices.Index(c.queue, r)]
		if slices.ContainsFunc(earlier, func(e *record) bool { return e.end.IsZero() && e.User == r.User && e.Name == r.Name }) {
			return "singleton(unfulfilled)"
		}
	} else if _, id, _ := strings.Cut(r.Dependency, ":"); c.byID[id] != nil {
		return r.Dependency + "(unfulfilled)"
	} else if c.arrays[id] != nil {
		return r.Dependency + "_*(unfulfilled)"
	}
	r.Dependency = "" // or a later job with the same ID would open it again
	return ""
}

// account ends a run, and enters it in the accounts.
func (c *Cluster) account(r *record, state string) {
	if r.state == slurm.Running {
		c.free += r.Cores
	}
	r.used, r.state, r.end = r.elapsed(c.now), state, c.now
	c.ended, c.changed = append(c.ended, *r), true
}

func (c *Cluster) finish(r *record, state string) {
	c.account(r, state)
	delete(c.byID, r.id)
	c.arrays[r.array] = slices.DeleteFunc(c.arrays[r.array], func(task *record) bool { return task == r })
	if len(c.arrays[r.array]) == 0 {
		delete(c.arrays, r.array)
	}
}
