package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Text returns the inspection for a terminal.
func (in *Inspection) Text() string {
	const mostSeries = 20
	var out strings.Builder
	line := func(name, format string, args ...any) {
		if text := fmt.Sprintf(format, args...); text != "" {
			fmt.Fprintf(&out, "  %-17s %s\n", name, text)
		}
	}
	fmt.Fprintf(&out, "%s, read as %s\n", in.File, in.Kind)
	line("format", "%s", in.Format)
	if in.Rows > 0 {
		line("rows", "%d", in.Rows)
	}
	line("columns", "%s", cell.List(in.Columns))
	if in.TimeColumns != nil {
		line("time", "%s: the %s of each step", cell.List(in.TimeColumns), in.Stamp)
	}
	line("zone", "%s", strings.Trim(cell.Quote(in.Zone), `"`))
	for _, name := range slices.Sorted(maps.Keys(in.Facts)) {
		line(name, "%s", factText(in.Facts[name]))
	}
	for _, s := range in.Series[:min(len(in.Series), mostSeries)] {
		fmt.Fprintf(&out, "\nSeries %s\n", cell.Quote(s.Name))
		s.write(line)
	}
	if len(in.Series) > mostSeries {
		fmt.Fprintf(&out, "\n%d more series are in the JSON form.\n", len(in.Series)-mostSeries)
	}
	if len(in.Notes) > 0 {
		out.WriteString("\nAssumed or repaired\n")
	}
	for _, note := range in.Notes {
		fmt.Fprintf(&out, "  - %s\n", strings.TrimPrefix(note, in.File+": "))
	}
	return out.String()
}

func (s SeriesSummary) write(line func(name, format string, args ...any)) {
	if s.Unit != "" && s.FileUnit != "" && s.FileUnit != s.Unit {
		s.Unit += ", from " + s.FileUnit
	}
	line("unit", "%s", cmp.Or(s.Unit, "not stated"))
	line("period", "%s", Series{Zone: s.DaysZone}.stretch(s.Start, s.End))
	line("steps", "%d of %s", s.Steps, param.FormatDuration(seconds(s.StepS)))
	if s.Missing > 0 {
		line("missing", "%d, in %s of up to %s", s.Missing, cell.Count(s.Gaps, "gap"), param.FormatDuration(seconds(s.LongestGapS)))
	} else {
		line("missing", "none")
	}
	line("min, mean, max", "%s, %s, %s", factText(s.Min), factText(s.Mean), factText(s.Max))
	if s.EnergyKWh != nil {
		line("energy", "%s kWh", factText(*s.EnergyKWh))
	}
	line("whole period", "%s", s.Sketch)
	line("mean day", "%s  0 to 24 h, %s", s.DaySketch, s.DaysZone)
}

func factText(fact any) string {
	switch value := fact.(type) {
	case time.Time:
		return value.Format("2006-01-02 15:04:05 MST")
	case float64:
		if value >= 1e6 && value < 1e15 {
			return strconv.FormatFloat(value, 'f', 0, 64)
		}
		return strconv.FormatFloat(value, 'g', 6, 64)
	}
	return fmt.Sprint(fact)
}
