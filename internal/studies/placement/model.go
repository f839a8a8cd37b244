package placement

import (
	"math"

	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// slack is how far a sum of grants may pass a whole CPU, or a host's capacity, unnoticed.
const slack = 1e-6

// rounding is what policies allow for the error of a sum. It is well inside slack.
const rounding = 1e-9

// timeline is the true load. Rounds before first train the models.
type timeline struct {
	*vms.Rounds
	first int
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

// descending returns 0 to count − 1 by falling size, and in order where sizes are equal.
func descending(count int, size func(int) float64) []int {
	return stats.Order(count, func(i int) float64 { return -size(i) })
}

func square(x float64) float64 { return x * x }
