package solar

import (
	"context"
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

const (
	// doneSlack, in seconds, is the rounding error below which a task counts as
	// done, or a deadline as met.
	doneSlack = 1e-6
	// checkEvery is how many offers pass between looks at the context.
	checkEvery = 4096
	// shortWorkFactor sets shortWork, as a multiple of the mean work. It affects only the speed.
	shortWorkFactor = 4
)

// simulator plays a period in continuous time, from event to event. It alone
// holds the future, and tells the policy of each thing as it happens.
type simulator struct {
	site   *site
	load   *workload
	policy policy
	queue  *queue
	slotOf []int32

	now, speed float64
	running    int // the slot that the last green stretch belongs to, or -1
	schedule   schedule

	// handovers says when waiting tasks must go to the grid; some entries are
	// outdated. To keep it small, a task with at most shortWork left joins it only
	// once its deadline is that near, as are those in the slots before watched.
	handovers minheap.Heap
	shortWork float64
	watched   int
}

// simulate returns the schedule of a policy. Scheduled tasks are offered a window
// before their arrival. Forecasts are in the order of their issue, and may be nil.
func simulate(ctx context.Context, s *site, load *workload, forecasts []bulletin, window time.Duration,
	newPolicy func(setting) policy,
) (schedule, error) {
	n := len(load.tasks)
	sim := &simulator{
		site: s, load: load, queue: newQueue(n), slotOf: slotsOf(load, window), running: -1, shortWork: shortWorkFactor * load.work / float64(max(1, n)),
		schedule: schedule{Admitted: make([]bool, n), Green: make([]stretch, 0, n/2), Grid: make([]float64, n)},
	}
	sim.policy = newPolicy(setting{s.node, s.steps, sim.queue})
	offers := tasks.ByEarliestStart(load.tasks, window)
	next, offered := offers.Next()
	for k := range s.steps.Count {
		if err := ctx.Err(); err != nil {
			return schedule{}, err
		}
		for len(forecasts) > 0 && forecasts[0].issued <= k {
			sim.policy.forecast(forecasts[0])
			forecasts = forecasts[1:]
		}
		sim.speed = s.speed[k]
		sim.policy.observe(k, s.solarW[k])
		_, end := s.steps.Span(k)
		for ; offered && next.At < end; next, offered = offers.Next() {
			sim.runUntil(next.At)
			if err := sim.offer(int32(next.Task)); err != nil {
				return schedule{}, err
			}
			if next.Task%checkEvery == 0 && ctx.Err() != nil {
				return schedule{}, ctx.Err()
			}
		}
		sim.runUntil(end)
	}
	for slot := sim.queue.head(); slot >= 0; slot = sim.queue.head() {
		sim.handOver(slot)
	}
	return sim.schedule, nil
}

// slotsOf returns each task's slot in the queue: by deadline, and then by offer.
func slotsOf(load *workload, window time.Duration) []int32 {
	slots, ties := make([]int32, len(load.tasks)), make([]int32, len(load.tasks))
	offers := tasks.ByEarliestStart(load.tasks, window)
	for next, ok := offers.Next(); ok; next, ok = offers.Next() {
		rank := load.dueRank[next.Task]
		slots[next.Task] = rank + ties[rank]
		ties[rank]++
	}
	return slots
}

func (s *simulator) offer(index int32) error {
	task := &s.load.tasks[index]
	s.schedule.Grid[index] = task.Arrival
	if task.Late() {
		return nil
	}
	slot := int(s.slotOf[index])
	s.queue.offered = slot
	s.dropOverdue()
	admit, err := s.policy.admit(offer{index, s.now, task.Arrival, task.Deadline, task.Work, task.Kind})
	if !admit || err != nil {
		return err
	}
	s.schedule.Admitted[index], s.schedule.Grid[index] = true, math.NaN()
	if task.Work == 0 {
		return nil
	}
	head := s.queue.head()
	s.queue.add(slot, index, queued{task.Work, task.Deadline})
	if waits := max(head, slot); head >= 0 && (waits < s.watched || s.queue.slots[waits].left > s.shortWork) {
		s.watch(waits)
	}
	return nil
}

// latestHandover is the latest time at which the grid could take over a slot's task.
func (s *simulator) latestHandover(slot int) float64 {
	return s.queue.slots[slot].due - s.queue.slots[slot].left
}

func (s *simulator) watch(slot int) {
	s.handovers.Push(minheap.Entry{Key: s.latestHandover(slot), Item: int32(slot)})
}

// dropOverdue hands over the waiting tasks whose latest handover time has passed. That
// changes nothing for the running task, so it is no event of its own.
func (s *simulator) dropOverdue() {
	q := s.queue
	for slot := q.taken.next(s.watched); slot >= 0 && q.slots[slot].due < s.now+s.shortWork; slot = q.taken.next(s.watched) {
		s.watch(slot)
		s.watched = slot + 1
	}
	for len(s.handovers) > 0 && s.handovers[0].Key < s.now-doneSlack {
		if slot := int(s.handovers.Pop().Item); s.queue.slots[slot].left > 0 && s.latestHandover(slot) < s.now-doneSlack {
			s.handOver(slot)
		}
	}
}

func (s *simulator) handOver(slot int) {
	s.schedule.Grid[s.queue.slots[slot].task] = min(s.latestHandover(slot), s.now)
	s.queue.remove(slot)
}

// runUntil runs the queue at the present speed.
func (s *simulator) runUntil(until float64) {
	for s.now < until {
		slot := s.queue.head()
		if slot < 0 {
			break
		}
		s.runHead(slot, until)
	}
	s.now = until
}

// runHead runs a task until it ends, until the grid must take it, or until a time.
func (s *simulator) runHead(slot int, until float64) {
	left, slack := s.queue.slots[slot].left, s.latestHandover(slot)-s.now
	if slack < -doneSlack {
		s.handOver(slot)
		return
	}
	// At speed u, a task loses 1 − u seconds of slack every second.
	end, mustLeave := until, false
	if s.speed > 0 {
		end = min(end, s.now+left/s.speed)
	}
	if s.speed < 1 {
		if last := s.now + max(0, slack)/(1-s.speed); last <= end {
			end, mustLeave = last, true
		}
	}
	finished := s.speed > 0 && (left-s.speed*(end-s.now) <= doneSlack || end < until && !mustLeave)
	if s.speed > 0 && end > s.now {
		s.record(slot, end)
		left -= s.speed * (end - s.now)
	}
	s.now = end
	if finished {
		s.queue.remove(slot)
		return
	}
	s.queue.setLeft(slot, left)
	if mustLeave {
		s.handOver(slot)
	}
}

// record adds the time from now to end to the green stretches.
func (s *simulator) record(slot int, end float64) {
	green := s.schedule.Green
	if s.running == slot && green[len(green)-1].End == s.now {
		green[len(green)-1].End = end
		return
	}
	s.running, s.schedule.Green = slot, append(green, stretch{s.queue.slots[slot].task, s.now, end})
}
