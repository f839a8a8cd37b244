package forecast

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// File is a forecast made elsewhere, in the columns of the forecast table. It needs timestamp,
// and the mean or any of q10 to q90.
type File struct {
	name string
	// series holds the rows by the series' name, which may be empty, and then by timestamp.
	series map[string]map[time.Time][]fileRow
}

type fileRow struct {
	// origin is zero if the file does not say.
	origin time.Time
	Distribution
}

func decileName(i int) string { return fmt.Sprintf("q%d0", i+1) }

func fileColumns() []datasets.Column {
	columns := []datasets.Column{
		{Name: "series", Type: datasets.Text},
		{Name: "origin", Type: datasets.Time},
		{Name: "timestamp", Synonyms: []string{"time", "datetime"}, Type: datasets.Time, Required: true},
		{Name: "mean", Type: datasets.Number},
	}
	for i := range 9 {
		columns = append(columns, datasets.Column{Name: decileName(i), Synonyms: []string{fmt.Sprintf("p%d0", i+1)}, Type: datasets.Number})
	}
	for _, percent := range tailPercents {
		columns = append(columns, datasets.Column{Name: tailName(percent), Type: datasets.Number})
	}
	return columns
}

var tailPercents = [...]int{1, 5, 95, 99}

func tailName(percent int) string { return fmt.Sprintf("q%02d", percent) }

// readTails gives a distribution a knot for every 1%, if its row has any of the tails' columns.
// They cannot pass the deciles beside them.
func readTails(d *Distribution, table *datasets.Table, row int) {
	if !slices.ContainsFunc(tailPercents[:], func(percent int) bool { return !table.Missing(tailName(percent), row) }) {
		return
	}
	k := make([]float64, 101)
	for percent := range k {
		k[percent] = d.Quantile(float64(percent) / 100)
	}
	// Each stretch runs outwards from a knot that is settled, and the last goes on to the end.
	for _, stretch := range [...]struct{ from, to, by int }{{10, 5, -1}, {5, 1, -1}, {90, 95, 1}, {95, 99, 1}} {
		value := table.NumberOr(tailName(stretch.to), row, k[stretch.to])
		slope := max(0, (value-k[stretch.from])/float64(stretch.to-stretch.from))
		for i := stretch.from + stretch.by; i >= 0 && i < len(k); i += stretch.by {
			k[i] = k[stretch.from] + slope*float64(i-stretch.from)
			if value >= 0 {
				k[i] = max(k[i], 0)
			}
		}
	}
	slices.Sort(k)
	d.Knots = k
}

// ReadFile reads a forecast. Stamps that state no zone are in the given one.
func ReadFile(ctx context.Context, file param.File, zone string, note func(string)) (*File, error) {
	table, err := datasets.ReadTable(ctx, file, datasets.TableOptions{FileOptions: datasets.FileOptions{Timezone: zone}}, fileColumns(), note)
	if err != nil {
		return nil, err
	}
	f := &File{file.Name, map[string]map[time.Time][]fileRow{}}
	names, origins, crossed := table.Texts("series"), table.Times("origin"), 0
	for row, timestamp := range table.Times("timestamp") {
		var name string
		var r fileRow
		if names != nil {
			name = names[row]
		}
		if origins != nil {
			r.origin = origins[row]
		}
		r.Distribution = readDistribution(table, row)
		if r.Knots == nil {
			return nil, table.Errorf(row, "there is neither a mean nor any of q10 to q90")
		}
		if !slices.IsSorted(r.Knots) {
			crossed++
			slices.Sort(r.Knots[1 : len(r.Knots)-1])
		}
		extendTails(&r.Distribution)
		readTails(&r.Distribution, table, row)
		if f.series[name] == nil {
			f.series[name] = map[time.Time][]fileRow{}
		}
		rows := f.series[name][timestamp]
		if slices.ContainsFunc(rows, func(other fileRow) bool { return other.origin.Equal(r.origin) }) {
			return nil, table.Errorf(row, "a second forecast of %s with the same series and origin; of a results table, keep one trial_id", stamp(timestamp))
		}
		f.series[name][timestamp] = append(rows, r)
	}
	if crossed > 0 {
		note(fmt.Sprintf("%s: the quantiles of %d rows were out of order, and have been sorted", file.Name, crossed))
	}
	return f, nil
}

// LacksOrigins reports whether any row does not say when it was forecast, and so may have seen the future.
func (f *File) LacksOrigins() bool {
	for _, byTime := range f.series {
		for _, rows := range byTime {
			if slices.ContainsFunc(rows, func(r fileRow) bool { return r.origin.IsZero() }) {
				return true
			}
		}
	}
	return false
}

// Has reports whether the file's series column holds a name.
func (f *File) Has(series string) bool { return f.series[series] != nil }

// readDistribution gives a row a knot for every 10%, or none if it is empty. A decile that is
// not given lies on the line between its neighbours, or equals the nearest.
func readDistribution(table *datasets.Table, row int) Distribution {
	d := Distribution{table.NumberOr("mean", row, math.NaN()), make([]float64, 11)}
	last := -1
	for i := 1; i <= 9; i++ {
		if table.Missing(decileName(i-1), row) {
			continue
		}
		d.Knots[i] = table.Numbers(decileName(i - 1))[row]
		for j := last + 1; j < i; j++ {
			d.Knots[j] = d.Knots[i]
			if last >= 0 {
				d.Knots[j] = d.Knots[last] + (d.Knots[i]-d.Knots[last])*float64(j-last)/float64(i-last)
			}
		}
		last = i
	}
	switch {
	case last >= 0:
		for j := last + 1; j < len(d.Knots); j++ {
			d.Knots[j] = d.Knots[last]
		}
		return d
	case math.IsNaN(d.Mean):
		return Distribution{}
	}
	return Distribution{d.Mean, slices.Repeat([]float64{d.Mean}, len(d.Knots))}
}

// extendTails continues the outer deciles' slopes to the levels 0 and 1, but not down through
// zero, and gives a row with no mean that of its deciles.
func extendTails(d *Distribution) {
	k := d.Knots
	k[0], k[10] = k[1]-(k[2]-k[1]), k[9]+(k[9]-k[8])
	if k[1] >= 0 {
		k[0] = max(k[0], 0)
	}
	if math.IsNaN(d.Mean) {
		d.Mean, _ = meanAndSpread(k[1:10])
	}
}

// Forecaster returns the file's forecaster of a target. Each step takes the row of the latest
// origin that is not after ours. If alone is set, the target takes a file's only series, whatever its name.
func (f *File) Forecaster(t Target, origins []time.Time, alone bool) (Forecaster, error) {
	names := slices.Sorted(maps.Keys(f.series))
	rows := f.series[t.Name]
	if alone && len(names) == 1 {
		rows = f.series[names[0]]
	}
	if rows == nil && slices.Equal(names, []string{""}) {
		return nil, fmt.Errorf("%s needs a series column, since there are several series to forecast", f.name)
	}
	if rows == nil {
		return nil, fmt.Errorf("%s has no forecast of the series %q; %s", f.name, t.Name, param.Suggest(t.Name, names))
	}
	return func(past []float64, steps int) ([]Distribution, error) {
		// An origin within a step stands for itself, not for the step's start.
		now := t.Time(len(past))
		if i, _ := slices.BinarySearchFunc(origins, now, time.Time.Compare); i < len(origins) {
			now = origins[i]
		}
		ahead := make([]Distribution, steps)
		for k := range ahead {
			var err error
			if ahead[k], err = f.latest(rows, t.Time(len(past)+k).UTC(), now); err != nil {
				if len(names) > 1 {
					err = fmt.Errorf("%w in this series, which is one of %d that it names", err, len(names))
				}
				return nil, err
			}
		}
		return ahead, nil
	}, nil
}

func (f *File) latest(rows map[time.Time][]fileRow, timestamp, now time.Time) (Distribution, error) {
	var best *fileRow
	for _, row := range rows[timestamp] {
		if !row.origin.After(now) && (best == nil || row.origin.After(best.origin)) {
			best = &row
		}
	}
	switch {
	case best != nil:
		return best.Distribution, nil
	case len(rows[timestamp]) > 0:
		return Distribution{}, fmt.Errorf("%s forecasts %s only from origins that have seen the future", f.name, stamp(timestamp))
	}
	return Distribution{}, fmt.Errorf("%s has no row for %s", f.name, stamp(timestamp))
}
