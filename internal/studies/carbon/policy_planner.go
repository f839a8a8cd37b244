package carbon

import (
	"fmt"
	"slices"
	"time"
)

const (
	// planBudget keeps a plan's program within about a tenth of a second.
	planBudget = 2500
	// correctEvery is how often every task is placed anew between plans.
	correctEvery = time.Hour
	// lookPast is the least that a plan reaches past the next one, and longestReach the most.
	lookPast, longestReach = day, 6 * day
	// ghostMemory is how far back the arrivals go whose mean day is expected.
	ghostMemory = 4 * week
)

// planner solves the program of tasks and battery at each refresh, with ghosts for the
// tasks still to come. In between it corrects the forecast by the present, and improves
// the plan by turns: each task moves to its cheapest time, and the battery follows.
type planner struct {
	setting
	tasks   *dispatcher
	board   board
	battery batteryPlanner
	sun     *sunGuide
	carbon  *carbonGuide // nil if carbon does not count
	suns    []suns

	placed   map[*job]*placement
	ghosts   []*ghost
	arrivals []task // the unannounced ones of the last weeks
	since    time.Duration

	reach                    time.Duration // of the present plan, past the next
	nextPlan, nextCorrection time.Duration
}

type placement struct {
	pieces  []piece
	start   time.Duration // of a job that cannot be paused
	left    time.Duration // the job's work when the pieces were last right
	dearest float64       // the highest price that it pays
}

func newPlanner(s setting) policy {
	p := &planner{setting: s, tasks: newDispatcher(s), board: board{site: s.site, hopeful: !s.foreseen}, sun: newSunGuide(s), placed: map[*job]*placement{}}
	if s.weights.kg > 0 && !s.foreseen {
		p.carbon = newCarbonGuide(s)
	}
	for _, t := range s.earlier {
		if p.since = min(p.since, t.arrival); !t.scheduled && !s.foreseen {
			p.arrivals = append(p.arrivals, t)
		}
	}
	return p
}

func (p *planner) decide(m *moment) (orders, error) {
	d := p.tasks
	d.catchUp(m)
	for _, n := range m.news {
		if !n.scheduled && !p.foreseen {
			p.arrivals = append(p.arrivals, n.task)
		}
	}
	begins := m.now == p.edge(m.step)
	replans := begins && p.beginStep(m)
	p.redraw(m)
	if replans {
		if err := p.plan(m); err != nil {
			return orders{}, err
		}
	}
	if replans || m.now >= p.nextCorrection {
		p.correct(m)
	}
	if begins {
		p.settlePresent(m)
	}
	for _, j := range d.jobs {
		place := p.placed[j]
		j.wishFrom, j.wish = place.start, 0
		for _, piece := range place.pieces {
			if piece.step == m.step {
				j.wish += piece.work
			}
		}
	}
	return d.dispatch(), nil
}

// beginStep moves the board on, and reports whether a new plan is due.
func (p *planner) beginStep(m *moment) bool {
	reach := lookPast
	for _, j := range p.tasks.jobs {
		reach = max(reach, min(longestReach, j.window.End-max(m.now, j.window.Start)))
	}
	b := &p.board
	replans := m.now >= p.nextPlan || reach > p.reach*3/2
	if replans {
		every := min(p.refresh, day)
		p.reach, p.nextPlan = reach, m.now.Truncate(every)+every
		b.cells, p.ghosts = make([]cell, p.stepsTo(p.nextPlan+reach)-m.step), nil
		clear(p.placed)
	} else {
		b.cells = b.cells[1:]
	}
	b.first, b.peak = m.step, max(b.peak, m.peak)
	p.expect(m)
	return replans
}

// claimOf returns what of a claim lies on the board. Of one that reaches past it, that is a fair share.
func (p *planner) claimOf(c claim, from time.Duration) claim {
	c.window.Start = max(c.window.Start, from)
	c.window.End = max(c.window.End, c.window.Start+c.work)
	if end := p.board.end(); c.window.End > end {
		share := float64(max(0, end-c.window.Start)) / float64(c.window.End-c.window.Start)
		c.window, c.work = span{min(c.window.Start, end), end}, fromSeconds(c.work.Seconds()*share)
	}
	return c
}

func (p *planner) jobClaim(j *job, now time.Duration) claim {
	if j.locked() {
		return p.claimOf(claim{span{now, now}, j.left, float64(j.nodes)}, now)
	}
	return p.claimOf(claim{j.window, j.left, float64(j.nodes)}, now)
}

// redraw puts what is left of the plan on the board, and places the jobs that are new or off their plan.
func (p *planner) redraw(m *moment) {
	b := &p.board
	for i := range b.cells {
		b.cells[i].busy = 0
	}
	b.cells[0].busy = m.busy
	p.ghosts = slices.DeleteFunc(p.ghosts, func(g *ghost) bool { return g.expires <= m.now })
	for _, g := range p.ghosts {
		for len(g.pieces) > 0 && g.pieces[0].step <= m.step {
			g.work, g.pieces = max(0, g.work-g.pieces[0].work), g.pieces[1:]
		}
		b.add(g.pieces, g.nodes)
	}
	var astray []*job
	for _, j := range p.tasks.jobs {
		if p.placed[j] == nil {
			p.placed[j] = &placement{left: -1}
		}
		if place := p.placed[j]; p.keeps(place, j, m) {
			b.add(place.pieces, float64(j.nodes))
		} else {
			place.pieces, astray = place.pieces[:0], append(astray, j)
		}
	}
	for _, j := range astray {
		p.place(j, m.now)
	}
}

// keeps takes the work done off a placement, and reports whether the rest still stands.
func (p *planner) keeps(place *placement, j *job, m *moment) bool {
	done := place.left - j.left
	if place.left = j.left; done < 0 || j.locked() || !j.interruptible && place.start < m.now {
		return false
	}
	for ; done > 0 && len(place.pieces) > 0; place.pieces = place.pieces[1:] {
		if first := &place.pieces[0]; first.work > done {
			first.work -= done
			break
		}
		done -= place.pieces[0].work
	}
	if len(place.pieces) == 0 {
		return false
	}
	first := place.pieces[0]
	return first.step > m.step || first.step == m.step && first.work <= p.tasks.stepEnd-m.now
}

// place moves a job to where it costs least.
func (p *planner) place(j *job, now time.Duration) {
	b, place, c := &p.board, p.placed[j], p.jobClaim(j, now)
	b.add(place.pieces, -c.nodes)
	if place.left = j.left; j.interruptible {
		place.start = 0
		place.pieces, place.dearest = b.cheapestPieces(place.pieces[:0], c)
		if p.foreseen {
			p.avoidPauses(place, c, total(j.booked, now-1, now) > 0)
		}
	} else {
		c.work = j.left
		place.start = b.cheapestStart(c, nil)
		place.pieces = b.appendPieces(place.pieces[:0], span{place.start, place.start + j.left})
		place.dearest = b.costOf(place.pieces, c.nodes) / j.left.Hours()
	}
	b.add(place.pieces, c.nodes)
}

// avoidPauses runs a claim unbroken where that costs little more, since someone must carry out
// a day's plan. One that is running goes on, if it can.
func (p *planner) avoidPauses(place *placement, c claim, running bool) {
	const worth = 0.05 // of a typical price
	b := &p.board
	most := b.costOf(place.pieces, c.nodes) + worth*b.scale*max(c.work, time.Hour).Hours()
	starts := []time.Duration{c.window.Start, b.cheapestStart(c, nil)}
	if !running {
		starts = starts[1:]
	}
	for _, start := range starts {
		if unbroken := b.appendPieces(nil, span{start, start + c.work}); b.costOf(unbroken, c.nodes) <= most {
			place.start, place.pieces = start, unbroken
			return
		}
	}
}

// plan replaces all placements by the program's optimum.
func (p *planner) plan(m *moment) error {
	b, jobs := &p.board, p.tasks.jobs
	p.arrivals = slices.DeleteFunc(p.arrivals, func(t task) bool { return t.arrival < m.now-ghostMemory })
	if known := min(ghostMemory, m.now-p.since); known >= day/2 {
		p.ghosts = ghostsOf(p.arrivals, max(1, known.Hours()/24), span{p.tasks.stepEnd, min(b.end(), p.periodEnd)})
	}
	for i := range b.cells {
		b.cells[i].busy = 0
	}
	lp := program{
		site: p.site, first: m.step, cells: slices.Clone(b.cells), budget: planBudget, scale: b.scale,
		stored: m.stored, batterySteps: p.batterySteps(m), peak: m.peak, overbooking: 100 * b.scale * max(p.nodeKW, 1e-3),
	}
	if lp.batterySteps == len(b.cells) {
		lp.salvage = b.salvage()
	}
	// A higher peak serves the rest of the bill too, so this plan bears only a part of its charge.
	lp.peakCost = p.peakPrice() * min(1, 2*float64(b.end()-m.now)/float64(max(p.step, m.end-m.now)))
	for _, j := range jobs {
		lp.claims = append(lp.claims, p.jobClaim(j, m.now))
	}
	for _, g := range p.ghosts {
		g.claim = p.claimOf(g.claim, p.tasks.stepEnd)
		lp.claims = append(lp.claims, g.claim)
	}
	best, err := lp.solve(p.ctx, p.solver)
	if err != nil {
		return fmt.Errorf("planning day %d: %w", m.now/day+1, err)
	}
	b.peak = best.peak
	for i, pieces := range lp.pieces(best) {
		c := lp.claims[i]
		if c.rigid() {
			pieces = b.appendPieces(nil, c.window)
		}
		if b.add(pieces, c.nodes); i < len(jobs) {
			p.placed[jobs[i]].pieces = pieces
		} else {
			p.ghosts[i-len(jobs)].pieces = pieces
		}
	}
	return nil
}

// correct gives the battery, and then each job and ghost, its best answer to the rest.
func (p *planner) correct(m *moment) {
	b := &p.board
	p.nextCorrection = m.now.Truncate(correctEvery) + correctEvery
	p.battery.plan(b, p.batterySteps(m), m.stored)
	for _, j := range p.tasks.jobs {
		p.place(j, m.now)
	}
	for _, g := range p.ghosts {
		b.add(g.pieces, -g.nodes)
		g.pieces, _ = b.cheapestPieces(g.pieces[:0], p.claimOf(g.claim, p.tasks.stepEnd))
		b.add(g.pieces, g.nodes)
	}
}

// settlePresent places anew the jobs that the step's true prices may move into it, or out of it.
func (p *planner) settlePresent(m *moment) {
	b := &p.board
	p.battery.plan(b, p.batterySteps(m), m.stored)
	for _, j := range p.tasks.jobs {
		if j.window.Start >= p.tasks.stepEnd {
			continue
		}
		place := p.placed[j]
		b.offers = b.appendOffers(b.offers[:0], m.step, float64(j.nodes), p.step)
		if len(place.pieces) > 0 && place.pieces[0].step == m.step || b.offers[0].price < place.dearest {
			p.place(j, m.now)
		}
	}
}

func (p *planner) batterySteps(m *moment) int {
	return min(len(p.board.cells), p.stepsTo(m.end)-m.step)
}

func (p *planner) charge(m *moment, _ float64) (float64, error) {
	p.board.cells[0].busy = m.busy
	p.battery.plan(&p.board, p.batterySteps(m), m.stored)
	return p.board.cells[0].battery, nil
}
