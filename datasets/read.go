package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/series"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/base/param"
)

// ReaderVersion rises whenever the same file would read differently, and
// generatorVersion whenever a generator or a built-in sample would give other data.
const ReaderVersion, generatorVersion = 2, 1

// VersionOf returns the version of a source that names some files, or none.
// A change in reading spares the stored stages of generators and samples.
func VersionOf(files ...param.File) int {
	if slices.ContainsFunc(files, func(file param.File) bool { return file.Given() && file.Builtin == "" }) {
		return ReaderVersion
	}
	return generatorVersion
}

// ReadText returns a file's content, decompressed, as UTF-8 with "\n" line
// ends and no byte order mark, within the limits on size. Errors name the file.
func ReadText(file param.File) ([]byte, error) { return sheet.Text(file) }

// Noter returns a function that tells note, which may be nil, each thing about a file once, and not too many.
func Noter(file param.File, note func(string)) func(string, ...any) {
	const most = 40
	said := map[string]bool{}
	return func(format string, args ...any) {
		sentence := fmt.Sprintf(format, args...)
		if note == nil || said[sentence] || len(said) > most {
			return
		}
		if said[sentence] = true; len(said) > most {
			sentence = "further notes are left out"
		}
		note(file.Name + ": " + sentence)
	}
}

func (s SeriesFile) check(q series.Quantity, generated bool, constant *float64) error {
	switch file := s.Path.Given(); {
	case file && generated, (file || generated) && constant != nil:
		return errors.New("give only one of path, generate and a constant")
	case generated:
		return errors.Join(s.Validate(), unused(s, "a generator; its own options go inside generate"))
	case constant != nil:
		return errors.Join(s.Validate(), unused(s, "a constant"))
	}
	return s.SeriesOptions.check(q)
}

func (s SeriesFile) load(ctx context.Context, q series.Quantity, constant *float64, note func(string)) (Series, error) {
	if constant != nil {
		return Series{Name: "constant", Unit: q.Unit(), Values: []float64{*constant}, Zone: cmp.Or(s.Timezone, "UTC"), Constant: true}, nil
	}
	if !s.Path.Given() {
		return Series{}, errNoSource
	}
	all, _, err := readSeries(ctx, s.Path, q, slices.DeleteFunc([]string{s.Column}, func(name string) bool { return name == "" }), s.SeriesOptions, note)
	if err != nil {
		return Series{}, err
	}
	return all[0], nil
}

// readSeries reads a file or a sample. For a file, it also says how.
func readSeries(ctx context.Context, file param.File, q series.Quantity, columns []string, o SeriesOptions, note func(string)) ([]Series, *series.Result, error) {
	zone, err := clock.Zone(o.Timezone)
	if err != nil {
		return nil, nil, err
	}
	say := Noter(file, note)
	if file.Builtin != "" {
		one, err := loadSample(file, q, o, note)
		if err == nil {
			one, err = o.reshape(one, one.Unit == "W", say)
		}
		return []Series{one}, nil, err
	}
	sheets, err := sheet.Open(ctx, file)
	if err != nil {
		return nil, nil, err
	}
	result, err := series.Read(ctx, sheets, series.Request{
		Quantity: q, Columns: columns, Unit: o.Unit, TimeColumn: o.TimeColumn, SeriesColumn: o.SeriesColumn,
		Timezone: o.Timezone, DateOrder: o.DateOrder, Decimal: o.Decimal, Sheet: o.Sheet, Scale: *cmp.Or(o.Scale, new(1.0)),
		Stamp: o.Stamp, Readings: o.Readings, AbsentRows: o.AbsentRows, CapacityW: o.CapacityW, Step: o.Step, Note: say,
	})
	if err != nil {
		return nil, nil, err
	}
	all := make([]Series, len(result.Series))
	for i, s := range result.Series {
		all[i] = Series{Name: s.Name, File: FileName(file.Name), Unit: s.Unit, Start: s.Start, Step: s.Step, Values: s.Values, Zone: zone.String(), MaxGap: o.MaxGap}
		if o.AbsentRows == "zero" {
			all[i].zeroNights(say)
		}
		if all[i], err = o.reshape(all[i], s.Solar, say); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		all[i].noteGaps(s.Solar, say)
	}
	return all, result, nil
}
