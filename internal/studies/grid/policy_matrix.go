package grid

import (
	"context"
	"math"
	"slices"
)

// matrix is the paper's policy: in queue order, each job takes the idle eligible
// resource with the best score, and a job that has none is passed over.
//
// After a decision no waiting job fits an idle resource. So a job from the queue
// can only go to a resource that has just become idle, and each resource reads
// the queue once, through its own cursor: O(jobs × resources) at worst, with no
// matrix held.
type matrix struct {
	ctx   context.Context
	sum   bool
	queue queue
	idle  []candidate
	known map[int32]*cursor
	freed []*cursor // idle since this instant, and not yet through the queue
}

// candidate is an idle resource, with the parts of its score that no job changes.
type candidate struct {
	resource
	// The score ranks as base + benefitScale/work². For a geometric mean the job's
	// work is a common factor, so base alone ranks the resources.
	base, benefitScale float64
}

// cursor is a resource's place in the queue: no earlier job is left for it.
type cursor struct {
	candidate
	next int
}

func newMatrix(ctx context.Context, _ knobs) policy {
	return &matrix{ctx: ctx, known: map[int32]*cursor{}}
}

func newMatrixSum(ctx context.Context, _ knobs) policy {
	return &matrix{ctx: ctx, sum: true, known: map[int32]*cursor{}}
}

func (m *matrix) rank(r *resource) candidate {
	fixed, benefitScale := r.benefit, 0.0
	if math.IsNaN(fixed) {
		fixed, benefitScale = 0, r.speed*r.speed/r.pricePerS
	}
	switch {
	case m.sum:
		return candidate{*r, r.speed + r.trust + fixed, benefitScale}
	case r.trust == 0:
		return candidate{resource: *r}
	}
	return candidate{resource: *r, base: r.speed * r.trust * (fixed + benefitScale)}
}

func (m *matrix) decide(n *news, starts []start) ([]start, error) {
	for _, e := range n.ended {
		m.free(m.known[e.resource])
	}
	for _, row := range n.left {
		m.idle = slices.DeleteFunc(m.idle, func(c candidate) bool { return c.row == row })
		m.occupy(row)
	}
	for _, r := range n.joined {
		m.known[r.row] = &cursor{candidate: m.rank(r)}
		m.free(m.known[r.row])
	}
	for place := m.firstWanted(); place >= 0; place = m.firstWanted() {
		starts, _ = m.dispatch(m.queue.take(place), starts)
	}
	for i, j := range n.queued {
		var started bool
		starts, started = m.dispatch(j, starts)
		if !started {
			m.queue.add(j)
		}
		if i%instantsPerLook == instantsPerLook-1 && m.ctx.Err() != nil {
			return nil, m.ctx.Err()
		}
	}
	return starts, nil
}

func (m *matrix) free(r *cursor) {
	m.idle, m.freed = append(m.idle, r.candidate), append(m.freed, r)
}

func (m *matrix) occupy(row int32) {
	m.freed = slices.DeleteFunc(m.freed, func(r *cursor) bool { return r.row == row })
}

// firstWanted returns the place of the first job in the queue that fits an idle resource, or -1.
func (m *matrix) firstWanted() int {
	first := -1
	m.freed = slices.DeleteFunc(m.freed, func(r *cursor) bool {
		r.next = m.queue.seek(r.next, &r.resource)
		if r.next == len(m.queue.jobs) {
			return true
		}
		if first < 0 || r.next < first {
			first = r.next
		}
		return false
	})
	return first
}

// dispatch starts a job on its best idle resource, if any fits.
func (m *matrix) dispatch(j *job, starts []start) ([]start, bool) {
	best, bestScore, bestRow := -1, -1.0, int32(0)
	// Kept finite and positive, so that a benefitScale of 0 or of infinity gives no NaN.
	perWork := max(min(1/(j.work*j.work), math.MaxFloat64), math.SmallestNonzeroFloat64)
	for i := range m.idle {
		c := &m.idle[i]
		score := c.base + float64(c.benefitScale*perWork)
		if j.runS != nil {
			// With a matrix, ability and benefit both fall with the run time, and trust is equal.
			score = 1 / j.runS[c.row]
		}
		if score >= bestScore && (score > bestScore || c.row < bestRow) && j.fits(&c.resource) {
			best, bestScore, bestRow = i, score, c.row
		}
	}
	if best < 0 {
		return starts, false
	}
	m.idle[best] = m.idle[len(m.idle)-1]
	m.idle = m.idle[:len(m.idle)-1]
	m.occupy(bestRow)
	return append(starts, start{j.row, bestRow}), true
}
