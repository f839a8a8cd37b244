package grid

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sort"
)

// lane is a present resource, with the jobs that are planned for it.
type lane struct {
	readyS float64 // when its running and planned jobs should have ended
	resource
	busy       bool
	busyUntilS float64
	planned    []*job
}

// board is the plan that a mapper extends.
type board struct {
	ctx   context.Context
	lanes []lane // by resource row
	// spent counts the job and resource pairs that mappers have looked at.
	spent int
	plans int // made so far
}

// assign plans a job at the end of a lane.
func (b *board) assign(j *job, to int) {
	l := &b.lanes[to]
	l.readyS += j.runOn(&l.resource)
	l.planned = append(l.planned, j)
}

// place returns the position of the first lane whose resource is not before a row.
func (b *board) place(row int32) int {
	return sort.Search(len(b.lanes), func(i int) bool { return b.lanes[i].row >= row })
}

// bid is a job's two earliest completions, and the lanes that give them.
type bid struct {
	bestS, secondS float64
	best, second   int
}

func (b *board) bid(j *job) bid {
	found := bid{never, never, -1, -1}
	for i := range b.lanes {
		l := &b.lanes[i]
		if end := l.readyS + j.runOn(&l.resource); end < found.bestS {
			found = bid{end, found.bestS, i, found.best}
		} else if end < found.secondS {
			found.secondS, found.second = end, i
		}
	}
	b.spent += len(b.lanes)
	return found
}

// mapper assigns every one of some jobs, each of which fits some lane, unless
// the context ends. Of those jobs, fresh have not been mapped before.
type mapper func(b *board, jobs []*job, fresh int)

// planner turns a mapper into an online policy: an idle resource starts the first job of its lane.
//
// An immediate planner maps each job once, as it is queued. A batch planner maps
// all that is waiting again whenever that has changed and a resource is idle. On
// a long queue this would take quadratic time or worse, so it is rationed: each
// queued job earns some credit, and mapping spends it. While in debt, the planner
// adds only the new jobs to its plan, once a resource has run out of work.
type planner struct {
	board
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
	// savings is the credit at the start, and the most that can be saved, in jobs' earnings.
	savings = 4000
	// fewLanes is the count of resources up to which every join pays for a new plan.
	fewLanes = 8
)

// sorting is the cost of handling and sorting some jobs, in pairs looked at.
func sorting(jobs int) int { return 12 * jobs * bits.Len(uint(jobs)) }

func immediate(ctx context.Context, m mapper) policy {
	return &planner{board: board{ctx: ctx}, mapJobs: m}
}

func batched(ctx context.Context, k knobs, m mapper) policy {
	effort := k.Batch.RemapEffort
	return &planner{board: board{ctx: ctx}, mapJobs: m, batch: true, effort: effort, credit: savings * effort}
}

func (p *planner) decide(n *news, starts []start) ([]start, error) {
	p.hear(n)
	idle, starved := false, false
	for i := range p.lanes {
		if l := &p.lanes[i]; !l.busy {
			idle, starved = true, starved || len(l.planned) == 0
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
	for i := range p.lanes {
		if l := &p.lanes[i]; !l.busy && len(l.planned) > 0 {
			j := l.planned[0]
			l.busy, l.busyUntilS, l.planned = true, n.nowS+j.runOn(&l.resource), l.planned[1:]
			starts = append(starts, start{j.row, l.row})
		}
	}
	return starts, p.ctx.Err()
}

func (p *planner) hear(n *news) {
	for _, e := range n.ended {
		l := &p.lanes[p.place(e.resource)]
		l.busy = false
		l.readyS -= l.busyUntilS - n.nowS // an attempt that fails ends early
	}
	for _, row := range n.left {
		i := p.place(row)
		p.enqueue(p.lanes[i].planned)
		p.lanes, p.stale = slices.Delete(p.lanes, i, i+1), true
	}
	for _, r := range n.joined {
		p.lanes, p.stale = slices.Insert(p.lanes, p.place(r.row), lane{resource: *r}), true
		if p.effort > 0 {
			p.credit += p.lastCost * fewLanes / max(len(p.lanes), fewLanes)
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

func (p *planner) enqueue(jobs []*job) {
	p.fresh = append(p.fresh, jobs...)
	p.credit = min(p.credit+len(jobs)*p.effort, savings*p.effort)
	p.stale = p.stale || len(jobs) > 0
}

// mapFresh maps the new jobs, and with recall also those that are planned already.
func (p *planner) mapFresh(now float64, recall bool) {
	if len(p.fresh) == 0 && !recall {
		return
	}
	jobs := slices.DeleteFunc(p.fresh, p.park)
	fresh := len(jobs)
	for i := range p.lanes {
		l := &p.lanes[i]
		if recall {
			jobs, l.planned = append(jobs, l.planned...), l.planned[:0]
		}
		if len(l.planned) == 0 {
			if l.readyS = now; l.busy {
				l.readyS = l.busyUntilS
			}
		}
	}
	if p.batch {
		slices.SortFunc(jobs, func(a, b *job) int { return cmp.Compare(a.row, b.row) })
	}
	if p.spent = sorting(len(jobs)); len(jobs) > 0 {
		p.mapJobs(&p.board, jobs, fresh)
		p.plans++
	}
	if recall {
		p.credit, p.lastCost = p.credit-p.spent, p.spent
	}
	p.fresh = jobs[:0]
}

// park sets a job aside if no present resource can take it.
func (p *planner) park(j *job) bool {
	for i := range p.lanes {
		if j.fits(&p.lanes[i].resource) {
			return false
		}
	}
	p.parked = append(p.parked, j)
	return true
}
