package config

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

const (
	day      = 24 * time.Hour
	lastYear = 9999 // of those that a date can be written in
)

// dateStep is a step on the calendar: one of a number of months, of days, or a shorter time.
type dateStep struct {
	months, days int
	clock        time.Duration
}

var calendarStep = regexp.MustCompile(`^(-?[0-9]{1,5}) ?(y|mo|w|d)$`)

func parseDateStep(v *param.Value) (dateStep, error) {
	if match := calendarStep.FindStringSubmatch(v.Text); match != nil {
		n, _ := strconv.Atoi(match[1])
		return map[string]dateStep{"y": {months: 12 * n}, "mo": {months: n}, "w": {days: 7 * n}, "d": {days: n}}[match[2]], nil
	}
	duration, err := v.Duration()
	switch {
	case err != nil || duration%time.Second != 0:
		return dateStep{}, fmt.Errorf("expected a step such as 1y, 1mo, 2w, 10d or 6h, found %s", v)
	case duration%day == 0:
		return dateStep{days: int(duration / day)}, nil
	}
	return dateStep{clock: duration}, nil
}

func (s dateStep) sign() int { return int(max(-1, min(1, int64(s.months+s.days)+int64(s.clock)))) }

// after returns the time n steps after t. It counts from t, and not from the step before, so
// that 31 January leads to the last of February, and then to 31 March.
func (s dateStep) after(t time.Time, n int) time.Time {
	firstOfMonth := t.AddDate(0, n*s.months, 1-t.Day())
	daysInMonth := firstOfMonth.AddDate(0, 1, -1).Day()
	moved := firstOfMonth.AddDate(0, 0, min(t.Day(), daysInMonth)-1+n*s.days)
	return time.Unix(moved.Unix()+int64(n)*int64(s.clock/time.Second), 0).In(t.Location())
}

// readDates counts on the calendar and the wall clock, and writes each value as from is written.
// A value with no offset is therefore left for the study to place in its input's zone, where it
// keeps its time of day when the clocks change.
func (a *Axis) readDates(entry rangeEntry) error {
	from, layout := param.ParseTime(entry.From.Text, time.UTC)
	to, toLayout := param.ParseTime(entry.To.Text, from.Location())
	if layout == "" {
		return notADate(entry.From)
	}
	if toLayout == "" {
		return notADate(entry.To)
	}
	step, err := parseDateStep(entry.Step)
	if err != nil {
		return err
	}
	const offset = "Z07:00"
	if strings.HasSuffix(toLayout, offset) && !strings.HasSuffix(layout, offset) {
		return fmt.Errorf("%s states an offset from UTC and %s does not; give one to both or to neither", entry.To, entry.From)
	}
	if layout == time.DateOnly && step.clock != 0 {
		return fmt.Errorf("a step of %s is not whole days; a month is 1mo, and a shorter step needs a time in from, as in %sT00:00", entry.Step, entry.From)
	}
	if step.clock%time.Minute != 0 && !strings.Contains(layout, ":05") {
		layout = strings.Replace(layout, "15:04", "15:04:05", 1)
	}
	if toLayout == time.DateOnly && step.sign() > 0 {
		to = to.Add(day - time.Second) // a last day counts whole
	}
	if step.sign() == 0 || from.Compare(to) == step.sign() {
		return entry.neverLeads()
	}
	a.size = sort.Search(maxTrials+1, func(i int) bool {
		return max(i*step.months, -i*step.months) > 12*lastYear || step.after(from, i).Compare(to) == step.sign()
	})
	if a.size > maxTrials {
		return errLongRange
	}
	a.value = func(i int) *param.Value {
		value := param.Text(step.after(from, i).Format(layout))
		value.Pos = a.written.Pos
		return value
	}
	return nil
}

func notADate(v *param.Value) error {
	return fmt.Errorf("expected a number, a date such as 2025-06-01 or a time such as 2025-06-01T06:00, found %s", v)
}
