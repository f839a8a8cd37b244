package solar

// The three quantiles of solar power against which adaptive tests a task.
const (
	lowQuantile = iota
	midQuantile
	highQuantile
	quantileCount
)

// A higher level admits more tasks, so the node idles less and hands more over. These levels and
// adaptive's other constants were tuned on the data that docs/studies/solar.md names.
var quantileLevels = [quantileCount]float64{lowQuantile: 0.1, midQuantile: 0.35, highQuantile: 0.95}

const (
	// minFitShare is the share of a task that must fit for an otherwise idle node to take it.
	// A lower share uses more sun, at the cost of more handovers.
	minFitShare = 0.5
	// lookaheadSeconds is how far ahead idle time is predicted: to the end of tomorrow's sun.
	lookaheadSeconds = 36 * 3600
	// maxWindowShare limits the offers that count towards the arrival rate to those that need at most
	// this share of their window at the day's peak speed. Tighter tasks can seldom be admitted.
	maxWindowShare = 0.5
)

// adaptive is admission control by quantile: the likelier the node is to run out of work, the
// higher the quantile of solar power on which a task may pass the deadline test. It admits a task if
//
//   - it fits on the low quantile; or
//   - it fits on the middle one, and the node could go idle before the first sunset after its deadline; or
//   - minFitShare of it fits on the high one, and the node could go idle before the deadline itself.
//
// The node could go idle by time T if the queued work is below the backlog target
//
//	max over daylight t ≤ T of (supply(now, t) − arrivals(now, t)),
//
// where supply is the work that the node can do on the high quantile, and arrivals is a lower
// estimate of the work yet to be offered. The policy is our own, and is not in the paper.
//
// The middle rule keeps deadlines in daylight from being packed tight: under
// earliest deadline first, one cloud would make each of them miss by a little.
type adaptive struct {
	setting
	nowcast  nowcast
	arrivals arrivalRate
	outlooks [quantileCount]outlook
	trees    [quantileCount]*demandTree

	// These are brought up to date when a step first needs them.
	outlooksStale, targetsStale bool
	targets                     []backlogTarget // by step, from the present one
	speeds                      []float64
}

// backlogTarget is the queued work, in seconds, that keeps the node busy until the end of a step,
// and until the first sunset after it.
type backlogTarget struct{ untilStepEnd, untilSunset float64 }

func newAdaptive(s setting, _ knobs) policy {
	p := &adaptive{setting: s, nowcast: newNowcast(s.steps.Seconds), arrivals: newArrivalRate(s.steps)}
	for q := range quantileCount {
		p.outlooks[q].steps = s.steps
		p.trees[q] = s.queue.newDemandTree(&p.outlooks[q])
	}
	return p
}

func (p *adaptive) forecast(b bulletin) {
	p.nowcast.forecast(b)
	for q, level := range quantileLevels {
		p.outlooks[q].setFar(b.issued, p.node.speeds(b.watts(level)), b.cycle())
	}
}

func (p *adaptive) observe(step int, solarW float64) {
	p.nowcast.observe(step, solarW)
	p.arrivals.advance()
	p.outlooksStale, p.targetsStale = true, true
}

func (p *adaptive) admit(o offer) (bool, error) {
	if p.outlooksStale {
		p.updateOutlooks()
	}
	// The offers at time 0 are a whole forward window's at once, so they say nothing of the rate.
	peakSupply := (o.due - o.now) * p.node.speed(p.nowcast.peakW())
	if o.now > 0 && o.work <= peakSupply*maxWindowShare {
		p.arrivals.add(o)
	}
	if p.trees[lowQuantile].fitsBehind(o) {
		return true, nil
	}
	if p.targetsStale {
		p.updateTargets()
	}
	stepsToDeadline := p.steps.At(o.due) - p.nowcast.step
	target := p.targets[min(len(p.targets)-1, stepsToDeadline)]
	queued := p.queue.work()
	if queued < target.untilSunset && p.trees[midQuantile].fitsBehind(o) {
		return true, nil
	}
	return queued < target.untilStepEnd && p.partlyFits(o), nil
}

// partlyFits reports whether minFitShare of a task could be done before the grid must take the rest.
func (p *adaptive) partlyFits(o offer) bool {
	high := &p.outlooks[highQuantile]
	gridWork := o.work * (1 - minFitShare)
	o.work -= gridWork
	supply := high.workBy(o.due-gridWork) - high.workBy(o.now)
	return o.work <= supply+fitSlack && p.trees[highQuantile].fitsBehind(o)
}

func (p *adaptive) updateOutlooks() {
	for q := range quantileCount {
		watts := p.nowcast.appendQuantile(p.speeds[:0], q, p.steps.Count-p.nowcast.step)
		p.speeds = p.node.speeds(watts)
		p.outlooks[q].setNear(p.nowcast.step, p.speeds)
	}
	p.outlooksStale = false
}

func (p *adaptive) updateTargets() {
	high := &p.outlooks[highQuantile]
	now := p.steps.Edge(p.nowcast.step)
	workNow := high.workBy(now)
	workBefore, target := workNow, 0.0
	awaitingSunset := 0 // the first of the targets whose sunset has not come
	p.targets = p.targets[:0]
	for k := p.nowcast.step; k < p.steps.Count && p.steps.Edge(k) < now+lookaheadSeconds; k++ {
		_, end := p.steps.Span(k)
		work := high.workBy(end)
		dark := work <= workBefore+fitSlack
		workBefore = work
		if !dark {
			target = max(target, work-workNow-p.arrivals.lowerEstimate(now, end))
		}
		p.targets = append(p.targets, backlogTarget{target, target})
		if dark || k == p.steps.Count-1 {
			for ; awaitingSunset < len(p.targets); awaitingSunset++ {
				p.targets[awaitingSunset].untilSunset = target
			}
		}
	}
	p.targetsStale = false
}
