package deepar

import (
	"sync"
	"sync/atomic"
)

// crew shares numbered jobs among threads, each with a pass of its own. Its goroutines
// last for one run, so nothing spins between runs and nothing needs closing.
type crew struct {
	// reserve, if set, runs on every thread, even one that gets no job. Memory then grows
	// in the first run, and not in whichever later one first gives a thread work.
	reserve func(p *pass)
	work    func(p *pass, job int)
	jobs    int
	next    atomic.Int64
	done    sync.WaitGroup
	own     pass
	helpers []func()
}

// run calls work for each job on at most the given threads, and waits for them.
func (c *crew) run(jobs, threads int) {
	c.jobs = jobs
	c.next.Store(0)
	helpers := max(min(threads, jobs)-1, 0)
	for len(c.helpers) < helpers {
		p := new(pass)
		// Starting a stored function that has no arguments allocates nothing.
		c.helpers = append(c.helpers, func() {
			defer c.done.Done()
			c.drain(p)
		})
	}
	c.done.Add(helpers)
	for _, helper := range c.helpers[:helpers] {
		go helper()
	}
	c.drain(&c.own)
	c.done.Wait()
}

func (c *crew) drain(p *pass) {
	if c.reserve != nil {
		c.reserve(p)
	}
	for {
		job := int(c.next.Add(1)) - 1
		if job >= c.jobs {
			return
		}
		c.work(p, job)
	}
}
