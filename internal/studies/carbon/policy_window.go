package carbon

import "time"

// bestWindow gives each task one unbroken window, when it may first start, and never
// thinks again. Its battery is immediate's.
type bestWindow struct {
	selfConsumer
	tasks  *dispatcher
	chosen map[int32]span
}

func newBestWindow(s setting) policy {
	return &bestWindow{selfConsumer{site: s.site}, newDispatcher(s), map[int32]span{}}
}

func (p *bestWindow) decide(m *moment) (orders, error) {
	d := p.tasks
	d.catchUp(m)
	var fresh []*job
	horizon := d.stepEnd
	for _, j := range d.jobs {
		if _, ok := p.chosen[j.index]; !ok && j.release < d.stepEnd {
			fresh, horizon = append(fresh, j), max(horizon, min(j.window.End, m.now+week))
		}
	}
	if len(fresh) > 0 {
		p.choose(m, fresh, p.stepsTo(horizon)-m.step)
	}
	for _, j := range d.jobs {
		window, ok := p.chosen[j.index]
		if j.wishFrom, j.wish = window.Start, 0; ok && window.Start < d.stepEnd {
			j.wish = j.left
		}
	}
	return d.dispatch(), nil
}

// choose finds the windows of some jobs, beside those of the others.
func (p *bestWindow) choose(m *moment, fresh []*job, steps int) {
	b := board{site: p.site, first: m.step, cells: make([]cell, steps), peak: m.peak}
	ahead := m.expect(steps)
	ahead[0] = m.present
	b.expect(ahead, nil)
	b.cells[0].busy = m.busy
	var free calendar
	free.reset(p.nodes)
	var pieces []piece
	book := func(j *job, start time.Duration) {
		window := span{start, start + j.left}
		free.take(j.nodes, window)
		pieces = b.appendPieces(pieces[:0], window)
		b.add(pieces, float64(j.nodes))
	}
	for _, j := range p.tasks.jobs {
		if window, ok := p.chosen[j.index]; ok {
			book(j, max(m.now, window.Start))
		}
	}
	for _, j := range fresh {
		c := claim{span{max(m.now, j.window.Start), min(j.window.End, b.end())}, j.left, float64(j.nodes)}
		hasRoom := func(start time.Duration) bool { return free.firstGap(start, j.left, j.nodes).Start == start }
		start := b.cheapestStart(c, hasRoom)
		p.chosen[j.index] = span{start, start + j.left}
		book(j, start)
	}
}
