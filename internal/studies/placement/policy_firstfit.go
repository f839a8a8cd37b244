package placement

// firstFit gives each VM, in the load's order, its predicted need on the first host with room for it.
func firstFit(r *round) placement {
	p := newPacking(r)
	for vm, v := range r.guests {
		host := 0
		for host < len(p.load) && !p.fits(host, vm, v.Need) {
			host++
		}
		if host < len(p.load) {
			p.put(vm, host, v.Need)
		} else if !p.overflow(vm) {
			return r.byMemory()
		}
	}
	return p.finish()
}
