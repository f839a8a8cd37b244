package datasets_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/datasets"
)

func TestFill(t *testing.T) {
	s := hourly(nan, 1, nan, nan, nan, 5, nan, nan, nan, nan, 0)
	got, filled, err := s.Fill(noon, s.Time(4))
	must(t, err)
	if wantSeries(t, got, noon, time.Hour, 0, 1, 1, 1); filled != 3 || s.Missing() != 8 {
		t.Errorf("filled %d, and left %d missing in the original; want 3 and 8", filled, s.Missing())
	}
	_, _, err = s.Fill(noon, s.Time(7))
	wantError(t, err, "roof", "from 2025-06-01 18:00 to 2025-06-01 22:00 UTC", "max_gap")
	_, _, err = s.Fill(s.Time(-1), s.Time(2))
	wantError(t, err, "is needed from 2025-06-01 11:00")
	s.Unit = "g/kWh"
	_, _, err = s.Fill(noon, s.Time(4))
	wantError(t, err, "from 2025-06-01 12:00 to 2025-06-01 13:00 UTC", "only from earlier readings")

	long := hourly(slices.Concat(count(24), slices.Repeat([]float64{nan}, 25), []float64{9})...)
	long.Unit, long.MaxGap = "g/kWh", 25*time.Hour
	got, _, err = long.Fill(long.Time(24), long.End())
	must(t, err)
	wantSeries(t, got, long.Time(24), time.Hour, slices.Concat([]float64{23, 23, 23}, count(24)[3:], []float64{0, 9})...)
}

func TestAFillKeepsDuskAndDawn(t *testing.T) {
	night := make([]float64, 14)
	s := hourly(slices.Concat(
		[]float64{9, 8, 6, 3, 0}, night, []float64{0, 2, 4, 7, 8},
		[]float64{7, 6, nan, nan, nan}, night, []float64{nan, nan, nan, 5, 6})...)
	got, _, err := s.Fill(s.Time(24), s.End())
	must(t, err)
	wantSeries(t, got, s.Time(24), time.Hour, slices.Concat([]float64{7, 6, 6, 6, 0}, night, []float64{0, 2, 4, 5, 6})...)
}

// Two files agree up to a moment, and then have other readings and other gaps.
func TestLaterReadingsChangeNoEarlierValue(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		step := rapid.SampledFrom([]time.Duration{15 * time.Minute, time.Hour}).Draw(r, "step")
		n := int(72 * time.Hour / step)
		readings := func(name string) (cells []string) {
			for len(cells) < n {
				cell, length := "", rapid.IntRange(1, n/2).Draw(r, name+" gap")
				if rapid.IntRange(0, 5).Draw(r, name+" kind") > 0 {
					cell, length = strconv.Itoa(100*rapid.IntRange(0, 9).Draw(r, name)), 1+length%4
				}
				cells = append(cells, slices.Repeat([]string{cell}, length)...)
			}
			return append(cells[:n], slices.Repeat([]string{"0"}, 24)...)
		}
		first, other, cut := readings("first"), readings("other"), rapid.IntRange(1, n-1).Draw(r, "cut")
		copy(other, first[:cut])
		kind := rapid.SampledFrom([][2]string{{"solar", "t,W"}, {"price", "t,EUR/MWh"}}).Draw(r, "kind")
		if kind[0] == "price" {
			first[0], other[0] = "10", "10"
		}
		resampled := rapid.SampledFrom([]time.Duration{step, 5 * time.Minute, 20 * time.Minute, 2 * time.Hour}).Draw(r, "resampled")
		var filled [2]datasets.Series
		for i, cells := range [][]string{first, other} {
			text := rows(kind[1], noon, step, len(cells), time.RFC3339, func(i int) string { return cells[i] })
			s, _, err := loaders[kind[0]](fileOf(text), fmt.Sprintf("max_gap: 100h, step: %s", resampled))
			if err == nil {
				filled[i], _, err = s.Fill(s.Start, s.End())
			}
			if err != nil && kind[0] == "price" && math.IsNaN(s.At(noon)) {
				r.Skip("a longer step took in a gap at the start")
			} else if err != nil {
				r.Fatal(err)
			}
		}
		ended := filled[0].Index(noon.Add(time.Duration(cut) * step))
		if a, b := filled[0].Values[:ended], filled[1].Values[:ended]; !slices.Equal(a, b) {
			r.Fatalf("the steps before the change are\n%v\nand then\n%v", a, b)
		}
	})
}

func TestAnotherYearsSkippedHourRepeatsTheOneBefore(t *testing.T) {
	for zone, skipped := range map[string]time.Time{
		"Europe/Berlin":    time.Date(2024, 3, 31, 1, 0, 0, 0, time.UTC),
		"America/New_York": time.Date(2024, 3, 10, 7, 0, 0, 0, time.UTC),
	} {
		text := rows("t,EUR/kWh", skipped.Add(-2*time.Hour), time.Hour, 4, time.RFC3339, strconv.Itoa)
		s, _, err := loaders["price"](fileOf(text), "year: 2021, timezone: "+zone)
		must(t, err)
		if !slices.Equal(s.Values, []float64{0, 1, 1, 2, 3}) {
			t.Errorf("%s: got %v", zone, s.Values)
		}
	}
}
