package solar

import (
	"math"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

// The views that adaptive takes of the future, and their quantiles.
const (
	cautious = iota
	likely
	hopeful
	views
)

var viewLevels = [views]float64{cautious: 0.1, likely: 0.35, hopeful: 0.95}

const (
	// worthAHandover is the share of a task that must fit for an idle node to take it.
	worthAHandover = 0.5
	// reserveSeconds is how far ahead idle time is looked for: to the end of tomorrow's sun.
	reserveSeconds = 36 * 3600
	// offerMemory, in seconds, is the time constant of the mean rate of offers.
	offerMemory = 2 * 3600
	// offerTrust is the share of that rate that is counted on to last.
	offerTrust = 0.6
)

// adaptive weighs a handover, the cost of admitting too much, against an idle
// node, the cost of admitting too little. The more the node needs a task, the
// more hopeful a view of the sun the task may fit on:
//
//   - any task, on the cautious view;
//   - on the likely view, if the node could run dry before the next sunset after the task's deadline;
//   - half of it on the hopeful view, if the node could run dry before the deadline itself.
//
// The node could run dry by some time if, on the hopeful view, it would by then
// have done the queue and the work that further offers are sure to bring.
//
// The middle rule keeps deadlines in daylight from being packed tight: under
// earliest deadline first, one cloud would make each of them miss by a little.
type adaptive struct {
	setting
	sky      nowcast
	offers   inflow
	outlooks [views]outlook
	ledgers  [views]*ledger

	// These are brought up to date when a step first needs them.
	outlooksStale, reservesStale bool
	reserves                     []reserve // by step, from the present one
	speeds                       []float64
}

// reserve is the queue, in seconds of work, that keeps the node busy.
type reserve struct{ untilStepEnd, untilSunset float64 }

func newAdaptive(s setting, _ knobs) policy {
	p := &adaptive{setting: s, sky: newNowcast(s.steps.Seconds), offers: inflow{fade: math.Exp(-s.steps.Seconds / offerMemory)}}
	for v := range views {
		p.outlooks[v].steps = s.steps
		p.ledgers[v] = s.queue.newLedger(&p.outlooks[v])
	}
	return p
}

func (p *adaptive) forecast(b bulletin) {
	p.sky.forecast(b)
	for v, level := range viewLevels {
		p.outlooks[v].setFar(b.issued, p.node.speeds(b.watts(level)), b.cycle())
	}
}

func (p *adaptive) observe(step int, solarW float64) {
	p.sky.observe(step, solarW)
	p.offers.age()
	p.outlooksStale, p.reservesStale = true, true
}

func (p *adaptive) admit(o offer) (bool, error) {
	if p.outlooksStale {
		p.updateOutlooks()
	}
	// The burst at the period's start is no rate, and a task in too great a hurry feeds no node.
	if o.now > 0 && o.work <= (o.due-o.now)*p.node.speed(p.sky.peakW())/2 {
		p.offers.add(o)
	}
	if p.ledgers[cautious].fitsBehind(o) {
		return true, nil
	}
	if p.reservesStale {
		p.updateReserves()
	}
	need, queued := p.reserves[min(len(p.reserves)-1, p.steps.At(o.due)-p.sky.step)], p.queue.work()
	if queued < need.untilSunset && p.ledgers[likely].fitsBehind(o) {
		return true, nil
	}
	return queued < need.untilStepEnd && p.partlyFits(o), nil
}

// partlyFits reports whether enough of a task could be done before the grid must take the rest.
func (p *adaptive) partlyFits(o offer) bool {
	view, rest := &p.outlooks[hopeful], o.work*(1-worthAHandover)
	o.work -= rest
	return o.work <= view.workBy(o.due-rest)-view.workBy(o.now)+fitSlack && p.ledgers[hopeful].fitsBehind(o)
}

func (p *adaptive) updateOutlooks() {
	for v := range views {
		p.speeds = p.node.speeds(p.sky.appendView(p.speeds[:0], v, p.steps.Count-p.sky.step))
		p.outlooks[v].setNear(p.sky.step, p.speeds)
	}
	p.outlooksStale = false
}

func (p *adaptive) updateReserves() {
	view, step := &p.outlooks[hopeful], p.sky.step
	now := p.steps.Edge(step)
	start := view.workBy(now)
	before, most, sunrise := start, 0.0, 0
	p.reserves, p.reservesStale = p.reserves[:0], false
	for k := step; k < p.steps.Count && p.steps.Edge(k) < now+reserveSeconds; k++ {
		_, end := p.steps.Span(k)
		work := view.workBy(end)
		dark := work <= before+fitSlack
		if !dark {
			most = max(most, work-start-p.offers.sureWork(now, end, p.steps))
		}
		p.reserves, before = append(p.reserves, reserve{most, most}), work
		for ; (dark || k == p.steps.Count-1) && sunrise < len(p.reserves); sunrise++ {
			p.reserves[sunrise].untilSunset = most
		}
	}
}

// inflow is the work that has lately been offered.
type inflow struct {
	fade             float64 // over one step
	scheduled, other moments
	lead             float64 // how long before its arrival a scheduled task is offered
}

// moments are fading sums of the tasks' work, and of its square.
type moments struct{ work, square float64 }

func (f *inflow) age() {
	for _, m := range [...]*moments{&f.scheduled, &f.other} {
		if *m = (moments{m.work * f.fade, m.square * f.fade}); m.work < doneSlack {
			*m = moments{}
		}
	}
}

func (f *inflow) add(o offer) {
	m := &f.other
	if o.kind == datasets.Scheduled {
		m, f.lead = &f.scheduled, o.arrival-o.now
	}
	m.work += o.work
	m.square += o.work * o.work
}

// sureWork returns the work that offers can be counted on to bring between two
// times: the trusted share of their mean, less the standard deviation of a
// compound Poisson process. Scheduled offers stop a lead before the period does.
func (f *inflow) sureWork(from, to float64, steps tasks.Steps) float64 {
	other, scheduled := (to-from)/offerMemory, max(0, min(to, steps.End-f.lead)-from)/offerMemory
	mean := f.other.work*other + f.scheduled.work*scheduled
	return max(0, offerTrust*mean-math.Sqrt(f.other.square*other+f.scheduled.square*scheduled))
}
