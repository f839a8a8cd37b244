package placement

import (
	"fmt"
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/study"
)

// referee judges schedules against the truth.
type referee struct {
	instance
	predicted forecast // min_grant is a share of the prediction
	prices    prices
	minGrant  float64
}

// hostUse is what a placement takes of one host.
type hostUse struct {
	vms                 int
	given, need, memory float64
}

// check returns each host's use in a round, or the rule that the placement breaks.
func (ref referee) check(round int, p placement) ([]hostUse, error) {
	running := ref.running(round)
	if len(p.Hosts) != len(running) || len(p.Grants) != len(running) {
		return nil, fmt.Errorf("each of the %d VMs needs exactly one host and one grant, and there are %d hosts and %d grants", len(running), len(p.Hosts), len(p.Grants))
	}
	uses := make([]hostUse, len(ref.fleet.hosts))
	for i, vm := range running {
		host, given := p.Hosts[i], p.Grants[i]
		if host < 0 || host >= len(uses) {
			return nil, fmt.Errorf("%q is on host %d, and the hosts are numbered 0 to %d", ref.Names[vm], host, len(uses)-1)
		}
		if !(given >= 0) || math.IsInf(given, 1) {
			return nil, fmt.Errorf("%q is granted %v CPUs, and a grant must be a number from 0 up", ref.Names[vm], given)
		}
		use := &uses[host]
		*use = hostUse{use.vms + 1, use.given + given, use.need + ref.need(round, vm), use.memory + ref.memory(round, vm)}
	}
	for host, use := range uses {
		switch g := ref.fleet.hosts[host]; {
		case use.given > g.cpus+slack:
			return nil, fmt.Errorf("host %d grants %.8g CPUs to its %d VMs, and has only %g", host, use.given, use.vms, g.cpus)
		case use.memory > g.memory+slack:
			return nil, fmt.Errorf("the %d VMs of host %d take %.8g GB of memory, and it has only %g", use.vms, host, use.memory, g.memory)
		}
	}
	return uses, ref.checkMinimums(round, p, uses)
}

// checkMinimums lets a VM go short only if its host is full, and no host could give
// it the minimum. What other VMs get beyond their own minimums counts as room, or a
// policy could fill the hosts with its favourites and starve the rest.
func (ref referee) checkMinimums(round int, p placement, uses []hostUse) error {
	owed := func(i int) float64 {
		return min(ref.minGrant*ref.predicted.Rounds[round-ref.first][i].Need, ref.fleet.largest)
	}
	claimed := make([]float64, len(uses))
	for i, host := range p.Hosts {
		claimed[host] += min(p.Grants[i], owed(i))
	}
	for i, vm := range ref.running(round) {
		if p.Grants[i] >= owed(i)-slack {
			continue
		}
		for host, use := range uses {
			g := ref.fleet.hosts[host]
			room := g.cpus - claimed[host]
			enough := room >= owed(i) && use.memory+ref.memory(round, vm) <= g.memory
			if host == p.Hosts[i] {
				room += p.Grants[i]
				enough = room >= owed(i) || g.cpus-use.given > slack
			}
			if enough {
				return fmt.Errorf("%q is granted %.6g CPUs, below the %.6g of min_grant, while host %d has %.6g beyond other VMs' minimums",
					ref.Names[vm], p.Grants[i], owed(i), host, room)
			}
		}
	}
	return nil
}

// judge checks every round of a schedule, and enters it in the ledger.
func (ref referee) judge(s schedule, l *ledger, stopped func() error) error {
	rounds := ref.Count() - ref.first
	for number, p := range s.Rounds[:min(rounds, len(s.Rounds))] {
		round := ref.first + number
		uses, err := ref.check(round, p)
		if err != nil {
			return study.Infeasible("in the round at %s, %v", ref.Time(round).Format(time.RFC3339), err)
		}
		l.enter(ref, round, p, uses)
		if err := stopped(); err != nil {
			return err
		}
	}
	if len(s.Rounds) != rounds {
		return study.Infeasible("the schedule has %d rounds, and the load has %d after training", len(s.Rounds), rounds)
	}
	return nil
}
