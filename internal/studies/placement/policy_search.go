package placement

import (
	"context"
	"math/rand/v2"
	"strconv"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func startSearch(ctx context.Context, k knobs) (policy, error) {
	return func(r *round) (decision, error) {
		var revenueCurves []revenueCurve
		if k.Search.Headroom && r.misses != nil {
			revenueCurves = r.expectedRevenueCurves()
		} else {
			revenueCurves = r.revenueCurves(fineSegments)
		}
		p, _ := r.optimalGrants(revenueCurves, localSearch(ctx, r, revenueCurves, k))
		return decision{placement: p.finish()}, ctx.Err()
	}, nil
}

// minGain is the least gain that a move must make, as a share of what one VM pays for the round.
// It keeps the search from spending its steps on negligible gains.
const minGain = 1e-4

// localSearch is an iterated local search (Lourenço, Martin and Stützle, 2003). It descends by
// moving and swapping VMs, then perturbs the result, descends again, and keeps what is no worse.
func localSearch(ctx context.Context, r *round, revenueCurves []revenueCurve, given knobs) []position {
	s := &search{
		ctx: ctx, random: rng.New(given.Seed, "placement search "+strconv.Itoa(r.number)),
		steps: given.Search.Steps * len(r.guests), queued: make([]bool, len(r.guests)),
		leastGain: minGain*r.prices.VM*r.hours + rounding*r.waiverPenalty(),
	}
	s.assignment = s.bestStart(newPricedRound(r, revenueCurves))
	for _, vm := range r.byFallingNeed() {
		s.enqueue(vm)
	}
	for s.descend(); s.steps > 0 && ctx.Err() == nil; s.steps-- {
		before := s.profit
		s.journal = s.journal[:0]
		perturbed := s.perturb()
		if perturbed {
			s.descend()
		}
		if !perturbed || s.profit < before {
			s.undo()
		}
	}
	return r.keepHosts(s.positions)
}

type search struct {
	*assignment
	ctx       context.Context
	random    *rand.Rand
	steps     int     // how many more VMs may be examined
	leastGain float64 // the least gain that a move must make

	queue   []int // VMs whose hosts have changed since they were examined
	queued  []bool
	journal []entry
	scratch []int
}

type entry struct {
	vm       int
	position position
}

// A step looks at all the hosts to move to, and all the VMs to swap with, if
// they are few; and otherwise at a random sample.
const few, sampled = 32, 10

func (s *search) enqueue(vm int) {
	if !s.queued[vm] {
		s.queued[vm] = true
		s.queue = append(s.queue, vm)
	}
}

// move assigns a VM, remembers how to undo it, and has the VMs of both hosts examined again.
func (s *search) move(vm int, to position) {
	from := s.positions[vm]
	s.journal = append(s.journal, entry{vm, from})
	s.assign(vm, to)
	for _, at := range []position{from, to} {
		if at != unassigned {
			for _, member := range s.host(at.host).members {
				if member != vm {
					s.enqueue(member)
				}
			}
		}
	}
}

func (s *search) undo() {
	for i := len(s.journal) - 1; i >= 0; i-- {
		s.assign(s.journal[i].vm, s.journal[i].position)
	}
	s.queue = s.queue[:0]
	clear(s.queued)
}

func (s *search) descend() {
	for ; len(s.queue) > 0 && s.steps > 0 && s.ctx.Err() == nil; s.steps-- {
		vm := s.queue[0]
		s.queue, s.queued[vm] = s.queue[1:], false
		to, gain := s.bestMove(vm, s.candidates(s.assignment, vm), s.leastGain)
		if other := s.bestSwap(vm, gain); other >= 0 {
			mine, theirs := s.positions[vm], s.positions[other]
			s.move(other, unassigned)
			s.move(vm, theirs)
			s.move(other, mine)
		} else if to != unassigned {
			s.move(vm, to)
		}
	}
}

// candidates returns hosts for a VM: some that are on, an empty one of each
// group, and the one that saves a migration. The slice is good until the next call.
func (s *search) candidates(b *assignment, vm int) []int {
	hosts := s.scratch[:0]
	if len(b.on) <= few {
		hosts = append(hosts, b.on...)
	} else {
		for range sampled {
			hosts = append(hosts, b.on[s.random.IntN(len(b.on))])
		}
	}
	for _, g := range b.fleet.groups {
		if host := b.emptyIn(g); host >= 0 {
			hosts = append(hosts, host)
		}
	}
	if previous := b.guests[vm].previous; previous >= 0 && b.prices.Migration > 0 {
		hosts = append(hosts, previous)
	}
	s.scratch = hosts
	return hosts
}
