package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// step computes a backlog, and returns the run that it belongs to.
func (b *bench) step(run Run, plan Backlog) Run {
	run.Tools, run.Disposable, run.Tuning = plan.Tools, plan.Disposable, plan.Tuning
	plan.Work[3] = slices.Concat(plan.Work[2], plan.Work[3])
	for i, kind := range study.StoredKinds {
		must(b.Compute(b.Context(), run, Attempt{}, kind, plan.Work[i], func() bool { return false }))
	}
	return run
}

// tune does what the workflow does, and returns the results folder.
func (b *bench) tune(text string) (Result, string) {
	run := b.submit(text)
	run = b.step(run, must(b.LookUp(b.Context(), run, Attempt{})))
	for run.Tuning.More() {
		run = b.step(run, must(b.Propose(b.Context(), run, Attempt{})))
	}
	result, folder := must(b.Publish(b.Context(), run, Attempt{})), b.TempDir()
	must(0, result.Download(b.Context(), b.Store, folder))
	return result, folder
}

func tuningRows(folder string) []string {
	return rows(folder, "tuning", "point", "offset", "objective", "status")
}

func wantVerdict(t *testing.T, folder string, parts ...string) {
	t.Helper()
	verdict := must(report.Conclude(folder)).Verdict
	for _, part := range parts {
		if !strings.Contains(verdict, part) {
			t.Errorf("the verdict lacks %q: %s", part, verdict)
		}
	}
}

// With many digits, high misses by |offset + 0.05|, and an offset near −1 is infeasible.
const tuneHigh = head + "params: {digits: 9}\nseeds: 4\ntune: {policy: high, space: {params.offset: {from: -1, to: 1}}, "

func TestARaisedBudgetGoesOnAndGivesWhatOneRunWould(t *testing.T) {
	b := newBench(t)
	_, short := b.tune(tuneHigh + "budget: 10}")
	result, long := b.tune(tuneHigh + "budget: 20}")
	_, direct := newBench(t).tune(tuneHigh + "budget: 20}")
	if !slices.Equal(tuningRows(short), tuningRows(long)[:10]) || !slices.Equal(tuningRows(long), tuningRows(direct)) {
		t.Errorf("10 points, 20 after those, and 20 at once:\n%v\n%v\n%v", tuningRows(short), tuningRows(long), tuningRows(direct))
	}
	if computed := result.Stages[position(study.Schedule)].Computed; computed < 20 || computed > 22 || !result.Settled() {
		t.Errorf("10 more points on 2 seeds gave %+v", result)
	}
	tuning := must(results.ReadManifest(long)).Tuning
	if *tuning.Objective > 0.005 || tuning.Failed == 0 || !strings.HasPrefix(tuning.Entry, "{name: high, params: {offset: -0.0") {
		t.Errorf("the manifest has %+v", tuning)
	}
	if seeds := rows(long, "trials", "seed"); !slices.Equal(seeds, []string{"3", "3", "4", "4"}) {
		t.Errorf("the policies met on the seeds %v", seeds)
	}
	wantVerdict(t, long, "high was tuned over 20 points", "on seeds 1 and 2, against 0.05", "compared on seeds 3 and 4, which tuning did not see")
	page := string(must(os.ReadFile(filepath.Join(long, results.ReportFile))))
	if !strings.Contains(page, `aria-label="The progress of the search"`) || !strings.Contains(page, `aria-label="Each key&#39;s effect"`) {
		t.Error("the report lacks a picture of the search")
	}
}

func TestALimitHoldsOrIsSaidToBeBroken(t *testing.T) {
	b := newBench(t)
	_, folder := b.tune(tuneHigh + "budget: 16, limit: {metric: miss, min: 0.3}}")
	if got := *must(results.ReadManifest(folder)).Tuning.Objective; got < 0.3 || got > 0.33 {
		t.Errorf("the least miss of 0.3 or more is %v", got)
	}
	_, folder = b.tune(tuneHigh + "budget: 4, limit: {metric: guesses, max: 0}}")
	wantVerdict(t, folder, "No point had guesses at most 0")
}

func TestSeedsThatLeaveTheInstanceAreInSample(t *testing.T) {
	target := filepath.Join(t.TempDir(), "target")
	must(0, os.WriteFile(target, []byte("0.5"), 0o600))
	_, folder := newBench(t).tune(fmt.Sprintf("%sseeds: 4\ninputs: {target: %q}\ntune: {policy: high, space: {params.offset: [0, 1, -0.05]}}", head, target))
	wantVerdict(t, folder, "all 3 points of its space", "in-sample, since the seeds do not change the instance")
}

func TestAnUnfinishedSearchIsExportedAndAHopelessOneRefused(t *testing.T) {
	b := newBench(t)
	run, folder := b.submit(tuneHigh+"budget: 20}"), t.TempDir()
	run = b.step(run, must(b.LookUp(b.Context(), run, Attempt{})))
	must(0, b.ExportFinished(b.Context(), run, folder))
	wantVerdict(t, folder, "4 of 20 points so far")

	run = b.submit("study: toy\npolicies: [wild]\ntune: {policy: wild, space: {params.offset: [0, 0.5]}}")
	run = b.step(run, must(b.LookUp(b.Context(), run, Attempt{})))
	if _, err := b.Propose(b.Context(), run, Attempt{}); err == nil || !strings.Contains(err.Error(), "a guess is never negative") {
		t.Errorf("got %v", err)
	}
}

func TestAProgramsSearchGoesOnOnlyWhileItGivesTheSameFigures(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	// The program guesses its option x, with a first digit that it takes from a variable.
	const program = `read hello; echo '{"protocol": 1}'; read question; x=${hello##*'"x":'}; echo "0.$DIGIT${x%%[!0-9]*}"`
	spec := func(budget int) string {
		return fmt.Sprintf("study: toy\npolicies: [{name: mine, command: [sh, -c, %q]}]\ntune: {policy: mine, budget: %d, space: {policies.mine.options.x: {from: 100, to: 999}}}",
			program, budget)
	}
	b := newBench(t)
	b.AllowCommands = true
	for _, c := range []struct {
		digit          string
		budget, reused int
		note           string
	}{{"1", 6, 0, ""}, {"1", 8, 6, "going on"}, {"1", 10, 8, "going on"}, {"1", 10, 0, ""}, {"2", 12, 0, "other figures"}} {
		t.Setenv("DIGIT", c.digit)
		result, _ := b.tune(spec(c.budget))
		if got := result.Stages[position(study.Schedule)].Cached; got != c.reused || !strings.Contains(result.Tuning.Note, c.note) {
			t.Errorf("%+v: it reused %d schedules, and said %q", c, got, result.Tuning.Note)
		}
	}
}

func TestAPointThatHidesItsNumberOnASeedGetsNoScore(t *testing.T) {
	s := &search{metrics: []study.Column{{Name: "own_h"}}, Tuning: &config.Tuning{Metric: "own_h"}}
	var once stats.Sample
	once.Add(0.8)
	var p scoredPoint
	if s.settle(&p, nil, []stats.Sample{once}, 2); p.failure == nil || p.failure.Message != "own_h is null in 1 of 2 trials" {
		t.Errorf("the point is %+v", p)
	}
}
