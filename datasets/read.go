package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/series"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/datasets/internal/timeline"
	"github.com/wattflow/wattflow/internal/param"
)

// ReadText returns a file's content, decompressed, as UTF-8 with "\n" line
// ends and no byte order mark, within the limits on size. Errors name the file.
func ReadText(file param.File) ([]byte, error) { return sheet.Text(file) }

// noter returns a function that says each thing about a file once, and not too many.
func noter(file param.File, note func(string)) func(string, ...any) {
	const most = 40
	said := map[string]bool{}
	return func(format string, args ...any) {
		sentence := fmt.Sprintf(format, args...)
		if note == nil || said[sentence] || len(said) > most {
			return
		}
		if said[sentence] = true; len(said) > most {
			sentence = "further notes are left out"
		}
		note(file.Name + ": " + sentence)
	}
}

func (s SeriesFile) check(q series.Quantity, generated bool, constant *float64) error {
	if err := oneSource(s.Path.Given(), generated, constant != nil); err != nil {
		return err
	}
	switch {
	case generated:
		return errors.Join(s.Validate(), unused(s, "a generator; its own options go inside generate"))
	case constant != nil:
		return errors.Join(s.Validate(), unused(s, "a constant"))
	}
	return s.SeriesOptions.check(q)
}

func (s SeriesFile) load(ctx context.Context, q series.Quantity, constant *float64, note func(string)) (Series, error) {
	if constant != nil {
		return Series{Name: "constant", Unit: q.Unit(), Values: []float64{*constant}, Zone: cmp.Or(s.Timezone, "UTC"), Constant: true}, nil
	}
	if !s.Path.Given() {
		return Series{}, errNoSource
	}
	all, _, err := readSeries(ctx, s.Path, q, s.columns(), s.SeriesOptions, note)
	if err != nil {
		return Series{}, err
	}
	return all[0], nil
}

func (s SeriesFile) columns() []string {
	if s.Column == "" {
		return nil
	}
	return []string{s.Column}
}

// readSeries reads a file or a sample. For a file, it also says how.
func readSeries(ctx context.Context, file param.File, q series.Quantity, columns []string, o SeriesOptions, note func(string)) ([]Series, *series.Result, error) {
	zone, err := clock.Zone(o.Timezone)
	if err != nil {
		return nil, nil, err
	}
	say := noter(file, note)
	if file.Builtin != "" {
		one, err := loadSample(file, q, o, note)
		if err == nil {
			one, err = o.reshape(one, one.Unit == "W", say)
		}
		return []Series{one}, nil, err
	}
	sheets, err := sheet.Open(ctx, file)
	if err != nil {
		return nil, nil, err
	}
	result, err := series.Read(ctx, sheets, o.request(q, columns, say))
	if err != nil {
		return nil, nil, err
	}
	all := make([]Series, len(result.Series))
	for i, s := range result.Series {
		all[i] = Series{Name: s.Name, File: FileName(file.Name), Unit: s.Unit, Start: s.Start, Step: s.Step, Values: s.Values, Zone: zone.String(), MaxGap: o.MaxGap}
		if o.AbsentRows == "zero" {
			all[i].zeroNights(say)
		}
		if all[i], err = o.reshape(all[i], s.Solar, say); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		all[i].noteGaps(s.Solar, say)
	}
	return all, result, nil
}

func (o SeriesOptions) request(q series.Quantity, columns []string, say func(string, ...any)) series.Request {
	request := series.Request{
		Quantity: q, Columns: columns, Unit: o.Unit, TimeColumn: o.TimeColumn, SeriesColumn: o.SeriesColumn,
		Timezone: o.Timezone, DateOrder: o.DateOrder, Decimal: o.Decimal, Sheet: o.Sheet,
		Stamp: o.Stamp, Readings: o.Readings, AbsentRows: o.AbsentRows, CapacityW: o.CapacityW, Step: o.Step, Note: say,
	}
	if o.Scale != nil {
		request.Scale = *o.Scale
	}
	return request
}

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
		out.Values[i] = s.At(shift(out.Time(i), -years))
	}
	return out
}

// gaps returns the runs of unknown values.
func (s Series) gaps() (runs [][2]int) {
	for i := 0; i < s.Len(); i++ {
		if math.IsNaN(s.Values[i]) {
			first, end := s.gapAround(i)
			runs, i = append(runs, [2]int{first, end}), end
		}
	}
	return runs
}

// nights returns the gaps that are as long as a night, or a part of one at an
// end of the series, if most days have one.
func (s Series) nights() (runs [][2]int) {
	whole := 0
	for _, gap := range s.gaps() {
		switch length := time.Duration(gap[1]-gap[0]) * s.Step; {
		case length > 20*time.Hour:
		case length >= 5*time.Hour:
			runs, whole = append(runs, gap), whole+1
		case gap[0] == 0 || gap[1] == s.Len():
			runs = append(runs, gap)
		}
	}
	if float64(whole) <= s.End().Sub(s.Start).Hours()/24/2 {
		return nil
	}
	return runs
}

// zeroNights serves loggers that write a row with an empty cell while the inverter sleeps.
func (s Series) zeroNights(say func(string, ...any)) {
	nights := s.nights()
	for _, night := range nights {
		clear(s.Values[night[0]:night[1]])
	}
	if nights != nil {
		say("%s has %s of empty cells, read as zero", cell.Quote(s.Name), cell.Count(len(nights), "night"))
	}
}

func (s Series) noteGaps(solar bool, say func(string, ...any)) {
	gaps := s.gaps()
	if gaps == nil {
		return
	}
	longest := gaps[0]
	for _, gap := range gaps {
		if gap[1]-gap[0] > longest[1]-longest[0] {
			longest = gap
		}
	}
	advice := ""
	if solar && s.nights() != nil {
		advice = "; if the file has no rows or only empty cells at night, set absent_rows: zero"
	}
	say("%s has %s of %d, in %s, the longest %s%s", cell.Quote(s.Name), cell.Count(s.Missing(), "missing value"), s.Len(),
		cell.Count(len(gaps), "gap"), s.stretch(s.Time(longest[0]), s.Time(longest[1])), advice)
}
