package site

import (
	"math"
	"time"
)

const (
	wattsPerKW = 1000
	gramsPerKg = 1000
)

// KW is power, in kilowatts.
type KW float64

// FromWatts converts a power in watts.
func FromWatts(watts float64) KW { return KW(watts / wattsPerKW) }

// Watts returns the power in watts.
func (p KW) Watts() float64 { return wattsPerKW * float64(p) }

// Over returns the energy of some hours at this power.
func (p KW) Over(hours float64) KWh { return KWh(float64(p) * hours) }

// KWh is energy, in kilowatt-hours.
type KWh float64

// Per returns the power that gives this energy in some hours.
func (e KWh) Per(hours float64) KW { return KW(float64(e) / hours) }

// Price is money per kWh.
type Price float64

// PerHour returns what an hour at some power costs.
func (p Price) PerHour(power KW) float64 { return float64(power) * float64(p) }

// GramsPerKWh is the carbon intensity of electricity.
type GramsPerKWh float64

// Kg returns the CO2 of some energy.
func (i GramsPerKWh) Kg(energy KWh) float64 { return float64(energy) * float64(i) / gramsPerKg }

// Lengths of time. A day is always 24 hours here.
const (
	Day  = 24 * time.Hour
	Week = 7 * Day
	// Forever is later than any time of a simulation, and leaves room to add to it.
	Forever = time.Duration(math.MaxInt64 / 2)
)

// FromSeconds rounds a time to the microsecond.
func FromSeconds(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond
}
