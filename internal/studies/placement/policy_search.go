package placement

import (
	"context"
	"math/rand/v2"
	"strconv"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func startSearch(ctx context.Context, k knobs) (policy, error) {
	return func(r *round) (decision, error) {
		var offers []offer
		if k.Search.Headroom && r.misses != nil {
			offers = r.cautiousOffers()
		} else {
			offers = r.offers(fineSegments)
		}
		p, _ := r.settle(offers, searchSeats(ctx, r, offers, k))
		return decision{placement: p.finish()}, ctx.Err()
	}, nil
}

// searchSeats is an iterated local search. It descends by moving and swapping
// VMs, then shakes the result, descends again, and keeps what is no worse.
func searchSeats(ctx context.Context, r *round, offers []offer, given knobs) []seat {
	s := &search{
		ctx: ctx, random: rng.New(given.Seed, "placement search "+strconv.Itoa(r.number)),
		steps: given.Search.Steps * len(r.guests), queued: make([]bool, len(r.guests)),
		worthwhile: 1e-4*r.prices.VM*r.hours + rounding*r.waiverPenalty(),
	}
	s.board = s.bestStart(newMarket(r, offers))
	for _, vm := range r.byFallingNeed() {
		s.enqueue(vm)
	}
	for s.descend(); s.steps > 0 && ctx.Err() == nil; s.steps-- {
		before := s.profit
		s.journal = s.journal[:0]
		shaken := s.shake()
		if shaken {
			s.descend()
		}
		if !shaken || s.profit < before {
			s.undo()
		}
	}
	return r.keepHosts(s.seats)
}

type search struct {
	*board
	ctx        context.Context
	random     *rand.Rand
	steps      int     // how many more VMs may be examined
	worthwhile float64 // the least gain that a move must make

	queue   []int // VMs whose hosts have changed since they were examined
	queued  []bool
	journal []entry
	scratch []int
}

type entry struct {
	vm   int
	seat seat
}

// A step looks at all the hosts to move to, and all the VMs to swap with, if
// they are few; and otherwise at a random sample.
const few, sampled = 32, 10

func (s *search) enqueue(vm int) {
	if !s.queued[vm] {
		s.queued[vm], s.queue = true, append(s.queue, vm)
	}
}

// move seats a VM, remembers how to undo it, and has the VMs of both hosts examined again.
func (s *search) move(vm int, to seat) {
	from := s.seats[vm]
	s.journal = append(s.journal, entry{vm, from})
	s.seat(vm, to)
	for _, at := range []seat{from, to} {
		if at != unseated {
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
		s.seat(s.journal[i].vm, s.journal[i].seat)
	}
	s.queue = s.queue[:0]
	clear(s.queued)
}

func (s *search) descend() {
	for ; len(s.queue) > 0 && s.steps > 0 && s.ctx.Err() == nil; s.steps-- {
		vm := s.queue[0]
		s.queue, s.queued[vm] = s.queue[1:], false
		to, gain := s.bestMove(vm, s.candidates(s.board, vm), s.worthwhile)
		if other := s.bestSwap(vm, gain); other >= 0 {
			mine, theirs := s.seats[vm], s.seats[other]
			s.move(other, unseated)
			s.move(vm, theirs)
			s.move(other, mine)
		} else if to != unseated {
			s.move(vm, to)
		}
	}
}

// candidates returns hosts for a VM: some that are on, an empty one of each
// group, and the one that saves a migration. The slice is good until the next call.
func (s *search) candidates(b *board, vm int) []int {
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
