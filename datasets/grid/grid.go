// Package grid reads and generates the inputs of the grid study: resources, jobs,
// and matrices of run times. Its sources behave like those of package datasets.
package grid

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// These limits keep every time, cost and score that a simulation derives finite.
const (
	largest = 1e15
	slowest = 1e-12
)

var gigabytes = map[string]float64{"gb": 1, "gib": 1, "mb": 1.0 / 1024, "mib": 1.0 / 1024, "tb": 1024, "tib": 1024}

// Catalogue lists the built-in resources and the generators.
func Catalogue() []datasets.Entry {
	return []datasets.Entry{
		{
			Name: "builtin:" + paperGrid, Kind: "resources",
			Description: "The paper's five resources, with ability, trust and benefit given outright",
			Credit:      "Huang, Guo, Liu and Yan, Research on job scheduling algorithm of computing grid based on performance measured-matrix, table 1",
		},
		datasets.GeneratorEntry[ResourceGenerator]("resources", "Grid resources of unlike speed, price, security and reliability"),
		datasets.GeneratorEntry[JobGenerator]("jobs", "Grid jobs of log-normal work, in one batch or a Poisson stream"),
		datasets.GeneratorEntry[MatrixGenerator]("etc", "A matrix of run times, by the range method of Braun and others"),
	}
}

func validateSource(path param.File, generated bool, options datasets.TableOptions) error {
	if path.Given() == generated {
		return errors.New("give one of path and generate")
	}
	return options.Validate()
}

// ranges has the columns whose values may not be all from 0 to largest.
var ranges = map[string][2]float64{"speed": {slowest, largest}, "ability": {slowest, largest}, "reliability": {0, 1}}

// readTable reads a table whose numbers are all in range, and its ids.
func readTable(ctx context.Context, file param.File, options datasets.TableOptions, columns []datasets.Column, note func(string)) (*datasets.Table, []string, error) {
	table, err := datasets.ReadTable(ctx, file, options, columns, note)
	if err != nil {
		return nil, nil, err
	}
	names := table.Rest()
	for _, c := range columns {
		if c.Type != datasets.Text && !c.Rest {
			names = append(names, c.Name)
		}
	}
	for _, name := range names {
		limits := cmp.Or(ranges[name], [2]float64{0, largest})
		for row, x := range table.Numbers(name) {
			switch least, most := limits[0], limits[1]; {
			case x < least && least > 0:
				return nil, nil, table.Errorf(row, "%s is %g, and must be above 0 (at least %g)", name, x, least)
			case x < least:
				return nil, nil, table.Errorf(row, "%s is %g, and must not be negative", name, x)
			case x > most:
				return nil, nil, table.Errorf(row, "%s is %g, and must be at most %g", name, x, most)
			}
		}
	}
	ids, err := table.IDs()
	return table, ids, err
}

// trustOf multiplies as on paper: 0.7 × 0.8 meets a min_trust of 0.56, though the binary product falls short.
func trustOf(security, reliability float64) float64 {
	trust := security * reliability
	if rounded := math.Round(trust*1e12) / 1e12; math.Abs(rounded-trust) <= trust*1e-15 {
		return rounded
	}
	return trust
}
