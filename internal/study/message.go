package study

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

// The significant digits of a figure in a message. A referee needs more, since a schedule may miss by little.
const (
	noteDigits    = 5
	refereeDigits = 9
	exactDigits   = 17
)

// Sprintf is fmt.Sprintf, but writes a float64 under a bare %g or %v as a person would:
// 966.97 for 966.9655423923449, and 2500000 for 2.5e+06.
func Sprintf(format string, args ...any) string {
	return fmt.Sprintf(format, rounded(noteDigits, args)...)
}

// rounded adds digits until figures that differ also look different.
func rounded(digits int, args []any) []any {
	written, meant := slices.Clone(args), map[string]float64{}
	for i, arg := range args {
		value, isFloat := arg.(float64)
		if !isFloat {
			continue
		}
		text := roundedText(value, digits)
		if other, taken := meant[text]; taken && other != value && digits < exactDigits {
			return rounded(digits+1, args)
		}
		written[i], meant[text] = figure{value, text}, value
	}
	return written
}

// roundedText keeps a figure's whole part, and uses an exponent only where zeros would be too many to count.
func roundedText(value float64, digits int) string {
	size := math.Abs(value)
	if !(size >= 1e-6 && size < 1e15) {
		return strconv.FormatFloat(value, 'g', digits, 64)
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', max(digits, int(math.Log10(size))+1), 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

type figure struct {
	value float64
	text  string
}

// Format implements fmt.Formatter.
func (f figure) Format(s fmt.State, verb rune) {
	if format := fmt.FormatString(s, verb); format != "%g" && format != "%v" {
		fmt.Fprintf(s, format, f.value)
		return
	}
	_, _ = io.WriteString(s, f.text) // fmt's buffer takes all
}
