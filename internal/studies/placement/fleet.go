package placement

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/datasets/vms"
)

// fleet is the hosts, numbered group by group.
type fleet struct {
	groups  []*group
	hosts   []*group // each host's group
	cpus    float64  // of all the hosts
	largest float64  // CPUs of the largest host
}

type group struct {
	name                string
	index, first, count int
	cpus, memory        float64
	baseW, cpuW         float64
	// curve, if there is one, gives the watts by load in CPUs.
	curve []vms.Point
}

func (f *fleet) add(g *group) {
	g.index, g.first = len(f.groups), len(f.hosts)
	f.groups, f.hosts = append(f.groups, g), append(f.hosts, slices.Repeat([]*group{g}, g.count)...)
	f.cpus, f.largest = f.cpus+g.cpus*float64(g.count), max(f.largest, g.cpus)
}

func activeCPUs(load float64) float64 {
	if load <= slack {
		return 0
	}
	return math.Ceil(load - slack)
}

// watts returns the power of a host that is on, with grants that add up to load.
func (g *group) watts(load float64) float64 {
	if g.curve == nil {
		return g.baseW + g.cpuW*activeCPUs(load)
	}
	i := 1
	for i < len(g.curve)-1 && g.curve[i].Load < load {
		i++
	}
	from, to := g.curve[i-1], g.curve[i]
	return from.Watts + (to.Watts-from.Watts)*min(1, (load-from.Load)/(to.Load-from.Load))
}

// levelAbove returns the most load that draws no more than load does, on a host with room for it.
func (g *group) levelAbove(load float64) float64 {
	if load >= g.cpus {
		return g.cpus
	}
	if whole := activeCPUs(load); g.curve == nil && whole > load {
		return whole
	}
	return load
}

// levelBelow returns the next lower load at which the power steps or bends, or -1.
func (g *group) levelBelow(load float64) float64 {
	if g.curve == nil {
		return activeCPUs(load) - 1
	}
	for _, p := range slices.Backward(g.curve) {
		if p.Load < load-slack {
			return p.Load
		}
	}
	return -1
}

// leastSlope returns the fewest watts that a further CPU costs, on average over a step.
func (g *group) leastSlope() float64 {
	if g.curve == nil {
		return g.cpuW
	}
	least := math.Inf(1)
	for i, to := range g.curve[1:] {
		least = min(least, (to.Watts-g.curve[i].Watts)/(to.Load-g.curve[i].Load))
	}
	return least
}

// packByMemory puts the largest VM first on the first of the largest hosts
// that can hold it. It returns the VM that finds none, or else -1.
func (f *fleet) packByMemory(memory []float64) (hosts []int, stuck int) {
	order := descending(len(f.hosts), func(h int) float64 { return f.hosts[h].memory })
	hosts, used := make([]int, len(memory)), make([]float64, len(f.hosts))
	for _, vm := range descending(len(memory), func(vm int) float64 { return memory[vm] }) {
		at := slices.IndexFunc(order, func(h int) bool { return used[h]+memory[vm] <= f.hosts[h].memory+rounding })
		if at < 0 {
			return nil, vm
		}
		hosts[vm] = order[at]
		used[order[at]] += memory[vm]
	}
	return hosts, -1
}
