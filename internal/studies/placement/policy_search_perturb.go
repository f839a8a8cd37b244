package placement

import "slices"

// perturb makes a change that no single move would, such as turning a host on or
// off. It reports whether every VM has a position afterwards.
func (s *search) perturb() bool {
	host, vm := s.on[s.random.IntN(len(s.on))], s.random.IntN(len(s.positions))
	empty := s.emptyIn(s.fleet.groups[s.random.IntN(len(s.fleet.groups))])
	// Each of the first three kinds has one chance in five, and forcing one VM has the rest.
	const turnOff, turnOn, replaceHost, chances = 0, 1, 2, 5
	switch choice := s.random.IntN(chances); {
	case choice == turnOff:
		return s.evacuate(host, -1)
	case choice == turnOn && empty >= 0:
		return s.open(empty, vm)
	case choice == replaceHost && empty >= 0 && s.fleet.hosts[empty] != s.fleet.hosts[host]:
		return s.evacuate(host, empty)
	case s.positions[vm] == position{host, served}:
		return s.force(vm, position{host, atFloor})
	}
	return s.force(vm, position{host, served})
}

// force moves a VM to a position, whatever that costs. If it does not fit, another
// VM of that host gives way, to the best position that it finds.
func (s *search) force(vm int, to position) bool {
	s.move(vm, unassigned)
	if s.take(vm, to) {
		return true
	}
	members := s.host(to.host).members
	if len(members) == 0 {
		return false
	}
	other := members[s.random.IntN(len(members))]
	s.move(other, unassigned)
	return s.take(vm, to) && s.insert(other, s.candidates(s.assignment, other))
}

// take gives an unassigned VM a position, if it fits.
func (s *search) take(vm int, to position) bool {
	fits := s.admits(vm, to)
	if fits {
		s.move(vm, to)
	}
	return fits
}

func (s *search) insert(vm int, hosts []int) bool {
	to := s.anyPosition(vm, hosts)
	if to != unassigned {
		s.move(vm, to)
	}
	return to != unassigned
}

// evacuate turns a host off. Its VMs go, largest first, to the hosts that are
// on, which the spare one joins unless it is -1.
func (s *search) evacuate(host, spare int) bool {
	members := slices.Clone(s.host(host).members)
	for _, vm := range members {
		s.move(vm, unassigned)
	}
	for _, i := range descending(len(members), func(i int) float64 { return s.guests[members[i]].Need }) {
		vm := members[i]
		if spare >= 0 && s.host(spare).count == 0 && s.take(vm, position{spare, served}) {
			continue
		}
		if !s.insert(vm, slices.DeleteFunc(s.candidates(s.assignment, vm), func(h int) bool { return s.host(h).count == 0 })) {
			return false
		}
	}
	return true
}

// open turns a host on for one VM, and lets in others that gain by following it.
func (s *search) open(host, first int) bool {
	const maxFollowers = 64 // VMs that are tried, so that the cost does not grow with their number
	if !s.force(first, position{host, served}) {
		return false
	}
	for i := range min(len(s.positions), maxFollowers) {
		vm := (first + 1 + i) % len(s.positions)
		if to, _ := s.bestMove(vm, []int{host}, s.leastGain); to.host == host {
			s.move(vm, to)
		}
	}
	return true
}
