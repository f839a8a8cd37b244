package stats_test

import (
	"encoding/json"
	"math"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// summarize writes the summary table of some values, by policy and then by seed,
// and reads its rows back. NaN stands for a failed trial. The first policy is the
// baseline, and lower is better.
func summarize(t *testing.T, values [][]float64, each func(policy int, row results.Row)) {
	t.Helper()
	folder := t.TempDir()
	writer, err := results.NewWriter(folder, results.SummarySchema(nil))
	if err != nil {
		t.Fatal(err)
	}
	names := make([]string, len(values))
	for p := range names {
		names[p] = strconv.Itoa(p)
	}
	summarizer := results.NewSummarizer(writer, names, 0, []study.Column{{Name: "cost", Better: "lower"}}, false)
	for seed := range values[0] {
		byPolicy := make([][]float64, len(values))
		for p := range values {
			if !math.IsNaN(values[p][seed]) {
				byPolicy[p] = values[p][seed : seed+1]
			}
		}
		summarizer.Add(results.Run{Instance: study.Key{byte(seed), byte(seed >> 8)}, ByPolicy: byPolicy})
	}
	summarizer.EndPoint(nil)
	table, err := writer.Close()
	policy := 0
	if err == nil {
		err = results.ReadRows(folder, table, func(row results.Row) error {
			each(policy, row)
			policy++
			return nil
		})
	}
	if err != nil || policy != len(values) {
		t.Fatalf("read %d rows of %d: %v", policy, len(values), err)
	}
}

// The reference comes from testdata/scipy_reference.py.
func TestSummaryAgreesWithSciPy(t *testing.T) {
	var reference struct {
		Experiments []struct {
			Values [][]float64
			Rows   []map[string]float64
		}
	}
	data, err := os.ReadFile("testdata/scipy_reference.json")
	if err == nil {
		err = json.Unmarshal(data, &reference)
	}
	if err != nil || len(reference.Experiments) == 0 {
		t.Fatalf("no reference: %v", err)
	}
	for _, e := range reference.Experiments {
		summarize(t, e.Values, func(policy int, row results.Row) {
			for column, want := range e.Rows[policy] {
				if got := row.Float(column); !scalar.EqualWithinRel(got, want, 1e-9) {
					t.Errorf("%d seeds, policy %d: %s is %v, and SciPy has %v", len(e.Values[0]), policy, column, got, want)
				}
			}
		})
	}
}

func TestSummaryClaimsNoSignificanceWithoutGrounds(t *testing.T) {
	failed := math.NaN()
	for note, values := range map[string][][]float64{
		"one seed gives no interval":                           {{5}, {1}},
		"seeds have no effect":                                 {{5, 5, 5}, {1, 1, 1}},
		"the difference is the same on every seed":             {{0.5, 0.6, 0.7}, {0.1, 0.2, 0.3}},
		"1 of 4 seeds failed or are unfinished":                {{50, 60, 70, 80}, {1, 12, 20, failed}},
		"1 of the baseline's 4 seeds failed or are unfinished": {{50, 60, 70, failed}, {1, 12, 20, 30}},
	} {
		summarize(t, values, func(policy int, row results.Row) {
			if policy == 1 && (row.Text("note") != note || row.Text("p_value") != "" || row.Text("p_holm") != "" || !(row.Float("diff") < 0)) {
				t.Errorf("want %q and no p-value; got %q, p %q and diff %q", note, row.Text("note"), row.Text("p_holm"), row.Text("diff"))
			}
		})
	}
}
