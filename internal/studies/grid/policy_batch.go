package grid

import (
	"cmp"
	"context"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// The batch rules of Braun and others (JPDC 61(6), 2001) and of Maheswaran and
// others (JPDC 59(2), 1999) find each job's earliest completion, commit one job
// there, and repeat. They are given their jobs in row order.

func newMinMin(ctx context.Context, k knobs) policy { return batched(ctx, k, minMin) }

func newMaxMin(ctx context.Context, k knobs) policy {
	return batched(ctx, k, func(b *board, jobs []*job, _ int) { maxMin(b, jobs, k.Batch) })
}

func newSufferage(ctx context.Context, k knobs) policy {
	return batched(ctx, k, func(b *board, jobs []*job, _ int) {
		mostUrgentFirst(b, singly(jobs), k.Batch, true)
	})
}

// minMin commits the pair that completes first. A lane's best job is its shortest,
// so each lane reads the jobs once, by rising run time: O(jobs × resources) after sorting.
func minMin(b *board, jobs []*job, _ int) {
	if len(jobs) == 1 {
		inOrder(b, jobs, 1)
		return
	}
	type offer struct {
		order      []int32 // places in jobs, of which the first is the lane's best
		completion float64
	}
	offers := make([]offer, len(b.lanes))
	shortestFirst := stats.Order(len(jobs), func(i int32) float64 { return jobs[i].work })
	for i := range offers {
		if offers[i].order = shortestFirst; jobs[0].runS != nil {
			row := b.lanes[i].row
			offers[i].order = stats.Order(len(jobs), func(i int32) float64 { return jobs[i].runS[row] })
		}
	}
	taken := make([]bool, len(jobs))
	for range jobs {
		best := 0
		for i := range offers {
			o, l := &offers[i], &b.lanes[i]
			for len(o.order) > 0 && (taken[o.order[0]] || !jobs[o.order[0]].fits(&l.resource)) {
				o.order = o.order[1:]
			}
			if o.completion = never; len(o.order) == 0 {
				continue
			}
			o.completion = l.readyS + jobs[o.order[0]].runOn(&l.resource)
			if lead := &offers[best]; o.completion < lead.completion || o.completion == lead.completion && o.order[0] < lead.order[0] {
				best = i
			}
		}
		if b.ctx.Err() != nil {
			return
		}
		taken[offers[best].order[0]] = true
		b.assign(jobs[offers[best].order[0]], best)
	}
	b.spent += 3*(len(jobs)+1)*len(b.lanes) + sorting(len(jobs))
}

// maxMin commits the job whose earliest completion is last. Among jobs that fit
// the same lanes that is the largest, so only the largest of each kind need bid.
func maxMin(b *board, jobs []*job, limits batchParams) {
	if jobs[0].runS != nil || len(jobs) == 1 {
		mostUrgentFirst(b, singly(jobs), limits, false)
		return
	}
	// A need is met by the lanes that offer the most, so their count tells which they are.
	type kind struct{ memory, trust int }
	var groups [][]*job
	var last *job
	var at int
	places := map[kind]int{}
	for _, j := range jobs {
		if last == nil || j.memoryGB != last.memoryGB || j.minTrust != last.minTrust {
			var k kind
			for i := range b.lanes {
				k.memory += count(j.memoryGB <= b.lanes[i].memoryGB)
				k.trust += count(j.minTrust <= b.lanes[i].trust)
			}
			b.spent += len(b.lanes)
			var known bool
			if at, known = places[k]; !known {
				at, places[k], groups = len(groups), len(groups), append(groups, nil)
			}
		}
		groups[at], last = append(groups[at], j), j
	}
	for _, group := range groups {
		slices.SortFunc(group, func(x, y *job) int { return cmp.Or(cmp.Compare(y.work, x.work), cmp.Compare(x.row, y.row)) })
	}
	b.spent += sorting(len(jobs))
	mostUrgentFirst(b, groups, limits, false)
}

func singly(jobs []*job) [][]*job {
	groups := make([][]*job, len(jobs))
	for i := range jobs {
		groups[i] = jobs[i : i+1]
	}
	return groups
}

// window returns how many groups bid at a time. The time per job grows with the
// window and with the lanes, so a long log gets a small one, and a single batch does not.
func (limits batchParams) window(b *board, groups [][]*job) int {
	const pairs, least, most, wholeBatch = 8192, 64, 1024, 4e9
	n := float64(len(groups))
	switch {
	case limits.Window != nil:
		return min(*limits.Window, len(groups))
	case groups[0][0].runS != nil, b.plans == 0 && n*n*float64(len(b.lanes)) <= wholeBatch:
		return len(groups)
	}
	return min(max(least, pairs/len(b.lanes)), most, len(groups))
}

// bidder is a group of jobs, of which the first bids.
type bidder struct {
	jobs []*job
	bid
}

// mostUrgentFirst commits the bid that completes last or, with suffer, the one that
// is furthest ahead of its second best. Groups bid a window at a time. Only the
// bids that count on the lane just used can change, so only those are made again.
func mostUrgentFirst(b *board, groups [][]*job, limits batchParams, suffer bool) {
	size := limits.window(b, groups)
	for window := range slices.Chunk(groups, size) {
		bidders := make([]bidder, len(window))
		for i, group := range window {
			bidders[i] = bidder{group, b.bid(group[0])}
		}
		for used := len(b.lanes); len(bidders) > 0 && b.ctx.Err() == nil; {
			winner, most := 0, -1.0
			for i := range bidders {
				d := &bidders[i]
				if d.best == used || suffer && d.second == used {
					d.bid = b.bid(d.jobs[0])
				}
				urgency := d.bestS
				if suffer {
					urgency = d.secondS - d.bestS
				}
				if urgency > most || urgency == most && d.jobs[0].row < bidders[winner].jobs[0].row {
					winner, most = i, urgency
				}
			}
			b.spent += len(bidders)
			w := &bidders[winner]
			b.assign(w.jobs[0], w.best)
			if used, w.jobs = w.best, w.jobs[1:]; len(w.jobs) == 0 {
				bidders = slices.Delete(bidders, winner, winner+1)
			}
		}
	}
}
