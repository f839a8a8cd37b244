package milp

import (
	"fmt"
	"math"
)

// mps returns the model, to be minimised, in the free MPS format. Variable j is
// named xj, and %v writes every number so that it reads back to the same bits.
func (m *Model) mps() []byte {
	text := []byte("NAME model FREE\nROWS\n N cost\n")
	for i, row := range m.rows {
		kind, _ := row.side()
		text = fmt.Appendf(text, " %c r%d\n", kind, i)
	}
	text = m.appendColumns(append(text, "COLUMNS\n"...))
	text = append(text, "RHS\n"...)
	for i, row := range m.rows {
		if _, side := row.side(); side != 0 {
			text = fmt.Appendf(text, " side r%d %v\n", i, side)
		}
	}
	text = append(text, "RANGES\n"...)
	for i, row := range m.rows {
		if width := row.high - row.low; width > 0 && finite(width) {
			text = fmt.Appendf(text, " width r%d %v\n", i, width)
		}
	}
	text = append(text, "BOUNDS\n"...)
	for j, c := range m.columns {
		text = c.appendBounds(text, j)
	}
	return append(text, "ENDATA\n"...)
}

// side returns a row's kind in MPS, and its right-hand side.
func (i interval) side() (kind rune, side float64) {
	switch {
	case i.low == i.high:
		return 'E', i.low
	case finite(i.low):
		return 'G', i.low
	case finite(i.high):
		return 'L', i.high
	}
	return 'N', 0
}

func (m *Model) appendColumns(text []byte) []byte {
	marker := map[bool]string{true: " mark 'MARKER' 'INTORG'\n", false: " mark 'MARKER' 'INTEND'\n"}
	integer := false
	for j, c := range m.columns {
		if c.integer != integer {
			integer = c.integer
			text = append(text, marker[integer]...)
		}
		text = fmt.Appendf(text, " x%d cost %v\n", j, m.sense()*c.objective)
		for _, e := range c.entries {
			text = fmt.Appendf(text, " x%d r%d %v\n", j, e.row, e.coefficient)
		}
	}
	if integer {
		text = append(text, marker[false]...)
	}
	return text
}

// appendBounds states both limits of a whole variable, whose defaults differ between readers.
func (c column) appendBounds(text []byte, j int) []byte {
	switch {
	case c.low == c.high:
		return fmt.Appendf(text, " FX limit x%d %v\n", j, c.low)
	case math.IsInf(c.low, -1) && math.IsInf(c.high, 1):
		return fmt.Appendf(text, " FR limit x%d\n", j)
	case math.IsInf(c.low, -1):
		text = fmt.Appendf(text, " MI limit x%d\n", j)
	case c.low != 0 || c.integer:
		text = fmt.Appendf(text, " LO limit x%d %v\n", j, c.low)
	}
	if finite(c.high) {
		return fmt.Appendf(text, " UP limit x%d %v\n", j, c.high)
	}
	if c.integer {
		return fmt.Appendf(text, " PL limit x%d\n", j)
	}
	return text
}
