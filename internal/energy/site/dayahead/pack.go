package dayahead

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// Under least laxity first, a task is booked a quantum at a time: at least minQuantum, and in
// about maxQuanta parts at most. Shorter ones fit tighter sets, with more pauses and more work.
const (
	minQuantum = 15 * time.Minute
	maxQuanta  = 64
)

// packer fits the tasks that wait beside those that run. Minimising the number of late tasks is
// NP-hard, so it tries list scheduling under the usual priority rules.
type packer struct {
	nodes            int
	running, waiting []site.Task
}

// packing is when each waiting task runs.
type packing []site.Spans

type priorityRule func(*site.Task) time.Duration

func earliestDeadline(t *site.Task) time.Duration { return t.Deadline }

var priorityRules = []priorityRule{
	earliestDeadline,
	func(t *site.Task) time.Duration { return t.Deadline - t.Work },             // earliest latest start
	func(t *site.Task) time.Duration { return t.Deadline - t.Work - t.Release }, // least slack
	func(t *site.Task) time.Duration { return t.Arrival },                       // first come, first served
	func(t *site.Task) time.Duration { return t.Work },                          // shortest first
}

// fewestLate returns the first packing with no late task, or else the one with the fewest.
func (p packer) fewestLate() packing {
	var best packing
	fewest := len(p.waiting) + 1
	allOnTime := func(candidate packing) bool {
		if late, _ := p.lateness(candidate); late < fewest {
			best, fewest = candidate, late
		}
		return fewest == 0
	}
	for _, rule := range priorityRules {
		if allOnTime(p.byPriority(rule)) {
			return best
		}
	}
	if allOnTime(p.byLeastLaxity()) {
		return best
	}
	return p.advanceLate(best)
}

// lateness returns the number of late tasks, and their total tardiness.
func (p packer) lateness(packed packing) (tasks int, hours float64) {
	for i, spans := range packed {
		if tardiness := spans.End() - p.waiting[i].Deadline; tardiness > 0 {
			tasks++
			hours += tardiness.Hours()
		}
	}
	return tasks, hours
}

// freeNodes returns what the running tasks leave.
func (p packer) freeNodes() *site.Profile {
	free := new(site.Profile)
	free.Reset(p.nodes)
	for _, t := range p.running {
		free.Take(t.Nodes, t.Baseline...)
	}
	return free
}

func (p packer) order(rule priorityRule) []int {
	order := make([]int, len(p.waiting))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rule(&p.waiting[a]), rule(&p.waiting[b])) })
	return order
}

// byPriority books each task as soon as it can, and those that would be late last.
func (p packer) byPriority(rule priorityRule) packing {
	packed, free, order := make(packing, len(p.waiting)), p.freeNodes(), p.order(rule)
	for _, evenLate := range []bool{false, true} {
		for _, i := range order {
			if packed[i] != nil {
				continue
			}
			t := &p.waiting[i]
			if spans := free.AppendSoonest(nil, t, t.Release, t.Work); evenLate || spans.End() <= t.Deadline {
				packed[i] = spans
				free.Take(t.Nodes, spans...)
			}
		}
	}
	return packed
}

// byLeastLaxity books a quantum at a time of the task with the least time to spare, which
// fits some work that needs pauses: three tasks of two hours, on two nodes in three.
func (p packer) byLeastLaxity() packing {
	type quantum struct {
		task              int
		latestStart, work time.Duration
	}
	var quanta []quantum
	for i, t := range p.waiting {
		size := max(minQuantum, (t.Work / maxQuanta).Truncate(minQuantum))
		if !t.Interruptible {
			size = t.Work
		}
		for left := t.Work; left > 0; left -= size {
			quanta = append(quanta, quantum{i, t.Deadline - left, min(size, left)})
		}
	}
	slices.SortStableFunc(quanta, func(a, b quantum) int { return cmp.Compare(a.latestStart, b.latestStart) })
	packed, free := make(packing, len(p.waiting)), p.freeNodes()
	for _, q := range quanta {
		t := &p.waiting[q.task]
		more := free.AppendSoonest(nil, t, max(t.Release, packed[q.task].End()), q.work)
		free.Take(t.Nodes, more...)
		packed[q.task] = append(packed[q.task], more...)
	}
	return packed
}

// advanceLate ends the late tasks sooner, if the others can make way and still be on time. It is
// double justification (Valls, Ballestín and Quintanilla, 2005): those move as late as they may,
// the late ones take what that frees, and the others move back.
func (p packer) advanceLate(packed packing) packing {
	var late, timely []int
	for _, i := range p.order(earliestDeadline) {
		if packed[i].End() > p.waiting[i].Deadline {
			late = append(late, i)
		} else {
			timely = append(timely, i)
		}
	}
	var backwards site.Profile
	backwards.Reset(p.nodes)
	for _, t := range p.running {
		backwards.Take(t.Nodes, mirrored(t.Baseline)...)
	}
	for _, i := range timely {
		backwards.Take(p.waiting[i].Nodes, mirrored(packed[i])...)
	}
	moved, free := make(packing, len(p.waiting)), p.freeNodes()
	for _, i := range slices.Backward(timely) {
		t := &p.waiting[i]
		moved[i] = mirrored(rebook(&backwards, t, mirrored(packed[i]), -t.Deadline))
		free.Take(t.Nodes, moved[i]...)
	}
	for _, i := range append(late, timely...) {
		moved[i] = rebook(free, &p.waiting[i], moved[i], p.waiting[i].Release)
	}
	_, before := p.lateness(packed)
	if _, after := p.lateness(moved); after < before {
		return moved
	}
	return packed
}

// rebook frees a task's spans, and books its work as soon as it can from a time on.
func rebook(free *site.Profile, t *site.Task, old site.Spans, from time.Duration) site.Spans {
	free.Take(-t.Nodes, old...)
	spans := free.AppendSoonest(nil, t, from, t.Work)
	free.Take(t.Nodes, spans...)
	return spans
}

// mirrored turns time round, so that the soonest spans are the latest.
func mirrored(spans site.Spans) (image site.Spans) {
	for _, s := range slices.Backward(spans) {
		image = append(image, site.Span{Start: -s.End, End: -s.Start})
	}
	return image
}
