package dag

// withCopies is duplication in the slack of a finished schedule: a run gets a
// copy of a parent just before it, if that fits by the deadline and costs less
// than the transfer. It never adds energy.
func (n *network) withCopies() *network {
	timed := n.clone()
	latest, _ := n.latestStarts(n.until(n.deadline))
	free, held := make([]float64, n.processors), map[[2]int32]bool{}
	runs := make([]run, 0, n.size())
	for v := range n.size() {
		r := &timed.runs[v]
		for _, feed := range n.feeds.of(v) {
			parent := timed.runs[feed.node]
			key := [2]int32{parent.Task, r.Processor}
			if end, pays := timed.copyEnd(feed, r.Processor, free[r.Processor]); pays && end <= latest[v] && !held[key] {
				runs = append(runs, run{Task: parent.Task, Processor: r.Processor, Speed: parent.Speed})
				free[r.Processor], held[key] = end, true
			}
		}
		r.Start = max(free[r.Processor], timed.ready(v))
		runs, free[r.Processor] = append(runs, *r), timed.end(v)
	}
	return cheapest(n, n.wire(runs).tightened())
}

// copyEnd returns when a copy of a feeding run would end on a processor that is
// free from some time, and whether it would save energy.
func (n *network) copyEnd(feed arc, processor int32, free float64) (end float64, pays bool) {
	duration := n.duration(feed.node)
	saving := n.Power.LinkW*n.lag(feed, processor) - (n.Power.watts(n.runs[feed.node].Speed)-n.Power.IdleW)*duration
	for _, above := range n.feeds.of(feed.node) {
		if saving <= 0 {
			break
		}
		free = max(free, n.end(above.node)+n.lag(above, processor))
		saving -= n.Power.LinkW * n.lag(above, processor)
	}
	return free + duration, saving > 0 && n.runs[feed.node].Processor != processor
}
