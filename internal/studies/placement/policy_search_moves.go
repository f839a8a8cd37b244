package placement

import "math"

// anyPosition returns the best position on some hosts for an unassigned VM, or unassigned if it fits none.
func (b *assignment) anyPosition(vm int, hosts []int) position {
	best, _ := b.bestPosition(vm, hosts, belowFloor, math.Inf(-1))
	return best
}

// bestPosition returns the position on another host, in the modes up to last, where a
// VM adds the most; or unassigned, if it adds no more than least anywhere.
func (b *assignment) bestPosition(vm int, hosts []int, last mode, least float64) (best position, gain float64) {
	best, gain = unassigned, least
	for mode := range last + 1 {
		it := b.demands[vm][mode]
		// A VM adds no more than the most that it pays.
		if it == nil || it.demandCurve[0].revenue <= gain {
			continue
		}
		for _, host := range hosts {
			cost := b.moveCost(vm, host)
			if host == b.positions[vm].host || b.changeBound(host, &nothing, it)-cost <= gain {
				continue
			}
			if added := b.change(host, &nothing, it) - cost; added > gain {
				best, gain = position{host, mode}, added
			}
		}
	}
	return best, gain
}

// bestMove is bestPosition for an assigned VM, which may also change its mode where it is.
func (b *assignment) bestMove(vm int, hosts []int, least float64) (best position, gain float64) {
	from, it := b.positions[vm], b.demandOf(vm)
	leaving := b.change(from.host, it, &nothing) + b.moveCost(vm, from.host)
	best, gain = b.bestPosition(vm, hosts, from.mode, least-leaving)
	gain += leaving
	for other := range modes {
		if next := b.demands[vm][other]; next != nil && next != it && b.changeBound(from.host, it, next) > gain {
			if change := b.change(from.host, it, next); change > gain {
				best, gain = position{from.host, other}, change
			}
		}
	}
	return best, gain
}

// bestSwap returns the VM with which it gains most to exchange positions, or -1 if none gains more than least.
func (s *search) bestSwap(vm int, least float64) int {
	best, count, tries := -1, len(s.positions), len(s.positions)
	if count > few {
		tries = sampled
	}
	for other := range tries {
		if count > few {
			other = s.random.IntN(count)
		}
		if s.positions[other].host == s.positions[vm].host {
			continue
		}
		if gain := s.swapGain(vm, other, least); gain > least {
			best, least = other, gain
		}
	}
	return best
}

// swapGain returns the gain from exchanging two VMs' positions, or least if it is no more than that.
func (b *assignment) swapGain(large, small int, least float64) float64 {
	// The host that takes the larger VM is the likelier to rule the swap out.
	if b.guests[large].Need < b.guests[small].Need {
		large, small = small, large
	}
	filled, eased := b.positions[small], b.positions[large]
	fills, eases := b.demands[large][filled.mode], b.demands[small][eased.mode]
	if fills == nil || eases == nil {
		return least
	}
	gain := b.moveCost(large, eased.host) - b.moveCost(large, filled.host) + b.moveCost(small, filled.host) - b.moveCost(small, eased.host)
	easedBound := b.changeBound(eased.host, b.demandOf(large), eases)
	if gain+easedBound+b.changeBound(filled.host, b.demandOf(small), fills) <= least {
		return least
	}
	gain += b.change(filled.host, b.demandOf(small), fills)
	if gain+easedBound <= least {
		return least
	}
	return gain + b.change(eased.host, b.demandOf(large), eases)
}
