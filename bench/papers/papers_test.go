package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/testenv"
)

func TestVerdicts(t *testing.T) {
	for _, test := range []struct {
		name           string
		target, weaker span
		ours           values
		want           verdict
	}{
		{"surely on target", atLeast(20), above(0), values{24, 25, 26}, holds},
		{"exactly on target", atLeast(20), above(0), values{20, 20}, holds},
		{"on target, but unsure", atLeast(20), above(0), values{20, 25, 30}, holdsInPart},
		{"on target, but not told from none", atLeast(20), above(0), values{1, 25, 49}, doesNotHold},
		{"one seed is never sure", atLeast(20), above(0), values{25}, doesNotHold},
		{"a smaller effect", atLeast(20), above(0), values{9, 10, 11}, holdsInPart},
		{"a smaller effect, and no weaker form", atLeast(20), span{}, values{9, 10, 11}, doesNotHold},
		{"noise that reaches the target", atLeast(20), above(0), values{-20, 1, 22}, doesNotHold},
		{"no effect", above(0), span{}, values{0, 0}, doesNotHold},
		{"the opposite effect", atLeast(20), above(0), values{-9, -10, -11}, doesNotHold},
		{"a low error", atMost(0.55), below(1), values{0.4, 0.41, 0.42}, holds},
		{"past a range", between(7, 9), between(4, 12), values{16, 16}, doesNotHold},
		{"no trials", above(0), span{}, nil, notMeasured},
		{"a seed with no value", above(0), span{}, values{1, 1, math.NaN()}, notMeasured},
	} {
		if got := (claim{target: test.target, weaker: test.weaker, ours: test.ours}).verdict(); got != test.want {
			t.Errorf("%s: %q, want %q", test.name, got, test.want)
		}
	}
}

func TestFiguresArePairedBySeed(t *testing.T) {
	base := values{10, 100, 1000}
	// Student's t with 2 degrees of freedom is 4.303, and the gains are 10%, 20% and 30%.
	if got := percent.interval(values{11, 120, 1300}.gain(base)); got != "20.0 ± 24.8%" {
		t.Errorf("the gain is %s", got)
	}
	if got := (values{1, 2}).gain(base); got != nil {
		t.Errorf("unlike seeds gave %v", got)
	}
}

func TestCurvesAreRead(t *testing.T) {
	var rows trials
	for i, used := range []float64{0.5, 0.899, 0.9, 0.8} {
		x := float64(i + 1)
		rows = append(rows, map[string]any{"policy": "p", windowKey: x, utilisation: used,
			"inputs.jobs.generate.count": x, "mean_completion_s": 3 * x * x})
	}
	if got := (workload{trials: rows}).bestWindow("p"); !slices.Equal(got, values{2}) {
		t.Errorf("the best window is %v, want 2", got)
	}
	if got := ratio.mean(growthExponent(rows, "p")); got != "2.00" {
		t.Errorf("a square grows with the power %s", got)
	}
}

func TestRewriteKeepsTheProse(t *testing.T) {
	got, err := rewrite("a\n<!-- begin x -->\nold\n<!-- end x -->\nb\n", map[string]string{"x": "new\n"})
	if want := "a\n<!-- begin x -->\n\nnew\n\n<!-- end x -->\nb\n"; got != want || err != nil {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	if _, err := rewrite("<!-- begin x -->", map[string]string{"x": ""}); err == nil {
		t.Error("a block with no end was accepted")
	}
}

func TestMissingTrialsGiveNoVerdict(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "papers.md"))
	if err != nil {
		t.Fatal(err)
	}
	text, err := rewrite(string(page), blocks(nil))
	if err != nil {
		t.Fatal(err)
	}
	if measured := strings.Count(text, "** |\n") - strings.Count(text, "**not measured** |\n"); measured != 0 {
		t.Errorf("%d claims were judged with no trials", measured)
	}
}

func TestSpecsAreValid(t *testing.T) {
	t.Chdir(testenv.Root())
	unused, err := filepath.Glob(filepath.Join("examples", "papers", "*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range experiments {
		unused = slices.DeleteFunc(unused, func(path string) bool { return path == e.path() })
		spec, err := config.Load(e.path(), e.sets, studies.All)
		if err == nil {
			_, err = spec.ReadInputs(t.Context(), new(study.Memo), config.AnyTools)
		}
		if err != nil {
			t.Errorf("%s: %v", e.name, err)
		}
	}
	if len(unused) > 0 {
		t.Errorf("no experiment runs %v", unused)
	}
}
