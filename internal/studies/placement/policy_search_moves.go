package placement

import "math"

// anySeat returns the best seat on some hosts for an unseated VM, or unseated if it fits none.
func (b *board) anySeat(vm int, hosts []int) seat {
	best, _ := b.bestSeat(vm, hosts, waived, math.Inf(-1))
	return best
}

// bestSeat returns the seat on another host, in the modes up to last, where a
// VM adds the most; or unseated, if it adds no more than least anywhere.
func (b *board) bestSeat(vm int, hosts []int, last mode, least float64) (best seat, gain float64) {
	best, gain = unseated, least
	for mode := range last + 1 {
		it := b.items[vm][mode]
		// A VM adds no more than the most that it pays.
		if it == nil || it.ladder[0].revenue <= gain {
			continue
		}
		for _, host := range hosts {
			cost := b.moveCost(vm, host)
			if host == b.seats[vm].host || b.ceiling(host, &nothing, it)-cost <= gain {
				continue
			}
			if added := b.change(host, &nothing, it) - cost; added > gain {
				best, gain = seat{host, mode}, added
			}
		}
	}
	return best, gain
}

// bestMove is bestSeat for a seated VM, which may also change its mode where it is.
func (b *board) bestMove(vm int, hosts []int, least float64) (best seat, gain float64) {
	from, it := b.seats[vm], b.itemOf(vm)
	leaving := b.change(from.host, it, &nothing) + b.moveCost(vm, from.host)
	best, gain = b.bestSeat(vm, hosts, from.mode, least-leaving)
	gain += leaving
	for other := range modes {
		if next := b.items[vm][other]; next != nil && next != it && b.ceiling(from.host, it, next) > gain {
			if change := b.change(from.host, it, next); change > gain {
				best, gain = seat{from.host, other}, change
			}
		}
	}
	return best, gain
}

// bestSwap returns the VM with which it gains most to exchange seats, or -1 if none gains more than least.
func (s *search) bestSwap(vm int, least float64) int {
	best, count, tries := -1, len(s.seats), len(s.seats)
	if count > few {
		tries = sampled
	}
	for other := range tries {
		if count > few {
			other = s.random.IntN(count)
		}
		if s.seats[other].host == s.seats[vm].host {
			continue
		}
		if gain := s.swapGain(vm, other, least); gain > least {
			best, least = other, gain
		}
	}
	return best
}

// swapGain returns the gain from exchanging two VMs' seats, or least if it is no more than that.
func (b *board) swapGain(large, small int, least float64) float64 {
	// The host that takes the larger VM is the likelier to rule the swap out.
	if b.guests[large].Need < b.guests[small].Need {
		large, small = small, large
	}
	filled, eased := b.seats[small], b.seats[large]
	fills, eases := b.items[large][filled.mode], b.items[small][eased.mode]
	if fills == nil || eases == nil {
		return least
	}
	gain := b.moveCost(large, eased.host) - b.moveCost(large, filled.host) + b.moveCost(small, filled.host) - b.moveCost(small, eased.host)
	hope := b.ceiling(eased.host, b.itemOf(large), eases)
	if gain+hope+b.ceiling(filled.host, b.itemOf(small), fills) <= least {
		return least
	}
	if gain += b.change(filled.host, b.itemOf(small), fills); gain+hope <= least {
		return least
	}
	return gain + b.change(eased.host, b.itemOf(large), eases)
}
