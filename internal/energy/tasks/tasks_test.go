package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func TestDaysRunFromMidnightToMidnight(t *testing.T) {
	last := time.Date(2025, time.November, 9, 23, 30, 0, 0, time.UTC)
	for _, c := range []struct {
		zone, start string
		days        int
		want        string
		hours       float64
	}{
		{"UTC", "", 2, "2025-11-07T00:00:00Z", 48},
		{"Europe/Berlin", "", 1, "2025-11-08T23:00:00Z", 24},
		{"Europe/Berlin", "2025-03-30", 1, "2025-03-29T23:00:00Z", 23},
		{"Europe/Berlin", "2025-10-26", 1, "2025-10-25T22:00:00Z", 25},
		{"Europe/Berlin", "2025-10-25 06:00", 1, "2025-10-25T04:00:00Z", 25},
		{"Europe/Berlin", "2025-06-01T00:00:00Z", 1, "2025-06-01T00:00:00Z", 24},
		{"America/Santiago", "2025-09-06", 1, "2025-09-06T04:00:00Z", 24}, // the next day has no midnight
		{"America/Santiago", "2025-09-07", 1, "2025-09-07T04:00:00Z", 23},
		{"Asia/Beirut", "2025-03-30", 1, "2025-03-29T22:00:00Z", 23},
		{"America/Havana", "2025-11-02", 1, "2025-11-02T04:00:00Z", 25}, // this day has two
		{"Atlantic/Azores", "2025-10-26", 1, "2025-10-26T00:00:00Z", 25},
	} {
		zone, err := datasets.LoadZone(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		dates := Dates{Days: c.days}
		if c.start != "" {
			dates.Start = (*Start)(&c.start)
		}
		p, err := dates.Period(zone, last.AddDate(-1, 0, 0), last)
		if err != nil || p.Start.UTC().Format(time.RFC3339) != c.want || p.End.Sub(p.Start).Hours() != c.hours {
			t.Errorf("%+v: got %v, %v", c, p, err)
		}
	}
}

var june = Period{time.Date(2025, time.June, 1, 0, 0, 0, 0, time.UTC), time.Date(2025, time.June, 2, 0, 0, 0, 0, time.UTC)}

func TestStepsAreCutAtThePeriodsEnds(t *testing.T) {
	for _, anchor := range []time.Duration{-255 * time.Minute, 45 * time.Minute} {
		steps := june.Steps(june.Start.Add(anchor), time.Hour)
		_, firstEnd := steps.Span(0)
		lastStart, lastEnd := steps.Span(steps.Count - 1)
		if steps.Count != 25 || firstEnd != 2700 || lastEnd-lastStart != 900 || steps.At(2699) != 0 || steps.At(2700) != 1 || steps.At(1e30) != 24 {
			t.Errorf("anchored at %v: %+v", anchor, steps)
		}
	}
}

func TestArrivingTasks(t *testing.T) {
	at := func(s time.Duration) time.Time { return june.Start.Add(s * time.Second) }
	source := datasets.Tasks{FromLog: true, List: []datasets.Task{
		{ID: "early", Arrival: at(-1)}, {ID: "in", Arrival: at(10), WorkS: 5, Nodes: 2}, {ID: "next day", Arrival: at(86400)},
	}}
	var note string
	tell := func(format string, args ...any) { note = fmt.Sprintf(format, args...) }
	got := june.Arriving(source, time.Minute, tell)
	if !slices.Equal(got.IDs, []string{"in"}) || got.Tasks[0] != (Task{Arrival: 10, Deadline: 75, Work: 5, Nodes: 2}) || !strings.HasSuffix(note, "params.slack, which is 1m") {
		t.Errorf("got %+v, and the note %q", got, note)
	}
	source.List = source.List[2:]
	if june.Arriving(source, 0, tell); !strings.Contains(note, "the tasks arrive from 2025-06-02") {
		t.Errorf("the note is %q", note)
	}
}

func TestReleasesAreAStableSort(t *testing.T) {
	const window = 5 * time.Second
	r := rng.New(1, "releases")
	for range 200 {
		var all []Task
		var got, want []Release
		for arrival := 0.0; r.IntN(30) > 0; arrival += float64(r.IntN(3)) {
			task := Task{Arrival: arrival, Kind: datasets.TaskKind(r.IntN(3))}
			all, want = append(all, task), append(want, Release{len(all), task.EarliestStart(window)})
		}
		slices.SortStableFunc(want, func(a, b Release) int { return cmp.Compare(a.At, b.At) })
		releases := ByEarliestStart(all, window)
		for next, ok := releases.Next(); ok; next, ok = releases.Next() {
			got = append(got, next)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
