package site

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Tariff is a time-of-use table. The first row that holds gives the price.
type Tariff []Rate

// Rate is a row of a Tariff.
type Rate struct {
	Price  Price     `param:"price,required" min:"-1e9" max:"1e9" unit:"money per kWh" doc:"the price"`
	From   TimeOfDay `param:"from" default:"'00:00'" doc:"local time at which the row begins"`
	To     TimeOfDay `param:"to" default:"'24:00'" doc:"local time at which it ends; may be before from, to span midnight"`
	Days   []string  `param:"days,single" oneof:"mon|tue|wed|thu|fri|sat|sun|weekdays|weekends" unset:"all" doc:"days on which it holds"`
	Months []int     `param:"months,single" min:"1" max:"12" unset:"all" doc:"months in which it holds"`
}

// Validate implements param.Validator.
func (r Rate) Validate() error {
	if r.From == r.To {
		return param.Errorf("to", "is the same as from; leave both out for the whole day")
	}
	return nil
}

// TimeOfDay is minutes from midnight.
type TimeOfDay int

const minutesPerDay = 24 * 60

// UnmarshalText accepts 00:00 to 24:00.
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	if string(text) == "24:00" {
		*t = minutesPerDay
		return nil
	}
	clock, err := time.Parse("15:04", string(text))
	if err != nil {
		return fmt.Errorf("expected a time of day such as 17:00, found %q", text)
	}
	*t = TimeOfDay(clock.Hour()*60 + clock.Minute())
	return nil
}

// MarshalText writes the time as 17:00.
func (t TimeOfDay) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%02d:%02d", t/60, t%60), nil
}

func (r Rate) holds(month time.Month, weekday time.Weekday, minute TimeOfDay) bool {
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

func (t Tariff) find(month time.Month, weekday time.Weekday, minute TimeOfDay) int {
	return slices.IndexFunc(t, func(r Rate) bool { return r.holds(month, weekday, minute) })
}

func (t Tariff) at(local time.Time) Price {
	return t[t.find(local.Month(), local.Weekday(), TimeOfDay(local.Hour()*60+local.Minute()))].Price
}

// CheckCover makes sure that every time has a row. It looks where a gap could begin: at
// midnight, and where a row ends.
func (t Tariff) CheckCover() error {
	for month := time.January; month <= time.December; month++ {
		for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
			for _, r := range append(Tariff{{}}, t...) {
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
func (t Tariff) step() time.Duration {
	minutes := TimeOfDay(60)
	for slices.ContainsFunc(t, func(r Rate) bool { return r.From%minutes+r.To%minutes+60%minutes > 0 }) {
		minutes--
	}
	return time.Duration(minutes) * time.Minute
}

// series returns the prices from a time in the site's zone until another.
func (t Tariff) series(from, to time.Time) datasets.Series {
	step := t.step()
	if step%(15*time.Minute) == 0 {
		step = 15 * time.Minute // some zones move their clocks by less than an hour
	} else {
		step = time.Minute
	}
	s := datasets.Series{Name: "tariff", Start: from.Truncate(step), Step: step}
	for at := s.Start; at.Before(to); at = at.Add(step) {
		s.Values = append(s.Values, float64(t.at(at)))
	}
	return s
}
