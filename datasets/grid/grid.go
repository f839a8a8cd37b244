// Package grid reads and generates the inputs of the grid study: resources, jobs,
// and matrices of run times. Its sources behave like those of package datasets.
package grid

import (
	"errors"
	"fmt"
	"math"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// version rises whenever the same source would load differently.
const version = 1 + datasets.ReaderVersion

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

func noBuiltin(file param.File, what string) error {
	return fmt.Errorf("%s: there are no built-in %s; name a file, or use generate", file.Name, what)
}

func tell(note func(string), file param.File, format string, args ...any) {
	if note != nil {
		note(file.Name + ": " + fmt.Sprintf(format, args...))
	}
}

// limit is the range of a column's values.
type limit struct {
	column      string
	least, most float64
}

func checkLimits(table *datasets.Table, limits ...limit) error {
	for _, l := range limits {
		for row, x := range table.Numbers(l.column) {
			switch {
			case x < l.least && l.least > 0:
				return table.Errorf(row, "%s is %g, and must be above 0 (at least %g)", l.column, x, l.least)
			case x < l.least:
				return table.Errorf(row, "%s is %g, and must not be negative", l.column, x)
			case x > l.most:
				return table.Errorf(row, "%s is %g, and must be at most %g", l.column, x, l.most)
			}
		}
	}
	return nil
}

// readIDs returns the distinct ids of the rows, which are all empty if the table has no such column.
func readIDs(table *datasets.Table) ([]string, error) {
	if !table.Has("id") {
		return make([]string, table.Len()), nil
	}
	ids, seen := table.Texts("id"), make(map[string]bool, table.Len())
	for row, id := range ids {
		if id == "" {
			return nil, table.Errorf(row, "the id is empty")
		}
		if seen[id] {
			return nil, table.Errorf(row, "an earlier row has the id %q too", id)
		}
		seen[id] = true
	}
	return ids, nil
}

// trustOf multiplies as on paper: 0.7 × 0.8 meets a min_trust of 0.56, though the binary product falls short.
func trustOf(security, reliability float64) float64 {
	trust := security * reliability
	if rounded := math.Round(trust*1e12) / 1e12; math.Abs(rounded-trust) <= trust*1e-15 {
		return rounded
	}
	return trust
}
