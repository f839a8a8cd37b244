package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// absent stands in a table for a figure that is null.
const absent = "-"

var english = message.NewPrinter(language.English)

// exact writes a number with all its digits; NaN is empty.
func exact(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return ""
	case size >= 1e-4 && size < 1e15:
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// digits is a number of decimal places.
type digits int

// scientific is for figures too large to write out.
const scientific digits = -1

// digitsFor gives the largest of some figures four significant digits, or three
// below 1, and whole numbers no decimals.
func digitsFor(figures ...float64) digits {
	largest, whole := 0.0, true
	for _, x := range figures {
		if math.Abs(x) >= solverNoise {
			largest, whole = max(largest, math.Abs(x)), whole && math.Abs(x-math.Round(x)) <= 1e-12*math.Abs(x)
		}
	}
	switch {
	case largest >= 1e15:
		return scientific
	case whole:
		return 0
	case largest < 1:
		return digits(2 - math.Floor(math.Log10(largest)))
	}
	return digits(max(0, 3-math.Floor(math.Log10(largest))))
}

// digitsOf returns the digits for a figure of each of some items.
func digitsOf[T any](items []T, figure func(position int) float64) digits {
	figures := make([]float64, len(items))
	for i := range figures {
		figures[i] = figure(i)
	}
	return digitsFor(figures...)
}

func (d digits) format(x float64) string {
	switch {
	case math.IsNaN(x):
		return absent
	case d == scientific:
		return strconv.FormatFloat(x, 'g', 4, 64)
	case math.Abs(x) < 0.5*math.Pow10(-int(d)):
		x = 0 // not -0
	}
	if math.Abs(x) < 999 {
		return strconv.FormatFloat(x, 'f', int(d), 64)
	}
	return english.Sprintf("%.*f", int(d), x)
}

func figure(x float64) string { return digitsFor(x).format(x) }

// withUnit also gives a long time in a unit that people can picture.
func withUnit(d digits, x float64, unit string) string {
	const minute, hour, day = 60, 3600, 86400
	if math.Abs(x) < solverNoise {
		d = 0
	}
	switch size := math.Abs(x); {
	case unit == "" || math.IsNaN(x):
		return d.format(x)
	case unit != "s" || size < 10*minute:
		return d.format(x) + " " + unit
	case size < 2*hour:
		return fmt.Sprintf("%s s (%.0f min)", d.format(x), x/minute)
	case size < 3*day:
		return fmt.Sprintf("%s s (%.1f h)", d.format(x), x/hour)
	}
	return english.Sprintf("%s s (%.1f days)", d.format(x), x/day)
}

// leastShare is the smallest share that percent does not round to nothing.
const leastShare = 0.00005

func percent(share float64) string {
	switch size := math.Abs(share); {
	case math.IsNaN(share):
		return absent
	case size < leastShare:
		return "0.0%"
	case size < 0.01:
		return fmt.Sprintf("%.2f%%", 100*share)
	case size >= 10:
		return digitsFor(math.Round(100*size)).format(100*share) + "%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// signed puts a plus before a written figure that is above zero.
func signed(text string) string {
	if text[0] != '-' && strings.ContainsAny(text, "123456789") {
		return "+" + text
	}
	return text
}

func pValue(p float64) string {
	switch {
	case math.IsNaN(p):
		return absent
	case p < 0.001:
		return "<0.001"
	}
	return fmt.Sprintf("%.3f", p)
}

// counted writes "1 seed" or "2,000 seeds".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return english.Sprintf("%d %s", n, noun)
}

// listed writes "a, b and c", and names at most four.
func listed(names []string) string {
	const most = 4
	if len(names) > most {
		names = append(names[:most-1:most-1], counted(len(names)-most+1, "other"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// agreeing picks the form of a word that agrees with one policy, or with several.
func agreeing(policies []int, one, several string) string {
	if len(policies) == 1 {
		return one
	}
	return several
}

// joined runs sentences together, and leaves out the empty ones.
func joined(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(sentences), func(s string) bool { return s == "" }), " ")
}

// plain makes a user's text one line that no terminal or XML parser acts on.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF:
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// shortened is plain, with the middle of a long text left out: paths and
// numbered names differ at their ends.
func shortened(text string, most int) string {
	runes := []rune(plain(text))
	if len(runes) <= most {
		return string(runes)
	}
	return string(runes[:most/2]) + "…" + string(runes[len(runes)-(most-1)/2:])
}

// units holds the unit that each ending of a column's name stands for.
var units = map[string]string{
	"_g_per_kwh": "g/kWh", "_per_kwh": "per kWh", "_per_s": "per s", "_per_day": "per day", "_hours": "hours",
	"_gb_s": "GB·s", "_kwh": "kWh", "_kw": "kW", "_kg": "kg", "_gb": "GB", "_w": "W", "_j": "J", "_s": "s",
}

// unitEnding returns the longest ending of a name that is a unit, if any.
func unitEnding(name string) string {
	for i := range name {
		if units[name[i:]] != "" {
			return name[i:]
		}
	}
	return ""
}

var spellings = map[string]string{"vcpu": "vCPU", "vcpus": "vCPUs", "cpu": "CPU", "sla": "SLA", "mase": "MASE", "wql": "WQL"}

// axisLabel turns a column's name, such as energy_j, into "energy (J)".
func axisLabel(name string) string {
	unit := ""
	if ending := unitEnding(name); ending != "" {
		name, unit = strings.TrimSuffix(name, ending), " ("+units[ending]+")"
	}
	words := strings.Split(name, "_")
	for i, word := range words {
		words[i] = cmp.Or(spellings[word], word)
	}
	return plain(strings.Join(words, " ")) + unit
}

// metricLabel is axisLabel with any unit that the metric's name lacks.
func (c *comparison) metricLabel(metric int) string {
	name := c.Metrics[metric].Name
	if unit := c.unit(metric); unit != "" && unitEnding(name) == "" {
		return axisLabel(name) + " (" + unit + ")"
	}
	return axisLabel(name)
}
