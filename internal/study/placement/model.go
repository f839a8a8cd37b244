package placement

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/param"
	"github.com/wattflow/wattflow/internal/stats"
	"github.com/wattflow/wattflow/internal/study"
)

// slack is how far a sum of grants may pass a whole CPU, or a host's capacity, unnoticed.
const slack = 1e-6

// timeline is the true load. Rounds before first train the models.
type timeline struct {
	*vms.Rounds
	first int
}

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

func (t timeline) need(round, vm int) float64 { return t.Values[vms.CPU][round][vm] }

// running returns the VMs that run in a round. A placement lists them in this order.
func (t timeline) running(round int) []int {
	running := make([]int, 0, len(t.Names))
	for vm, need := range t.Values[vms.CPU][round] {
		if !math.IsNaN(need) {
			running = append(running, vm)
		}
	}
	return running
}

// memory returns a VM's memory in GB, or 0 if it is not stated.
func (t timeline) memory(round, vm int) float64 {
	if t.Values[vms.Memory] == nil || math.IsNaN(t.Values[vms.Memory][round][vm]) {
		return 0
	}
	return t.Values[vms.Memory][round][vm]
}

// responseTime returns the true RT / RT0.
func responseTime(need, given float64) float64 {
	if need <= given {
		return 1
	}
	return need / given
}

// slaAt returns the SLA at a response time in multiples of RT0.
func slaAt(responseTime, alpha float64) float64 {
	if math.IsInf(responseTime, 1) {
		return 0
	}
	return min(1, max(0, 1-alpha*(responseTime-1)))
}

// placement gives each running VM of a round its host and its grant of CPUs.
type placement struct {
	Hosts  []int     `json:"hosts"`
	Grants []float64 `json:"given_cpu"`
}

// schedule is a placement for each round after training.
type schedule struct {
	Rounds []placement
	Gaps   []float64 // what a solver proved of each round, if one was used
}

// instance is a load with hosts whose memory can hold it.
type instance struct {
	timeline
	fleet *fleet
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
			if total, count = total+in.need(round, vm), count+1; in.need(round, vm) > in.fleet.largest {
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

// descending returns 0 to count − 1 by falling size, and in order where sizes are equal.
func descending(count int, size func(int) float64) []int {
	return stats.Order(count, func(i int) float64 { return -size(i) })
}
