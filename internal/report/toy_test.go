package report_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
)

// The toy study's energy is scale × (100 + load + wait in hours + noise × seed), and
// its bound is 40, so that every figure of a report can be worked out by hand.
type toyParams struct {
	Scale   float64       `param:"scale" default:"1" doc:"factor on the energy"`
	Noise   float64       `param:"noise" default:"10" doc:"energy that each seed adds"`
	Load    float64       `param:"load" default:"0" doc:"energy added"`
	Wait    time.Duration `param:"wait" default:"0s" doc:"energy added, by the hour"`
	Label   string        `param:"label" default:"a" doc:"names a lane"`
	Fail    int           `param:"fail" default:"0" doc:"the seed that fails"`
	Cheat   int           `param:"cheat" default:"0" doc:"the seed that is infeasible"`
	Null    bool          `param:"void" default:"false" doc:"whether the energy is null"`
	Steps   int           `param:"steps" default:"6" doc:"rows of detail"`
	Toll    float64       `param:"toll" default:"0" doc:"delay added"`
	Late    int           `param:"late" default:"0" doc:"tasks that are late"`
	Bound   float64       `param:"bound" default:"40" doc:"the bound"`
	Foresee bool          `param:"foresee" default:"false" doc:"whether the policy has hindsight"`
}

type toyMetrics struct {
	Energy float64 `col:"energy_j" doc:"energy" better:"lower" bound:"energy_bound_j"`
	Bound  float64 `col:"energy_bound_j" doc:"least energy"`
	Delay  float64 `col:"delay_s" doc:"delay" better:"lower"`
	Late   int     `col:"late_tasks" doc:"tasks that are late" better:"lower"`
}

type toyStep struct {
	Start time.Time `col:"start" doc:"start"`
	End   time.Time `col:"end" doc:"end"`
	Lane  string    `col:"lane" doc:"lane"`
	Host  int       `col:"host" doc:"host"`
	Power float64   `col:"power_w" doc:"power"`
	Spill float64   `col:"spill_w" doc:"power lost"`
}

type toyArgs struct {
	Params toyParams
	Seed   int64
}

var toySteps = study.NewTable[toyStep]("steps", "a row per day")

var toyStage = study.NewStage(study.Evaluate, "toy.evaluate", 1, func(env *study.Env, a toyArgs) (study.Verdict, error) {
	p := a.Params
	if int64(p.Fail) == a.Seed {
		return study.Verdict{}, errors.New("it broke on " + p.Label)
	}
	if int64(p.Cheat) == a.Seed {
		return study.Verdict{}, study.Infeasible("it cheated")
	}
	m := toyMetrics{p.Scale * (100 + p.Load + p.Wait.Hours() + p.Noise*float64(a.Seed)), p.Bound, 1/p.Scale + p.Toll, p.Late}
	if p.Null {
		m.Energy = math.NaN()
	}
	var steps []toyStep
	for i := 0; env.Detail() && i < p.Steps; i++ {
		start := time.Date(2025, 1, 28+i, 0, 0, 0, 0, time.UTC)
		wave := math.Sin(float64(i * i))
		steps = append(steps, toyStep{start, start.Add(20 * time.Hour), p.Label + fmt.Sprint(i%3), i % 5, m.Energy * (2 + wave), m.Energy * wave})
	}
	return study.Score(m, toySteps.Rows(steps)), nil
})

var toyLayers = []study.Layer{{Label: "used", Column: "power_w", Mark: study.Area}, {Label: "lost", Column: "spill_w", Tone: study.Pale}}

var toy = study.Define(study.Definition[struct{}, toyParams, toyMetrics]{
	Name: "toy", Policies: []study.PolicyInfo{{Name: "plain"}}, Headline: []string{"energy_j", "delay_s"}, Tables: []study.Schema{toySteps.Schema},
	Pictures: []study.Picture{
		{Kind: study.Lines, Title: "Lines", Table: "steps", X: "start", YLabel: "power (W)", Layers: toyLayers},
		{Kind: study.Bars, Title: "Savings", Table: "steps", X: "start", YLabel: "saving (W)", Layers: toyLayers, Saving: true, Together: true},
		{Kind: study.Bars, Title: "Bars", Table: "steps", X: "lane", YLabel: "power (W)", Layers: toyLayers},
		{Kind: study.Gantt, Title: "Gantt", Table: "steps", X: "start", End: "end", Y: "lane", Color: "lane"},
		{Kind: study.Heat, Title: "Heat", Table: "steps", X: "start", Y: "host", Color: "power_w"},
	},
	Graph: func(t study.Trial[struct{}, toyParams]) (study.Ref[study.Verdict], error) {
		last := toyStage.Of(toyArgs{*t.Params, t.Seed})
		if t.Params.Foresee {
			last = last.Foreseen()
		}
		return last.JudgedBy(func() study.Terms {
			return study.Terms{
				Objective: []string{"energy_j"}, Meaning: "all the energy", Price: []string{"delay_s"}, Tie: study.NearTie, Missed: "late_tasks",
				Defaults: []study.Default{{Key: "params.noise", Value: fmt.Sprint(t.Params.Noise, " J")}},
			}
		}), nil
	},
})

const (
	// With three seeds, plain's energies are 110, 120 and 130, and half's 55, 60 and 65.
	half = "{name: half, use: plain, params: {scale: 0.5}}"
	pair = "policies: [plain, " + half + "]\n"
	// awkward is a name that means something in HTML, Markdown, LaTeX and a spreadsheet.
	awkward     = `=<b>&"_%|\`
	awkwardSpec = "name: '" + awkward + "'\nseeds: 3\nparams: {label: '" + awkward + "'}\n" +
		"policies: [plain, {name: '" + awkward + "', use: plain, params: {scale: 0.5}}, {name: frail, use: plain, params: {fail: 2}}]\n" +
		"sweep: {params.label: ['" + awkward + "', '</svg><img src=x>'], params.wait: [0h, 4h, 8h]}\n"
)

func newRunner(tb testing.TB) *runner.Runner {
	tb.Helper()
	s, err := store.Open(tb.Context(), tb.TempDir())
	check(tb, err)
	return &runner.Runner{Reporter: report.Reporter{}, Store: s, Studies: append(study.Registry{toy}, studies.All...), Log: slog.New(slog.DiscardHandler)}
}

// submit stores a spec, which is of the toy study unless it names another.
func submit(tb testing.TB, r *runner.Runner, text string) runner.Run {
	tb.Helper()
	if !strings.Contains(text, "study:") {
		text += "\nstudy: toy\n"
	}
	path := filepath.Join(tb.TempDir(), "trial.yaml")
	check(tb, os.WriteFile(path, []byte(text), 0o600))
	spec, err := config.Load(path, nil, r.Studies)
	check(tb, err)
	job := runner.NewExperiment(spec)
	check(tb, job.Submit(tb.Context(), r.Store, spec.Files))
	return runner.Run{Experiment: job.ID, ID: job.ID}
}

// run returns the results folder of a spec.
func run(tb testing.TB, spec string) string {
	tb.Helper()
	return runOn(tb, newRunner(tb), spec)
}

func runOn(tb testing.TB, r *runner.Runner, spec string) string {
	tb.Helper()
	result, err := r.Publish(tb.Context(), submit(tb, r, spec), runner.Attempt{})
	check(tb, err)
	folder := tb.TempDir()
	check(tb, result.Download(tb.Context(), r.Store, folder))
	return folder
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func closing(tb testing.TB, folder string) string {
	tb.Helper()
	var out strings.Builder
	check(tb, report.WriteText(&out, folder))
	return out.String()
}

func table(tb testing.TB, folder, format string, columns ...string) string {
	tb.Helper()
	var out strings.Builder
	check(tb, report.WriteTable(&out, folder, format, columns...))
	return out.String()
}

// page returns report.html, which must be whole.
func page(tb testing.TB, folder string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(folder, results.ReportFile))
	check(tb, err)
	for _, fault := range []string{"could not be drawn", "NaN", "+Inf", "-Inf", "ZgotmplZ", "%!", "\x01", "\x02"} {
		if i := strings.Index(string(data), fault); i >= 0 {
			tb.Errorf("the page has %q", data[max(0, i-150):min(len(data), i+150)])
		}
	}
	return string(data)
}

// expect looks for each phrase in a text, however that is wrapped or aligned.
func expect(tb testing.TB, text string, phrases ...string) {
	tb.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if !strings.Contains(flat, phrase) {
			tb.Errorf("%q is not in\n%.3000s", phrase, text)
		}
	}
}
