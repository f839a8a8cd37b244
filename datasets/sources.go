package datasets

import (
	"context"
	"errors"

	"github.com/wattflow/wattflow/datasets/internal/series"
	"github.com/wattflow/wattflow/internal/base/param"
)

// SeriesFile is the part that all sources of one series share.
type SeriesFile struct {
	Path          param.File `param:"path,short" doc:"a file, or builtin:NAME"`
	Column        string     `param:"column" unset:"the one that fits" doc:"header of the values, or the name of a series in a long table"`
	SeriesOptions `param:",inline"`
}

// Version changes when the same input would give another series.
func (s SeriesFile) Version() int { return VersionOf(s.Path) }

// SolarSource is solar power in watts, never negative: a file, a built-in sample or a generator.
type SolarSource struct {
	SeriesFile `param:",inline"`
	Generate   *SolarGenerator `param:"generate" unset:"none" doc:"synthetic solar power, in place of a file"`
}

// Seeded reports whether the series is generated.
func (s SolarSource) Seeded() bool { return s.Generate != nil }

// Validate checks what can be checked without reading.
func (s SolarSource) Validate() error { return s.check(series.Solar, s.Seeded(), nil) }

// Load reads or generates the series.
func (s SolarSource) Load(ctx context.Context, seed int64, note func(string)) (Series, error) {
	if s.Seeded() {
		return s.Generate.series(seed, "solar", s.SeriesOptions)
	}
	return s.load(ctx, series.Solar, nil, note)
}

// SiteSolarSource is a SolarSource that may also be a constant.
type SiteSolarSource struct {
	SolarSource `param:",inline"`
	Constant    *float64 `param:"constant,short" min:"0" unit:"W" unset:"none" doc:"a constant, in place of a file"`
}

// Given reports whether the spec named a file, a generator or a constant.
func (s SiteSolarSource) Given() bool { return s.Path.Given() || s.Seeded() || s.Constant != nil }

// Validate checks what can be checked without reading.
func (s SiteSolarSource) Validate() error { return s.check(series.Solar, s.Seeded(), s.Constant) }

// Load reads or generates the series.
func (s SiteSolarSource) Load(ctx context.Context, seed int64, note func(string)) (Series, error) {
	if s.Constant != nil {
		return s.load(ctx, series.Solar, s.Constant, note)
	}
	return s.SolarSource.Load(ctx, seed, note)
}

// LoadSource is a site's consumption in watts, never negative: a file or a constant.
type LoadSource struct {
	SeriesFile `param:",inline"`
	Constant   *float64 `param:"constant,short" min:"0" unit:"W" unset:"none" doc:"a constant, in place of a file"`
}

// Given reports whether the spec named a file or a constant.
func (s LoadSource) Given() bool { return s.Path.Given() || s.Constant != nil }

// Seeded is false: a load is never generated.
func (LoadSource) Seeded() bool { return false }

// Validate checks what can be checked without reading.
func (s LoadSource) Validate() error { return s.check(series.Load, false, s.Constant) }

// Load reads the series.
func (s LoadSource) Load(ctx context.Context, _ int64, note func(string)) (Series, error) {
	return s.load(ctx, series.Load, s.Constant, note)
}

// CarbonSource is carbon intensity in g/kWh: a file, a built-in sample, a generator or a constant.
type CarbonSource struct {
	SeriesFile `param:",inline"`
	Generate   *CarbonGenerator `param:"generate" unset:"none" doc:"synthetic carbon intensity, in place of a file"`
	Constant   *float64         `param:"constant,short" min:"0" unit:"g/kWh" unset:"none" doc:"a constant, in place of a file"`
}

// Given reports whether the spec named a file, a generator or a constant.
func (s CarbonSource) Given() bool { return s.Path.Given() || s.Seeded() || s.Constant != nil }

// Seeded reports whether the series is generated.
func (s CarbonSource) Seeded() bool { return s.Generate != nil }

// Validate checks what can be checked without reading.
func (s CarbonSource) Validate() error { return s.check(series.Carbon, s.Seeded(), s.Constant) }

// Load reads or generates the series.
func (s CarbonSource) Load(ctx context.Context, seed int64, note func(string)) (Series, error) {
	if s.Seeded() {
		return s.Generate.series(seed, s.SeriesOptions)
	}
	return s.load(ctx, series.Carbon, s.Constant, note)
}

// PriceSource is a price per kWh, which may be negative: a file, a built-in
// sample, a generator or a constant.
type PriceSource struct {
	SeriesFile `param:",inline"`
	Generate   *PriceGenerator `param:"generate" unset:"none" doc:"synthetic prices, in place of a file"`
	Constant   *float64        `param:"constant,short" unit:"per kWh" unset:"none" doc:"a constant, in place of a file"`
}

// Given reports whether the spec named a file, a generator or a constant.
func (s PriceSource) Given() bool { return s.Path.Given() || s.Seeded() || s.Constant != nil }

// Seeded reports whether the series is generated.
func (s PriceSource) Seeded() bool { return s.Generate != nil }

// Validate checks what can be checked without reading.
func (s PriceSource) Validate() error { return s.check(series.Price, s.Seeded(), s.Constant) }

// Load reads or generates the series.
func (s PriceSource) Load(ctx context.Context, seed int64, note func(string)) (Series, error) {
	if s.Seeded() {
		return s.Generate.series(seed, s.SeriesOptions)
	}
	return s.load(ctx, series.Price, s.Constant, note)
}

var errNoSource = errors.New("the input names no data; give it a path")
