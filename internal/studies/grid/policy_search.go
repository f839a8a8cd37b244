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
	// The steps of one mapping, and the allowance at the start, unless search_steps is given.
	tableSteps, matrixSteps = 10_000_000, 100_000_000
	// A mapping gets steps for each pair of a waiting job and a new one; the first, which may be the only one, gets more.
	firstStepsPerPair, stepsPerPair = 100, 20
	// stepsPerJob is added to the allowance by each new job, so that a long log never runs it dry.
	stepsPerJob   = 100
	stepsPerCheck = 1024 // between looks at the context, and changes of temperature
)

// search starts from the better of two greedy mappings, and improves it by moving
// and swapping jobs. Every machine runs its shortest job first, which is best for the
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

func (s *search) mapJobs(b *mapping, jobs []*job, fresh int) {
	steps := s.budget(b, jobs, fresh)
	// Setting a search up takes longer than a few steps for each machine.
	if len(jobs) == 1 || b.mappings > 0 && steps < 2*len(b.machines) {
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
	order := stats.Order(len(jobs), func(i int32) float64 { return d.run(i, d.machineOf[i]) })
	for _, i := range order {
		b.assign(jobs[i], int(d.machineOf[i]))
	}
}

// budget returns the steps for one mapping. A matrix is mapped once, and gets the most.
func (s *search) budget(b *mapping, jobs []*job, fresh int) int {
	most, perPair := tableSteps, stepsPerPair
	if jobs[0].runS != nil {
		most, perPair = matrixSteps, firstStepsPerPair+len(jobs)/2
	} else if b.mappings == 0 {
		perPair = firstStepsPerPair
	}
	if s.Search.Steps != nil {
		most = *s.Search.Steps
	}
	s.allowance += stepsPerJob * fresh
	if b.mappings == 0 {
		s.allowance += most
	}
	steps := int(min(float64(min(s.allowance, most)), float64(perPair)*float64(len(jobs)-1)*float64(max(fresh, 1))))
	s.allowance -= steps
	return steps
}

func (s *search) greedy(b *mapping, jobs []*job) *assignment {
	d := newAssignment(b, jobs, func(scratch *mapping) { minMin(scratch, jobs, 0) })
	if s.Search.Objective != makespanObjective || b.ctx.Err() != nil {
		return d
	}
	longestFirst := slices.Clone(jobs)
	slices.SortStableFunc(longestFirst, func(x, y *job) int { return cmp.Compare(y.work, x.work) })
	if other := newAssignment(b, jobs, func(scratch *mapping) { inOrder(scratch, longestFirst, 0) }); other.makespan() < d.makespan() {
		return other
	}
	return d
}

// assignment puts jobs on machines, and can be changed in constant time.
// Jobs and machines are named by their indices.
type assignment struct {
	*mapping
	jobs      []*job
	machineOf []int32
	slot      []int32 // a job's place among its machine's members
	members   [][]int32
	endS      []float64 // by machine
}

// newAssignment records what a mapper would do with jobs, which are in row order.
func newAssignment(b *mapping, jobs []*job, mapJobs func(*mapping)) *assignment {
	scratch := mapping{ctx: b.ctx, machines: slices.Clone(b.machines)}
	for i := range scratch.machines {
		scratch.machines[i].assigned = nil
	}
	mapJobs(&scratch)
	b.spent += scratch.spent + 2*sortCost(len(jobs)) + sortCost(len(b.machines))
	d := &assignment{b, jobs, make([]int32, len(jobs)), make([]int32, len(jobs)), make([][]int32, len(b.machines)), make([]float64, len(b.machines))}
	for at := range scratch.machines {
		m := &scratch.machines[at]
		d.endS[at] = m.readyS
		for _, j := range m.assigned {
			i, _ := slices.BinarySearchFunc(jobs, j.row, func(j *job, row int32) int { return cmp.Compare(j.row, row) })
			d.machineOf[i], d.slot[i] = int32(at), int32(len(d.members[at]))
			d.members[at] = append(d.members[at], int32(i))
		}
	}
	return d
}

func (d *assignment) run(i, machine int32) float64 {
	return d.jobs[i].runOn(&d.machines[machine].resource)
}

// makespan returns the last end of the assignment's own jobs.
func (d *assignment) makespan() (last float64) {
	for machine, end := range d.endS {
		if len(d.members[machine]) > 0 {
			last = max(last, end)
		}
	}
	return last
}

func (d *assignment) move(i, to int32) {
	from := d.machineOf[i]
	last := d.members[from][len(d.members[from])-1]
	d.members[from][d.slot[i]], d.slot[last] = last, d.slot[i]
	d.members[from] = d.members[from][:len(d.members[from])-1]
	d.machineOf[i], d.slot[i] = to, int32(len(d.members[to]))
	d.members[to] = append(d.members[to], i)
	d.endS[from] -= d.run(i, from)
	d.endS[to] += d.run(i, to)
}

// change moves a job to another machine and, unless other is -1, one of that machine's jobs back.
type change struct{ job, from, to, other int32 }

// pairing is a job on a machine.
type pairing struct{ job, machine int32 }

// propose draws a change, which may be void or ineligible, from 64 random bits:
// one move to three swaps. From the low end, 24 bits pick the job, 18 the machine, 20 the other job and
// 2 the kind. If any pairings are given, it makes one of those.
func (d *assignment) propose(bits uint64, among []pairing) change {
	pick := func(bits uint64, width, n int) int { return int(bits & (1<<width - 1) * uint64(n) >> width) }
	p := pairing{int32(pick(bits, 24, len(d.jobs))), int32(pick(bits>>24, 18, len(d.machines)))}
	if among != nil {
		p = among[pick(bits, 32, len(among))]
	}
	c := change{p.job, d.machineOf[p.job], p.machine, -1}
	if there := d.members[c.to]; len(there) > 0 && bits>>62 != 0 {
		c.other = there[pick(bits>>42, 20, len(there))]
	}
	return c
}

func (d *assignment) apply(c change) {
	d.move(c.job, c.to)
	if c.other >= 0 {
		d.move(c.other, c.from)
	}
}

// descend is a randomised local search that takes every change that does not raise
// the sum of the completion times.
// A try reads two machines, and counts as one step for every few jobs that it reads.
func (d *assignment) descend(random *rand.Rand, steps int) {
	const readsPerStep = 8
	for try := 0; steps > 0 && (try%stepsPerCheck != 0 || d.ctx.Err() == nil); try++ {
		c := d.propose(random.Uint64(), nil)
		steps--
		if c.from == c.to || d.run(c.job, c.to) == never || c.other >= 0 && d.run(c.other, c.from) == never {
			continue
		}
		steps -= (len(d.members[c.from]) + len(d.members[c.to])) / readsPerStep
		if d.exchangeCost(c.from, c.job, c.other)+d.exchangeCost(c.to, c.other, c.job) <= 0 {
			d.apply(c)
		}
	}
}

// exchangeCost is the rise in a machine's sum of completion times if one job goes and
// another comes; either may be -1. With the shortest first, a job adds the machine's
// ready time, its own run time, and the lesser run time of each pair that it is in.
func (d *assignment) exchangeCost(machine, going, coming int32) (rise float64) {
	var goingS, comingS float64
	if going >= 0 {
		goingS = d.run(going, machine)
		rise -= d.machines[machine].readyS
	}
	if coming >= 0 {
		comingS = d.run(coming, machine)
		rise += d.machines[machine].readyS
	}
	rise += comingS - goingS
	for _, i := range d.members[machine] {
		if i != going {
			run := d.run(i, machine)
			rise += min(run, comingS) - min(run, goingS)
		}
	}
	return rise
}
