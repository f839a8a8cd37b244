//go:build unix

package manual

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/testenv"
)

// These pages need servers of their own. TestCluster, in e2e, follows the first.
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
var preparations = map[string]func(*Reader){
	"docs/durability.md": func(r *Reader) { r.Added["run solar.yaml"] = sets("params.forecast.batches=20") },
	"docs/inputs.md": func(r *Reader) {
		r.study = "carbon"
		r.writeHours("plant.csv", "timestamp,power_w", "2025-01-01", 80, sun)
		r.writeHours("meter.csv", "Zeit,Verbrauch [W]", "2025-01-01", 80, wave)
		r.writeHours("DE_2022_hourly.csv", "Datetime (UTC),Carbon Intensity gCO2eq/kWh (LCA)", "2022-01-01", 80, wave)
	},
	"docs/operators.md": func(r *Reader) {
		r.writeHours("carbon.csv", "timestamp,g/kWh", "2025-01-01", 10, wave)
		log := "JobID|Submit|Start|Elapsed|Timelimit|NNodes|User\n"
		for i := range 48 {
			submit := time.Date(2025, 1, 1, 3*i, 0, 0, 0, time.UTC).Unix()
			log += fmt.Sprintf("%d|%d|%d|02:00:00|04:00:00|%d|ada\n", i+1, submit, submit+60, 20+i)
		}
		r.write("sacct.txt", log)
	},
	// Its commands need a Slurm, so here they are only parsed. The tests of internal/steer run its spec.
	"docs/steering.md": func(r *Reader) {
		for _, command := range []string{"steer run", "steer status", "steer report"} {
			r.Added[command] = []string{"--help"}
		}
	},
	"docs/site-plan.md": func(r *Reader) {
		r.writeHours("solar.csv", "timestamp,power_w", "2025-05-10", 120, sun)
		r.writeHours("carbon.csv", "timestamp,g/kWh", "2025-05-10", 120, wave)
		r.write("charge", "0.5\n")
		r.must(os.WriteFile(r.Path("export-files.sh"), []byte("#!/bin/sh\n"), 0o755))
		r.Replace("/srv/site", ".")
		briefly := sets("params.forecast.batches=5", "params.forecast.samples=10")
		r.Added["run site.yaml"] = append(sets("params.days=3"), briefly...)
		r.Added["plan site.yaml"] = append([]string{"--now", "2025-06-02T18:00"}, briefly...)
	},
	"docs/papers.md":         func(r *Reader) { r.writeHours("plant.csv", "timestamp,power_w", "2025-05-01", 20, sun) },
	"docs/own-policies.md":   func(r *Reader) { testenv.Python(r) },
	"docs/studies/carbon.md": func(r *Reader) { r.under = "inputs." },
	"docs/studies/dag.md": func(r *Reader) {
		for _, b := range blocksOf(r.text) {
			if b.language == "json" {
				r.write("workflows/a.json", b.text)
			}
		}
	},
	"docs/studies/placement.md": func(r *Reader) {
		r.under = "params."
		r.write("specpower.csv", "server,watts_at_0,watts_at_50,watts_at_100\nML110 G4,80,100,120\n")
	},
}

func sun(at time.Time) float64 {
	return max(0, -math.Cos(float64(at.Hour())*math.Pi/12)) * float64(4000+at.Day()%5*3000)
}

func wave(at time.Time) float64 { return 300 + 100*math.Sin(float64(at.Unix())/15000) }

func (r *Reader) writeHours(name, header, firstDay string, days int, value func(time.Time) float64) {
	at, err := time.Parse(time.DateOnly, firstDay)
	r.must(err)
	text := []string{header}
	for end := at.AddDate(0, 0, days); at.Before(end); at = at.Add(time.Hour) {
		text = append(text, fmt.Sprintf("%s,%.0f", at.Format(time.RFC3339), value(at)))
	}
	r.write(name, strings.Join(text, "\n")+"\n")
}

// serve keeps an embedded server up for the rest of a test, and returns its state folder.
func serve(t *testing.T) string {
	r := NewReader(t, "README.md")
	cmd := r.command(testenv.Built(t, "starter"), "serve", "--json")
	cmd.Stderr = &r.output
	addresses, err := cmd.StdoutPipe()
	r.must(err)
	r.must(cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	if err := json.NewDecoder(addresses).Decode(new(any)); err != nil {
		t.Fatalf("%v: %s", err, &r.output)
	}
	return r.home
}

// TestManual follows every page, and runs what init prints for every study. They share
// a state folder, so that what several of them run is computed once.
func TestManual(t *testing.T) {
	t.Parallel()
	home, pages := serve(t), []string{"README.md"}
	if err := fs.WalkDir(os.DirFS(testenv.Root()), "docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" && path != clusterPage && path != cloudPage {
			pages = append(pages, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	open := func(t *testing.T, page string) *Reader {
		t.Parallel()
		r := NewReader(t, page)
		r.Added = smallerExamples()
		// A page that manages runs must find only its own.
		if !strings.Contains(r.text, "\nstarter prune") {
			r.home = home
		}
		return r
	}
	for _, page := range pages {
		t.Run(page, func(t *testing.T) {
			r := open(t, page)
			if prepare := preparations[page]; prepare != nil {
				prepare(r)
			}
			r.Follow()
		})
	}
	for _, study := range studies.All.Names() {
		t.Run("init "+study, func(t *testing.T) {
			r := open(t, "README.md")
			r.write("spec.yaml", r.starter("init", study))
			r.starter("run", "spec.yaml", "--out", "out") // a trial that is not ok makes it fail
			if report, err := os.ReadFile(r.Path("out/report.html")); !strings.Contains(string(report), "<svg") {
				t.Errorf("the report has no picture (%v)", err)
			}
		})
	}
	t.Run("real plant", func(t *testing.T) {
		r := open(t, "docs/papers.md")
		r.must(os.Symlink(testenv.Data(t, "solar/plain/plant1_mexico_city.csv"), r.Path("plant.csv")))
		r.Follow()
	})
}

func TestAWrongPageFails(t *testing.T) {
	t.Parallel()
	r := NewReader(t, "README.md")
	r.shell = r.newShell()
	for _, b := range []block{
		{language: "sh", text: "frobnicate"},
		{language: "sh", text: "starter init sloar | cat"},
		{language: "console", text: "$ starter --version\nversion 0"},
		{language: "bash"},
	} {
		if r.take(b) == nil {
			t.Errorf("%+v passed", b)
		}
	}
}
