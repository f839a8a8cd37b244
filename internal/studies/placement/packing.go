package placement

// packing is a placement under construction, with what it takes of each host.
type packing struct {
	*round
	placement
	load, memory []float64 // by host
	count        []int
}

func newPacking(r *round) *packing {
	vms, hosts := len(r.guests), len(r.fleet.hosts)
	return &packing{r, placement{make([]int, vms), make([]float64, vms)}, make([]float64, hosts), make([]float64, hosts), make([]int, hosts)}
}

func (p *packing) put(vm, host int, grant float64) {
	p.Hosts[vm], p.Grants[vm] = host, grant
	p.load[host] += grant
	p.memory[host] += p.guests[vm].memory
	p.count[host]++
}

func (p *packing) take(vm int) {
	host := p.Hosts[vm]
	p.load[host] -= p.Grants[vm]
	p.memory[host] -= p.guests[vm].memory
	p.count[host]--
	p.Grants[vm] = 0
}

// room returns a host's CPUs that are not granted.
func (p *packing) room(host int) float64 { return max(0, p.fleet.hosts[host].cpus-p.load[host]) }

func (p *packing) holds(host, vm int) bool {
	return p.memory[host]+p.guests[vm].memory <= p.fleet.hosts[host].memory+rounding
}

func (p *packing) fits(host, vm int, grant float64) bool {
	return grant <= p.room(host)+rounding && p.holds(host, vm)
}

// overflow gives a VM that fits nowhere what is left of the host with the most
// room. It fails if no host has the memory.
func (p *packing) overflow(vm int) bool {
	best := -1
	for host := range p.load {
		if p.holds(host, vm) && (best < 0 || p.room(host) > p.room(best)) {
			best = host
		}
	}
	if best >= 0 {
		p.put(vm, best, min(p.guests[vm].Need, p.room(best)))
	}
	return best >= 0
}

// byMemory is the way out for a heuristic that has left some VM no memory. The
// instance was accepted because this packing succeeds.
func (r *round) byMemory() placement {
	memory := make([]float64, len(r.guests))
	for vm, v := range r.guests {
		memory[vm] = v.memory
	}
	hosts, _ := r.fleet.packByMemory(memory)
	p := newPacking(r)
	for vm, host := range hosts {
		p.put(vm, host, min(r.guests[vm].Need, p.room(host)))
	}
	return p.finish()
}

// finish raises every grant to its floor, as far as there is room.
func (p *packing) finish() placement {
	// Each pass but the last leaves fewer VMs short.
	for raised := true; raised; {
		raised = false
		for vm := range p.guests {
			if p.Grants[vm] < p.guests[vm].floor-rounding && p.raise(vm) {
				raised = true
			}
		}
	}
	return p.placement
}

// raise gives a VM its floor: from free CPUs, or else from what the VMs of one
// host have above their own floors. Failing that, it fills the VM's own host.
func (p *packing) raise(vm int) bool {
	own, floor := p.Hosts[vm], p.guests[vm].floor
	p.take(vm)
	excess := make([]float64, len(p.load))
	for other, host := range p.Hosts {
		excess[host] += max(0, p.Grants[other]-p.guests[other].floor)
	}
	for _, enough := range []func(host int) bool{
		func(host int) bool { return host == own && p.fits(host, vm, floor) },
		func(host int) bool { return p.count[host] > 0 && p.fits(host, vm, floor) },
		func(host int) bool { return p.fits(host, vm, floor) },
		func(host int) bool { return p.fits(host, vm, floor-excess[host]) },
	} {
		for host := range p.load {
			if enough(host) {
				if lacking := floor - p.room(host); lacking > rounding {
					p.trim(host, min(1, lacking/excess[host]))
				}
				p.put(vm, host, floor)
				return true
			}
		}
	}
	p.put(vm, own, p.room(own))
	return false
}

// trim takes a share of what each VM of a host has above its floor.
func (p *packing) trim(host int, share float64) {
	for vm, at := range p.Hosts {
		if at == host {
			cut := share * max(0, p.Grants[vm]-p.guests[vm].floor)
			p.Grants[vm] -= cut
			p.load[host] -= cut
		}
	}
}
