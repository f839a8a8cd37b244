package carbon

import "time"

// lengths are those of the stretches of time for which room is kept, in hours.
var lengths = [...]float64{1.0 / 12, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 36, 48, 72}

// byLength holds node-hours for each of the lengths.
type byLength [len(lengths)]float64

// room learns how much to keep free for tasks that come unannounced. For each length
// of time, it finds the most work that has both arrived and had to be done within so
// long: the demand bound function of real-time scheduling.
type room struct {
	nodes    int
	headroom float64

	open         []stretch
	worst, total byLength // total, over the time on record, gives the mean
	widest       byLength // the most nodes of a task with less slack than the length
	first        time.Duration
	largest      task
	since        time.Duration // the first arrival of any kind

	kept     byLength
	seasoned bool // with a week on record
	version  int  // rises when kept changes
}

// stretch holds the demand of the tasks that arrived from its start on.
type stretch struct {
	start  time.Duration
	demand byLength
}

func newRoom(s setting) *room {
	r := &room{nodes: s.nodes, headroom: s.Headroom, since: forever}
	for i := range s.earlier {
		r.see(&s.earlier[i])
	}
	return r
}

// see takes the tasks in the order of their arrivals.
func (r *room) see(t *task) {
	const spacing = 30 * time.Minute
	r.since = min(r.since, t.arrival)
	if t.scheduled || t.work == 0 {
		return
	}
	if len(r.open) == 0 {
		r.first = t.arrival
	}
	if len(r.open) == 0 || t.arrival >= r.open[len(r.open)-1].start+spacing {
		r.open = append(r.open, stretch{start: t.arrival})
	}
	for (t.arrival - r.open[0].start).Hours() > lengths[len(lengths)-1] {
		r.open = r.open[1:]
	}
	nodes, work, slack := float64(t.nodes), t.work.Hours(), (t.due - t.work - t.arrival).Hours()
	for i := range r.open {
		s := &r.open[i]
		latestStart := (t.arrival - s.start).Hours() + slack
		for l := len(lengths) - 1; l >= 0 && lengths[l] > latestStart; l-- {
			s.demand[l] += nodes * min(work, lengths[l]-latestStart)
			r.worst[l] = max(r.worst[l], s.demand[l])
		}
	}
	for l, length := range lengths {
		if length > slack {
			r.total[l] += nodes * work * max(0, length-slack-work/2)
			r.widest[l] = max(r.widest[l], nodes)
		}
	}
	if nodes*work > float64(r.largest.nodes)*r.largest.work.Hours() {
		r.largest = *t
	}
}

// update sets what is kept: the worst so far, and a share of its excess over the mean.
// With under a week on record, that is at least the largest task, had it had no slack.
func (r *room) update(now time.Duration) {
	before, known := r.kept, now-r.first
	r.seasoned = known >= week
	for l, length := range lengths {
		mean := r.total[l] / max(known, day).Hours()
		r.kept[l] = r.worst[l] + r.headroom*max(0, r.worst[l]-mean)
		if !r.seasoned {
			r.kept[l] = max(r.kept[l], float64(r.largest.nodes)*min(length, r.largest.work.Hours()))
		}
	}
	if r.kept != before {
		r.version++
	}
}

// tooNew reports whether a task arrives with under a day on record, which says
// nothing of the room to keep.
func (r *room) tooNew(t *task) bool { return t.arrival-day < r.since }

// within returns the node-hours to keep free within some hours.
func (r *room) within(hours float64) float64 {
	shorter, less := 0.0, 0.0
	for l, length := range lengths {
		if hours <= length {
			return less + (r.kept[l]-less)*(hours-shorter)/(length-shorter)
		}
		shorter, less = length, r.kept[l]
	}
	return less * hours / shorter
}

// margin returns for how long arrivals could keep a task from its nodes as it ends:
// they do so while they hold more nodes than the task leaves.
func (r *room) margin(t *task) time.Duration {
	const rounds = 30
	hours, slack := 0.0, (t.due - t.release - t.work).Hours()
	for range rounds {
		blocked := min(slack, r.within(t.work.Hours()+hours)/float64(r.nodes-t.nodes+1))
		if blocked <= hours+1e-3 {
			break
		}
		hours = blocked
	}
	if r.seasoned && t.interruptible && r.atOnce(t.work) <= float64(r.nodes-t.nodes) {
		hours /= 4 // no expected burst takes its nodes, but the packing may still delay it
	}
	return fromSeconds(hours * 3600).Truncate(time.Minute)
}

// atOnce returns the nodes that arrivals may need before some work is done, which a
// task that cannot be paused must leave to them.
func (r *room) atOnce(work time.Duration) (nodes float64) {
	for l, length := range lengths {
		nodes = max(nodes, r.widest[l], (1+r.headroom)*r.worst[l]/length)
		if length >= work.Hours() {
			break
		}
	}
	return nodes
}
