package config_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/spf13/pflag"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/testenv/toy"
)

const head = "study: toy\npolicies: [low, high]\n"

var studies = study.Registry{toy.Study}

func parse(text string, sets ...string) (*config.Spec, error) {
	return config.Parse("my.spec.yaml", []byte(text), sets, &param.Disk{}, studies)
}

func mustParse(t *testing.T, text string, sets ...string) *config.Spec {
	t.Helper()
	spec, err := parse(text, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestResolvedSpecHasEveryDefault(t *testing.T) {
	const want = `name: my.spec
study: toy
inputs:
  target: {}
policies:
  - low
  - name: My.Variant
    use: high
    params:
      digits: 3
baseline: low
seeds: 3
params:
  digits: 1
  wait: 1h30m
  loud: false
sweep:
  params.offset: [0, 1]
detail: all
`
	spec := mustParse(t, "study: toy\nseeds: [1, 2, 3]\npolicies: [low, {name: My.Variant, use: high, params: {digits: 3}}]",
		"params.wait=90m", "sweep.params.offset=[0, 1]")
	if string(spec.Resolved) != want {
		t.Errorf("got\n%s", spec.Resolved)
	}
	if again := mustParse(t, want); !bytes.Equal(again.Resolved, spec.Resolved) {
		t.Errorf("resolving it again gave\n%s", again.Resolved)
	}
}

func TestSweepsGiveTypedColumnsAndExactValues(t *testing.T) {
	spec := mustParse(t, head+`sweep:
  params.offset: {from: 0, to: 0.3, step: 0.1}
  params.wait: {from: 1h, to: 0s, step: -40m}
  params.digits: [2]
  params.loud: [true]`)
	var got []string
	for _, axis := range spec.Axes {
		got = append(got, axis.Column.Name+":"+string(axis.Column.Type))
	}
	for _, point := range []int{0, 1, spec.Points() - 1} {
		got = append(got, fmt.Sprint(spec.Cells(point)))
	}
	want := "offset:float wait_s:float digits:int loud:bool [0 3600 2 true] [0 1200 2 true] [0.3 1200 2 true]"
	if strings.Join(got, " ") != want || spec.Trials() != 16 {
		t.Errorf("got %d trials and %v", spec.Trials(), got)
	}
	if pinned := mustParse(t, head+"sweep: {params.offset: [1, 2]}", "params.offset=5"); pinned.Points() != 1 {
		t.Error("--set did not pin a swept key")
	}
	for set, points := range map[string]int{"params={offset: 5}": 1, "params={digits: 5}": 2} {
		if got := mustParse(t, head+"sweep: {params.offset: [1, 2]}", set).Points(); got != points {
			t.Errorf("--set %s leaves %d points", set, got)
		}
	}
	if _, err := parse(head+"sweep: {inputs.target: [{}]}", "inputs.target.path=x"); err == nil || !strings.Contains(err.Error(), "no effect") {
		t.Errorf("a --set that the sweep would undo gave %v", err)
	}
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil || os.WriteFile(name, []byte(content), 0o755) != nil {
			t.Fatal(name, err)
		}
	}
}

func TestOnlyAPathFromAFlagMayBeInTheWorkingFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{"sub/spec.yaml": head + "inputs: {target: number.txt}", "number.txt": "1"})
	for set, found := range map[string]bool{"seeds=2": false, "inputs.target=number.txt": true} {
		if _, err := config.Load(filepath.Join("sub", "spec.yaml"), []string{set}, studies); (err == nil) != found {
			t.Errorf("with --set %s the error is %v", set, err)
		}
	}
}

func TestAProgramThatRunsInPlaceStillCountsByItsContent(t *testing.T) {
	t.Chdir(t.TempDir())
	key := func(interpreter string) study.Key {
		writeFiles(t, map[string]string{".venv/pyvenv.cfg": "", ".venv/bin/python": interpreter})
		spec := mustParse(t, "study: toy\npolicies: [{name: mine, command: [.venv/bin/python]}]")
		if absolute, _ := filepath.Abs(".venv/bin/python"); !strings.Contains(string(spec.Resolved), absolute) {
			t.Errorf("a virtual environment's interpreter would be copied:\n%s", spec.Resolved)
		}
		return spec.Cursor(config.AnyTools).At(0).Last.Key
	}
	if before, after := key("one"), key("two"); before == after {
		t.Error("an edited program has the same key")
	}
}

func trialIDs(spec *config.Spec) (ids []string) {
	cursor := spec.Cursor(config.AnyTools)
	for number := range spec.Trials() {
		ids = append(ids, cursor.ID(cursor.At(number)))
	}
	return ids
}

func TestTrialIDsSurviveAWiderSweep(t *testing.T) {
	narrow := trialIDs(mustParse(t, head+"sweep: {params.wait: [1h], params.offset: [1, 2]}"))
	wide := trialIDs(mustParse(t, "study: toy\npolicies: [wild, high, low]\nseeds: 3\nsweep: {params.offset: [3, 2.0, 1], params.wait: [0s, 60m]}"))
	for _, id := range narrow {
		if !slices.Contains(wide, id) {
			t.Errorf("trial %s is not in the wider sweep", id)
		}
	}
	if slices.Sort(wide); len(slices.Compact(wide)) != 54 {
		t.Error("trials share an ID")
	}
}

func numbers(from, to int) (list string) {
	for n := from; n < to; n++ {
		list += fmt.Sprint(n, ", ")
	}
	return list
}

var wrongSpecs = []struct {
	text, want string
	// bySchema says that the JSON Schema can see the mistake too.
	bySchema bool
}{
	{"", "a spec is a map", true},
	{"study: tyo\npolicies: [low]", `line 1: study: unknown study "tyo"; did you mean "toy"?`, true},
	{"study: toy", `"policies" is required`, true},
	{"study: toy\npolicies: []", "the choices are low, high, wild", true},
	{"study: toy\npolicies:\n- low\n- hihg", `line 4: policies: unknown policy "hihg"; did you mean "high"?`, true},
	{"study: toy\npolicies: [low, low]", "listed twice", false},
	{"study: toy\npolicies: [{name: v, use: low, params: {digts: 1}}]", `did you mean "digits"?`, true},
	{"study: toy\npolicies: [{name: v, command: [python3, absent.py]}]", `no file at "absent.py"`, false},
	{head + "seed: 3", `line 3: unknown key "seed"; did you mean "seeds"?`, true},
	{head + "seeds: 0", "at least 1", true},
	{head + "seeds: [1, 1]", "seed 1 is given twice", false},
	{head + "baseline: wild", `line 3: baseline: "wild" is not among the policies`, false},
	{head + "detail: everything", "the choices are all, first-seed, none", true},
	{head + "params: {wait: 6}", "expected a duration", true},
	{head + "sweep: {offset: [1]}", `did you mean "params.offset"?`, true},
	{head + "sweep:\n  params.ofset: [1]", `line 4: params: unknown key "ofset"`, true},
	{head + "sweep: {params.digits: [1, 2.5]}", "expected a whole number", false},
	{head + "sweep: {params.digits: {from: 1, to: 9000, step: 0.5}}", "line 3: sweep.params.digits: expected a whole number", false},
	{head + "sweep: {params.offset: [" + numbers(0, 6) + "0.1O5, " + numbers(7, 1500) + "]}", "expected a number", false},
	{head + "sweep: {params.offset: [1, 1.0]}", "given twice", false},
	{head + "sweep: {params.offset: 1}", "expected a list", true},
	{head + "sweep: {params.offset: {from: 0, to: 1, step: 0}}", "never leads", false},
	{head + "sweep: {params.offset: {from: 0, to: 1e300, step: 1}}", "ten million", false},
	{head + "repeat: {offset: [1]}", `repeat: "offset" cannot be repeated`, true},
	{head + "repeat: {params.offset: 1}", "repeat.params.offset: expected a list", true},
	{head + "repeat: [1]", "repeat: expected a map", true},
	{head + "sweep: {params.offset: [1]}\nrepeat: {params.offset: [2]}", "line 4: repeat: params.offset is also swept", false},
	{head + "seeds: 1000\nrepeat: {params.offset: {from: 0, to: 5000, step: 1}}", "repeat: the spec asks for 10002000 trials", false},
	{head + "seeds: 1000\nsweep: {params.offset: {from: 0, to: 5000, step: 1}}", "10002000 trials, and the limit is ten million", false},
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range wrongSpecs {
		if _, err := parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave the error %v, want %q", c.text, err, c.want)
		}
	}
	if _, err := parse(head, "params.digits=x", "oops"); err == nil || strings.Count(err.Error(), "--set") != 2 {
		t.Errorf("wrong flags gave %v", err)
	}
}

func TestSchemaAgreesWithValidation(t *testing.T) {
	text, err := config.Schema(studies)
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err := compiler.AddResource("spec.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("spec.json")
	check := func(yaml string) error {
		root, _ := param.Parse("", []byte(yaml))
		asJSON, _ := json.Marshal(root)
		instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		return schema.Validate(instance)
	}
	for _, c := range wrongSpecs {
		if c.bySchema && check(c.text) == nil {
			t.Errorf("the schema accepts %q", c.text)
		}
	}
	right := "study: toy\npolicies: [low, {name: v, use: high, params: {wait: 1h30m}}, {name: p, command: [cat]}]\nseeds: 4\n" +
		"sweep: {params.offset: {from: 0, to: 1, step: 0.5}, params.loud: [true]}\nrepeat: {params.digits: {from: 1, to: 3, step: 1}}"
	tuned := strings.Replace(tuneLow, "}}}", "}, params.loud: [true, false]}, metric: miss, limit: {metric: guesses, max: 1}}", 1)
	for _, mistake := range [][2]string{{"offset", "ofset"}, {"guesses", "guess"}, {"from", "form"}, {"policy:", "polcy:"}, {"true, false", "true"}} {
		if wrong := strings.Replace(tuned, mistake[0], mistake[1], 1); check(wrong) == nil {
			t.Errorf("the schema accepts %q", wrong)
		}
	}
	for _, yaml := range []string{right, string(mustParse(t, right).Resolved), tuned, string(mustParse(t, tuned).Resolved)} {
		if err := check(yaml); err != nil {
			t.Errorf("the schema refuses\n%s\n%v", yaml, err)
		}
	}
}

func TestSettingsComeFromFlagsThenVariablesThenTheFile(t *testing.T) {
	home := t.TempDir()
	load := func(file string, args ...string) (config.Settings, error) {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		config.AddFlags(flags)
		if err := os.WriteFile(filepath.Join(home, "config.yaml"), []byte(file), 0o600); err != nil || flags.Parse(args) != nil {
			t.Fatal(err)
		}
		return config.LoadSettings(flags)
	}
	t.Setenv("WATTFLOW_HOME", home)
	t.Setenv("WATTFLOW_NAMESPACE", "variable")
	t.Setenv("WATTFLOW_TASK_QUEUE", "variable")
	s, err := load("namespace: file\ntask_queue: file\nthreads: 7\napi-key: k", "--namespace", "flag")
	if err != nil || s.Namespace != "flag" || s.TaskQueue != "variable" || s.Threads != 7 || !s.TLS || s.Store != filepath.Join(home, "store") {
		t.Errorf("got %+v (%v)", s, err)
	}
	if s, err := load("store: shelf\ntls-ca: ~/ca.pem"); err != nil || s.Store != filepath.Join(home, "shelf") || !filepath.IsAbs(s.TLSCA) || strings.Contains(s.TLSCA, "~") {
		t.Errorf("paths in the file gave %+v (%v)", s, err)
	}
	for file, want := range map[string]string{"\nthread: 1": `line 2: unknown setting "thread"; did you mean "threads"?`, "threads: many": "threads"} {
		if _, err := load(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave the error %v", file, err)
		}
	}
}
