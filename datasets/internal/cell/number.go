package cell

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Mark is a decimal mark.
type Mark byte

// The decimal marks.
const (
	Unknown Mark = 0
	Point   Mark = '.'
	Comma   Mark = ','
)

// largest keeps sums and squares of a user's numbers finite.
const largest = 1e100

// Decimals says how to choose a column's decimal mark.
type Decimals struct {
	// Stated is the user's choice, which settles it.
	Stated Mark
	// Typed says that the container has numbers of its own. Those have a point,
	// whatever the user states for the numbers that it holds as text.
	Typed bool
	// Elsewhere, which may be nil, is asked when the column's own cells fit
	// either mark, with the separator that they hold. grouped says that they
	// stand among whole hundreds, as 1.200 does after 800 and 950.
	Elsewhere func(seen Mark, grouped bool) Mark
}

// Parse reads a number with the given decimal mark, and any usual thousands separator.
func Parse(text string, mark Mark) (float64, bool) {
	if number, ok := short(text, mark); ok {
		return number, true
	}
	if !plain(text, mark) {
		var ok bool
		if text, ok = tidy(text, mark); !ok {
			return 0, false
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	if number == 0 {
		number = 0 // not -0
	}
	return number, err == nil && math.Abs(number) < largest
}

// short reads the commonest numbers, a few digits with or without a mark. Both
// terms of its division are exact, so it rounds as strconv does.
func short(text string, mark Mark) (float64, bool) {
	if text == "" || len(text) > 15 || !IsDigit(text[0]) {
		return 0, false
	}
	digits, decimals := int64(0), -1
	for i := range len(text) {
		switch b := text[i]; {
		case IsDigit(b):
			digits = digits*10 + int64(b-'0')
		case b == byte(mark) && decimals < 0:
			decimals = len(text) - 1 - i
		default:
			return 0, false
		}
	}
	return float64(digits) / math.Pow10(max(decimals, 0)), true
}

func plain(text string, mark Mark) bool {
	for i := range len(text) {
		if b := text[i]; !IsDigit(b) && b != '-' && b != '+' && b|0x20 != 'e' && (b != '.' || mark != Point) {
			return false
		}
	}
	return true
}

// tidy rewrites a number as Go reads it.
func tidy(text string, mark Mark) (string, bool) {
	sign := ""
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		sign, text = "-", text[1:len(text)-1]
	} else if rest := strings.TrimLeft(text, "-−–"); rest != text && !strings.HasPrefix(text, "--") {
		sign, text = "-", rest
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "+"), string(rune(mark)))
	ok := plain(whole, Comma)
	if !ok {
		whole, ok = ungroup(whole)
	}
	return strings.TrimSuffix(sign+whole+"."+fraction, "."), ok && plain(fraction, Comma)
}

// ungroup takes the separators out of 1,234,567, or of the Indian 12,34,567.
func ungroup(whole string) (string, bool) {
	digits, run, groups, separator := make([]byte, 0, len(whole)), 0, 0, rune(0)
	for _, r := range whole {
		if r >= '0' && r <= '9' {
			digits, run = append(digits, byte(r)), run+1
			continue
		}
		fits := run == 3 || groups == 0 && run > 0 && run < 3 || run == 2 && r == ','
		if !fits || !strings.ContainsRune(".,' ’\u00a0\u202f\u2009", r) || groups > 0 && r != separator {
			return "", false
		}
		separator, run, groups = r, 0, groups+1
	}
	return string(digits), run == 3 && digits[0] != '0'
}

// IsNumber reports whether a cell is a number with either decimal mark.
func IsNumber(text string) bool {
	if text == "" || text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z' {
		return false
	}
	_, ok := Parse(text, Point)
	if !ok {
		_, ok = Parse(text, Comma)
	}
	return ok
}

// IsAmount reports whether a cell is a number, perhaps with a unit or a currency sign.
func IsAmount(text string) bool {
	number, _ := splitUnit(text)
	return IsNumber(number)
}

// splitUnit parts "5.2 kW", "$0.12" and "45%" into the number and the rest.
func splitUnit(text string) (number, unit string) {
	if text == "" || IsDigit(text[0]) && IsDigit(text[len(text)-1]) && len(text) < 5 {
		return text, ""
	}
	for i, r := range text {
		isSign := unicode.Is(unicode.Sc, r)
		if isSign && i <= 1 && (i == 0 || text[0] == '-') {
			return text[:i] + strings.TrimSpace(text[i+len(string(r)):]), string(r)
		}
		exponent := r|0x20 == 'e' && i+1 < len(text) && plain(text[i+1:], Comma)
		if isSign || r == '%' || r == '°' || unicode.IsLetter(r) && !exponent {
			return strings.TrimSpace(text[:i]), text[i:]
		}
	}
	return text, ""
}

// Evidence returns the only decimal mark that a cell can have, if there is one.
func Evidence(text string) Mark {
	if !strings.ContainsAny(text, ".,") {
		return Unknown
	}
	text, _ = splitUnit(text)
	_, point := Parse(text, Point)
	_, comma := Parse(text, Comma)
	switch {
	case point && !comma:
		return Point
	case comma && !point:
		return Comma
	}
	return Unknown
}

// choose returns a column's decimal mark, or an error if its numbers could be read both ways.
func (d Decimals) choose(c Column) (Mark, error) {
	if d.Stated != Unknown && (!d.Typed || c.Find(func(text string) bool { return strings.Contains(text, ",") }) >= 0) {
		return d.Stated, nil
	}
	doubt, marked, hundreds := -1, 0, 0
	for i := range c.Len {
		text := c.At(i)
		if mark := Evidence(text); mark != Unknown {
			return mark, nil
		}
		if strings.ContainsAny(text, ".,") {
			if marked++; doubt < 0 && IsAmount(text) {
				doubt = i
			}
		} else if len(text) == 3 && IsDigit(text[0]) && IsDigit(text[2]) {
			hundreds++
		}
	}
	if doubt < 0 {
		return Point, nil
	}
	if text := c.At(doubt); d.Elsewhere != nil {
		if mark := d.Elsewhere(Mark(text[strings.IndexAny(text, ".,")]), min(marked, hundreds) >= 3); mark != Unknown {
			return mark, nil
		}
	}
	return Unknown, c.Errorf(doubt, "could hold a decimal mark or a thousands separator; set decimal: point or decimal: comma")
}

// Numbers reads a column, with NaN for Missing cells. If the cells carry a
// unit, as "5.2 kW" does, the first is returned, and the others must be the same
// or have a Ratio to it.
func Numbers(c Column, decimals Decimals) (values []float64, unit string, err error) {
	if values = c.TypedNumbers(); values != nil {
		return values, "", nil
	}
	mark, err := decimals.choose(c)
	if err != nil {
		return nil, "", err
	}
	if first := c.Find(func(text string) bool { return text != "0" }); first >= 0 { // zero needs no unit
		_, unit = splitUnit(c.At(first))
	}
	values = make([]float64, c.Len)
	ratios := map[string]float64{}
	for i := range values {
		text, own := c.At(i), ""
		if Missing(text) {
			values[i] = math.NaN()
			continue
		}
		if unit != "" {
			text, own = splitUnit(text)
		}
		var ok bool
		if values[i], ok = Parse(text, mark); ok && own != unit && values[i] != 0 {
			if ratios[own] == 0 && c.Ratio != nil {
				ratios[own] = c.Ratio(unit, own)
			}
			values[i], ok = Scale(values[i], ratios[own]), ratios[own] != 0
		}
		if !ok {
			return nil, "", notANumber(c, i, mark)
		}
	}
	return values, unit, nil
}

// Scale returns value × factor to 14 digits, so that 4.212 kW is the same
// number as 4212 W, and not one bit beside it.
func Scale(value, factor float64) float64 {
	product := value * factor
	if product == 0 {
		return 0 // not -0
	}
	if factor == 1 {
		return product
	}
	decimals := 13 - math.Floor(math.Log10(math.Abs(product)))
	if !(decimals >= 0 && decimals <= 22) { // beyond 1e22, powers of ten are not exact
		return product
	}
	return math.Round(product*math.Pow10(int(decimals))) / math.Pow10(int(decimals))
}

func notANumber(c Column, i int, mark Mark) error {
	switch text := c.At(i); {
	case Evidence(text) != Unknown && Evidence(text) != mark:
		return c.Errorf(i, "does not fit the column's decimal mark, %q; a column needs one mark, which the option decimal can state", string(rune(mark)))
	case IsAmount(text):
		return c.Errorf(i, "is not written in the same unit as the column's first number")
	}
	return c.Errorf(i, "is not a number; leave the cell empty if the value is unknown")
}
