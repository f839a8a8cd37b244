package datasets_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/datasets"
)

func zoneOf(tb testing.TB, name string) *time.Location {
	zone, err := datasets.LoadZone(name)
	must(tb, err)
	return zone
}

func count(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i)
	}
	return values
}

func TestDaysOfClockChanges(t *testing.T) {
	berlin := zoneOf(t, "Europe/Berlin")
	for hours, day := range map[int]time.Time{23: time.Date(2025, 3, 30, 0, 0, 0, 0, berlin), 25: time.Date(2025, 10, 26, 0, 0, 0, 0, berlin)} {
		power, _, err := loaders["load"](fileOf(rows("time,kW", day.AddDate(0, 0, -1), time.Hour, 72, time.DateTime, always("1"))), "timezone: Europe/Berlin")
		must(t, err)
		if got := kWh(power.Slice(day, day.AddDate(0, 0, 1))); got != float64(hours) {
			t.Errorf("%v has %v kWh, want %d", day, got, hours)
		}
	}
}

// A year of tariffs, moved to a year whose clocks change on other days.
func TestAPeakStaysAtItsLocalTime(t *testing.T) {
	berlin := zoneOf(t, "Europe/Berlin")
	start := time.Date(2023, 1, 1, 0, 0, 0, 0, berlin)
	tariff := func(t time.Time) float64 { return map[bool]float64{true: 0.5, false: 0.1}[t.In(berlin).Hour() == 17] }
	text := rows("time,EUR/kWh", start, time.Hour, 8760, time.DateTime, func(i int) string { return fmt.Sprint(tariff(start.Add(time.Duration(i) * time.Hour))) })
	for year, hours := range map[int]int{2023: 8760, 2024: 8784, 2025: 8760} {
		price, _, err := loaders["price"](fileOf(text), fmt.Sprint("timezone: Europe/Berlin, year: ", year))
		must(t, err)
		if price.Len() != hours || !price.Start.Equal(time.Date(year, 1, 1, 0, 0, 0, 0, berlin)) {
			t.Fatalf("%d has %d hours from %v", year, price.Len(), price.Start)
		}
		for i, value := range price.Values {
			if value != tariff(price.Time(i)) {
				t.Fatalf("the price at %v is %v", price.Time(i).In(berlin), value)
			}
		}
	}
}

func TestTheSunIsMovedByItsOwnClock(t *testing.T) {
	start := time.Date(2024, 2, 27, 0, 0, 0, 0, time.UTC)
	text := rows("time,W", start, time.Hour, 24*40, time.RFC3339, strconv.Itoa)
	moved, _, err := loaders["solar"](fileOf(text), "timezone: Europe/Berlin, year: 2023")
	must(t, err)
	// Summer time began on 26 March in 2023, and on the 31st in 2024.
	if got, want := moved.At(time.Date(2023, 3, 28, 12, 0, 0, 0, time.UTC)), 30*24+12.0; got != want || moved.Len() != 24*39 {
		t.Errorf("got %v in %d steps, want %v in %d", got, moved.Len(), want, 24*39)
	}
}

func TestALocalClockIsNotTakenForUTC(t *testing.T) {
	start := time.Date(2025, 10, 26, 0, 0, 0, 0, zoneOf(t, "Europe/Berlin"))
	for _, step := range []time.Duration{15 * time.Minute, time.Hour} {
		_, _, err := loaders["solar"](fileOf(rows("time,W", start, step, 20, time.DateTime, always("0"))), "")
		wantError(t, err, "repeats an hour", "set timezone")
	}
}

func TestEndsOnTheClockOfTheirStarts(t *testing.T) {
	text := "t,W\n2025-03-30 01:30,0\n2025-03-30 01:45,1\n2025-03-30 02:00,2\n2025-03-30 03:15,3\n2025-03-30 03:30,4\n"
	got, notes, err := loaders["solar"](fileOf(text), "timezone: Europe/Zurich")
	must(t, err)
	wantSeries(t, got, time.Date(2025, 3, 30, 0, 15, 0, 0, time.UTC), 15*time.Minute, count(5)...)
	wantText(t, notes, "ends of their steps")
}

func TestAnyClockGivesTheSameInstants(t *testing.T) {
	layouts := []string{time.DateTime, time.RFC3339, "02.01.2006 15:04", "01/02/2006 3:04 PM", "2 Jan 2006 15:04", "20060102:1504"}
	zones := []string{"Europe/Berlin", "America/New_York", "Australia/Sydney", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu"}
	rapid.Check(t, func(r *rapid.T) {
		name, layout := rapid.SampledFrom(zones).Draw(r, "zone"), rapid.SampledFrom(layouts).Draw(r, "layout")
		step := rapid.SampledFrom([]time.Duration{10 * time.Minute, 15 * time.Minute, 30 * time.Minute}).Draw(r, "step")
		change, _ := time.Date(2024, rapid.SampledFrom([]time.Month{6, 12}).Draw(r, "month"), 1, 0, 0, 0, 0, zoneOf(t, name)).ZoneBounds()
		start := change.Add(-time.Duration(rapid.IntRange(7, 40).Draw(r, "before")) * step)
		stamp, first := "start", start
		if rapid.Bool().Draw(r, "ends") {
			stamp, first = "end", start.Add(step)
		}
		lines := strings.Split(rows("time,W", first, step, 60, layout, strconv.Itoa), "\n")
		if rapid.Bool().Draw(r, "newest first") {
			slices.Reverse(lines[1:])
		}
		order := map[bool]string{true: "mdy", false: "dmy"}[strings.HasPrefix(layout, "01")]
		got, _, err := loaders["solar"](fileOf(strings.Join(lines, "\n")), fmt.Sprintf("timezone: %s, stamp: %s, date_order: %s", name, stamp, order))
		if err != nil || !got.Start.Equal(start) || got.Step != step || !slices.Equal(got.Values, count(60)) {
			r.Fatalf("got %v from %v, and the error %v", got.Values, got.Start, err)
		}
	})
}

func TestTheColumnSettlesTheOrderOfDates(t *testing.T) {
	for _, layout := range []string{"02/01/2006 15:04", "01/02/2006 15:04", "02-01-06 15:04", "06-01-02 15:04"} {
		for _, days := range []int{3, 20} {
			got, _, err := loaders["solar"](fileOf(rows("time,W", noon, time.Hour, 24*days, layout, strconv.Itoa)), "")
			must(t, err)
			wantSeries(t, got, noon, time.Hour, count(24*days)...)
		}
	}
}

func TestATypicalYearIsJoined(t *testing.T) {
	text := "Date (MM/DD/YYYY),Time,W\n02/28/1996,23:00,0\n02/28/1996,24:00,1\n03/01/1981,01:00,2\n03/01/1981,02:00,3\n"
	got, notes, err := loaders["solar"](fileOf(text), "")
	must(t, err)
	wantSeries(t, got, time.Date(2025, 2, 28, 22, 0, 0, 0, time.UTC), time.Hour, count(4)...)
	wantText(t, notes, "typical year dated 2025", "read as UTC")
}

func TestARowForEachDay(t *testing.T) {
	text := "Customer,Date,6:00,12:00,18:00,0:00\n7,2025-06-01,0,6,12,18\n7,2025-06-02,24,30,36,42\n"
	got, _, err := loaders["load"](fileOf(text), "unit: Wh, readings: per-step")
	must(t, err)
	wantSeries(t, got, noon.Add(-12*time.Hour), 6*time.Hour, count(8)...)
}

func TestStepsThatChangeOrAreUneven(t *testing.T) {
	hours := rows("t,Wh", noon, time.Hour, 6, time.DateTime, always("60"))
	quarters := rows("", noon.Add(6*time.Hour), 15*time.Minute, 12, time.DateTime, always("15"))
	got, notes, err := loaders["load"](fileOf(hours+quarters), "")
	must(t, err)
	wantSeries(t, got, noon, 15*time.Minute, slices.Repeat([]float64{60}, 36)...)
	wantText(t, notes, "from 15m to 1h")

	got, _, err = loaders["load"](fileOf("t,W\n2025-06-01 12:00,10\n2025-06-01 12:45,50\n2025-06-01 13:20,20\n2025-06-01 14:00,0\n"), "step: 1h")
	must(t, err)
	wantSeries(t, got.Slice(noon, noon.Add(2*time.Hour)), noon, time.Hour, 20, 30)
}

func TestGapsStayMissingAndAreReported(t *testing.T) {
	cells := []string{"1", "", "n/a", "-9999", "5"}
	text := rows("t,W", noon, time.Hour, 5, time.RFC3339, func(i int) string { return cells[i] }) + "2025-06-01T18:00:00Z,7\n"
	got, notes, err := loaders["solar"](fileOf(text), "")
	must(t, err)
	wantSeries(t, got, noon, time.Hour, 1, nan, nan, nan, 5, nan, 7)
	wantText(t, notes, `data: "W" has 4 missing values of 7, in 2 gaps`, "1 placeholder")

	got, _, err = loaders["solar"](fileOf(text), "absent_rows: zero")
	must(t, err)
	wantSeries(t, got, noon, time.Hour, 1, nan, nan, nan, 5, 0, 7)
}
