package placement

// lambdaRoundRobin begins each round with one host on, and deals the VMs to the
// running hosts in rotation. One more is turned on when the grants pass lambda
// of their CPUs, or when a VM fits none of them.
func lambdaRoundRobin(r *round, lambda float64) placement {
	p := newPacking(r)
	on, next, granted, capacity := 0, 0, 0.0, 0.0
	turnOn := func(count int) {
		for ; on < min(count, len(p.load)); on++ {
			capacity += r.fleet.hosts[on].cpus
		}
	}
	for vm, v := range r.guests {
		if on == 0 || granted > lambda*capacity {
			turnOn(on + 1)
		}
		if host := p.nextInRotation(vm, next, on); host >= 0 {
			p.put(vm, host, v.Need)
		} else if !p.overflow(vm) {
			return r.byMemory()
		}
		granted, next = granted+p.Grants[vm], p.Hosts[vm]+1
		turnOn(next)
	}
	return p.finish()
}

// nextInRotation returns a host with room: of the first on hosts from next, then of the rest; or -1.
func (p *packing) nextInRotation(vm, next, on int) int {
	for turn := range p.load {
		host := turn
		if turn < on {
			host = (next + turn) % on
		}
		if p.fits(host, vm, p.guests[vm].Need) {
			return host
		}
	}
	return -1
}
