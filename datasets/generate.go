package datasets

import (
	"cmp"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/synth"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// MaxGeneratedValues keeps a slip in a spec from filling the memory.
const MaxGeneratedValues = 50_000_000

// Span is the stretch of time that a generated series covers.
type Span struct {
	Start string        `param:"start" default:"2025-06-01" doc:"the first day, in the input's timezone"`
	Days  int           `param:"days" default:"28" min:"1" max:"36600" doc:"length"`
	Step  time.Duration `param:"step" default:"15m" min:"1s" max:"24h" doc:"time between values"`
}

// Validate checks the first day.
func (s Span) Validate() error {
	if day, err := time.Parse(time.DateOnly, s.Start); err != nil || day.Year() < 1900 || day.Year() > 2150 {
		return param.Errorf("start", "expected a date from 1900 to 2150, such as 2025-06-01, found %q", s.Start)
	}
	return s.fits(1)
}

func (s Span) fits(copies int) error {
	if values := float64(copies*s.Days) * 86400 / s.Step.Seconds(); values > MaxGeneratedValues {
		return fmt.Errorf("this would generate %.0f values, and the limit is %d; use fewer days or a longer step", values, MaxGeneratedValues)
	}
	return nil
}

// draw fills the span from a process, which is given the middle of each step in local time.
func (s Span) draw(name, unit string, options SeriesOptions, next func(time.Time) float64) (Series, error) {
	zone, err := clock.Zone(options.Timezone)
	if err := cmp.Or(s.Validate(), err); err != nil {
		return Series{}, err
	}
	start, _ := time.ParseInLocation(time.DateOnly, s.Start, zone)
	steps := (start.AddDate(0, 0, s.Days).Sub(start) + s.Step - 1) / s.Step
	out := Series{
		Name: name, Unit: unit, Start: start.UTC(), Step: s.Step, Values: make([]float64, steps),
		Zone: zone.String(), MaxGap: options.MaxGap,
	}
	for i := range out.Values {
		out.Values[i] = next(out.Time(i).Add(s.Step / 2).In(zone))
	}
	return out, nil
}

// SolarGenerator makes solar power: a clear sky for the latitude and the
// season, dimmed by clouds that persist for hours and days.
type SolarGenerator struct {
	Span       `param:",inline"`
	Latitude   float64 `param:"latitude" default:"40" min:"-90" max:"90" unit:"degrees" doc:"north is positive"`
	CapacityW  float64 `param:"capacity_w" default:"1000" above:"0" max:"1e12" unit:"W" doc:"power at 1,000 W/m2"`
	Cloudiness float64 `param:"cloudiness" default:"0.35" min:"0" max:"1" doc:"0 is always clear, 1 always overcast"`
}

func (g SolarGenerator) series(seed int64, name string, options SeriesOptions) (Series, error) {
	sun := synth.Sun(rng.New(seed, "generate "+name), g.Step, g.Latitude, g.Cloudiness)
	return g.draw(name, "W", options, func(t time.Time) float64 { return g.CapacityW * sun(t) })
}

// PlantsGenerator makes several solar plants with independent weather.
type PlantsGenerator struct {
	Count          int `param:"count" default:"1" min:"1" max:"100000" doc:"number of plants"`
	SolarGenerator `param:",inline"`
}

// Validate checks the first day and the size.
func (g PlantsGenerator) Validate() error { return cmp.Or(g.Span.Validate(), g.fits(g.Count)) }

func (g PlantsGenerator) plants(seed int64, options SeriesOptions) ([]Series, error) {
	all := make([]Series, g.Count)
	for i := range all {
		var err error
		if all[i], err = g.series(seed, fmt.Sprintf("plant-%d", i+1), options); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// CarbonGenerator makes synthetic carbon intensity: low at noon, high in the
// evening, and moved for days at a time by the wind.
type CarbonGenerator struct {
	Span  `param:",inline"`
	Mean  float64 `param:"mean" default:"350" min:"0" max:"5000" unit:"g/kWh" doc:"long-run mean"`
	Swing float64 `param:"swing" default:"0.25" min:"0" max:"1" doc:"standard deviation, roughly, as a share of the mean"`
}

func (g CarbonGenerator) series(seed int64, options SeriesOptions) (Series, error) {
	stress := synth.GridStress(rng.New(seed, "generate grid"), g.Step)
	return g.draw("carbon", "g/kWh", options, func(t time.Time) float64 { return g.Mean * max(0.05, 1+g.Swing*stress(t)) })
}

// PriceGenerator makes synthetic prices that move with the generated carbon
// intensity of the same seed and span. A wide swing gives negative prices.
type PriceGenerator struct {
	Span  `param:",inline"`
	Mean  float64 `param:"mean" default:"0.12" min:"0" max:"1e9" unit:"per kWh" doc:"long-run mean"`
	Swing float64 `param:"swing" default:"0.4" min:"0" max:"5" doc:"standard deviation, roughly, as a share of the mean"`
}

func (g PriceGenerator) series(seed int64, options SeriesOptions) (Series, error) {
	price := synth.Market(synth.GridStress(rng.New(seed, "generate grid"), g.Step), rng.New(seed, "generate price"), g.Step)
	return g.draw("price", "/kWh", options, func(t time.Time) float64 { return g.Mean * (1 + g.Swing*price(t)) })
}
