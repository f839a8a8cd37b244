package grid

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sort"
)

// The terms here are those of Maheswaran and others (JPDC 59(2), 1999): a heuristic maps jobs to
// machines by their ready times, in immediate mode or in batch mode.

// machine is a present resource, with the jobs that are assigned to it.
type machine struct {
	readyS float64 // when its running and assigned jobs should have ended
	resource
	busy       bool
	busyUntilS float64
	assigned   []*job
}

// mapping is the assignment of jobs to machines that a mapper extends.
type mapping struct {
	ctx      context.Context
	machines []machine // by resource row
	// spent counts the job and resource pairs that mappers have looked at.
	spent    int
	mappings int // made so far
}

// assign appends a job to a machine's queue.
func (b *mapping) assign(j *job, to int) {
	m := &b.machines[to]
	m.readyS += j.runOn(&m.resource)
	m.assigned = append(m.assigned, j)
}

// place returns the position of the first machine whose resource is not before a row.
func (b *mapping) place(row int32) int {
	return sort.Search(len(b.machines), func(i int) bool { return b.machines[i].row >= row })
}

// earliestTwo is a job's two earliest completions, and the machines that give them.
type earliestTwo struct {
	bestS, secondS float64
	best, second   int
}

func (b *mapping) earliestTwo(j *job) earliestTwo {
	found := earliestTwo{never, never, -1, -1}
	for i := range b.machines {
		m := &b.machines[i]
		if end := m.readyS + j.runOn(&m.resource); end < found.bestS {
			found = earliestTwo{end, found.bestS, i, found.best}
		} else if end < found.secondS {
			found.secondS, found.second = end, i
		}
	}
	b.spent += len(b.machines)
	return found
}

// mapper assigns every one of some jobs, each of which fits some machine, unless
// the context ends. Of those jobs, fresh have not been mapped before.
type mapper func(b *mapping, jobs []*job, fresh int)

// dispatcher turns a mapper into an online policy: an idle resource starts the first job of its machine.
//
// An immediate dispatcher maps each job once, as it is queued. A batch dispatcher maps
// all that is waiting again whenever that has changed and a resource is idle. On
// a long queue this would take quadratic time or worse, so a token bucket limits it:
// each queued job adds credit, and remapping spends it. With no credit, the dispatcher
// maps only the new jobs, once a resource has run out of work.
type dispatcher struct {
	mapping
	mapJobs mapper
	fresh   []*job // not yet mapped
	parked  []*job // fit no present resource

	batch    bool
	effort   int
	credit   int
	lastCost int
	stale    bool
}

const (
	// maxCreditJobs is the credit at the start, and the most that can be saved, in jobs' worth.
	// It is large enough that a small run is never rationed.
	maxCreditJobs = 4000
	// fewMachines is the count of resources up to which every join pays for a new mapping.
	fewMachines = 8
	// comparisonCost is what one comparison of a sort counts for, in pairs looked at.
	comparisonCost = 12
)

// sortCost is the cost of handling and sorting some jobs, in pairs looked at.
func sortCost(jobs int) int { return comparisonCost * jobs * bits.Len(uint(jobs)) }

func immediate(ctx context.Context, m mapper) policy {
	return &dispatcher{mapping: mapping{ctx: ctx}, mapJobs: m}
}

func batched(ctx context.Context, k knobs, m mapper) policy {
	effort := k.Batch.RemapEffort
	return &dispatcher{mapping: mapping{ctx: ctx}, mapJobs: m, batch: true, effort: effort, credit: maxCreditJobs * effort}
}

func (p *dispatcher) decide(n *news, starts []start) ([]start, error) {
	p.applyEvents(n)
	idle, starved := false, false
	for i := range p.machines {
		if m := &p.machines[i]; !m.busy {
			idle = true
			starved = starved || len(m.assigned) == 0
		}
	}
	switch {
	case !p.batch:
		p.mapFresh(n.nowS, false)
	case idle && p.stale && p.credit > 0:
		p.mapFresh(n.nowS, true)
		p.stale = false
	case starved:
		p.mapFresh(n.nowS, false)
	}
	for i := range p.machines {
		if m := &p.machines[i]; !m.busy && len(m.assigned) > 0 {
			j := m.assigned[0]
			m.assigned = m.assigned[1:]
			m.busy, m.busyUntilS = true, n.nowS+j.runOn(&m.resource)
			starts = append(starts, start{j.row, m.row})
		}
	}
	return starts, p.ctx.Err()
}

func (p *dispatcher) applyEvents(n *news) {
	for _, e := range n.ended {
		m := &p.machines[p.place(e.resource)]
		m.busy = false
		m.readyS -= m.busyUntilS - n.nowS // an attempt that fails ends early
	}
	for _, row := range n.left {
		i := p.place(row)
		p.enqueue(p.machines[i].assigned)
		p.machines = slices.Delete(p.machines, i, i+1)
		p.stale = true
	}
	for _, r := range n.joined {
		p.machines = slices.Insert(p.machines, p.place(r.row), machine{resource: *r})
		p.stale = true
		if p.effort > 0 {
			p.credit += p.lastCost * fewMachines / max(len(p.machines), fewMachines)
		}
		p.parked = slices.DeleteFunc(p.parked, func(j *job) bool {
			if j.fits(r) {
				p.fresh = append(p.fresh, j)
			}
			return j.fits(r)
		})
	}
	p.enqueue(n.queued)
}

func (p *dispatcher) enqueue(jobs []*job) {
	p.fresh = append(p.fresh, jobs...)
	p.credit = min(p.credit+len(jobs)*p.effort, maxCreditJobs*p.effort)
	p.stale = p.stale || len(jobs) > 0
}

// mapFresh maps the new jobs, and with remap also those that are assigned already.
func (p *dispatcher) mapFresh(now float64, remap bool) {
	if len(p.fresh) == 0 && !remap {
		return
	}
	jobs := slices.DeleteFunc(p.fresh, p.park)
	fresh := len(jobs)
	for i := range p.machines {
		m := &p.machines[i]
		if remap {
			jobs = append(jobs, m.assigned...)
			m.assigned = m.assigned[:0]
		}
		if len(m.assigned) == 0 {
			m.readyS = now
			if m.busy {
				m.readyS = m.busyUntilS
			}
		}
	}
	if p.batch {
		slices.SortFunc(jobs, func(a, b *job) int { return cmp.Compare(a.row, b.row) })
	}
	p.spent = sortCost(len(jobs))
	if len(jobs) > 0 {
		p.mapJobs(&p.mapping, jobs, fresh)
		p.mappings++
	}
	if remap {
		p.credit -= p.spent
		p.lastCost = p.spent
	}
	p.fresh = jobs[:0]
}

// park sets a job aside if no present resource can take it.
func (p *dispatcher) park(j *job) bool {
	for i := range p.machines {
		if j.fits(&p.machines[i].resource) {
			return false
		}
	}
	p.parked = append(p.parked, j)
	return true
}
