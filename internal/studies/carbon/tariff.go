package carbon

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// priceInput is a price series, a constant, or a time-of-use table.
type priceInput struct {
	datasets.PriceSource `param:",inline"`
	Tariff               tariff `param:"tariff,short" unset:"none" doc:"time-of-use table in params.timezone; the first row that holds gives the price"`
}

// Validate implements param.Validator.
func (p priceInput) Validate() error {
	switch {
	case len(p.Tariff) == 0:
		return p.PriceSource.Validate()
	case p.Given():
		return errors.New("give only one of path, generate, a constant and a tariff")
	case p.Timezone != "" || p.Scale != nil || p.Unit != "":
		return param.Errorf("tariff", "a tariff is per kWh and in params.timezone, so it takes no unit, scale or timezone")
	}
	return p.Tariff.checkCover()
}

type tariff []rate

type rate struct {
	Price  float64   `param:"price,required" min:"-1e9" max:"1e9" unit:"money per kWh" doc:"the price"`
	From   timeOfDay `param:"from" default:"'00:00'" doc:"local time at which the row begins"`
	To     timeOfDay `param:"to" default:"'24:00'" doc:"local time at which it ends; may be before from, to span midnight"`
	Days   []string  `param:"days,single" oneof:"mon|tue|wed|thu|fri|sat|sun|weekdays|weekends" unset:"all" doc:"days on which it holds"`
	Months []int     `param:"months,single" min:"1" max:"12" unset:"all" doc:"months in which it holds"`
}

// Validate implements param.Validator.
func (r rate) Validate() error {
	if r.From == r.To {
		return param.Errorf("to", "is the same as from; leave both out for the whole day")
	}
	return nil
}

// timeOfDay is minutes from midnight.
type timeOfDay int

const minutesPerDay = 24 * 60

// UnmarshalText accepts 00:00 to 24:00.
func (t *timeOfDay) UnmarshalText(text []byte) error {
	if string(text) == "24:00" {
		*t = minutesPerDay
		return nil
	}
	clock, err := time.Parse("15:04", string(text))
	if err != nil {
		return fmt.Errorf("expected a time of day such as 17:00, found %q", text)
	}
	*t = timeOfDay(clock.Hour()*60 + clock.Minute())
	return nil
}

// MarshalText writes the time as 17:00.
func (t timeOfDay) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%02d:%02d", t/60, t%60), nil
}

func (r rate) holds(month time.Month, weekday time.Weekday, minute timeOfDay) bool {
	inHours := minute >= r.From && minute < r.To
	if r.To < r.From {
		inHours = minute >= r.From || minute < r.To
	}
	weekend := weekday == time.Saturday || weekday == time.Sunday
	isToday := func(name string) bool {
		return strings.EqualFold(name, weekday.String()[:3]) || name == "weekends" && weekend || name == "weekdays" && !weekend
	}
	return inHours && (len(r.Months) == 0 || slices.Contains(r.Months, int(month))) &&
		(len(r.Days) == 0 || slices.ContainsFunc(r.Days, isToday))
}

func (t tariff) find(month time.Month, weekday time.Weekday, minute timeOfDay) int {
	return slices.IndexFunc(t, func(r rate) bool { return r.holds(month, weekday, minute) })
}

// checkCover looks where a gap could begin: at midnight, and where a row ends.
func (t tariff) checkCover() error {
	for month := time.January; month <= time.December; month++ {
		for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
			for _, r := range append(tariff{{}}, t...) {
				if minute := r.To % minutesPerDay; t.find(month, weekday, minute) < 0 {
					return param.Errorf("tariff", "no row holds at %02d:%02d on a %v in %v; a last row with only a price covers the rest",
						minute/60, minute%60, weekday, month)
				}
			}
		}
	}
	return nil
}

// step returns the longest step, up to an hour, within which the price never changes.
func (t tariff) step() time.Duration {
	minutes := timeOfDay(60)
	for slices.ContainsFunc(t, func(r rate) bool { return r.From%minutes+r.To%minutes+60%minutes > 0 }) {
		minutes--
	}
	return time.Duration(minutes) * time.Minute
}

// series returns the prices from a time in the site's zone until another.
func (t tariff) series(from, to time.Time) datasets.Series {
	step := t.step()
	if step%(15*time.Minute) == 0 {
		step = 15 * time.Minute // some zones move their clocks by less than an hour
	} else {
		step = time.Minute
	}
	s := datasets.Series{Name: "tariff", Start: from.Truncate(step), Step: step}
	for at := s.Start; at.Before(to); at = at.Add(step) {
		s.Values = append(s.Values, t[t.find(at.Month(), at.Weekday(), timeOfDay(at.Hour()*60+at.Minute()))].Price)
	}
	return s
}
