package carbon

import (
	"cmp"
	"slices"
	"time"
)

// job is a known task that is not done.
type job struct {
	notice
	left time.Duration
	// window is when the policy may plan it: its end keeps a margin before the due time.
	window span
	// The policy wishes it to do some work in the present step, from a time on.
	wishFrom, wish time.Duration

	booked, trial []span // all its remaining work: as last decided, and as being tried
	rushed        bool
}

// locked reports whether the job has begun, and cannot be paused.
func (j *job) locked() bool { return !j.interruptible && j.left < j.work }

// onTrack reports whether the job is no further behind than under immediate.
func (j *job) onTrack(now time.Duration) bool { return total(j.slot, now, forever) >= j.left }

// dispatcher turns a policy's wishes for a step into runs. It grants them only as far
// as it can show that the rest of the work still fits, with room for arrivals.
type dispatcher struct {
	setting
	room    *room
	version int    // of the room, when the windows were set
	jobs    []*job // by due time
	wishing []*job
	byIndex map[int32]*job
	free    calendar

	now, stepEnd time.Duration
}

func newDispatcher(s setting) *dispatcher {
	return &dispatcher{setting: s, room: newRoom(s), byIndex: map[int32]*job{}}
}

// catchUp takes off the work done since the last moment, and takes in the news.
func (d *dispatcher) catchUp(m *moment) {
	d.jobs = slices.DeleteFunc(d.jobs, func(j *job) bool {
		j.left -= total(j.booked, d.now, m.now)
		return j.left == 0
	})
	d.now, d.stepEnd = m.now, d.edge(m.step+1)
	for i := range m.news {
		if m.news[i].arrived && !d.foreseen {
			d.room.see(&m.news[i].task)
		}
	}
	if len(m.news) > 0 {
		d.room.update(m.now)
	}
	for _, n := range m.news {
		j := d.byIndex[n.index]
		if j == nil {
			j = &job{left: n.work}
			if d.byIndex[n.index] = j; n.work > 0 {
				d.jobs = append(d.jobs, j)
			}
		}
		if j.notice = n; n.arrived {
			delete(d.byIndex, n.index)
		}
		d.setWindow(j)
	}
	if len(m.news) > 0 {
		slices.SortStableFunc(d.jobs, func(a, b *job) int { return cmp.Compare(a.due, b.due) })
	}
	if d.version != d.room.version && m.now == d.edge(m.step) {
		d.version = d.room.version
		for _, j := range d.jobs {
			d.setWindow(j)
		}
	}
}

func (d *dispatcher) setWindow(j *job) {
	usual := span{j.arrival, j.arrival + j.work}
	if len(j.slot) > 0 {
		usual = span{j.slot[0].Start, endOf(j.slot, 0)}
	}
	j.window = span{j.release, max(usual.End, j.due-max(d.Margin, d.room.margin(&j.task)))}
	if !d.foreseen && d.room.tooNew(&j.task) {
		j.window.End = usual.End
	}
	if !j.interruptible && float64(j.nodes)+d.room.atOnce(j.work) > float64(d.nodes) {
		j.window = usual
	}
}

// dispatch books every job, and returns the runs that begin in this step.
func (d *dispatcher) dispatch() orders {
	for _, j := range d.jobs {
		j.rushed = false
	}
	for d.tryWishes(); d.rushThoseAtRisk(); {
		d.tryWishes()
	}
	if d.lateness() > 0 {
		d.rescue()
	}
	o := orders{cancel: true}
	for _, j := range d.jobs {
		j.booked = append(j.booked[:0], j.trial...)
		for _, s := range j.booked {
			if s.Start < d.stepEnd {
				o.runs = append(o.runs, run{j.index, s.Start, s.End})
			}
		}
	}
	return o
}

// clear begins a trial, which holds only the jobs that cannot stop.
func (d *dispatcher) clear() {
	d.free.reset(d.nodes)
	for _, j := range d.jobs {
		if j.trial = j.trial[:0]; j.locked() {
			j.trial = append(j.trial, span{d.now, d.now + j.left})
			d.free.take(j.nodes, j.trial...)
		}
	}
}

// complete books what the trial lacks of a job, as soon as it can from a time on.
func (d *dispatcher) complete(j *job, from time.Duration) {
	had := len(j.trial)
	j.trial = d.free.appendSoonest(j.trial, &j.task, max(from, j.release, endOf(j.trial, 0)), j.left-total(j.trial, d.now, forever))
	d.free.take(j.nodes, j.trial[had:]...)
}

// follow books a job within some spans, as far as they are still free.
func (d *dispatcher) follow(j *job, spans []span) {
	if len(j.trial) > 0 {
		return
	}
	for _, s := range spans {
		j.trial = d.free.appendGaps(j.trial, span{max(s.Start, d.now), s.End}, j.left-total(j.trial, d.now, forever), j.nodes)
	}
	if total(j.trial, d.now, forever) < j.left || !j.interruptible && len(j.trial) > 1 {
		j.trial = j.trial[:0]
	}
	d.free.take(j.nodes, j.trial...)
}

// tryWishes books the rushed jobs, then the wishes, then the rest from the next step on.
// A rushed job keeps its slot if it can: while all do, no later task can be late.
func (d *dispatcher) tryWishes() {
	d.clear()
	for _, j := range d.jobs {
		if j.rushed && j.onTrack(d.now) {
			d.follow(j, j.slot)
		}
	}
	held := 0 // by jobs that cannot be paused
	for _, j := range d.jobs {
		if j.rushed {
			d.complete(j, max(d.now, j.window.Start))
		}
		if !j.interruptible && total(j.trial, d.now, d.stepEnd) > 0 {
			held += j.nodes
		}
	}
	d.wishing = d.wishing[:0]
	for _, j := range d.jobs {
		if j.wish > 0 && len(j.trial) == 0 {
			d.wishing = append(d.wishing, j)
		}
	}
	// The longest go first, and the short ones then fit one after another.
	slices.SortStableFunc(d.wishing, func(a, b *job) int { return cmp.Compare(min(b.wish, d.step), min(a.wish, d.step)) })
	for _, j := range d.wishing {
		from := max(d.now, j.wishFrom, j.window.Start)
		switch {
		case j.interruptible:
			j.trial = d.free.appendGaps(j.trial, span{from, d.stepEnd}, min(j.wish, j.left), j.nodes)
		case float64(held+j.nodes)+d.room.atOnce(j.work) <= float64(d.nodes):
			if gap := d.free.firstGap(from, j.left, j.nodes); gap.Start < d.stepEnd {
				j.trial, held = append(j.trial, gap), held+j.nodes
			}
		}
		d.free.take(j.nodes, j.trial...)
	}
	for _, j := range d.jobs {
		d.complete(j, max(d.stepEnd, j.window.Start))
	}
}

// rushThoseAtRisk marks the jobs that the trial ends after their windows, or leaves
// too little room beside. It reports whether it found any.
func (d *dispatcher) rushThoseAtRisk() (found bool) {
	rush := func(j *job) {
		if !j.rushed && j.release < d.stepEnd {
			j.rushed, found = true, true
		}
	}
	crowded := d.crowdedUntil()
	for _, j := range d.jobs {
		if endOf(j.trial, 0) > j.window.End || d.owedBy(j, crowded) > 0 {
			rush(j)
		}
	}
	// A job that is still late waits for nodes that others could have freed by now.
	for i := len(d.jobs) - 1; i >= 0 && !found; i-- {
		if late := d.jobs[i]; endOf(late.trial, 0) > late.due {
			for _, j := range d.jobs[:i] {
				rush(j)
			}
			break
		}
	}
	return found
}

// owedBy returns the work that a job must do between the step's end and a time.
func (d *dispatcher) owedBy(j *job, t time.Duration) time.Duration {
	return max(0, min(t-d.stepEnd, total(j.trial, d.stepEnd, forever)-max(0, j.due-t)))
}

// crowdedUntil returns the last time by which the work owed leaves arrivals too little room.
func (d *dispatcher) crowdedUntil() time.Duration {
	all := 0.0
	for _, j := range d.jobs {
		all += float64(j.nodes) * j.left.Hours()
	}
	for l, hours := range slices.Backward(lengths[:]) {
		spare := float64(d.nodes)*hours - d.room.kept[l]
		if d.room.kept[l] == 0 || all <= spare {
			continue
		}
		until := d.stepEnd + fromSeconds(hours*3600)
		for _, j := range d.jobs {
			spare -= float64(j.nodes) * d.owedBy(j, until).Hours()
		}
		if spare < 0 {
			return until
		}
	}
	return d.stepEnd
}
