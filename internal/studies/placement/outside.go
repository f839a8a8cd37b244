package placement

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/study"
)

// roundQuestion is a round as a program gets it. The answer is a placement.
type roundQuestion struct {
	Timestamp     time.Time       `json:"timestamp"`
	LengthS       float64         `json:"length_s"`
	VMPrice       float64         `json:"vm_price_per_h"`
	EnergyPrice   float64         `json:"energy_price_per_kwh"`
	MigrationCost float64         `json:"migration_cost"`
	Alpha         float64         `json:"alpha"`
	HostGroups    []groupQuestion `json:"host_groups"`
	VMs           []vmQuestion    `json:"vms"`
	Misses        []miss          `json:"misses"`
}

type groupQuestion struct {
	Name     string       `json:"name"`
	Count    int          `json:"count"`
	CPUs     float64      `json:"cpus"`
	MemoryGB *float64     `json:"memory_gb"`
	BaseW    *float64     `json:"base_w"`
	CPUW     *float64     `json:"cpu_w"`
	Curve    [][2]float64 `json:"power_curve_cpu_w"`
}

type vmQuestion struct {
	Name         string   `json:"name"`
	PredictedCPU float64  `json:"predicted_cpu"`
	ErrorCPU     float64  `json:"error_cpu"`
	MinCPU       float64  `json:"min_cpu"`
	FullCPU      float64  `json:"full_cpu"`
	Response     response `json:"response"`
	MemoryGB     float64  `json:"memory_gb"`
	PreviousHost *int     `json:"previous_host"`
}

func outsidePolicy(env *study.Env, program *study.Program) policy {
	return func(r *round) (d decision, err error) {
		err = env.Ask(program, "round", r.question(), &d.placement)
		return d, err
	}
}

func (r *round) question() roundQuestion {
	q := roundQuestion{
		Timestamp: r.start, LengthS: math.Round(r.hours*3600e6) / 1e6, Misses: append([]miss{}, r.misses...),
		VMPrice: r.prices.VM, EnergyPrice: r.prices.Energy, MigrationCost: r.prices.Migration, Alpha: r.prices.Alpha,
	}
	for _, g := range r.fleet.groups {
		group := groupQuestion{Name: g.name, Count: g.count, CPUs: g.cpus}
		if !math.IsInf(g.memory, 1) {
			group.MemoryGB = &g.memory
		}
		if g.curve == nil {
			group.BaseW, group.CPUW = &g.baseW, &g.cpuW
		}
		for _, p := range g.curve {
			group.Curve = append(group.Curve, [2]float64{p.Load, p.Watts})
		}
		q.HostGroups = append(q.HostGroups, group)
	}
	for _, v := range r.guests {
		vm := vmQuestion{v.name, v.Need, v.Error, v.floor, v.fullGrant(), v.Response, v.memory, nil}
		if v.previous >= 0 {
			vm.PreviousHost = &v.previous
		}
		q.VMs = append(q.VMs, vm)
	}
	return q
}
