package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/study"
)

type boundArgs struct {
	Instance study.Ref[instance]
	Prices   prices
}

// bounds returns, for each round after training, a profit that no placement can pass.
//
// It is a Lagrangian relaxation (Fisher, Management Science 27(1), 1981). It pools the CPUs of the
// m hosts that are on, and puts a price λ on a CPU:
//
//	max over m of min over λ of Σ_VMs max_g (revenue(g) − λ g) + Σ_m best hosts max_x (λ x − bill(x)).
//
// It knows the true needs, and leaves out
// memory, min_grant and migrations, which can only lower the profit.
func bounds(env *study.Env, args boundArgs) ([]float64, error) {
	in := args.Instance.Get(env)
	hours := in.Length.Hours()
	p := pool{fleet: in.fleet, fee: args.Prices.VM * hours, perWatt: args.Prices.Energy * hours / 1000, alpha: args.Prices.Alpha, hosts: 1}
	var all []float64
	for round := in.first; round < in.Count(); round++ {
		p.needs = p.needs[:0]
		for _, vm := range in.running(round) {
			p.needs = append(p.needs, in.need(round, vm))
		}
		all = append(all, p.bound())
		if err := env.Context().Err(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

type pool struct {
	fleet               *fleet
	fee, perWatt, alpha float64
	needs               []float64
	hosts               int // the best m of the last round, from which the next is sought
}

// bound climbs to the best m, in which the least over λ is concave.
func (p *pool) bound() float64 {
	if len(p.needs) == 0 {
		return 0
	}
	most := min(len(p.needs), len(p.fleet.hosts))
	p.hosts = min(p.hosts, most)
	best := p.boundWith(p.hosts)
	climb := func(step int) bool {
		next := p.hosts + step
		if next < 1 || next > most {
			return false
		}
		value := p.boundWith(next)
		if value <= best {
			return false
		}
		p.hosts, best = next, value
		return true
	}
	for stride := 1; stride > 0; {
		if climb(stride) || climb(-stride) {
			stride *= 2
		} else {
			stride /= 2
		}
	}
	const margin = 1e-12 // covers the rounding of sums, which differs from the referee's
	return best + margin*(math.Abs(best)+p.fee*float64(len(p.needs)))
}

// boundWith bisects on log λ for the price at which supply meets demand. Every price tried gives a valid bound.
func (p *pool) boundWith(hosts int) float64 {
	const halvings, octaves = 36, 50 // λ within 2^±50 of scale, to about one part in 10⁹
	scale := p.fee + p.perWatt
	least, low, high := math.Inf(1), -float64(octaves), float64(octaves)
	for range halvings {
		middle := (low + high) / 2
		price := scale * math.Exp2(middle)
		bought, buyersGain := p.buy(price)
		sold, sellersGain := p.sell(price, hosts)
		least = min(least, buyersGain+sellersGain)
		if bought > sold {
			low = middle
		} else {
			high = middle
		}
	}
	return least
}

// buy returns the CPUs that the VMs would take at a price, and their gain. Below
// its need, a VM's revenue fee × (1 + α − α need / g) has the slope λ at g = √(fee α need / λ).
func (p *pool) buy(price float64) (cpus, gain float64) {
	reach, largest := p.fee*p.alpha/price, p.fleet.largest+slack
	for _, need := range p.needs {
		grant, sla := need, 1.0
		if need > reach || need > largest {
			grant = min(math.Sqrt(reach*need), largest)
			if grant > 0 {
				sla = 1 + p.alpha - p.alpha*need/grant
			}
		}
		if surplus := p.fee*sla - price*grant; surplus > 0 {
			cpus, gain = cpus+grant, gain+surplus
		}
	}
	return cpus, gain
}

// sell returns the CPUs that the best few hosts would give at a price, and their gain.
func (p *pool) sell(price float64, hosts int) (cpus, gain float64) {
	type sale struct {
		count      int
		cpus, gain float64
	}
	sales := make([]sale, 0, 8)
	for _, g := range p.fleet.groups {
		best := sale{g.count, 0, math.Inf(-1)}
		try := func(load float64) {
			if gain := price*(load+slack) - p.perWatt*g.watts(load); gain > best.gain {
				best.cpus, best.gain = load+slack, gain
			}
		}
		try(0)
		try(g.cpus)
		for _, point := range g.curve {
			try(point.Load)
		}
		sales = append(sales, best)
	}
	slices.SortStableFunc(sales, func(a, b sale) int { return cmp.Compare(b.gain, a.gain) })
	for _, s := range sales {
		count := min(s.count, hosts)
		cpus, gain, hosts = cpus+float64(count)*s.cpus, gain+float64(count)*s.gain, hosts-count
	}
	return cpus, gain
}
