package outside_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// probe returns what testdata/probe.py logs in a trial of a study's spec in testdata.
func probe(t *testing.T, name, mode string, sets ...string) string {
	t.Helper()
	t.Chdir(filepath.Join(testenv.Root(), "internal", "outside", "testdata"))
	spec, err := os.ReadFile(name + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "log")
	policies := fmt.Sprintf("policies=[{name: probe, command: [%q, probe.py, %s, %q]}]", testenv.Program(t, "python3"), mode, path)
	trial := studytest.Attempt(t, studies.All.Find(name), string(spec), append(sets, policies)...).Trials[0]
	log, err := os.ReadFile(path)
	if err != nil || trial.Status == study.StatusFailed {
		t.Fatal(name, trial.Error, err)
	}
	return string(log)
}

func TestAPlainProgramGetsTheBytesThatTheFirstReleaseSent(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the digests are those of amd64")
	}
	for name, want := range map[string]string{
		"solar": "20b632dbea789569", "carbon": "41ab5e03ebbc0a59", "grid": "3b521be4ad1fdc30", "dag": "f8dea03417b27ccc", "placement": "2abeee1617057864",
	} {
		if lines := probe(t, name, "lines"); fmt.Sprintf("%.8x", sha256.Sum256([]byte(lines))) != want {
			t.Errorf("the %s study now sends\n%.3000s", name, lines)
		}
	}
}

func TestEditsGiveTheSameViewAsWholeLists(t *testing.T) {
	for name, sets := range map[string][]string{
		"solar":     {"params.days=2", "params.forward_window=2h", "inputs.tasks={generate: {per_day: 150, work_s: 1200}}"},
		"carbon":    {"inputs.solar=builtin:greensboro", "params.forecast.model=seasonal-naive", "inputs.tasks={generate: {per_day: 40, work_s: 600}}"},
		"grid":      {"inputs.resources={generate: {count: 6, churn: 0.5, stay_s: 200}}", "inputs.jobs.generate.count=80", "inputs.jobs.generate.max_memory_gb=0", "inputs.jobs.generate.max_trust=0"},
		"placement": nil,
		"cluster":   nil,
	} {
		whole, edited := strings.Split(probe(t, name, "plain", sets...), "\n"), strings.Split(probe(t, name, "class", sets...), "\n")
		if t.Log(name, len(whole), "views"); len(whole) != len(edited) || len(whole) < 4 {
			t.Fatalf("%s: %d views against %d", name, len(edited), len(whole))
		}
		for i := range whole {
			if whole[i] != edited[i] {
				t.Fatalf("%s: view %d is\n%s\nand should be\n%s", name, i, edited[i], whole[i])
			}
		}
	}
}

func TestACarbonOutlookMayPassAWeek(t *testing.T) {
	const program = `from wattflow import Policy
class Far(Policy):
    def on_start(self, site): return {"outlook_steps": 30 * 24}
    def on_battery(self, view): return {"charge_w": 0}
    def on_tasks(self, view):
        self.report(steps=len(view["outlook"]), top=max(step["price"] for step in view["outlook"][-24:]))
        return {"runs": [{"id": t["id"], "start_s": t["arrival_s"], "end_s": t["arrival_s"] + t["work_s"]} for t in view["tasks"]]}
Far().run()`
	t.Chdir("testdata")
	spec, err := os.ReadFile("carbon.yaml")
	if err != nil {
		t.Fatal(err)
	}
	policies := fmt.Sprintf("policies=[{name: far, command: [%q, %s]}]", testenv.Program(t, "python3"), studytest.File(t, "far.py", program))
	if got := studytest.Run(t, studies.All.Find("carbon"), string(spec), policies)[0].Metrics; got["own_steps"] != 720 || math.Abs(got["own_top"]-0.3) > 1e-9 {
		t.Errorf("got %v", got)
	}
}

func TestOwnNumbers(t *testing.T) {
	answering := func(own ...string) studytest.Trial {
		answers := []string{`{"starts_early": false}`}
		for _, numbers := range own {
			answers = append(answers, `{"admit": false, "own": `+numbers+"}")
		}
		return studytest.Attempt(t, studies.All.Find("solar"), "study: solar\ninputs: {solar: builtin:greensboro, tasks: testdata/solar-tasks.csv}\n"+
			"params: {start: 2025-03-01, forecast: {model: oracle}}\npolicies: ["+studytest.Parrot(t, answers...)+"]").Trials[0]
	}
	got := answering(`{"once": 1, "last": 1, "gone": 1}`, `{"last": -2.5e3, "gone": null}`, "null").Metrics
	if got["own_once"] != 1 || got["own_last"] != -2500 || !math.IsNaN(got["own_gone"]) {
		t.Errorf("got %v", got)
	}
	many := func(prefix string) string {
		var fields []string
		for i := range 20 {
			fields = append(fields, fmt.Sprintf(`"%s%d": 0`, prefix, i))
		}
		return "{" + strings.Join(fields, ",") + "}"
	}
	for want, own := range map[string][]string{
		`answer to "offer", "own" must be an object`: {"3"},
		`"a b" in "own" is not a name`:               {`{"a b": 1}`},
		`"" in "own" is not a name`:                  {`{"": 1}`},
		`"n" in "own" is "3", and must be a finite`:  {`{"n": "3"}`},
		`"n" in "own" is 1e999`:                      {`{"n": 1e999}`},
		`unknown field "admitt"`:                     {`{}, "admitt": 1`},
		"a trial may report 32":                      {many("a"), many("b")},
	} {
		studytest.WantEnd(t, answering(own...), study.StatusFailed, want)
	}
}

func TestTheLentPackageStaysOutOfAProgramsWay(t *testing.T) {
	t.Chdir("testdata")
	failure := func(code string) string {
		spec, err := os.ReadFile("grid.yaml")
		if err != nil {
			t.Fatal(err)
		}
		policies := fmt.Sprintf("policies=[{name: mine, command: [%q, -c, %q]}]", testenv.Program(t, "python3"), code)
		return studytest.Attempt(t, studies.All.Find("grid"), string(spec), policies).Trials[0].Error
	}
	t.Setenv("PYTHONPATH", "")
	const lacksAMethod = "import wattflow; wattflow.Policy().run()"
	if first, second := failure(lacksAMethod), failure(lacksAMethod); first != second || !strings.Contains(first, "on_dispatch") {
		t.Errorf("one failure gave\n%s\nand then\n%s", first, second)
	}
	mine := t.TempDir()
	if err := os.WriteFile(filepath.Join(mine, "wattflow.py"), []byte("owner = 'the user'"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PYTHONPATH", mine)
	if got := failure("import os, sys, wattflow; sys.exit(f'{wattflow.owner} {os.listdir()}')"); !strings.HasSuffix(strings.TrimSpace(got), "the user []") {
		t.Errorf("got %s", got)
	}
}
