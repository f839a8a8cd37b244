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
	return batched(ctx, k, func(b *mapping, jobs []*job, _ int) { maxMin(b, jobs, k.Batch) })
}

func newSufferage(ctx context.Context, k knobs) policy {
	return batched(ctx, k, func(b *mapping, jobs []*job, _ int) {
		mostUrgentFirst(b, singly(jobs), k.Batch, true)
	})
}

// minMin commits the pair that completes first. A machine's best job is its shortest,
// so each machine reads the jobs once, by rising run time: O(jobs × resources) after sorting.
func minMin(b *mapping, jobs []*job, _ int) {
	if len(jobs) == 1 {
		inOrder(b, jobs, 1)
		return
	}
	type offer struct {
		order      []int32 // places in jobs, of which the first is the machine's best
		completion float64
	}
	offers := make([]offer, len(b.machines))
	shortestFirst := stats.Order(len(jobs), func(i int32) float64 { return jobs[i].work })
	for i := range offers {
		offers[i].order = shortestFirst
		if jobs[0].runS != nil {
			row := b.machines[i].row
			offers[i].order = stats.Order(len(jobs), func(i int32) float64 { return jobs[i].runS[row] })
		}
	}
	taken := make([]bool, len(jobs))
	for range jobs {
		best := 0
		for i := range offers {
			o, m := &offers[i], &b.machines[i]
			for len(o.order) > 0 && (taken[o.order[0]] || !jobs[o.order[0]].fits(&m.resource)) {
				o.order = o.order[1:]
			}
			o.completion = never
			if len(o.order) == 0 {
				continue
			}
			o.completion = m.readyS + jobs[o.order[0]].runOn(&m.resource)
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
	b.spent += 3*(len(jobs)+1)*len(b.machines) + sortCost(len(jobs))
}

// maxMin commits the job whose earliest completion is last. Among jobs that fit
// the same machines that is the largest, so only the largest of each kind is compared.
func maxMin(b *mapping, jobs []*job, limits batchParams) {
	if jobs[0].runS != nil || len(jobs) == 1 {
		mostUrgentFirst(b, singly(jobs), limits, false)
		return
	}
	// A need is met by the machines that offer the most, so their count tells which they are.
	type kind struct{ memory, trust int }
	var groups [][]*job
	var last *job
	var at int
	places := map[kind]int{}
	for _, j := range jobs {
		if last == nil || j.memoryGB != last.memoryGB || j.minTrust != last.minTrust {
			var k kind
			for i := range b.machines {
				k.memory += count(j.memoryGB <= b.machines[i].memoryGB)
				k.trust += count(j.minTrust <= b.machines[i].trust)
			}
			b.spent += len(b.machines)
			var known bool
			at, known = places[k]
			if !known {
				at = len(groups)
				places[k] = at
				groups = append(groups, nil)
			}
		}
		groups[at] = append(groups[at], j)
		last = j
	}
	for _, group := range groups {
		slices.SortFunc(group, func(x, y *job) int { return cmp.Or(cmp.Compare(y.work, x.work), cmp.Compare(x.row, y.row)) })
	}
	b.spent += sortCost(len(jobs))
	mostUrgentFirst(b, groups, limits, false)
}

func singly(jobs []*job) [][]*job {
	groups := make([][]*job, len(jobs))
	for i := range jobs {
		groups[i] = jobs[i : i+1]
	}
	return groups
}

// window returns how many groups are compared at a time. The time per job grows with the
// window and with the machines, so a long log gets a small one, and a single batch does not.
func (limits batchParams) window(b *mapping, groups [][]*job) int {
	const (
		pairs       = 8192     // of a group and a machine, in a default window
		least, most = 64, 1024 // groups in a default window
		wholeBatch  = 4e9      // groups² × machines, up to which a first batch is compared whole
	)
	n := float64(len(groups))
	switch {
	case limits.Window != nil:
		return min(*limits.Window, len(groups))
	case groups[0][0].runS != nil, b.mappings == 0 && n*n*float64(len(b.machines)) <= wholeBatch:
		return len(groups)
	}
	return min(max(least, pairs/len(b.machines)), most, len(groups))
}

// contender is a group of jobs, of which the first is compared.
type contender struct {
	jobs []*job
	earliestTwo
}

// mostUrgentFirst commits the job whose earliest completion is last (max-min) or, with bySufferage,
// furthest ahead of its second best. It compares a window of groups at a time. Only completions
// on the machine just used can change, so only those are computed again.
func mostUrgentFirst(b *mapping, groups [][]*job, limits batchParams, bySufferage bool) {
	size := limits.window(b, groups)
	for window := range slices.Chunk(groups, size) {
		contenders := make([]contender, len(window))
		for i, group := range window {
			contenders[i] = contender{group, b.earliestTwo(group[0])}
		}
		for used := len(b.machines); len(contenders) > 0 && b.ctx.Err() == nil; {
			winner, most := 0, -1.0
			for i := range contenders {
				d := &contenders[i]
				if d.best == used || bySufferage && d.second == used {
					d.earliestTwo = b.earliestTwo(d.jobs[0])
				}
				urgency := d.bestS
				if bySufferage {
					urgency = d.secondS - d.bestS
				}
				if urgency > most || urgency == most && d.jobs[0].row < contenders[winner].jobs[0].row {
					winner, most = i, urgency
				}
			}
			b.spent += len(contenders)
			w := &contenders[winner]
			b.assign(w.jobs[0], w.best)
			used, w.jobs = w.best, w.jobs[1:]
			if len(w.jobs) == 0 {
				contenders = slices.Delete(contenders, winner, winner+1)
			}
		}
	}
}
