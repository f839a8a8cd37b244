package site

import (
	"context"
	"slices"
	"time"
)

// announceAhead is how long before its earliest start a policy hears of a scheduled task.
const announceAhead = 2 * Day

// Simulation takes a policy through an instance. It runs whatever is booked, and leaves
// the checks to Audit.
type Simulation struct {
	in      *Instance
	outlook *RecordedOutlook
	policy  Policy
	state   simulationState
	lastRun map[int32]int // each task's latest position in the schedule

	// The schedule's first endedRuns are kept encoded, for checkpoints.
	ended     [][]byte
	endedRuns int
}

// simulationState is all that changes from one step to the next, the policy aside.
type simulationState struct {
	Step               int // the next one
	Announced, Arrived int // how far each kind of news has come through the tasks
	BillEnd            time.Duration
	Stored             KWh
	Peak               KW
	Booked             []Run
	Schedule           Schedule
}

// NewSimulation returns a simulation at its start.
func NewSimulation(in *Instance, outlook *RecordedOutlook, policy Policy) *Simulation {
	return &Simulation{
		in: in, outlook: outlook, policy: policy, lastRun: map[int32]int{},
		state: simulationState{BillEnd: in.PeriodEnd, Stored: in.Battery.Initial, Peak: in.PaidPeak},
	}
}

// Run simulates the rest of the bill. After each step it calls afterStep, which may be nil,
// and whose error ends it.
func (s *Simulation) Run(ctx context.Context, afterStep func(done, total int) error) (Schedule, error) {
	for s.state.Step < len(s.in.Truth) {
		if err := ctx.Err(); err != nil {
			return Schedule{}, err
		}
		if err := s.step(ctx); err != nil {
			return Schedule{}, err
		}
		if afterStep == nil {
			continue
		}
		if err := afterStep(s.state.Step, len(s.in.Truth)); err != nil {
			return Schedule{}, err
		}
	}
	s.runBooked(Forever, 0)
	return s.state.Schedule, nil
}

func (s *Simulation) step(ctx context.Context) error {
	in, state, k := s.in, &s.state, s.state.Step
	s.outlook.AdvanceTo(k)
	o := Observation{Now: in.StepStart(k), Step: k, Present: in.Truth[k], Stored: state.Stored, Peak: state.Peak, Outlook: s.outlook}
	for stepEnd := in.StepStart(k + 1); o.Now < stepEnd; {
		o.News = s.gatherNews(o.Now)
		o.BillEnd = state.BillEnd
		orders, err := s.policy.Decide(ctx, o)
		if err != nil {
			return err
		}
		if orders.Cancel {
			state.Booked = state.Booked[:0]
		}
		state.Booked = append(state.Booked, orders.Runs...)
		o.Now = stepEnd
		if state.Arrived < len(in.Tasks) {
			o.Now = min(stepEnd, in.Tasks[state.Arrived].Arrival)
		}
		o.BusyNodes = s.runBooked(o.Now, o.BusyNodes)
	}
	load := in.Load(o.Present, o.BusyNodes)
	power, err := s.policy.Charge(o, load)
	if err != nil {
		return err
	}
	power = in.Battery.Limit(power, state.Stored, load, in.StepHours())
	state.Peak = max(state.Peak, in.Settle(o.Present, load, power, state.Peak).Imported)
	state.Stored = min(max(in.Battery.After(state.Stored, power, in.StepHours()), 0), in.Battery.Capacity)
	state.Schedule.Battery = append(state.Schedule.Battery, power)
	state.Step++
	return nil
}

// gatherNews returns the arrivals and the announcements that the policy has not had.
func (s *Simulation) gatherNews(now time.Duration) (news []Notice) {
	state, all := &s.state, s.in.Tasks
	for ; state.Arrived < len(all) && (all[state.Arrived].Arrival <= now || s.in.OpenLoop); state.Arrived++ {
		news = append(news, Notice{all[state.Arrived], int32(state.Arrived), true})
	}
	for state.Announced = max(state.Announced, state.Arrived); state.Announced < len(all); state.Announced++ {
		t := all[state.Announced]
		if !t.Scheduled {
			continue
		}
		if t.Release > s.in.StepStart(state.Step)+announceAhead {
			break
		}
		// Its baseline depends on arrivals that are still to come.
		t.Baseline, t.Due = nil, max(t.Deadline, t.Arrival+t.Work)
		news = append(news, Notice{t, int32(state.Announced), false})
	}
	for _, n := range news {
		state.BillEnd = max(state.BillEnd, n.Due)
	}
	return news
}

// runBooked moves what is booked up to a time into the schedule, and adds it to the step's busy nodes.
func (s *Simulation) runBooked(until time.Duration, busyNodes float64) float64 {
	schedule := &s.state.Schedule
	for i := range s.state.Booked {
		r := &s.state.Booked[i]
		if r.Start >= until {
			continue
		}
		done := Run{r.Task, r.Start, min(r.End, until)}
		busyNodes += float64(s.in.Tasks[r.Task].Nodes) * s.in.InSteps(done.End-done.Start)
		if last, ok := s.lastRun[r.Task]; ok && schedule.Runs[last].End == done.Start {
			schedule.Runs[last].End = done.End
		} else {
			s.lastRun[r.Task] = len(schedule.Runs)
			schedule.Runs = append(schedule.Runs, done)
		}
		r.Start = done.End
	}
	s.state.Booked = slices.DeleteFunc(s.state.Booked, func(r Run) bool { return r.Start >= r.End })
	return busyNodes
}
