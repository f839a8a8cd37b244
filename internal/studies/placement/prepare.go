package placement

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

var (
	timelineStage = study.NewStage(study.Prepare, "placement.timeline", 1, cutTimeline)
	fleetStage    = study.NewStage(study.Prepare, "placement.fleet", 1, buildFleet)
	instanceStage = study.NewStage(study.Prepare, "placement.instance", 1, checkInstance)
	sizeStage     = study.NewStage(study.Prepare, "placement.size", 1, warnOfSize)
)

type timelineArgs struct {
	Load   study.Ref[vms.Load]
	Timing timing
}

func cutTimeline(env *study.Env, args timelineArgs) (timeline, error) {
	rounds, err := args.Load.Get(env).Rounds(args.Timing.Round, func(note string) { env.Note("%s", note) })
	if err != nil {
		return timeline{}, err
	}
	t := timeline{Rounds: rounds}
	if share := args.Timing.TrainFraction; share > 0 {
		t.first = max(1, int(share*float64(t.Count())+1e-9))
	}
	if t.first >= t.Count() {
		return t, fmt.Errorf("the load's %d rounds of %s all go to training; shorten params.round, or lower params.train_fraction",
			t.Count(), param.FormatDuration(t.Length))
	}
	return t, nil
}

func buildFleet(env *study.Env, groups []hostGroup) (*fleet, error) {
	f := new(fleet)
	for i, given := range groups {
		g := &group{name: given.Name, count: given.Count, cpus: float64(given.CPUs), memory: math.Inf(1), baseW: given.BaseW, cpuW: given.CPUW}
		if given.MemoryGB != nil {
			g.memory = *given.MemoryGB
		}
		if given.PowerCurve != nil {
			points, err := given.PowerCurve.Points(env.Context(), func(note string) { env.Note("%s", note) })
			if err != nil {
				return nil, fmt.Errorf("the power curve of host group %d: %w", i+1, err)
			}
			for _, p := range points {
				g.curve = append(g.curve, vms.Point{Load: p.Load * g.cpus, Watts: p.Watts})
			}
		}
		f.add(g)
	}
	return f, nil
}

type instanceArgs struct {
	Timeline study.Ref[timeline]
	Fleet    study.Ref[*fleet]
}

func checkInstance(env *study.Env, args instanceArgs) (instance, error) {
	in := instance{args.Timeline.Get(env), args.Fleet.Get(env)}
	in.noteLimits(env)
	var packed []float64
	for round := in.first; round < in.Count(); round++ {
		var memory []float64
		for _, vm := range in.running(round) {
			memory = append(memory, in.memory(round, vm))
		}
		if slices.Equal(memory, packed) {
			continue
		}
		if _, stuck := in.fleet.packByMemory(memory); stuck >= 0 {
			return in, fmt.Errorf("at %s, no host has memory left for the %.4g GB of %q, though the largest VMs were placed first; add hosts, or raise params.hosts.memory_gb",
				in.Time(round).Format(time.RFC3339), memory[stuck], in.Names[in.running(round)[stuck]])
		}
		packed = memory
		if err := env.Context().Err(); err != nil {
			return in, err
		}
	}
	return in, nil
}

func (in instance) noteLimits(env *study.Env) {
	peak, count, oversized := 0.0, 0, 0
	for round := in.first; round < in.Count(); round++ {
		total := 0.0
		for _, vm := range in.running(round) {
			total, count = total+in.need(round, vm), count+1
			if in.need(round, vm) > in.fleet.largest {
				oversized++
			}
		}
		peak = max(peak, total)
	}
	if peak > in.fleet.cpus {
		env.Note("in some rounds the VMs need more than the hosts' %g CPUs, which lowers the SLA", in.fleet.cpus)
	}
	if oversized > count/10 {
		env.Note("VMs often need more than the %g CPUs of the largest host; if cpu is in percent, set inputs.load.cpu_scale to 0.01", in.fleet.largest)
	}
	limited := slices.ContainsFunc(in.fleet.groups, func(g *group) bool { return !math.IsInf(g.memory, 1) })
	if stated := in.Values[vms.Memory] != nil; stated != limited {
		env.Note("memory limits nothing, since only one of the load and params.hosts states memory_gb")
	}
}

// warnOfSize tells the user beforehand that the solver will be slow.
func warnOfSize(env *study.Env, load study.Ref[timeline]) (struct{}, error) {
	const manyVMs = 100
	if count := len(load.Get(env).Names); count > manyVMs {
		env.Note("milp suits some dozens of VMs, and may take hours on %d; raise params.milp.gap, or use search", count)
	}
	return struct{}{}, nil
}
