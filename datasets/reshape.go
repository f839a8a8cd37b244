package datasets

import (
	"fmt"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/timeline"
	"github.com/wattflow/wattflow/internal/base/param"
)

// reshape applies the options year and step.
func (o SeriesOptions) reshape(s Series, solar bool, say func(string, ...any)) (Series, error) {
	zone := s.Location()
	if from := s.Time(s.Len() / 2).In(zone).Year(); o.Year != 0 && o.Year != from {
		if solar { // the sun knows no summer time
			s = s.moved(o.Year-from, clock.Standard(zone, from))
		} else {
			s = s.moved(o.Year-from, zone)
		}
		say("moved from %d to %d, keeping dates and times of day but not days of the week; a new 29 February repeats the 28th", from, o.Year)
	}
	if o.Step != 0 && o.Step != s.Step {
		year, month, day := s.Start.In(zone).Date()
		midnight := time.Date(year, month, day, 0, 0, 0, 0, zone)
		start := midnight.Add((s.Start.Sub(midnight) + o.Step - 1) / o.Step * o.Step)
		steps := s.End().Sub(start) / o.Step
		if steps > timeline.MaxSteps {
			return s, fmt.Errorf("step: %s would give more than the limit of %d steps", param.FormatDuration(o.Step), timeline.MaxSteps)
		}
		say("resampled from steps of %s to %s, keeping energy", param.FormatDuration(s.Step), param.FormatDuration(o.Step))
		s = s.Resample(start, o.Step, int(max(steps, 0)))
	}
	if s.Missing() == s.Len() {
		return s, fmt.Errorf("%s has no whole step of %s with a value", cell.Quote(s.Name), param.FormatDuration(s.Step))
	}
	return s, nil
}

// moved gives each step the value of the same date and time of day, some years before.
func (s Series) moved(years int, zone *time.Location) Series {
	shift := func(t time.Time, years int) time.Time {
		t = t.In(zone)
		year, month, day := t.Date()
		if _, exists := clock.Date(year+years, 2, 29); month == time.February && day == 29 && !exists {
			day--
		}
		return time.Date(year+years, month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	}
	out := s
	out.Start = shift(s.Start, years).UTC()
	out.Values = make([]float64, max(shift(s.Time(s.Len()-1), years).Sub(out.Start)/s.Step+1, 0))
	for i := range out.Values {
		then := shift(out.Time(i), -years)
		// A time that the clocks skipped repeats the hour before it, never the one after.
		if skipped := timeOfDay(then) - timeOfDay(out.Time(i).In(zone)); skipped > 0 && skipped <= time.Hour {
			then = then.Add(-skipped)
		}
		out.Values[i] = s.At(then)
	}
	return out
}

func timeOfDay(t time.Time) time.Duration {
	hour, minute, _ := t.Clock()
	return time.Duration(60*hour+minute) * time.Minute
}
