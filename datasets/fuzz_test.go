package datasets_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/datasets"
)

func wantFileNamed(t *testing.T, err error) {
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
		options := fuzzOptions[int(choice)%len(fuzzOptions)]
		if _, _, err := loaders["solar"](fileOf(text), options); err != nil {
			wantFileNamed(t, err)
		}
		all, _, err := load[datasets.ManySource](fileOf(text), options)
		if err != nil {
			wantFileNamed(t, err)
		}
		for _, s := range all {
			if s.Step <= 0 || s.Missing() == s.Len() || slices.ContainsFunc(s.Values, func(value float64) bool { return math.IsInf(value, 0) }) {
				t.Errorf("got %+v", s)
			}
		}
	})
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
	f.Fuzz(func(t *testing.T, text string) {
		got, err := datasets.Inspect(t.Context(), fileOf(text), "", nil)
		if err != nil {
			wantFileNamed(t, err)
		} else if _, err := json.Marshal(got); err != nil || got.Text() == "" {
			t.Errorf("cannot show %+v: %v", got, err)
		}
	})
}
