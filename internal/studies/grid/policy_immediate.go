package grid

import "context"

// newRoundRobin deals jobs to the resources in row order, however loaded they
// are, and passes over those that a job does not fit.
func newRoundRobin(ctx context.Context, _ knobs) policy {
	lastRow := int32(-1)
	return immediate(ctx, func(b *mapping, jobs []*job, _ int) {
		next := b.place(lastRow + 1)
		for _, j := range jobs {
			for next %= len(b.machines); !j.fits(&b.machines[next].resource); {
				next = (next + 1) % len(b.machines)
			}
			b.assign(j, next)
			lastRow = b.machines[next].row
			next++
		}
	})
}

// newMCT is minimum completion time (Braun and others, JPDC 61(6), 2001).
func newMCT(ctx context.Context, _ knobs) policy { return immediate(ctx, inOrder) }

// inOrder gives each job in turn the machine where it would complete first.
func inOrder(b *mapping, jobs []*job, _ int) {
	for _, j := range jobs {
		if b.ctx.Err() != nil {
			return
		}
		b.assign(j, b.earliestTwo(j).best)
	}
}
