// Package m5p fits M5P model trees and least-squares linear models.
//
// The tree is Quinlan's M5 ("Learning with continuous classes", 1992) as Wang
// and Witten completed it ("Induction of model trees for predicting continuous
// classes", 1997), with the constants that Weka uses. Inputs are numbers, and
// NaN stands for a missing one, which is replaced by its column's mean.
// Fitting draws on no randomness, and models are plain data.
package m5p

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// data is a training set with nothing missing. Each row ends with its target.
type data struct {
	rows   [][]float64
	inputs int
	means  []float64 // of the inputs
}

// largest keeps sums of squares finite.
const largest = 1e100

func newData(x [][]float64, y []float64) (*data, error) {
	if len(x) == 0 || len(x) != len(y) {
		return nil, fmt.Errorf("there are %d rows of inputs and %d targets", len(x), len(y))
	}
	d := &data{inputs: len(x[0]), means: make([]float64, len(x[0]))}
	known := make([]float64, d.inputs)
	for i, row := range x {
		if len(row) != d.inputs {
			return nil, fmt.Errorf("row %d has %d inputs, and the first has %d", i+1, len(row), d.inputs)
		}
		if !(math.Abs(y[i]) <= largest) || slices.ContainsFunc(row, func(v float64) bool { return math.Abs(v) > largest }) {
			return nil, fmt.Errorf("row %d: %w", i+1, errRange)
		}
		for j, v := range row {
			if !math.IsNaN(v) {
				known[j]++
				d.means[j] += (v - d.means[j]) / known[j]
			}
		}
	}
	cells := make([]float64, 0, len(x)*(d.inputs+1))
	for i, row := range x {
		for j := range row {
			cells = append(cells, input(row, d.means, j))
		}
		cells = append(cells, y[i])
		d.rows = append(d.rows, cells[len(cells)-d.inputs-1:])
	}
	return d, nil
}

var errRange = errors.New("a value is too large, or the target is missing")

func input(x, means []float64, j int) float64 {
	if math.IsNaN(x[j]) {
		return means[j]
	}
	return x[j]
}

// moments are the means and centred cross-products of some rows, which is all
// that least squares needs. The target is the last column.
type moments struct {
	count    float64
	means    []float64
	products []float64 // a square, by row
}

func newMoments(columns int) moments {
	cells := make([]float64, columns+columns*columns)
	return moments{0, cells[:columns], cells[columns:]}
}

// add takes in rows that have a count and means, and whose own cross-products
// the caller adds. It is the update of Chan, Golub and LeVeque, which never
// subtracts large sums.
func (m *moments) add(count float64, means []float64) {
	total, width := m.count+count, len(means)
	for i := range means {
		shift := (means[i] - m.means[i]) * m.count * count / total
		for j := range means {
			m.products[i*width+j] += shift * (means[j] - m.means[j])
		}
	}
	for i := range means {
		m.means[i] += (means[i] - m.means[i]) * (count / total)
	}
	m.count = total
}

func (m *moments) merge(other moments) {
	m.add(other.count, other.means)
	for i, product := range other.products {
		m.products[i] += product
	}
}

func (m *moments) squares(column int) float64 { return m.products[column*(len(m.means)+1)] }

// varies reports whether a column holds more than one value and its rounding errors.
func (m *moments) varies(column int) bool {
	const noise = 1e-11
	return math.Sqrt(m.squares(column)/m.count) > noise*math.Abs(m.means[column])
}
