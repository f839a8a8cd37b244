package param

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Int returns v as a whole number. 1e3 is one; 2.7 is not.
func (v *Value) Int() (int64, error) {
	if v.Kind == Int {
		whole, err := strconv.ParseInt(strings.ReplaceAll(v.Text, "_", ""), 10, 64)
		if err != nil {
			return 0, fmt.Errorf("%s is too large", v.Text)
		}
		return whole, nil
	}
	if number, err := v.Float(); err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return int64(number), nil
	}
	return 0, fmt.Errorf("expected a whole number, found %s%s", v.noun(), v.quoteHint())
}

// Float returns v as a finite number.
func (v *Value) Float() (float64, error) {
	if v.Kind != Int && v.Kind != Float {
		return 0, fmt.Errorf("expected a number, found %s%s", v.noun(), v.quoteHint())
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(v.Text, "_", ""), 64)
	if err != nil {
		return 0, fmt.Errorf("%s is too large", v.Text)
	}
	return number, nil
}

// quoteHint explains why a text that looks like a number is none.
func (v *Value) quoteHint() string {
	if number, err := strconv.ParseFloat(v.Text, 64); v.Kind == String && err == nil && math.Abs(number) <= math.MaxFloat64 {
		return "; write it in plain digits, without quotes"
	}
	return ""
}

// Bool returns v as true or false.
func (v *Value) Bool() (bool, error) {
	if v.Kind != Bool {
		return false, fmt.Errorf("expected true or false, found %s", v.noun())
	}
	return strings.EqualFold(v.Text, "true"), nil
}

// Duration returns v as a duration. A bare number other than 0 is refused,
// since its unit would be a guess.
func (v *Value) Duration() (time.Duration, error) {
	if v.Kind == String || v.Text == "0" {
		if duration, ok := ParseDuration(v.Text); ok {
			return duration, nil
		}
	}
	return 0, fmt.Errorf("expected a duration with its unit, such as 90s, 1h30m or 14d, found %s", v.noun())
}

var (
	daysPattern  = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?)d([0-9].*)?$`)
	splitNumber  = regexp.MustCompile(`[0-9.] +[0-9.]`)
	clockPattern = regexp.MustCompile(`^([0-9]+):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)$`)
)

// ParseDuration reads 90s, 1h30m, 10min, 14d (of 24 hours) or 01:30:00.
func ParseDuration(text string) (time.Duration, bool) {
	if splitNumber.MatchString(text) {
		return 0, false
	}
	text = strings.Replace(strings.ReplaceAll(text, " ", ""), "min", "m", 1)
	if match := daysPattern.FindStringSubmatch(text); match != nil {
		days, _ := strconv.ParseFloat(match[1], 64)
		text = strconv.FormatFloat(days*24, 'f', -1, 64) + "h" + match[2]
	} else if match := clockPattern.FindStringSubmatch(text); match != nil {
		text = match[1] + "h" + match[2] + "m" + match[3] + "s"
	}
	duration, err := time.ParseDuration(text)
	return duration, err == nil
}

// FormatDuration writes a duration as people do: 8h, not 8h0m0s.
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Number returns a numeric value.
func Number(x float64) *Value {
	text := strconv.FormatFloat(x, 'g', -1, 64)
	if size := math.Abs(x); size >= 1e-4 && size < 1e15 {
		text = strconv.FormatFloat(x, 'f', -1, 64)
	}
	return &Value{Kind: plainKind(text), Text: text}
}

// Whole returns a whole-numbered value.
func Whole(n int64) *Value { return &Value{Kind: Int, Text: strconv.FormatInt(n, 10)} }
