package grid

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/numeric/stats"
)

const (
	// The steps of one plan, and the allowance at the start, unless search_steps is given.
	tableSteps, matrixSteps = 10_000_000, 100_000_000
	// A plan gets steps for each pair of a waiting job and a new one; the first, which may be the only one, gets more.
	firstStepsPerPair, stepsPerPair = 100, 20
	// stepsPerJob is added to the allowance by each new job, so that a long log never runs it dry.
	stepsPerJob  = 100
	stepsPerLook = 1024 // between looks at the context, and changes of temperature
)

// search starts from the better of two greedy plans, and improves it by moving
// and swapping jobs. Every lane runs its shortest job first, which is best for the
// mean completion time and does not change the makespan.
type search struct {
	knobs
	random    *rand.Rand
	allowance int
}

func newSearch(ctx context.Context, k knobs) policy {
	s := &search{k, rng.New(k.Seed, "grid search"), 0}
	return batched(ctx, k, s.mapJobs)
}

func (s *search) mapJobs(b *board, jobs []*job, fresh int) {
	steps := s.budget(b, jobs, fresh)
	// Setting a search up takes longer than a few steps for each lane.
	if len(jobs) == 1 || b.plans > 0 && steps < 2*len(b.lanes) {
		minMin(b, jobs, fresh)
		return
	}
	d := s.greedy(b, jobs)
	if b.ctx.Err() != nil {
		return
	}
	if s.Search.Objective == makespanObjective {
		d.anneal(s.random, steps)
	} else {
		d.descend(s.random, steps)
	}
	order := stats.Order(len(jobs), func(i int32) float64 { return d.run(i, d.laneOf[i]) })
	for _, i := range order {
		b.assign(jobs[i], int(d.laneOf[i]))
	}
}

// budget returns the steps for one plan. A matrix is planned once, and gets the most.
func (s *search) budget(b *board, jobs []*job, fresh int) int {
	most, perPair := tableSteps, stepsPerPair
	if jobs[0].runS != nil {
		most, perPair = matrixSteps, firstStepsPerPair+len(jobs)/2
	} else if b.plans == 0 {
		perPair = firstStepsPerPair
	}
	if s.Search.Steps != nil {
		most = *s.Search.Steps
	}
	if s.allowance += stepsPerJob * fresh; b.plans == 0 {
		s.allowance += most
	}
	steps := int(min(float64(min(s.allowance, most)), float64(perPair)*float64(len(jobs)-1)*float64(max(fresh, 1))))
	s.allowance -= steps
	return steps
}

func (s *search) greedy(b *board, jobs []*job) *draft {
	d := newDraft(b, jobs, func(sketch *board) { minMin(sketch, jobs, 0) })
	if s.Search.Objective != makespanObjective || b.ctx.Err() != nil {
		return d
	}
	longestFirst := slices.Clone(jobs)
	slices.SortStableFunc(longestFirst, func(x, y *job) int { return cmp.Compare(y.work, x.work) })
	if other := newDraft(b, jobs, func(sketch *board) { inOrder(sketch, longestFirst, 0) }); other.makespan() < d.makespan() {
		return other
	}
	return d
}

// draft is an assignment of jobs to lanes that can be changed in constant time.
// Jobs and lanes are named by their places in jobs and in the board.
type draft struct {
	*board
	jobs    []*job
	laneOf  []int32
	slot    []int32 // a job's place among its lane's members
	members [][]int32
	endS    []float64 // by lane
}

// newDraft records what a mapper would do with jobs, which are in row order.
func newDraft(b *board, jobs []*job, mapJobs func(*board)) *draft {
	sketch := board{ctx: b.ctx, lanes: slices.Clone(b.lanes)}
	for i := range sketch.lanes {
		sketch.lanes[i].planned = nil
	}
	mapJobs(&sketch)
	b.spent += sketch.spent + 2*sorting(len(jobs)) + sorting(len(b.lanes))
	d := &draft{b, jobs, make([]int32, len(jobs)), make([]int32, len(jobs)), make([][]int32, len(b.lanes)), make([]float64, len(b.lanes))}
	for at := range sketch.lanes {
		l := &sketch.lanes[at]
		d.endS[at] = l.readyS
		for _, j := range l.planned {
			i, _ := slices.BinarySearchFunc(jobs, j.row, func(j *job, row int32) int { return cmp.Compare(j.row, row) })
			d.laneOf[i], d.slot[i] = int32(at), int32(len(d.members[at]))
			d.members[at] = append(d.members[at], int32(i))
		}
	}
	return d
}

func (d *draft) run(i, lane int32) float64 { return d.jobs[i].runOn(&d.lanes[lane].resource) }

// makespan returns the last end of the draft's own jobs.
func (d *draft) makespan() (last float64) {
	for lane, end := range d.endS {
		if len(d.members[lane]) > 0 {
			last = max(last, end)
		}
	}
	return last
}

func (d *draft) move(i, to int32) {
	from := d.laneOf[i]
	last := d.members[from][len(d.members[from])-1]
	d.members[from][d.slot[i]], d.slot[last] = last, d.slot[i]
	d.members[from] = d.members[from][:len(d.members[from])-1]
	d.laneOf[i], d.slot[i], d.members[to] = to, int32(len(d.members[to])), append(d.members[to], i)
	d.endS[from] -= d.run(i, from)
	d.endS[to] += d.run(i, to)
}

// change moves a job to another lane and, unless other is -1, one of that lane's jobs back.
type change struct{ job, from, to, other int32 }

// placing is a job on a lane.
type placing struct{ job, lane int32 }

// propose draws a change, which may be void or ineligible, from 64 random bits:
// one move to three swaps. If any placings are given, it makes one of those.
func (d *draft) propose(bits uint64, among []placing) change {
	pick := func(bits uint64, width, n int) int { return int(bits & (1<<width - 1) * uint64(n) >> width) }
	p := placing{int32(pick(bits, 24, len(d.jobs))), int32(pick(bits>>24, 18, len(d.lanes)))}
	if among != nil {
		p = among[pick(bits, 32, len(among))]
	}
	c := change{p.job, d.laneOf[p.job], p.lane, -1}
	if there := d.members[c.to]; len(there) > 0 && bits>>62 != 0 {
		c.other = there[pick(bits>>42, 20, len(there))]
	}
	return c
}

func (d *draft) apply(c change) {
	if d.move(c.job, c.to); c.other >= 0 {
		d.move(c.other, c.from)
	}
}

// descend takes every change that does not raise the sum of the completion times.
// A try reads two lanes, and counts as one step for every few jobs that it reads.
func (d *draft) descend(random *rand.Rand, steps int) {
	const readsPerStep = 8
	for try := 0; steps > 0 && (try%stepsPerLook != 0 || d.ctx.Err() == nil); try++ {
		c := d.propose(random.Uint64(), nil)
		if steps--; c.from == c.to || d.run(c.job, c.to) == never || c.other >= 0 && d.run(c.other, c.from) == never {
			continue
		}
		steps -= (len(d.members[c.from]) + len(d.members[c.to])) / readsPerStep
		if d.exchangeCost(c.from, c.job, c.other)+d.exchangeCost(c.to, c.other, c.job) <= 0 {
			d.apply(c)
		}
	}
}

// exchangeCost is the rise in a lane's sum of completion times if one job goes and
// another comes; either may be -1. With the shortest first, a job adds the lane's
// ready time, its own run time, and the lesser run time of each pair that it is in.
func (d *draft) exchangeCost(lane, going, coming int32) (rise float64) {
	var goingS, comingS float64
	if going >= 0 {
		goingS = d.run(going, lane)
		rise -= d.lanes[lane].readyS
	}
	if coming >= 0 {
		comingS = d.run(coming, lane)
		rise += d.lanes[lane].readyS
	}
	rise += comingS - goingS
	for _, i := range d.members[lane] {
		if i != going {
			run := d.run(i, lane)
			rise += min(run, comingS) - min(run, goingS)
		}
	}
	return rise
}
