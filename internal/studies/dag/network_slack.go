package dag

// maxSteps caps the passes that slowing down takes on a long speed table.
const maxSteps = 12

// slowed spends the slack of a schedule that meets the deadline on lower speeds:
// levels only, or also the speeds between them. It never adds energy.
func (n *network) slowed(between bool) *network {
	withIdle := n.Power.speedTable(n.Power.IdleW)
	if n.Span {
		// Time that lengthens a span costs its whole power, and time inside one does not.
		best, lengthened := n, n.stretched(n.Power.speedTable(0), nil, n.until(n.deadline), between)
		for _, start := range []*network{n.tightened(), lengthened.tightened()} {
			opens, closes := start.spans()
			best = cheapest(best, start.stretched(withIdle, opens, closes, between).tightened())
		}
		return best
	}
	// A longer makespan keeps every processor on, so the deadline may not be worth reaching.
	const horizons = 4
	best, spare := n, n.deadline-n.makespan()
	for i := 0; i <= horizons && (i == 0 || !n.shared && !meets(n.deadline, n.makespan())); i++ {
		horizon := n.deadline - spare*float64(i)/horizons
		best = cheapest(best, n.stretched(withIdle, nil, n.until(horizon), between))
	}
	return best
}

// stretched lowers speeds within each processor's times. Tasks on one path share
// their slack, so all get the chance of one step down before any takes the next.
func (n *network) stretched(l speedTable, opens, closes []float64, between bool) *network {
	steps := thin(l.hull(), maxSteps)
	descend := func(between bool) *network {
		slower := n.clone()
		for _, step := range steps[1:] {
			slower.slowTo(l, func(int32) float64 { return step.pace }, opens, closes, between)
		}
		return slower
	}
	byLevels := descend(false)
	if !between {
		return byLevels
	}
	byLevels.slowTo(l, func(int32) float64 { return steps[len(steps)-1].pace }, opens, closes, true)
	return cheapest(byLevels, descend(true))
}

// slowTo gives each run in turn the cheapest speed that its target pace and its
// slack allow. The slack is latest finish - earliest start - run time.
func (n *network) slowTo(l speedTable, target func(v int32) float64, opens, closes []float64, between bool) {
	latest, _ := n.latestStarts(closes)
	free := make([]float64, n.processors)
	copy(free, opens)
	for v := range n.size() {
		r := &n.runs[v]
		r.Start = max(free[r.Processor], n.ready(v))
		if work := n.work[r.Task]; work > 0 {
			pace := min(target(v), (latest[v]+n.duration(v)-r.Start)/work)
			r.Speed = min(r.Speed, l.within(pace, between).speed)
		}
		free[r.Processor] = n.end(v)
	}
}

// tightened shortens the spans, where they are what counts, by switching each
// processor on as late as it can. It never adds energy, and ends no later.
func (n *network) tightened() *network {
	if !n.Span {
		return n
	}
	best := n
	_, ends := n.spans()
	for _, closes := range [][]float64{ends, n.until(n.makespan())} {
		_, opens := n.latestStarts(closes)
		for i := range opens {
			opens[i] = max(opens[i], 0)
		}
		later := n.clone()
		later.startEarly(opens)
		best = cheapest(best, later)
	}
	return best
}
