package carbon

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
)

// Times are durations from the period's start, in whole microseconds, so that
// sums and comparisons are exact. Power is in kW, and energy in kWh.
const (
	day  = 24 * time.Hour
	week = 7 * day
)

func fromSeconds(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond
}

// span is the time from Start up to End.
type span struct{ Start, End time.Duration }

// within returns how much of the span lies between two times.
func (s span) within(from, to time.Duration) time.Duration {
	return max(0, min(s.End, to)-max(s.Start, from))
}

type task struct {
	arrival, deadline, work  time.Duration
	release                  time.Duration // the earliest start
	nodes                    int
	scheduled, interruptible bool

	// slot is when immediate runs the task, and due the later of its end and the
	// deadline. Both follow from the tasks that arrived before.
	slot []span
	due  time.Duration
}

type battery struct {
	kwh, kw, initial float64
	oneWay           float64 // the efficiency of charging, and of discharging
}

// after returns what is stored after some hours at a power, positive when charging.
func (b battery) after(stored, kw, hours float64) float64 {
	if kw > 0 {
		return stored + kw*hours*b.oneWay
	}
	return stored + kw*hours/b.oneWay
}

// powerFor is the inverse of after: the power that changes what is stored by some kWh.
func (b battery) powerFor(change, hours float64) float64 {
	if change > 0 {
		return change / b.oneWay / hours
	}
	return change * b.oneWay / hours
}

// limit cuts a power to what the battery can do. It feeds only the site's own load.
func (b battery) limit(kw, stored, load, hours float64) float64 {
	return max(-b.kw, -load, b.powerFor(-stored, hours), min(kw, b.kw, b.powerFor(b.kwh-stored, hours)))
}

// site is what a policy knows from the start.
type site struct {
	nodes        int
	idleKW       float64 // of the whole site with no node busy, base load aside
	nodeKW       float64 // what a busy node adds
	battery      battery
	demandCharge float64
	weights      weights
	step         time.Duration
	periodEnd    time.Duration
}

func newSite(s siteParams, b batteryParams, demandCharge float64, o objective) site {
	kw := b.KWh / 2
	if b.KW != nil && b.KWh > 0 {
		kw = *b.KW
	}
	w, _ := o.weights()
	return site{
		nodes: s.Nodes, idleKW: s.PUE * s.IdleW * float64(s.Nodes) / 1000, nodeKW: s.PUE * (s.MaxW - s.IdleW) / 1000,
		battery: battery{b.KWh, kw, b.Initial * b.KWh, math.Sqrt(b.Efficiency)}, demandCharge: demandCharge, weights: w,
	}
}

func (s *site) hours() float64             { return s.step.Hours() }
func (s *site) edge(k int) time.Duration   { return time.Duration(k) * s.step }
func (s *site) stepAt(t time.Duration) int { return int(t / s.step) }

// stepsTo returns how many steps it takes to reach a time.
func (s *site) stepsTo(t time.Duration) int { return int((t + s.step - 1) / s.step) }

// share returns a duration in steps.
func (s *site) share(d time.Duration) float64 { return float64(d) / float64(s.step) }

// load returns the site's draw with some nodes busy on average.
func (s *site) load(c conditions, busy float64) float64 {
	return c[baseLoad] + s.idleKW + s.nodeKW*busy
}

// buy is what an imported kWh adds to the objective, and sell what an exported one takes off.
func (s *site) buy(c conditions) float64 {
	return s.weights.kg*c[intensity]/1000 + s.weights.money*c[importPrice]
}
func (s *site) sell(c conditions) float64 { return s.weights.money * max(0, c[exportPrice]) }

// peakPrice is what a kW of the highest import adds to the objective.
func (s *site) peakPrice() float64 { return s.weights.money * s.demandCharge }

// quantity is one of the site's series.
type quantity int

const (
	solar       quantity = iota // kW
	baseLoad                    // kW
	intensity                   // g/kWh
	importPrice                 // per kWh
	exportPrice                 // per kWh
	quantities
)

var (
	inputNames = [quantities]string{"solar", "base_load", "carbon", "price", "export_price"}
	// perUnit is how many of a series' own unit make one of ours.
	perUnit = [quantities]float64{1000, 1000, 1, 1, 1}
)

// conditions are the means of the series over a step.
type conditions [quantities]float64

// record is the joined series: some weeks before the bill, the bill, and as many
// after it. Outside the bill, what is unknown is NaN.
type record struct {
	all    []conditions
	origin int              // where the period begins
	fixed  [quantities]bool // a constant or a tariff, and so known for all time
}

func (r *record) past() []conditions { return r.all[:r.origin:r.origin] }

func (r *record) at(k int, q quantity) float64 {
	if i := r.origin + k; i >= 0 && i < len(r.all) {
		return r.all[i][q]
	}
	return math.NaN()
}

// instance is what every policy of a sweep point and a seed meets.
type instance struct {
	site
	period  tasks.Period
	tasks   []task // by arrival
	ids     []string
	earlier []task // what arrived in the weeks before the period
	record  record
	truth   []conditions // the part of the record that is billed
	// foreseen says that all tasks and slots are known at the start, as in a day's plan.
	foreseen bool
	paidPeak float64 // the highest import before the period that is on the same bill
}

func (in *instance) time(t time.Duration) time.Time { return in.period.Start.Add(t) }

// schedule says when each task runs, and what the battery does.
type schedule struct {
	Runs      []run
	BatteryKW []float64 // by step; positive when charging
}

// run is an unbroken stretch of a task.
type run struct {
	Task       int32
	Start, End time.Duration
}
