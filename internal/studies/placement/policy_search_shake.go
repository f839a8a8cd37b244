package placement

import "slices"

// shake makes a change that no single move would, such as turning a host on or
// off. It reports whether every VM has a seat afterwards.
func (s *search) shake() bool {
	host, vm := s.on[s.random.IntN(len(s.on))], s.random.IntN(len(s.seats))
	empty := s.emptyIn(s.fleet.groups[s.random.IntN(len(s.fleet.groups))])
	switch choice := s.random.IntN(5); {
	case choice == 0:
		return s.evacuate(host, -1)
	case choice == 1 && empty >= 0:
		return s.open(empty, vm)
	case choice == 2 && empty >= 0 && s.fleet.hosts[empty] != s.fleet.hosts[host]:
		return s.evacuate(host, empty)
	case s.seats[vm] == seat{host, served}:
		return s.force(vm, seat{host, starved})
	}
	return s.force(vm, seat{host, served})
}

// force moves a VM to a seat, whatever that costs. If it does not fit, another
// VM of that host gives way, to the best seat that it finds.
func (s *search) force(vm int, to seat) bool {
	s.move(vm, unseated)
	if s.take(vm, to) {
		return true
	}
	members := s.host(to.host).members
	if len(members) == 0 {
		return false
	}
	other := members[s.random.IntN(len(members))]
	s.move(other, unseated)
	return s.take(vm, to) && s.insert(other, s.candidates(s.board, other))
}

// take gives an unseated VM a seat, if it fits.
func (s *search) take(vm int, to seat) bool {
	fits := s.admits(vm, to)
	if fits {
		s.move(vm, to)
	}
	return fits
}

func (s *search) insert(vm int, hosts []int) bool {
	to := s.anySeat(vm, hosts)
	if to != unseated {
		s.move(vm, to)
	}
	return to != unseated
}

// evacuate turns a host off. Its VMs go, largest first, to the hosts that are
// on, which the spare one joins unless it is -1.
func (s *search) evacuate(host, spare int) bool {
	members := slices.Clone(s.host(host).members)
	for _, vm := range members {
		s.move(vm, unseated)
	}
	for _, i := range descending(len(members), func(i int) float64 { return s.guests[members[i]].Need }) {
		vm := members[i]
		if spare >= 0 && s.host(spare).count == 0 && s.take(vm, seat{spare, served}) {
			continue
		}
		if !s.insert(vm, slices.DeleteFunc(s.candidates(s.board, vm), func(h int) bool { return s.host(h).count == 0 })) {
			return false
		}
	}
	return true
}

// open turns a host on for one VM, and lets in others that gain by following it.
func (s *search) open(host, first int) bool {
	const invited = 64
	if !s.force(first, seat{host, served}) {
		return false
	}
	for i := range min(len(s.seats), invited) {
		vm := (first + 1 + i) % len(s.seats)
		if to, _ := s.bestMove(vm, []int{host}, s.worthwhile); to.host == host {
			s.move(vm, to)
		}
	}
	return true
}
