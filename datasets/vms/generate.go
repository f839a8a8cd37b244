package vms

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/datasets/internal/synth"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// Generator makes web VMs. Each has a daily cycle of requests with bursts, or
// follows a real trace, and needs a noisy, nonlinear function of its requests.
type Generator struct {
	VMs      int           `param:"vms" default:"24" min:"1" max:"100000" doc:"number of VMs"`
	Days     float64       `param:"days" default:"5" above:"0" max:"3660" unit:"days" doc:"length of the load, training included"`
	Step     time.Duration `param:"step" default:"5m" min:"1s" max:"24h" doc:"time between samples"`
	MeanCPU  float64       `param:"mean_cpu" default:"1" above:"0" max:"1000" unit:"CPUs" doc:"about what an average VM needs"`
	Noise    float64       `param:"noise" default:"0.1" min:"0" max:"2" doc:"deviation of the need about what the requests explain, as a share"`
	Bursts   float64       `param:"bursts" default:"1" min:"0" max:"1000" unit:"per day" doc:"bursts of requests per VM, unless it follows a trace"`
	MemoryGB float64       `param:"memory_gb" min:"0" max:"1e6" unit:"GB" unset:"not stated" doc:"memory of each VM"`
	Requests *RequestTrace `param:"requests" unset:"daily cycles and bursts" doc:"a real series of request counts; each VM follows a stretch of its own"`
}

const (
	day        = 24 * time.Hour
	maxSamples = 20_000_000
)

// generatedStart is a Monday.
var generatedStart = time.Date(2025, time.June, 2, 0, 0, 0, 0, time.UTC)

func (g Generator) steps() int { return int(math.Ceil(g.Days*day.Seconds()/g.Step.Seconds() - 1e-9)) }

// Validate keeps the load within memory.
func (g Generator) Validate() error {
	if samples := float64(g.steps()) * float64(g.VMs); samples < 1 || samples > maxSamples {
		return param.Errorf("step", "vms, days and step give %.0f samples, and from 1 to %d are allowed", samples, maxSamples)
	}
	return nil
}

func (g Generator) generate(ctx context.Context, seed int64, c *collector, note func(string)) error {
	traffic := g.cyclesAndBursts
	if g.Requests != nil {
		var err error
		if traffic, err = g.Requests.traffic(ctx, g.Step, g.steps(), note); err != nil {
			return err
		}
	}
	for i := range g.VMs {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := fmt.Sprintf("web-%0*d", len(strconv.Itoa(g.VMs)), i+1)
		stream := func(purpose string) *rand.Rand { return rng.New(seed, fmt.Sprintf("vms %d %s", i, purpose)) }
		for _, s := range g.samples(stream("site"), traffic(stream("traffic"))) {
			if err := c.add(name, s); err != nil {
				return fmt.Errorf("generating %s: %w", name, err)
			}
		}
	}
	return nil
}

// cyclesAndBursts returns a site's traffic at each step, on any scale.
func (g Generator) cyclesAndBursts(random *rand.Rand) []float64 {
	const burstHalfLife = 40 * time.Minute
	peakHour, swing := 15+2.5*random.NormFloat64(), between(random, 0.3, 0.8)
	wander, burst := newDrift(random, 0.15, 3*time.Hour, g.Step), 0.0
	traffic := make([]float64, g.steps())
	for i := range traffic {
		burst *= math.Exp2(-g.Step.Seconds() / burstHalfLife.Seconds())
		if random.Float64() < g.Bursts*g.Step.Seconds()/day.Seconds() {
			burst += between(random, 0.5, 2)
		}
		cycle := 1 + swing*math.Cos(2*math.Pi*(float64(i)*g.Step.Hours()-peakHour)/24)
		traffic[i] = cycle * (1 + burst) * wander()
	}
	return traffic
}

// samples draws a site's size and pages, and gives it traffic in that shape.
func (g Generator) samples(random *rand.Rand, traffic []float64) []sample {
	pageBytes, pageSeconds := 20e3*math.Exp2(between(random, -1.5, 1.5)), 0.008*math.Exp2(between(random, -0.7, 0.7))
	meanRate := between(random, 0.3, 1.5) / requestWork(pageBytes, pageSeconds)
	if total := floats.Sum(traffic); total > 0 {
		floats.Scale(meanRate*float64(len(traffic))/total, traffic)
	}
	bytesDrift, secondsDrift := newDrift(random, 0.2, 4*time.Hour, g.Step), newDrift(random, 0.1, 4*time.Hour, g.Step)
	noise, memory := newDrift(random, g.Noise, 2*time.Hour, g.Step), math.NaN()
	if g.MemoryGB > 0 {
		memory = g.MemoryGB
	}
	samples := make([]sample, len(traffic))
	for i, rate := range traffic {
		bytes, seconds := pageBytes*bytesDrift(), pageSeconds*secondsDrift()
		samples[i] = sample{generatedStart.UnixMicro() + int64(i)*g.Step.Microseconds(), [quantities]float64{
			CPU: g.MeanCPU * cpuNeed(rate, bytes, seconds) * noise(), Requests: g.MeanCPU * rate, Bytes: bytes, Seconds: seconds, Memory: memory,
		}}
	}
	return samples
}

// requestWork returns the CPU seconds of a request: its own time, and 0.1 ms per kB sent.
func requestWork(bytes, seconds float64) float64 { return seconds + 1e-7*bytes }

// cpuNeed is an idle share, the requests' work, and 30% more for work beyond
// one CPU, where threads begin to contend.
func cpuNeed(rate, bytes, seconds float64) float64 {
	work := rate * requestWork(bytes, seconds)
	return 0.04 + work + 0.3*max(0, work-1)
}

func between(random *rand.Rand, low, high float64) float64 { return low + (high-low)*random.Float64() }

// newDrift returns a log-normal process with mean 1, which forgets its past
// over memory. Noise with no memory would vanish from a round's mean.
func newDrift(random *rand.Rand, deviation float64, memory, step time.Duration) func() float64 {
	drift := synth.Drift(random, step, memory)
	return func() float64 { return math.Exp(deviation*drift() - deviation*deviation/2) }
}
