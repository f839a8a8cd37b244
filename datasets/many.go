package datasets

import (
	"context"
	"errors"

	"github.com/wattflow/wattflow/datasets/internal/naming"
	"github.com/wattflow/wattflow/datasets/internal/series"
	"github.com/wattflow/wattflow/internal/base/param"
)

// ManySource is one or more series of any quantity: a file, several files, a
// file with a column per series, or a long table. Power comes out in watts,
// carbon intensity in g/kWh and prices per kWh; anything else is left as it is.
type ManySource struct {
	Path          param.Files `param:"path,short" doc:"a file, a folder, a glob, a list of those, or builtin:NAME"`
	Column        []string    `param:"column,single" unset:"all that hold numbers" doc:"headers of the series to take"`
	SeriesOptions `param:",inline"`
	Generate      *PlantsGenerator `param:"generate" unset:"none" doc:"synthetic solar plants, in place of files"`
}

// Seeded reports whether the series are generated.
func (s ManySource) Seeded() bool { return s.Generate != nil }

// Version changes when the same input would give other series.
func (s ManySource) Version() int { return VersionOf(s.Path.Items...) }

// Validate checks what can be checked without reading.
func (s ManySource) Validate() error {
	switch {
	case s.Seeded() && s.Path.Given():
		return errors.New("give only one of path and generate")
	case s.Seeded():
		return errors.Join(s.SeriesOptions.Validate(), unused(s.SeriesOptions, "a generator"))
	}
	return s.check(series.Any)
}

// Load returns at least one series, in the order of the files and their
// columns, with distinct names. They may differ in start, step and length.
func (s ManySource) Load(ctx context.Context, seed int64, note func(string)) ([]Series, error) {
	if s.Seeded() {
		return s.Generate.plants(seed, s.SeriesOptions)
	}
	if !s.Path.Given() {
		return nil, errNoSource
	}
	var all []Series
	taken := naming.Taken{}
	for _, file := range s.Path.Items {
		found, _, err := readSeries(ctx, file, series.Any, s.Column, s.SeriesOptions, note)
		if err != nil {
			return nil, err
		}
		for _, one := range found {
			switch {
			case len(s.Path.Items) > 1 && len(found) > 1:
				one.Name = naming.Stem(file.Label) + "/" + one.Name
			case len(s.Path.Items) > 1:
				one.Name = naming.Stem(file.Label)
			}
			one.Name = taken.Apart(one.Name)
			all = append(all, one)
		}
	}
	return all, nil
}
