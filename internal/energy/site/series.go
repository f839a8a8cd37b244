package site

import (
	"cmp"
	"math"
	"time"

	"github.com/wattflow/wattflow/datasets"
)

// Quantity is one of the site's series.
type Quantity int

// The quantities, with their units in Conditions.
const (
	Solar       Quantity = iota // kW
	BaseLoad                    // kW
	Intensity                   // g/kWh
	ImportPrice                 // per kWh
	ExportPrice                 // per kWh
	Quantities                  // how many there are
)

// String returns the name of the quantity's input in a spec.
func (q Quantity) String() string {
	return [Quantities]string{"solar", "base_load", "carbon", "price", "export_price"}[q]
}

// IsPrice reports whether the quantity is published ahead of time.
func (q Quantity) IsPrice() bool { return q == ImportPrice || q == ExportPrice }

// InputUnits returns how many of an input's units make one of Conditions: inputs give power in watts.
func (q Quantity) InputUnits() float64 {
	if q == Solar || q == BaseLoad {
		return wattsPerKW
	}
	return 1
}

// Conditions are the means of the series over a step.
type Conditions [Quantities]float64

// Record is the joined series: some weeks before the bill, the bill, and as many
// after it. Outside the bill, what is unknown is NaN.
type Record struct {
	Steps  []Conditions
	Origin int              // where the period begins
	Fixed  [Quantities]bool // known for all time, as a constant or a tariff is
}

// Past returns the steps before the period.
func (r *Record) Past() []Conditions { return r.Steps[:r.Origin:r.Origin] }

// At returns a value by its step of the period, which may be negative.
func (r *Record) At(step int, q Quantity) float64 {
	if i := r.Origin + step; i >= 0 && i < len(r.Steps) {
		return r.Steps[i][q]
	}
	return math.NaN()
}

// Input is a series as it was read, or a tariff. One that was not given is the constant 0.
type Input struct {
	datasets.Series
	Tariff Tariff
	Given  bool
}

// Fixed reports whether the input is known for all time.
func (in Input) Fixed() bool { return in.Constant || len(in.Tariff) > 0 }

// Inputs are a site's series, before they are joined.
type Inputs [Quantities]Input

// Zone returns the named zone, or else the first that a series has.
func (inputs *Inputs) Zone(name string) (*time.Location, error) {
	for _, in := range inputs {
		if in.Zone != "UTC" {
			name = cmp.Or(name, in.Zone)
		}
	}
	return datasets.LoadZone(name)
}

// DefaultStep is the step of a site whose series are all constant.
const DefaultStep = 15 * time.Minute

// FinestStep returns the shortest step of the series, but at least a minute.
func (inputs *Inputs) FinestStep() time.Duration {
	step := Forever
	for _, in := range inputs {
		if len(in.Tariff) > 0 {
			step = min(step, in.Tariff.step())
		} else if !in.Constant {
			step = min(step, in.Step, Day)
		}
	}
	if step == Forever {
		return DefaultStep
	}
	return max(step.Truncate(time.Second), time.Minute)
}
