package datasets_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

func hourly(values ...float64) datasets.Series {
	return datasets.Series{Name: "roof", Unit: "W", Start: noon, Step: time.Hour, Values: values, MaxGap: 3 * time.Hour}
}

func TestIndexAndSlice(t *testing.T) {
	s := hourly(1, 2, 3)
	if got := []int{s.Index(noon.Add(-time.Second)), s.Index(noon), s.Index(s.End())}; !slices.Equal(got, []int{-1, 0, 3}) {
		t.Errorf("got the indices %v", got)
	}
	wantSeries(t, s.Slice(noon.Add(90*time.Minute), noon.Add(9*time.Hour)), s.Time(1), time.Hour, 2, 3)
	wantSeries(t, s.Slice(s.Time(7), s.Time(9)), s.End(), time.Hour)
	wantSeries(t, s.Resample(noon.Add(-30*time.Minute), time.Hour, 4), noon.Add(-30*time.Minute), time.Hour, nan, 1.5, 2.5, nan)
}

func TestResamplingKeepsEnergy(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := hourly(rapid.SliceOfN(rapid.Float64Range(1, 1e6), 12, 12).Draw(r, "watts")...)
		steps := rapid.SampledFrom([]int{1, 2, 5, 8, 12, 18, 144}).Draw(r, "steps")
		if got := kWh(s.Resample(noon, 12*time.Hour/time.Duration(steps), steps)); !near(got, kWh(s)) {
			r.Fatalf("got %v kWh, want %v", got, kWh(s))
		}
	})
}

func TestTheSameSunInAnyStep(t *testing.T) {
	for _, perHour := range []int{12, 4, 1} {
		step := time.Hour / time.Duration(perHour)
		watts := func(i int) int { return []int{0, 1200, 600}[i/perHour] }
		for header, cell := range map[string]func(int) string{
			"t,W":  func(i int) string { return strconv.Itoa(watts(i)) },
			"t,Wh": func(i int) string { return strconv.Itoa(watts(i) / perHour) },
		} {
			got, _, err := loaders["solar"](fileOf(rows(header, noon, step, 3*perHour, time.RFC3339, cell)), "step: 1h")
			must(t, err)
			wantSeries(t, got, noon, time.Hour, 0, 1200, 600)
		}
	}
}

func TestZerosAndNegativePricesStand(t *testing.T) {
	snow, _, err := loaders["solar"](fileOf(rows("timestamp,power", noon, time.Hour, 14*24, time.RFC3339, always("0"))), "")
	must(t, err)
	wantSeries(t, snow, noon, time.Hour, make([]float64, 14*24)...)
	price, _, err := loaders["price"](fileOf(valued("EUR/MWh", "-500", "0", "30")), "")
	must(t, err)
	wantSeries(t, price, noon, time.Hour, -0.5, 0, 0.03)
}

func TestManySeries(t *testing.T) {
	wide := fileOf(valued("GPU-A (kW);m1.small;Cloud (%);Site ID;note", "1;5;10;7;a", "2;6;20;7;b", "3;-7;30;7;c"))
	all, _, err := load[datasets.ManySource](wide, "")
	must(t, err)
	if got, want := fmt.Sprint(describe(all)), "[GPU-A (kW) W [1000 2000 3000] m1.small  [5 6 -7] Cloud (%) % [10 20 30]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	long := fileOf("unique_id,ds,y\n1,2025-06-01,1\n2,2025-06-01,5\n1,2025-06-02,2\n2,2025-06-02,6\n2,2025-06-03,7\n")
	long.Label = "long.csv.gz"
	source, err := decode[datasets.ManySource]("[a, b, b]", param.Bound{"a": {long}, "b": {fileOf(plainForm)}})
	must(t, err)
	all, err = source.Load(t.Context(), 1, nil)
	must(t, err)
	if got, want := fmt.Sprint(describe(all)), "[long/1  [1 2] long/2  [5 6 7] data W [0 1500 2250] data (2) W [0 1500 2250]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func describe(all []datasets.Series) (lines []string) {
	for _, s := range all {
		lines = append(lines, fmt.Sprintf("%s %s %v", s.Name, s.Unit, s.Values))
	}
	return lines
}
