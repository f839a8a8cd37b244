package cell

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow/array"
)

// TypedNumbers returns the numbers of a typed file's column, with NaN for
// nulls. It is nil for other cells, and for numbers that Parse would refuse.
func (c Column) TypedNumbers() []float64 {
	switch a := c.Array.(type) {
	case *array.Float64:
		return gather(c, a.Float64Values(), 1)
	case *array.Int64:
		return gather(c, a.Int64Values(), 1)
	}
	return nil
}

func gather[T ~int64 | ~float64](c Column, all []T, divisor float64) []float64 {
	values, sparse := make([]float64, c.Len), c.Array.NullN() > 1 // the header's row is always null
	for i, row := range c.Rows {
		if values[i] = float64(all[row]) / divisor; sparse && c.Array.IsNull(int(row)) {
			values[i] = math.NaN()
		} else if math.Abs(values[i]) >= largest {
			return nil
		}
	}
	return values
}
