package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/results"
)

// trials are rows of a trials table. A cell is under its column's name, or under the
// dotted key of its sweep; it is a float64 or a string, and null is NaN.
type trials []map[string]any

func readTrials(folder string) (trials, error) {
	manifest, err := results.ReadManifest(folder)
	if err != nil {
		return nil, err
	}
	table, ok := manifest.Table("trials")
	if !ok || manifest.Failed > 0 || manifest.Finished < manifest.Trials {
		return nil, fmt.Errorf("%s has failed or unfinished trials", folder)
	}
	var all trials
	err = results.ReadRows(folder, table, func(row results.Row) error {
		cells := map[string]any{}
		for _, column := range table.Columns {
			number, text := row.Float(column.Name), row.Text(column.Name)
			if cells[column.Name] = number; math.IsNaN(number) && text != "" {
				cells[column.Name] = text
			}
		}
		for _, axis := range manifest.Sweep {
			cells[axis.Key] = cells[axis.Column]
		}
		all = append(all, cells)
		return nil
	})
	return all, err
}

// where keeps the trials with a value in a column.
func (t trials) where(column string, value any) trials {
	return slices.DeleteFunc(slices.Clone(t), func(row map[string]any) bool { return row[column] != value })
}

// column returns a column of numbers, with NaN for anything else.
func (t trials) column(name string) values {
	numbers := make(values, len(t))
	for i, row := range t {
		var ok bool
		if numbers[i], ok = row[name].(float64); !ok {
			numbers[i] = math.NaN()
		}
	}
	return numbers
}

// of returns a policy's metric. The trials must be those of one sweep point.
func (t trials) of(policy, metric string) values { return t.where("policy", policy).column(metric) }

// levels returns the values of a numeric swept key, rising.
func (t trials) levels(key string) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(t.column(key))))
}

// values holds a figure for each seed, in the order of the seeds. Figures are combined
// seed by seed, so an interval is that of paired trials.
type values []float64

// bySeed applies f to each seed's values. It returns nil unless all have the same seeds.
func bySeed(f func(x []float64) float64, all ...values) values {
	if len(all) == 0 || slices.ContainsFunc(all, func(v values) bool { return len(v) != len(all[0]) }) {
		return nil
	}
	combined, x := make(values, len(all[0])), make([]float64, len(all))
	for seed := range combined {
		for i, v := range all {
			x[i] = v[seed]
		}
		combined[seed] = f(x)
	}
	return combined
}

func (v values) over(w values) values {
	return bySeed(func(x []float64) float64 { return x[0] / x[1] }, v, w)
}

func (v values) minus(w values) values {
	return bySeed(func(x []float64) float64 { return x[0] - x[1] }, v, w)
}

// gain is the share by which v exceeds base.
func (v values) gain(base values) values { return v.minus(base).over(base) }

// saving is the share by which v is under base.
func (v values) saving(base values) values { return base.minus(v).over(base) }

// estimate is a mean with its 95% interval.
type estimate struct{ mean, low, high float64 }

// estimate is NaN if there is no seed, or if any has no finite value: leaving that seed
// out could flatter a claim.
func (v values) estimate() estimate {
	var sample stats.Sample
	for _, x := range v {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return estimate{math.NaN(), math.NaN(), math.NaN()}
		}
		sample.Add(x)
	}
	low, high := sample.Interval()
	return estimate{sample.Mean(), low, high}
}
