package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	all "github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
)

const tuneLow = head + "tune: {policy: low, space: {params.offset: {from: -1, to: 1}}}\n"

func TestATunedKeysRangeColumnAndValue(t *testing.T) {
	for _, c := range []struct {
		key, values string
		at          float64
		want        string
	}{
		{"params.offset", "{from: 0, to: 5}", 0.25, "{0 5 0 false false} offset float 0.25"},
		{"params.offset", "{from: 0, to: 1, step: 0.3}", 0.6, "{0 0.9 0.3 false false} offset float 0.6"},
		{"params.digits", "{from: 1, to: 100, log: true}", 7, "{1 100 1 true false} digits int 7"},
		{"params.wait", "{from: 0, to: 8h}", 5400, "{0 28800 1 false false} wait_s float 1h30m"},
		{"params.wait", "[1h, 1s, 1m]", 1, "{0 2 1 false false} wait_s float 1m"},
		{"params.loud", "[true, false]", 1, "{0 1 1 false true} loud bool false"},
		{"policies.my.v2.params.offset", "{from: 0, to: 1}", 1, "{0 1 0 false false} my.v2_offset float 1"},
		{"policies.my.v2.options.lam", "{from: 0.001, to: 10, log: true}", 0.01, "{0.001 10 0 true false} my.v2_lam float 0.01"},
		{"policies.my.v2.options.lam", "{from: 1, to: 8}", 3, "{1 8 1 false false} my.v2_lam int 3"},
		{"policies.my.v2.options.lam", "{from: 1, to: 8.0}", 3.5, "{1 8 0 false false} my.v2_lam float 3.5"},
		{"policies.my.v2.options.lam", "{from: 0, to: 1}", 0.5, "{0 1 0 false false} my.v2_lam float 0.5"},
		{"policies.my.v2.options.slack", "{from: 1m, to: 1d, log: true}", 90, "{60 86400 1 true false} my.v2_slack_s float 1m30s"},
		{"policies.my.v2.options.mode", "[b, a, {c: 1}]", 2, "{0 2 1 false true} my.v2_mode text {c: 1}"},
	} {
		spec := mustParse(t, fmt.Sprintf("%stune: {policy: my.v2, space: {%s: %s}}", withProgram, c.key, c.values))
		key := spec.Tuning.Keys[0]
		if got := fmt.Sprintf("%v %s %s %s", key.Range, key.Column.Name, key.Column.Type, key.Value(c.at)); got != c.want {
			t.Errorf("%s: %s gave %s", c.key, c.values, got)
		}
		// The entry is the tuned policy as a user would paste it, and the others stay as they were.
		tuned := spec.Tuning.Comparing([]float64{c.at})
		pasted := mustParse(t, fmt.Sprintf("study: toy\npolicies: [low, high, %s]", spec.Tuning.Entry([]float64{c.at})))
		if !slices.Equal(keysOf(t, tuned, 2), keysOf(t, pasted, 2)) || !slices.Equal(keysOf(t, tuned, 0), keysOf(t, spec, 0)) {
			t.Errorf("%s: the comparison is not that of\n%s", c.key, pasted.Resolved)
		}
		if again := mustParse(t, string(spec.Resolved)); string(again.Resolved) != string(spec.Resolved) {
			t.Errorf("resolving it again gave\n%s", again.Resolved)
		}
	}
}

func TestTheSearchStartsWhereTheSpecHasThePolicy(t *testing.T) {
	for set, want := range map[string]string{
		"seeds=1": "[0]", "params.offset=0.5": "[0.5]", "policies.low.params.offset=-1": "[-1]", "params.offset=2": "[]",
		"tune.space.params.offset.from=0.5": "[]", "tune.space.params.digits=[3, 1]": "[0 0]", "tune.space.params.offset.step=0.3": "[]",
	} {
		if got := fmt.Sprint(mustParse(t, tuneLow, set).Tuning.Start()); got != want {
			t.Errorf("with %s it starts at %s", set, got)
		}
	}
	if spec := mustParse(t, tuneLow, "tune=null"); spec.Tuning != nil {
		t.Error("tune=null left a tuning")
	}
}

func TestMistakesInATuning(t *testing.T) {
	for set, want := range map[string]string{
		"tune.policy=lwo":                                       `"lwo" is not among the policies`,
		"tune.budget=501":                                       "500",
		"tune.space={}":                                         "expected a map of 1 to 12 keys",
		"tune.metric=mis":                                       `has no metric "mis"`,
		"tune.metric=own_x":                                     `has no metric "own_x"`,
		"tune.metric=guesses":                                   "add better: lower or better: higher",
		"tune.limit={metric: guesses}":                          "give max, min or both",
		"tune.limit={metric: guesses, max: 1h}":                 "tune.limit.max",
		"tune.limit={metric: guesses, min: 2, max: 1}":          "min is above max",
		"tune.space.params.offset=3":                            "expected a list of values, or {from:, to:}",
		"tune.space.params.offset=[3]":                          "nothing to search",
		"tune.space.params.offset=[3, 3.0]":                     "given twice",
		"tune.space.params.offset.log=true":                     "begins above 0",
		"tune.space.params.offset.step=3":                       "never leads",
		"tune.space.params.offset.to=-1":                        "from must be below to",
		"tune.space.params.offset.to=1e300":                     "lie within",
		"tune.space.params.ofset={from: 0, to: 1}":              "offset",
		"tune.space.params.digits={from: -1, to: 3}":            "the value -1 is refused",
		"tune.space.params.digits={from: 0.5, to: 3}":           "whole",
		"tune.space.params.loud={from: 0, to: 1}":               "as a list",
		"tune.space.inputs.target.path=[a, b]":                  "the inputs are the same for every policy",
		"tune.space.policies.high.params.offset=[1, 2]":         "the tuned policy is low",
		"tune.space.policies.low.params.offset=[1, 2]":          "params.offset sets it too",
		"tune.space.policies.low.options.lam=[1, 2]":            "only a program has options",
		"sweep.policies.low.params.offset=[1, 2]":               "is swept",
		"tune.space.params.wait={from: 1s, to: 2s, logs: true}": "log",
	} {
		if _, err := parse(tuneLow, set); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", set, err)
		}
	}
}

func parseSolar(sets ...string) (*config.Spec, error) {
	const text = `study: solar
inputs: {solar: builtin:greensboro, tasks: {generate: {profile: ml}}}
policies: [reactive, forward]
tune: {policy: forward, space: {params.quantile: {from: 0.05, to: 0.95}}}`
	return config.Parse("spec.yaml", []byte(text), sets, &param.Disk{}, all.All)
}

func TestAKeyThatChangesTheProblemIsRefused(t *testing.T) {
	for _, key := range []string{"node.max_w={from: 100, to: 200}", "days=[1, 2]", "forward_window={from: 0, to: 8h}"} {
		if _, err := parseSolar("tune.space.params." + key); err == nil || !strings.Contains(err.Error(), "changes the instance or the referee") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestAKeyThatThePolicyIgnoresIsNoted(t *testing.T) {
	for policy, ignores := range map[string]bool{"reactive": true, "forward": false} {
		spec, err := parseSolar("tune.policy=" + policy)
		if err != nil {
			t.Fatal(err)
		}
		notes, err := spec.ReadInputs(t.Context(), new(study.Memo), config.AnyTools)
		if err != nil || strings.Contains(fmt.Sprint(notes), "does not read params.quantile") != ignores {
			t.Errorf("%s: the notes are %q (%v)", policy, notes, err)
		}
	}
}

func TestTuningHoldsOutTheLaterReplicates(t *testing.T) {
	const months = "repeat.params.start=[2025-03-01,2024-11-01,2025-01-01]"
	for sets, want := range map[string]string{
		"seeds=5":                  "seeds 1 and 2|seeds 3, 4 and 5||2|6",
		"seeds=9 tune.holdout=0.1": "seeds 1 to 8|seed 9||8|2",
		"seeds=2 tune.holdout=0":   "||holdout is 0|2|4",
		"seeds=1":                  "||the spec has no other seed or repeat point to try it on|1|2",
		"seeds=2 repeat.params.days=[1,2] " + months:     "params.start 2024-11-01|params.start 2025-01-01 and 2025-03-01||4|16",
		"seeds=2 repeat.params.refresh=[12h,24h]":        "seed 1|seed 2||2|4",
		"seeds=2 sweep.params.days=[1,2]":                "seed 1|seed 2||2|4",
		"repeat.inputs.tasks.generate.profile=[ml,edge]": "inputs.tasks.generate.profile ml|inputs.tasks.generate.profile edge||1|2",
	} {
		spec, err := parseSolar(strings.Fields(sets)...)
		if err != nil {
			t.Fatal(err)
		}
		tuning := spec.Tuning
		if got := fmt.Sprintf("%s|%s|%s|%d|%d", tuning.Seen, tuning.Unseen, tuning.InSample, tuning.TrialsPerPoint(), spec.Compared().Trials()); got != want {
			t.Errorf("%s gave %s", sets, got)
		}
	}
}
