package datasets_test

import (
	"context"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/datasets"
)

type reporter interface{ Errorf(string, ...any) }

func wantFileNamed(t reporter, err error) {
	if !strings.HasPrefix(err.Error(), "data") {
		t.Errorf("the error does not name the file: %v", err)
	}
}

var fuzzOptions = []string{
	"", "unit: kWh, timezone: Europe/Berlin", "step: 1h, stamp: end, unit: W", "capacity_w: 1000, year: 2024, date_order: mdy",
	"readings: counter, unit: Wh, absent_rows: zero, step: 30m", "time_column: time, decimal: comma",
}

func FuzzSeries(f *testing.F) {
	for i, form := range slices.Concat(layoutForms, providerForms, timeForms, unitForms) {
		f.Add(form.text, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		checkSeries(t, text, fuzzOptions[int(choice)%len(fuzzOptions)])
	})
}

func checkSeries(t reporter, text, options string) {
	if _, _, err := loaders["solar"](fileOf(text), options); err != nil {
		wantFileNamed(t, err)
	}
	all, _, err := load[datasets.ManySource](fileOf(text), options)
	if err != nil {
		wantFileNamed(t, err)
	}
	for _, s := range all {
		if !s.End().After(s.Start) || s.Missing() == s.Len() || slices.ContainsFunc(s.Values, func(value float64) bool { return math.IsInf(value, 0) }) {
			t.Errorf("got %+v", s)
		}
	}
}

func FuzzTasks(f *testing.F) {
	f.Add(swfLog)
	f.Add(`[{"id":"a","arrival":1748779200,"work":"1h","kind":"sensitive"}]`)
	for _, form := range taskForms {
		f.Add(form.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tasks, _, err := load[datasets.TaskSource](fileOf(text), "timezone: Europe/Berlin")
		if err != nil {
			wantFileNamed(t, err)
		}
		for _, task := range tasks.List {
			if task.ID == "" || task.Deadline.Before(task.Arrival) || !(task.WorkS >= 0) || task.Nodes < 1 {
				t.Errorf("got %+v", task)
			}
		}
	})
}

func FuzzInspect(f *testing.F) {
	for _, form := range slices.Concat(layoutForms, providerForms, taskForms) {
		f.Add(form.text)
	}
	f.Add(`{"columns":["kW"],"index":[1748779200000,1748782800000],"data":[[1],[NaN]]}`)
	f.Add(`[{"a":[{"time":{"0":"2025-06-01","1":"2025-06-02"},"y":{"0":1,"1":2}}]}]`)
	f.Add("Date,6:00,12:00,18:00,0:00\n2025-06-01,0,6,12,18\n")
	f.Fuzz(func(t *testing.T, text string) { checkInspect(t, text) })
}

func checkInspect(t reporter, text string) {
	got, err := datasets.Inspect(context.Background(), fileOf(text), "", nil)
	if err != nil {
		wantFileNamed(t, err)
	} else if _, err := json.Marshal(got); err != nil || got.Text() == "" {
		t.Errorf("cannot show %+v: %v", got, err)
	}
}

// Moving whole cells and rows gets further into the readers than changing bytes does.
func TestEditedFilesNeverPanic(t *testing.T) {
	forms := slices.Concat(layoutForms, providerForms, timeForms, unitForms, taskForms)
	tokens := regexp.MustCompile(`[,;\t\n{}\[\]]|[^,;\t\n{}\[\]]+`)
	odd := []string{"", "\n", ",", `"`, "Total", "#", "-", "0", "-1", "1e99", "24:00", "time", "kWh", "()", "2025-03-30 02:30", "2025-10-26 02:30", "2024-02-29", "1900-01-01"}
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.SampledFrom(forms).Draw(r, "form").text
		for range rapid.IntRange(1, 4).Draw(r, "edits") {
			parts := tokens.FindAllString(text, -1)
			if rapid.Bool().Draw(r, "rows") {
				parts = strings.SplitAfter(text, "\n")
			}
			parts = append(parts, "")
			at := rapid.IntRange(0, len(parts)-1).Draw(r, "at")
			other := rapid.OneOf(rapid.SampledFrom(odd), rapid.SampledFrom(parts)).Draw(r, "other")
			text = strings.Join(slices.Replace(parts, at, at+rapid.IntRange(0, 1).Draw(r, "removed"), other), "")
		}
		checkSeries(r, text, rapid.SampledFrom(fuzzOptions).Draw(r, "options"))
		checkInspect(r, text)
	})
}
