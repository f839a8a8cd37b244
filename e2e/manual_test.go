//go:build unix

package e2e

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/testenv"
)

// These pages need servers, and are followed by the tests that have those.
const clusterPage, cloudPage = "docs/cluster.md", "docs/openstack.md"

func sets(values ...string) (args []string) {
	for _, value := range values {
		args = append(args, "--set", value)
	}
	return args
}

// smallerExamples cuts down the examples that take more than a few seconds.
func smallerExamples() map[string][]string {
	return map[string][]string{
		"run examples/forecast.yaml":     sets("params.batches=20", "params.windows=3"),
		"run examples/grid.yaml":         sets("seeds=1", "params.search_steps=10000"),
		"run examples/placement.yaml":    sets("seeds=1", "params.energy_price=0.09", "inputs.load.generate.vms=6"),
		"run examples/rightsize.yaml":    sets("seeds=2"),
		"run examples/papers/solar.yaml": sets("seeds=1", "params.forecast.batches=5", "params.forecast.samples=10", "params.forward_window=8h"),
	}
}

// preparations give each page's reader what it supposes them to have.
var preparations = map[string]func(*reader){
	"docs/durability.md": func(r *reader) { r.added["run solar.yaml"] = sets("params.forecast.batches=20") },
	"docs/inputs.md": func(r *reader) {
		needSolver(r)
		r.study = "carbon"
		r.writeHours("plant.csv", "timestamp,power_w", "2025-01-01", 80, sun)
		r.writeHours("meter.csv", "Zeit,Verbrauch [W]", "2025-01-01", 80, wave)
		r.writeHours("DE_2022_hourly.csv", "Datetime (UTC),Carbon Intensity gCO2eq/kWh (LCA)", "2022-01-01", 80, wave)
	},
	"docs/operators.md": func(r *reader) {
		needSolver(r)
		r.writeHours("solar.csv", "timestamp,power_w", "2025-05-10", 120, sun)
		r.writeHours("carbon.csv", "timestamp,g/kWh", "2025-05-10", 120, wave)
		r.write("charge", "0.5\n")
		r.must(os.WriteFile(r.path("export-files.sh"), []byte("#!/bin/sh\n"), 0o755))
		r.replace("/srv/site", ".")
		briefly := sets("params.forecast.batches=5", "params.forecast.samples=10")
		r.added["run site.yaml"] = append(sets("params.days=3"), briefly...)
		r.added["plan site.yaml"] = append([]string{"--now", "2025-06-02T18:00"}, briefly...)
	},
	"docs/papers.md":         func(r *reader) { r.writeHours("plant.csv", "timestamp,power_w", "2025-05-01", 20, sun) },
	"docs/own-policies.md":   func(r *reader) { needPython(r) },
	"docs/studies/carbon.md": func(r *reader) { needSolver(r); r.under = "inputs." },
	"docs/studies/dag.md": func(r *reader) {
		for _, b := range blocksOf(r.text) {
			if b.language == "json" {
				r.write("workflows/a.json", b.text)
			}
		}
	},
	"docs/studies/placement.md": func(r *reader) {
		r.under = "params."
		r.write("specpower.csv", "server,watts_at_0,watts_at_50,watts_at_100\nML110 G4,80,100,120\n")
	},
}

func needSolver(tb testing.TB) { testenv.Program(tb, "highs", "cbc") }

func sun(at time.Time) float64 {
	return max(0, -math.Cos(float64(at.Hour())*math.Pi/12)) * float64(4000+at.Day()%5*3000)
}

func wave(at time.Time) float64 { return 300 + 100*math.Sin(float64(at.Unix())/15000) }

func (s *site) writeHours(name, header, firstDay string, days int, value func(time.Time) float64) {
	at, err := time.Parse(time.DateOnly, firstDay)
	s.must(err)
	text := []string{header}
	for end := at.AddDate(0, 0, days); at.Before(end); at = at.Add(time.Hour) {
		text = append(text, fmt.Sprintf("%s,%.0f", at.Format(time.RFC3339), value(at)))
	}
	s.write(name, strings.Join(text, "\n")+"\n")
}

// TestManual follows every page, and runs what init prints for every study. They share
// a state folder, so that what several of them run is computed once.
func TestManual(t *testing.T) {
	t.Parallel()
	shared := newSite(t)
	shared.serve()
	pages, err := manualPages()
	shared.must(err)
	for _, page := range pages {
		if page == clusterPage || page == cloudPage {
			continue
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			r := newReader(t, page)
			// A page that manages runs must find only its own.
			if !strings.Contains(r.text, "\nstarter prune") {
				r.home = shared.home
			}
			if prepare := preparations[page]; prepare != nil {
				prepare(r)
			}
			r.follow()
		})
	}
	for _, study := range studies.All.Names() {
		t.Run("init "+study, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			if s.home = shared.home; study == "carbon" {
				needSolver(t)
			}
			s.write("spec.yaml", s.run(0, "init", study).stdout.String())
			done := s.run(0, "run", "spec.yaml", "--out", "out", "--json").outcome()
			equal(t, "trials that are ok", strings.Count(strings.Join(column(s, done.Out, "trials", "status"), " "), "ok"), max(1, done.Trials))
			equal(t, "the report has a picture", strings.Contains(s.read("out/report.html"), "<svg"), true)
		})
	}
	t.Run("real plant", func(t *testing.T) {
		t.Parallel()
		r := newReader(t, "docs/papers.md")
		r.home = shared.home
		r.must(os.Symlink(testenv.Data(t, "solar/plain/plant1_mexico_city.csv"), r.path("plant.csv")))
		r.follow()
	})
}

// TestManualFaultsAreFound shows that the checks can fail.
func TestManualFaultsAreFound(t *testing.T) {
	t.Parallel()
	r := newReader(t, "README.md")
	r.shell = r.newShell(r.dir, r.execute)
	for _, script := range []string{
		"frobnicate",
		"starter init sloar | cat",
		"starter datasets show --address elsewhere:7233",
		"bin/worker --tls",
		"go test ./absent",
		"go test ./e2e -run Absent",
		"go test ./e2e -bench 'Sweep|Absent'",
		"go test ./docs -kills 3",
		"go test ./e2e -timeout soon",
		"go run ./bench/speed -absent",
		"go run ./config",
		"go generate ./config",
		"conda install -c conda-forge hihgs",
		"scripts/devcloud start folder",
		"scripts/devcloud up",
		".ci/run lint absent",
	} {
		if r.take(block{language: "sh", text: script}) == nil {
			t.Errorf("%s passed", script)
		}
	}
	for _, b := range []block{{language: "console", text: "$ starter --version\nversion 0"}, {language: "text", text: "starter list"}, {language: "bash"}} {
		if r.take(b) == nil {
			t.Errorf("%+v passed", b)
		}
	}
	if r.checkSpan("--absent") == nil {
		t.Error("--absent passed")
	}
}
