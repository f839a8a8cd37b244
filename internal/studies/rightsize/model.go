package rightsize

import (
	"math"

	"github.com/wattflow/wattflow/internal/cloud"
)

// amounts holds a number for each resource: a size, a need or a utilisation.
type amounts [2]float64

// The resources.
const (
	cpu = iota
	memory
)

func amountsOf(s cloud.Size) amounts { return amounts{float64(s.VCPUs), s.MemoryGB} }
func (a amounts) size() cloud.Size   { return cloud.Size{VCPUs: int(a[cpu]), MemoryGB: a[memory]} }

// instance is the phases to run, with the limits and costs that every policy meets.
type instance struct {
	Phases  []phase
	SetupS  float64
	Start   amounts
	Goal    goal
	Probes  int
	ProbeS  float64
	ResizeS float64
	// Live says that the cloud is real, and so decides the exact sizes and the length of a resize.
	Live bool
}

func (in *instance) real() bool            { return in.Phases[0].real() }
func (in *instance) name(phase int) string { return phaseName(in.Phases[phase], phase) }

// speedup is Amdahl's law, which is also the number of vCPUs kept busy.
func (p phase) speedup(vcpus float64) float64 {
	if vcpus <= 1 {
		return vcpus
	}
	return vcpus / (1 + p.Serial*(vcpus-1))
}

// utilisation is a modelled phase's true use of a size: min(1, need/size) in the paper's model.
func (p phase) utilisation(size amounts) amounts {
	filled := min(size[memory], p.Need.MemoryGB) + p.MemoryGrowth*max(0, size[memory]-p.Need.MemoryGB)
	return amounts{p.speedup(min(size[cpu], p.Need.VCPUs)) / size[cpu], filled / size[memory]}
}

// seconds is a modelled phase's length at a size: work × mean(max(1, need/size)) in the paper's model.
func (p phase) seconds(size amounts) float64 {
	slowdown := p.speedup(p.Need.VCPUs)/p.speedup(min(size[cpu], p.Need.VCPUs)) + max(1, p.Need.MemoryGB/size[memory])
	return *p.WorkS * slowdown / 2
}

// goal is the objective, Σᵢ wᵢ (used · xᵢUᵢ/maxᵢ + unwasted · Uᵢ), over the sizes between two limits.
type goal struct {
	Min, Max amounts
	Weights  weights
}

// factor returns what resource r's utilisation is multiplied by at size x, and its derivative in x.
func (g goal) factor(r int, x float64) (value, slope float64) {
	weight := amounts{g.Weights.VCPUs, g.Weights.Memory}[r]
	slope = weight * g.Weights.Used / g.Max[r]
	return slope*x + weight*g.Weights.Unwasted, slope
}

// term is resource r's part of the objective at size x and utilisation u.
func (g goal) term(r int, x, u float64) float64 {
	factor, _ := g.factor(r, x)
	return factor * u
}

func (g goal) value(size, use amounts) float64 {
	return g.term(cpu, size[cpu], use[cpu]) + g.term(memory, size[memory], use[memory])
}

// best returns the whole size of resource r with the highest term; the smallest wins a tie.
func (g goal) best(r int, use func(x float64) float64) (size, term float64) {
	term = math.Inf(-1)
	for x := g.Min[r]; x <= g.Max[r]; x++ {
		if t := g.term(r, x, use(x)); t > term {
			size, term = x, t
		}
	}
	return size, term
}

// allows reports whether a size is whole and within the limits.
func (g goal) allows(size amounts) bool {
	for r, x := range size {
		if x != math.Round(x) || x < g.Min[r] || x > g.Max[r] {
			return false
		}
	}
	return true
}

// The kinds of step in a schedule.
const (
	stepSetup  = "setup"
	stepPause  = "pause"
	stepProbe  = "probe"
	stepResize = "resize"
	stepRun    = "run"
)

// step is a stretch of time for which one server is billed at one size.
type step struct {
	Kind         string
	Phase        int
	Size         amounts
	StartS, EndS float64
	Use          amounts // as measured by a probe, or in a real phase
	Server       string
	Context      string // the blob of what a real phase left
}

// schedule is all that a job did, in order.
type schedule struct {
	Steps []step
	// Surfaces holds, for each phase, what the policy expected. It is shown, and never judged.
	Surfaces [][]prediction
}

// prediction is a policy's estimate of the utilisation at a size.
type prediction struct{ Size, Use, SD amounts }
