package solar

import (
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/study"
)

// node is the green node, and each grid node.
type node struct{ idleW, maxW float64 }

// speed returns the share of full speed that some solar power sustains.
func (n node) speed(solarW float64) float64 {
	return max(0, min(1, (solarW-n.idleW)/(n.maxW-n.idleW)))
}

// speeds turns powers into speeds, in place.
func (n node) speeds(watts []float64) []float64 {
	for i, w := range watts {
		watts[i] = n.speed(w)
	}
	return watts
}

// site is the truth about the sun and the green node over the period.
type site struct {
	period tasks.Period
	steps  tasks.Steps
	node   node
	solarJ float64

	solarW, speed, drawW []float64 // by step; drawW is the busy node's
	work, drawJ          []float64 // of a node that is never idle, from the period's start to each step's
}

func newSite(period tasks.Period, steps tasks.Steps, n node, solarW []float64) *site {
	s := &site{period: period, steps: steps, node: n, solarW: solarW, speed: n.speeds(slices.Clone(solarW))}
	s.drawW, s.work, s.drawJ = make([]float64, steps.Count), make([]float64, steps.Count+1), make([]float64, steps.Count+1)
	for k, watts := range solarW {
		if s.speed[k] > 0 {
			s.drawW[k] = min(watts, n.maxW)
		}
		from, to := steps.Span(k)
		s.solarJ += watts * (to - from)
		s.work[k+1] = s.work[k] + s.speed[k]*(to-from)
		s.drawJ[k+1] = s.drawJ[k] + s.drawW[k]*(to-from)
	}
	return s
}

// workBy returns the work that a node that is never idle has done by a time.
func (s *site) workBy(t float64) float64 { return s.integral(s.work, s.speed, t) }

// drawBy returns the joules that such a node has drawn by a time.
func (s *site) drawBy(t float64) float64 { return s.integral(s.drawJ, s.drawW, t) }

func (s *site) integral(total, rate []float64, t float64) float64 {
	k := s.steps.At(t)
	from, to := s.steps.Span(k)
	return total[k] + rate[k]*(min(t, to)-from)
}

// workload is the tasks of the period, in the order of their arrivals.
type workload struct {
	tasks   []tasks.Task
	ids     []string
	dueRank []int32 // how many tasks have an earlier deadline
	work    float64
	late    int
}

func newWorkload(list tasks.List) *workload {
	all := list.Tasks
	load := &workload{tasks: all, ids: list.IDs, dueRank: make([]int32, len(all))}
	for i := range all {
		load.work += all[i].Work
		if all[i].Late() {
			load.late++
		}
	}
	byDue, first := stats.Order(len(all), func(i int32) float64 { return all[i].Deadline }), 0
	for i, task := range byDue {
		if all[task].Deadline != all[byDue[first]].Deadline {
			first = i
		}
		load.dueRank[task] = int32(first)
	}
	return load
}

// bulletin is a forecast, and the step of the period that it begins with.
type bulletin struct {
	issued int
	*forecast.Forecast
}

func (s *site) bulletins(rolling forecast.Rolling) []bulletin {
	all := make([]bulletin, len(rolling))
	for i := range rolling {
		middle := s.period.Seconds(rolling[i].Start) + s.steps.Seconds/2
		all[i] = bulletin{s.steps.At(middle), &rolling[i]}
	}
	return all
}

// length returns the number of steps after which the forecast repeats its last cycle.
func (b bulletin) length() int { return len(b.Steps) + len(b.Rest) }

// cycle returns the steps of a day.
func (b bulletin) cycle() int {
	return max(1, min(b.length(), int((24*time.Hour+b.Step/2)/b.Step)))
}

// watts returns a quantile of each step.
func (b bulletin) watts(level float64) []float64 { return b.Quantiles(level, b.length()) }

// schedule says where and when each task runs.
type schedule struct {
	Admitted []bool
	Green    []stretch // in the order of time
	// Grid is when each task starts on the grid, where it does all the work that
	// remains; NaN if it never does.
	Grid []float64
}

// stretch is an unbroken run of a task on the green node.
type stretch struct {
	Task       int32
	Start, End float64
}

// instance is what every policy of a sweep point and a seed meets.
type instance struct {
	Site   study.Ref[*site]
	Load   study.Ref[*workload]
	Window time.Duration
}
