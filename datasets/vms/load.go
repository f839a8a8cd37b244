package vms

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

// Quantity is something measured of a VM.
type Quantity int

// The quantities. Only CPU is always there.
const (
	CPU      Quantity = iota // CPUs needed
	Requests                 // per second
	Bytes                    // per request
	Seconds                  // per request
	Memory                   // GB
	quantities
)

// String returns the quantity's column name.
func (q Quantity) String() string {
	return [...]string{"cpu", "requests_per_s", "bytes_per_request", "time_per_request_s", "memory_gb"}[q]
}

// Load is what some VMs needed over time. Read it through Rounds.
type Load struct {
	vms    []vm
	has    [quantities]bool
	maxGap int64
}

// Times and lengths are in microseconds.
type vm struct {
	name    string
	samples []sample // by rising time
	step    int64    // the usual time between samples; 0 if the load has no second sample
}

type sample struct {
	at     int64
	values [quantities]float64 // NaN is unknown
}

// collector gathers samples in any order, and counts what it has to repair.
type collector struct {
	Load
	scale float64
	index map[string]int

	undated                        string // the date assumed for traces with none
	skipped, repeats, blanks, gaps int
	offs                           int
}

func (c *collector) add(name string, s sample) error {
	for q, value := range s.values {
		if value < 0 || value > largest {
			return fmt.Errorf("%s must be between 0 and %g, found %v", Quantity(q), largest, value)
		}
	}
	if math.IsNaN(s.values[CPU]) {
		c.skipped++
		return nil
	}
	for q, value := range s.values {
		c.has[q] = c.has[q] || !math.IsNaN(value)
	}
	i, known := c.index[name]
	if !known {
		i = len(c.vms)
		c.index[name], c.vms = i, append(c.vms, vm{name: name})
	}
	s.values[CPU] *= c.scale
	c.vms[i].samples = append(c.vms[i].samples, s)
	return nil
}

func (c *collector) finish(maxGap time.Duration, note func(string)) (Load, error) {
	if len(c.vms) == 0 {
		return Load{}, errors.New("the load has no value of cpu")
	}
	c.maxGap = maxGap.Microseconds()
	var steps []int64
	for i := range c.vms {
		c.tidy(&c.vms[i])
		if c.vms[i].step > 0 {
			steps = append(steps, c.vms[i].step)
		}
	}
	usual := median(steps)
	for i := range c.vms {
		v := &c.vms[i]
		// Two samples cannot tell a long step from a gap.
		if len(v.samples) <= 2 {
			v.step = min(cmp.Or(v.step, usual), usual)
		}
		c.countGaps(v)
	}
	c.report(note)
	return c.Load, nil
}

// tidy sorts a VM's samples, drops repeats, fills blanks and finds the step.
func (c *collector) tidy(v *vm) {
	slices.SortStableFunc(v.samples, func(a, b sample) int { return cmp.Compare(a.at, b.at) })
	before := len(v.samples)
	v.samples = slices.CompactFunc(v.samples, func(a, b sample) bool { return a.at == b.at })
	c.repeats += before - len(v.samples)
	for i := range v.samples {
		for q, value := range v.samples[i].values {
			if c.has[q] && math.IsNaN(value) { // only from before, so that nothing is known before its time
				v.samples[i].values[q], c.blanks = v.samples[max(0, i-1)].values[q], c.blanks+1
			}
		}
	}
	steps := make([]int64, len(v.samples)-1)
	for i := range steps {
		steps[i] = v.samples[i+1].at - v.samples[i].at
	}
	v.step = median(steps)
}

func median(steps []int64) int64 {
	if len(steps) == 0 {
		return 0
	}
	slices.Sort(steps)
	return steps[(len(steps)-1)/2]
}

func (v *vm) isGap(length int64) bool { return length > v.step+v.step/2 }

// end returns when sample i stops holding.
func (v *vm) end(i int, maxGap int64) int64 {
	if i+1 < len(v.samples) {
		if length := v.samples[i+1].at - v.samples[i].at; !v.isGap(length) || length-v.step <= maxGap {
			return v.samples[i+1].at
		}
	}
	return v.samples[i].at + v.step
}

func (c *collector) countGaps(v *vm) {
	for i, next := range v.samples[1:] {
		if v.end(i, c.maxGap) < next.at {
			c.offs++
		} else if v.isGap(next.at - v.samples[i].at) {
			c.gaps++
		}
	}
}

func (c *collector) report(note func(string)) {
	if c.undated != "" {
		note("load: read as PlanetLab traces: percent of one CPU, every 5 minutes from " + c.undated + " 00:00 UTC")
	}
	count := func(n int, what string) {
		if n > 0 {
			note(fmt.Sprintf("load: %s: %d", what, n))
		}
	}
	count(c.skipped, "rows with no cpu, taken as missing")
	count(c.repeats, "samples that repeat a VM's time stamp, of which the first was kept")
	count(c.blanks, "missing values of requests or memory, filled with the VM's last one where it has one")
	count(c.gaps, "gaps in which a VM keeps its last value")
	count(c.offs, "gaps over max_gap ("+param.FormatDuration(time.Duration(c.maxGap)*time.Microsecond)+"), in which a VM is taken to be off")
}
