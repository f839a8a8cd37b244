package grid

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// JobGenerator makes jobs of log-normal work that arrive as a Poisson stream.
// With one seed, a larger count only adds jobs at the end.
type JobGenerator struct {
	Count       int     `param:"count,short" default:"100" min:"1" max:"20000000" doc:"number of jobs"`
	WorkS       float64 `param:"work_s" default:"100" above:"0" max:"1e9" unit:"s" doc:"mean work of a job, at speed 1"`
	WorkSpread  float64 `param:"work_spread" default:"0.5" min:"0" max:"3" doc:"standard deviation of the logarithm of work"`
	GapS        float64 `param:"gap_s" default:"0" min:"0" max:"1e7" unit:"s" doc:"mean time between arrivals; with 0, all arrive at once"`
	Demanding   float64 `param:"demanding" default:"1" min:"0" max:"1" doc:"share of the jobs that need memory and trust"`
	MaxMemoryGB float64 `param:"max_memory_gb" default:"0" min:"0" max:"1e9" unit:"GB" doc:"a demanding job needs memory from 0 to this"`
	MaxTrust    float64 `param:"max_trust" default:"0" min:"0" max:"1e9" doc:"a demanding job needs trust from 0 to this"`
}

func (g JobGenerator) jobs(seed int64) []Job {
	random, jobs, now := rng.New(seed, "grid jobs"), make([]Job, g.Count), 0.0
	for i := range jobs {
		work := g.WorkS * math.Exp(g.WorkSpread*(random.NormFloat64()-g.WorkSpread/2))
		jobs[i] = Job{ArrivalS: now, WorkS: work, MemoryGB: g.MaxMemoryGB * random.Float64(), MinTrust: g.MaxTrust * random.Float64()}
		if random.Float64() >= g.Demanding {
			jobs[i].MemoryGB, jobs[i].MinTrust = 0, 0
		}
		now += g.GapS * random.ExpFloat64()
	}
	return jobs
}

// ResourceGenerator makes resources whose speed, memory, security and reliability
// are independent. With one seed, a larger count only adds resources at the end.
type ResourceGenerator struct {
	Count          int     `param:"count,short" default:"10" min:"1" max:"100000" doc:"number of resources"`
	SpeedRatio     float64 `param:"speed_ratio" default:"8" min:"1" max:"1e6" doc:"speeds are log-uniform from 1 to this"`
	PriceExponent  float64 `param:"price_exponent" default:"1" min:"0" max:"4" doc:"the price per second is the speed to this power, times a factor of the resource's own"`
	PriceRatio     float64 `param:"price_ratio" default:"4" min:"1" max:"1e6" doc:"that factor is log-uniform from 1 to this"`
	MinSecurity    float64 `param:"min_security" default:"0.5" min:"0" max:"1" doc:"security is uniform from this to 1"`
	MinReliability float64 `param:"min_reliability" default:"0.6" min:"0" max:"1" doc:"reliability is uniform from this to 1"`
	MaxMemoryGB    float64 `param:"max_memory_gb" default:"64" above:"0" max:"1e9" unit:"GB" doc:"memory is this, or a half, a quarter or an eighth of it"`
	Churn          float64 `param:"churn" default:"0" min:"0" max:"1" doc:"share of the resources that join late and leave again"`
	StayS          float64 `param:"stay_s" default:"3600" min:"1" max:"1e12" unit:"s" doc:"those join within this time, and stay for a half to one and a half of it"`
}

// A generated resource draws this much while busy: a part of its own, and a part for each unit of speed.
const baseWatts, wattsPerSpeed = 50, 50

func (g ResourceGenerator) resources(seed int64) []Resource {
	random, resources := rng.New(seed, "grid resources"), make([]Resource, g.Count)
	upToOne := func(from float64) float64 { return from + (1-from)*random.Float64() }
	for i := range resources {
		r := NewResource("", math.Pow(g.SpeedRatio, random.Float64()))
		r.PricePerS = math.Pow(r.Speed, g.PriceExponent) * math.Pow(g.PriceRatio, random.Float64())
		r.Reliability = upToOne(g.MinReliability)
		r.Trust = trustOf(upToOne(g.MinSecurity), r.Reliability)
		r.MemoryGB = math.Ldexp(g.MaxMemoryGB, -random.IntN(4))
		r.Watts = baseWatts + wattsPerSpeed*r.Speed
		if join, stay := g.StayS*random.Float64(), g.StayS*(0.5+random.Float64()); random.Float64() < g.Churn {
			r.JoinS, r.LeaveS = join, join+stay
		}
		resources[i] = r
	}
	return resources
}

// MatrixGenerator makes run times by the range method of Braun and others (JPDC
// 61(6), 2001): a uniform factor for the job times a uniform factor for the pair.
type MatrixGenerator struct {
	Jobs          int     `param:"jobs" default:"512" min:"1" max:"20000000" doc:"number of jobs"`
	Resources     int     `param:"resources" default:"16" min:"1" max:"100000" doc:"number of resources"`
	JobRange      float64 `param:"job_range" default:"3000" min:"1" max:"1e7" doc:"a job's factor is from 1 to this"`
	ResourceRange float64 `param:"resource_range" default:"1000" min:"1" max:"1e7" doc:"a pair's factor is from 1 to this"`
	Consistency   string  `param:"consistency" default:"inconsistent" oneof:"consistent|semi|inconsistent" doc:"whether all jobs rank all resources alike, every other one, or none"`
}

// Validate checks the size.
func (g MatrixGenerator) Validate() error {
	const mostCells = 100_000_000
	if g.Jobs*g.Resources > mostCells {
		return param.Errorf("jobs", "%d jobs by %d resources is more than %d run times; give resources and jobs as two inputs", g.Jobs, g.Resources, mostCells)
	}
	return nil
}

func (g MatrixGenerator) matrix(seed int64) Matrix {
	random, m := rng.New(seed, "grid matrix"), unnamed(make([]float64, g.Jobs*g.Resources), g.Resources)
	stride := map[string]int{"consistent": 1, "semi": 2}[g.Consistency]
	for job := range g.Jobs {
		row, factor := m.Row(job), 1+(g.JobRange-1)*random.Float64()
		for r := range row {
			row[r] = factor * (1 + (g.ResourceRange-1)*random.Float64())
		}
		if stride > 0 {
			sortEvery(row, stride)
		}
	}
	return m
}

func sortEvery(row []float64, stride int) {
	var picked []float64
	for r := 0; r < len(row); r += stride {
		picked = append(picked, row[r])
	}
	slices.Sort(picked)
	for i, run := range picked {
		row[i*stride] = run
	}
}
