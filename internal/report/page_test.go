package report_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/testenv"
)

const maxPageBytes = 5_000_000

var svgPattern = regexp.MustCompile(`(?s)<svg [^>]*aria-label="([^"]*)".*?</svg>`)

// pictures returns a page's SVG pictures by title, each of which must be an XML document.
func pictures(t *testing.T, page string) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, match := range svgPattern.FindAllStringSubmatch(page, -1) {
		found[html.UnescapeString(match[1])] = match[0]
		var err error
		for decoder := xml.NewDecoder(strings.NewReader(match[0])); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("the picture %q is not XML: %v", match[1], err)
		}
	}
	return found
}

func variants(n int) (list string) {
	for i := range n {
		list += fmt.Sprintf(", {name: v%d, use: plain, params: {load: %d}}", i, -1-i)
	}
	return list
}

func TestEveryStudyDrawsItsPictures(t *testing.T) {
	for name, spec := range map[string]string{
		"forecast":  "inputs: {series: 'builtin:greensboro'}\npolicies: [empirical, deepar]\nparams: {batches: 3, hidden: 4, samples: 10, history: 336h}",
		"solar":     "inputs: {solar: 'builtin:greensboro', tasks: {generate: {profile: ml, per_day: 50}}}\npolicies: [reactive, lazy]\nparams: {forecast: {model: empirical}}",
		"dag":       "inputs: {dags: {generate: {count: 2, tasks: 8}}}\npolicies: [traditional, ees]",
		"grid":      "inputs: {resources: 'builtin:paper-grid', jobs: {generate: {count: 20}}}\npolicies: [matrix, mct]",
		"placement": "inputs: {load: {generate: {vms: 4, days: 2}}}\npolicies: [first-fit, best-fit]",
		"cluster":   "inputs: {jobs: {generate: {per_day: 20}}, carbon: 'builtin:synthetic-carbon', price: 0.2}\npolicies: [backfill, best-window]\nparams: {days: 3}",
		"rightsize": "params: {preset: case-1}\npolicies: [static, kriging]",
		"carbon": "inputs: {solar: 'builtin:greensboro', carbon: 'builtin:synthetic-carbon', price: 0.2, tasks: {generate: {per_day: 5, slack: 9h}}}\n" +
			"policies: [immediate, best-window]\nparams: {start: 2025-02-27, days: 3, battery: {kwh: 1}, forecast: {model: empirical}}",
	} {
		t.Run(name, func(t *testing.T) {
			if name == "carbon" {
				testenv.Program(t, "highs", "cbc")
			}
			drawn, declared := pictures(t, page(t, run(t, "study: "+name+"\n"+spec))), studies.All.Find(name).Pictures
			for _, picture := range declared {
				if drawn[picture.Title] == "" {
					t.Errorf("%q is not drawn", picture.Title)
				}
			}
			if len(declared) == 0 {
				t.Error("the study has no pictures")
			}
		})
	}
}

func TestPageIsAFunctionOfTheTables(t *testing.T) {
	folder := run(t, awkwardSpec)
	first := page(t, folder)
	if page(t, run(t, awkwardSpec)) != first {
		t.Error("two runs gave different pages")
	}
	check(t, errors.Join(os.Remove(filepath.Join(folder, results.ReportFile)), os.Remove(filepath.Join(folder, "timings.parquet"))))
	check(t, report.WritePage(folder))
	if page(t, folder) != first {
		t.Error("the rebuilt page differs")
	}
	expect(t, first, "6 of 54 trials failed", "<b>frail</b>: 3 trials failed", "it broke on &lt;/svg&gt;", "wait = 4h.", "noise: 10")
}

func TestPicturesKeepColoursAndUnits(t *testing.T) {
	drawn := pictures(t, page(t, run(t, pair+"seeds: 3\nsweep: {params.wait: [0h, 4h, 8h]}")))
	const first, second = "#0072B2", "#E69F00"
	expect(t, drawn["Along params.wait"], ">wait (h)<", ">energy (J)<", ">bound<", first, second)
	expect(t, drawn["Lines"], ">time (UTC)<", ">power (W)<", ">30 Jan<", first, second)
	expect(t, drawn["Savings"], ">Jan 2025<", ">Feb 2025<", second)
	if strings.Contains(drawn["Savings"], first) {
		t.Error("the baseline has a saving over itself")
	}
}

func TestLongTrialsAreCutAndSaidToBe(t *testing.T) {
	text := page(t, run(t, pair+"params: {steps: 20000}"))
	expect(t, text, "too long to draw whole", "first 60 of 658 groups")
	if len(text) > maxPageBytes || len(pictures(t, text)) != 7 {
		t.Errorf("the page has %d bytes and %d pictures", len(text), len(pictures(t, text)))
	}
}

func TestOddFiguresAreDrawn(t *testing.T) {
	for _, params := range []string{
		"params: {steps: 1}", "params: {load: -110}", "params: {load: 1e300}", "params: {scale: 1e-300}", "params: {load: -1000}",
		"sweep: {params.load: [1, 10, 1000, 100]}", "sweep: {params.load: [1, 1.0000000001]}", "sweep: {params.load: [3]}",
		"sweep: {params.void: [true, false]}", "sweep: {params.fail: [0, 1, 2]}",
	} {
		if len(pictures(t, page(t, run(t, pair+params)))) < 3 {
			t.Errorf("%s: pictures are missing", params)
		}
	}
}

func TestPartialFolder(t *testing.T) {
	r := newRunner(t)
	unfinished := submit(t, r, pair+"seeds: 2\nsweep: {params.load: [0, 10, 20]}")
	export := func() string {
		folder := t.TempDir()
		check(t, r.ExportFinished(t.Context(), unfinished, folder))
		return folder
	}
	expect(t, page(t, export()), "No trial is finished")

	// A narrower experiment on the same store finishes the last point's first seed.
	_, err := r.Publish(t.Context(), submit(t, r, pair+"params: {load: 20}"), runner.Attempt{})
	check(t, err)
	folder := export()
	expect(t, closing(t, folder), "0 plain 0 of 2 -", "20 half * 1 of 2 65 - -50.0%")
	expect(t, page(t, folder), "Only 2 of 12 trials are finished.", "seed 1, at load = 20.", "no significance is claimed")
}

func TestAFaultyPictureLeavesTheRest(t *testing.T) {
	folder := run(t, pair)
	manifest, err := results.ReadManifest(folder)
	check(t, err)
	manifest.Pictures[0].X = "absent"
	check(t, errors.Join(manifest.Write(folder), report.WritePage(folder)))
	data, err := os.ReadFile(filepath.Join(folder, results.ReportFile))
	check(t, err)
	expect(t, string(data), "could not be drawn: the picture &#34;Lines&#34; needs a column &#34;absent&#34;", `aria-label="Gantt"`)
}

// BenchmarkPage builds the page of a small run, and of 100,000 trials.
func BenchmarkPage(b *testing.B) {
	for _, c := range []struct{ name, spec string }{
		{"small", "study: rightsize\npolicies: [static, kriging, best-probe, adaptive]\nseeds: 10\nsweep: {params.preset: [case-1, case-2]}"},
		{"large", "study: grid\npolicies: [matrix, mct]\ninputs: {resources: 'builtin:paper-grid', jobs: {generate: {count: 6}}}\n" +
			"sweep: {inputs.jobs.generate.work_s: {from: 1, to: 50000, step: 1}}"},
	} {
		b.Run(c.name, func(b *testing.B) {
			folder := run(b, c.spec)
			for b.Loop() {
				check(b, report.WritePage(folder))
			}
			size := len(page(b, folder))
			if b.ReportMetric(float64(size)/1e6, "MB"); size > maxPageBytes {
				b.Errorf("the page has %d bytes", size)
			}
		})
	}
}
