package results

import (
	"fmt"
	"math"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
)

// run is a seed at a repeat point, with the cost of the baseline and of one other policy. NaN is a failure.
type run struct {
	repeatPoint int
	instance    byte
	base, other float64
}

func summarizeRuns(t *testing.T, repeats bool, runs []run) (described string) {
	folder := t.TempDir()
	w, err := NewWriter(folder, SummarySchema(nil))
	if err != nil {
		t.Fatal(err)
	}
	s := NewSummarizer(w, []string{"base", "other"}, 0, []study.Column{{Name: "cost", Better: "lower"}}, repeats)
	for _, r := range runs {
		byPolicy := [][]float64{{r.base}, {r.other}}
		if math.IsNaN(r.other) {
			byPolicy[1] = nil
		}
		s.Add(Run{RepeatPoint: r.repeatPoint, Instance: study.Key{r.instance}, ByPolicy: byPolicy})
	}
	s.EndPoint(nil)
	table, err := w.Close()
	if err == nil {
		err = ReadRows(folder, table, func(row Row) error {
			described = fmt.Sprintf("%d instances, n %s, mean %s, tested %t: %s", s.Instances(), row.Text("n"), row.Text("mean"), row.Text("p_value") != "", row.Text("note"))
			return nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return described
}

func TestWhatCountsAsAReplicate(t *testing.T) {
	for name, c := range map[string]struct {
		repeats bool
		runs    []run
		want    string
	}{
		"seeds draw the instance":   {true, []run{{0, 1, 9, 1}, {0, 2, 8, 3}, {1, 3, 7, 5}, {1, 4, 9, 7}}, "4 instances, n 4, mean 4, tested true: "},
		"seeds only train":          {true, []run{{0, 1, 9, 1}, {0, 1, 9, 3}, {1, 2, 7, 5}, {1, 2, 7, 7}}, "2 instances, n 2, mean 4, tested true: "},
		"seeds change no figure":    {true, []run{{0, 1, 9, 2}, {0, 2, 9, 2}, {1, 3, 7, 6}, {1, 4, 7, 6}}, "2 instances, n 2, mean 4, tested true: "},
		"seeds draw at some points": {true, []run{{0, 1, 9, 1}, {0, 2, 8, 3}, {1, 3, 7, 6}, {1, 3, 7, 6}}, "2 instances, n 2, mean 4, tested true: "},
		"one instance, no repeat":   {false, []run{{0, 1, 9, 1}, {0, 1, 9, 2}, {0, 1, 9, 3}}, "1 instances, n 3, mean 2, tested false: " + NoteOneInstance},
		"a seed failed": {true, []run{{0, 1, 9, 2}, {0, 1, 9, math.NaN()}, {1, 2, 7, 5}, {1, 2, 7, 7}},
			"2 instances, n 2, mean 4, tested false: 1 of 4 trials failed or are unfinished"},
	} {
		if got := summarizeRuns(t, c.repeats, c.runs); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
