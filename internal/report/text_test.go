package report_test

import (
	"encoding/csv"
	"html"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
)

func TestClosingTable(t *testing.T) {
	// The half-widths are 4.303 × sd / √3, and t = 60 / (5 / √3) on 2 degrees of freedom.
	const want = `policy  energy_j  ±95%  vs plain      p  delay_s  from bound
plain        120    25                         1      200.0%
half *        60    12    -50.0%  0.002        2       50.0%

* lowest energy_j. Means over 3 seeds, each with its own instance. ±95%: half the width of Student's
t interval over those. vs plain: the paired difference in energy_j, as a share of plain's. p: paired
t test against plain, with Holm's correction. from bound: how far energy_j is from energy_bound_j,
as a share of that.

half has the lowest energy_j, 60 J: 50.0% below plain's 120 J (better on 3 of 3 seeds, p = 0.002),
and 50.0% from the bound. Percentages are of all the energy. half's price in delay_s is 2 s, against
1 s for plain.

Assumed, since the spec does not give them: noise = 10 J.
`
	if got := closing(t, run(t, pair+"seeds: 3")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct{ name, spec, want string }{
		{"one seed", pair, "half has the lowest energy_j, 55 J: 50.0% below plain's 110 J (one seed, so untested), and 37.5% from the bound."},
		{"one policy", "policies: [plain]", "plain reaches energy_j 110 J: 175.0% from the bound."},
		{"the baseline is best", pair + "baseline: half\nseeds: 3", "half has the lowest energy_j, 60 J: 50.0% below plain's 120 J (better on 3 of 3 seeds, p = 0.002)"},
		{"a tie", "policies: [plain, {name: twin, use: plain}]", "plain and twin tie for the lowest energy_j, 110"},
		{"a near tie", "policies: [plain, " + half + ", {name: near, use: plain, params: {scale: 0.5, load: 0.01}}]", "55.0 J (with near within 0.1% of it)"},
		{"not significant", "seeds: 3\npolicies: [plain, {name: flat, use: plain, params: {noise: 0, load: 15}}]", "(better on 2 of 3 seeds, p = 0.478, not significant)"},
		{"seeds have no effect", pair + "seeds: 3\nparams: {noise: 0}", "(no significance is claimed: seeds have no effect)"},
		{"at the bound", "policies: [plain, {name: ideal, use: plain, params: {load: -70}}]", "and at the bound."},
		{"a baseline of zero", "params: {load: -110}\npolicies: [plain, {name: less, use: plain, params: {load: -115}}]", "-5 J: 5 J below plain's 0 J"},
		{
			"failing on the hard seed is no win", "seeds: 3\npolicies: [plain, {name: frail, use: plain, params: {fail: 3, load: 1}}]",
			"plain has the lowest energy_j, 120 J: 0.86% below frail on the trials that both finished (no significance is claimed: 1 of 3 seeds failed",
		},
		{"the baseline failed", "policies: [{name: plain, params: {fail: 1}}, " + half + "]", "half reaches energy_j 55"},
		{"all failed", pair + "params: {fail: 1}", "Every trial failed or was infeasible"},
		{"the first metric is null", pair + "params: {void: true}", "plain has the lowest delay_s, 1 s: 50.0% below half"},
		{"a sweep", pair + "seeds: 3\nsweep: {params.load: [0, 40]}", "at both points; its mean over the points is 70 J: 50.0% below plain's 140 J (significantly better at both points), and 75.0% from the bound."},
		{"a sweep that the baseline wins", pair + "baseline: half\nseeds: 3\nsweep: {params.load: [0, 40]}", "50.0% below plain's 140 J (significantly better at both points)"},
		{"a split sweep", "policies: [plain, {name: fixed, use: plain, params: {load: 5}}]\nsweep: {params.load: [0, 10, 20]}", "fixed has the lowest energy_j at 2 of 3 points"},
		{"a sweep of one policy", "policies: [plain]\nsweep: {params.wait: [8h, 30m, 4h]}", "plain has its lowest energy_j, 110.5 J, at wait = 30m; its worst is 118.0 J, at wait = 8h."},
		{"many policies", "policies: [plain" + variants(20) + "]", "v19 has the lowest energy_j, 90"},
	} {
		t.Run(c.name, func(t *testing.T) {
			folder := run(t, c.spec)
			expect(t, closing(t, folder), c.want)
			expect(t, html.UnescapeString(page(t, folder)), c.want)
			expect(t, table(t, folder, "latex"), c.want)
		})
	}
}

func TestLargeSweepIsSummedUp(t *testing.T) {
	folder := run(t, pair+"detail: none\nsweep: {params.load: {from: 0, to: 100, step: 1}, params.label: [a, b, c]}")
	text := closing(t, folder)
	expect(t, text, "plain 0 160 1 300.0%", "half * 303 80 -50.0% -50.0% to -50.0% 2 100.0%", "303 points", "--format markdown")
	if lines := strings.Count(text, "\n"); lines > 16 {
		t.Errorf("the closing table has %d lines", lines)
	}
	if rows := strings.Count(table(t, folder, "markdown"), "|\n"); rows != 2+606 {
		t.Errorf("the Markdown table has %d lines, and not every point", rows)
	}
	expect(t, page(t, folder), "These are 200 of the 303 points", "Along params.load", "Held at load = 50.", "kept no schedules")
}

func TestFormatsEscapeNames(t *testing.T) {
	folder := run(t, awkwardSpec)
	expect(t, table(t, folder, "markdown"), `| 4h | **=&lt;b&gt;&amp;"\_%\|\\** | 3 of 3 | 62 | 12 | -50.0% | -62 | 12 | 3/0/0 | 0.002 |`)
	expect(t, table(t, folder, "latex"), `& 4h & \textbf{=\textless{}b\textgreater{}\&"\_\%\textbar{}\textbackslash{}} & 3 of 3 & 62 & 12 & $-$50.0\% &`)
	rows, err := csv.NewReader(strings.NewReader(table(t, folder, "csv"))).ReadAll()
	check(t, err)
	if len(rows) != 1+18 {
		t.Fatalf("the CSV table has %d rows", len(rows))
	}
	for column, want := range map[string]string{
		"label": "'" + awkward, "wait_s": "14400", "policy": "'" + awkward, "best": "true", "energy_j": "62", "diff": "-62",
		"diff_share": "-0.5", "wins": "3", "bound_gap": "0.55", "delay_s": "2", "note": "",
	} {
		if got := rows[5][slices.Index(rows[0], column)]; got != want {
			t.Errorf("%s is %q, want %q", column, got, want)
		}
	}
}

func TestWrongFolders(t *testing.T) {
	edit := func(name string, change func([]byte) []byte) func(string) error {
		return func(folder string) error {
			data, err := os.ReadFile(filepath.Join(folder, name))
			check(t, err)
			return os.WriteFile(filepath.Join(folder, name), change(data), 0o600)
		}
	}
	replace := func(old, with string) func(string) error {
		return edit(results.ManifestFile, func(data []byte) []byte { return []byte(strings.Replace(string(data), old, with, 1)) })
	}
	whole := run(t, pair)
	for _, c := range []struct {
		name  string
		spoil func(folder string) error
		want  string
	}{
		{"no manifest", func(f string) error { return os.Remove(filepath.Join(f, results.ManifestFile)) }, "is not a results folder"},
		{"csv", func(f string) error { return results.Convert(f, "csv") }, "are .csv files, and a report is built from Parquet"},
		{"arrow", func(f string) error { return results.Convert(f, "arrow") }, "are .arrow files"},
		{"no summary", func(f string) error { return os.Remove(filepath.Join(f, "summary.parquet")) }, "summary.parquet"},
		{"cut short", edit("summary.parquet", func(data []byte) []byte { return data[:len(data)/2] }), "summary.parquet"},
		{"overwritten", edit("summary.parquet", func(data []byte) []byte { clear(data[4:900]); return data }), "summary.parquet"},
		{"renamed policy", replace(`"half"`, `"other"`), "manifest.json is damaged"},
		{"no baseline", replace(`"baseline": "plain"`, `"baseline": "x"`), "manifest.json is damaged"},
	} {
		t.Run(c.name, func(t *testing.T) {
			folder := t.TempDir()
			check(t, os.CopyFS(folder, os.DirFS(whole)))
			check(t, c.spoil(folder))
			for _, err := range []error{report.WritePage(folder), report.WriteText(io.Discard, folder), report.WriteTable(io.Discard, folder, "csv")} {
				if err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
			}
		})
	}
}

func TestTheTextTakesColumns(t *testing.T) {
	var out strings.Builder
	check(t, report.WriteText(&out, run(t, pair), "delay_s"))
	if header, _, _ := strings.Cut(out.String(), "\n"); !slices.Equal(strings.Fields(header), []string{"policy", "delay_s"}) {
		t.Errorf("got:\n%s", &out)
	}
}
