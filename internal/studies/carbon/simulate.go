package carbon

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// announceAhead is how long before its earliest start a policy hears of a scheduled task.
const announceAhead = 2 * day

// simulator takes a policy through an instance. It runs what is booked, and leaves
// the judgement to the referee.
type simulator struct {
	in      *instance
	policy  policy
	lookout *lookout
	meter   meter
	moment  moment

	announced, arrived int // how far each kind of news has come through the tasks
	booked             []run
	lastRun            map[int32]int // a task's latest position in the schedule
	schedule           schedule
}

func simulate(ctx context.Context, in *instance, l *lookout, p policy, progress func(done, total int)) (schedule, error) {
	s := &simulator{in: in, policy: p, lookout: l, meter: meter{&in.site, in.paidPeak}, lastRun: map[int32]int{}}
	s.moment = moment{end: in.periodEnd, stored: in.battery.initial, peak: in.paidPeak}
	for k := range in.truth {
		if err := cmp.Or(ctx.Err(), s.step(k)); err != nil {
			return schedule{}, err
		}
		progress(k+1, len(in.truth))
	}
	s.advance(forever)
	return s.schedule, nil
}

func (s *simulator) step(k int) error {
	m, in := &s.moment, s.in
	s.lookout.refresh(k)
	m.step, m.now, m.present, m.busy = k, in.edge(k), in.truth[k], 0
	m.expect = func(n int) []conditions { return s.lookout.expect(k, n) }
	m.sun = func(n int) sunForecast { return s.lookout.sun(k, n) }
	for stepEnd := in.edge(k + 1); m.now < stepEnd; {
		s.gatherNews()
		told := *m
		orders, err := s.policy.decide(&told)
		if err != nil {
			return err
		}
		if orders.cancel {
			s.booked = s.booked[:0]
		}
		s.booked = append(s.booked, orders.runs...)
		next := stepEnd
		if s.arrived < len(in.tasks) {
			next = min(next, in.tasks[s.arrived].arrival)
		}
		s.advance(next)
	}
	told, load := *m, in.load(m.present, m.busy)
	kw, err := s.policy.charge(&told, load)
	kw = in.battery.limit(kw, m.stored, load, in.hours())
	s.meter.settle(m.present, load, kw)
	m.stored, m.peak = min(max(in.battery.after(m.stored, kw, in.hours()), 0), in.battery.kwh), s.meter.peak
	s.schedule.BatteryKW = append(s.schedule.BatteryKW, kw)
	return err
}

func (s *simulator) gatherNews() {
	m, all := &s.moment, s.in.tasks
	m.news = nil
	for ; s.arrived < len(all) && (all[s.arrived].arrival <= m.now || s.in.foreseen); s.arrived++ {
		m.news = append(m.news, notice{all[s.arrived], int32(s.arrived), true})
		m.end = max(m.end, all[s.arrived].due)
	}
	for s.announced = max(s.announced, s.arrived); s.announced < len(all); s.announced++ {
		t := all[s.announced]
		if !t.scheduled {
			continue
		}
		if t.release > s.in.edge(m.step)+announceAhead {
			break
		}
		// Its slot depends on arrivals that are still to come.
		t.slot, t.due = nil, max(t.deadline, t.arrival+t.work)
		m.news = append(m.news, notice{t, int32(s.announced), false})
		m.end = max(m.end, t.due)
	}
}

// advance runs what is booked up to a time.
func (s *simulator) advance(to time.Duration) {
	for i := range s.booked {
		r := &s.booked[i]
		if r.Start >= to {
			continue
		}
		done := run{r.Task, r.Start, min(r.End, to)}
		s.moment.busy += float64(s.in.tasks[r.Task].nodes) * s.in.share(done.End-done.Start)
		if last, ok := s.lastRun[r.Task]; ok && s.schedule.Runs[last].End == done.Start {
			s.schedule.Runs[last].End = done.End
		} else {
			s.lastRun[r.Task], s.schedule.Runs = len(s.schedule.Runs), append(s.schedule.Runs, done)
		}
		r.Start = done.End
	}
	s.booked = slices.DeleteFunc(s.booked, func(r run) bool { return r.Start >= r.End })
	s.moment.now = to
}
