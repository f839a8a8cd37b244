package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/study"
)

const withProgram = "study: toy\npolicies: [low, high, {name: my.v2, command: [guess], options: {lam: 1, w: [1, 2]}}]\n"

func keysOf(t *testing.T, spec *config.Spec, policy int) (keys []study.Key) {
	t.Helper()
	cursor := spec.Cursor(config.AnyTools)
	for point := range spec.Points() {
		trial := cursor.At(point*len(spec.Policies) + policy)
		if trial.Err != nil {
			t.Fatal(trial.Err)
		}
		keys = append(keys, trial.Last.Key)
	}
	return keys
}

func TestAPolicysKeyChangesThatPolicyAlone(t *testing.T) {
	for _, c := range []struct {
		key, values, second, column string
		policy                      int
	}{
		{"my.v2.options.lam", "[1, 2.5]", "2.5", "my.v2_lam float", 2},
		{"my.v2.options.deep.n", "{from: 1, to: 3, step: 2}", "3", "my.v2_deep_n int", 2},
		{"my.v2.options.w.1", "[2, 5]", "5", "my.v2_w_1 int", 2},
		{"my.v2.options.mode", "[a, {b: 1}]", "{b: 1}", "my.v2_mode text", 2},
		{"my.v2.options.on", "[true, false]", "false", "my.v2_on bool", 2},
		{"my.v2.options.slack", "{from: 0, to: 1h, step: 1h}", "1h", "my.v2_slack_s float", 2},
		{"my.v2.params.digits", "[1, 2]", "2", "my.v2_digits int", 2},
		{"high.params.wait", "[1s, 2s]", "2s", "high_wait_s float", 1},
	} {
		sweep := fmt.Sprintf("%ssweep: {policies.%s: %s}", withProgram, c.key, c.values)
		spec := mustParse(t, sweep)
		types := map[study.Type]string{study.TypeFloat: "float", study.TypeInt: "int", study.TypeText: "text", study.TypeBool: "bool"}
		if column := spec.Axes[0].Column; column.Name+" "+types[column.Type] != c.column {
			t.Errorf("%s has the column %v", c.key, column)
		}
		for policy := range spec.Policies {
			if keys := keysOf(t, spec, policy); (keys[0] != keys[1]) != (policy == c.policy) {
				t.Errorf("%s, policy %d: the keys are %v", c.key, policy, keys)
			}
		}
		pinned := mustParse(t, sweep, "policies."+c.key+"="+c.second)
		if !slices.Equal(keysOf(t, pinned, c.policy), keysOf(t, spec, c.policy)[1:]) {
			t.Errorf("--set of %s is not the sweep's second point:\n%s", c.key, pinned.Resolved)
		}
		if again := mustParse(t, string(spec.Resolved)); string(again.Resolved) != string(spec.Resolved) {
			t.Errorf("resolving it again gave\n%s", again.Resolved)
		}
	}
}

func TestAPolicysKeyIsTheSameAsWritingIt(t *testing.T) {
	want := mustParse(t, "study: toy\npolicies: [{name: high, params: {offset: 2, digits: 3}}]").Resolved
	for _, policies := range []string{"high", "[high]", "{name: high}"} {
		spec := mustParse(t, "study: toy\nsweep: {policies.high.params.offset: [0, 1]}\npolicies: "+policies,
			"policies.0.params.offset=2", "policies.high.params.digits=3")
		if string(spec.Resolved) != string(want) {
			t.Errorf("%s gave\n%s", policies, spec.Resolved)
		}
	}
	both := mustParse(t, head+"sweep: {policies.high.params.offset: [5], params.offset: [0, 1]}")
	if low, high := keysOf(t, both, 0), keysOf(t, both, 1); low[0] == low[1] || high[0] != high[1] {
		t.Error("the policy's swept key did not win over the spec's")
	}
}

func TestMistakesInAPolicysKey(t *testing.T) {
	for _, c := range []struct{ text, set, want string }{
		{"sweep: {policies.hihg.params.offset: [1]}", "", `line 3: sweep: "policies.hihg.params.offset" cannot be swept: "hihg" is not among the policies`},
		{"sweep: {policies.high.options.lam: [1]}", "", "only a program has options"},
		{"sweep: {policies.high.offset: [1]}", "", "policies.NAME.options.KEY or policies.NAME.params.KEY"},
		{"sweep: {policies.my.v2.options: [{a: 1}]}", "", "policies.NAME.options.KEY"},
		{"sweep: {policies.high.params.ofset: [1]}", "", "offset"},
		{"sweep: {policies.high.params.digits: [1, -1]}", "", "line 3"},
		{"sweep: {policies.my.v2.options.w.2: [1]}", "", `options.w is [1, 2], which has no "2"`},
		{"sweep: {policies.my.v2.options.lam: [1, 1.0]}", "", "given twice"},
		{"repeat: {policies.my.v2.options.lam: [1, 2]}", "", "sweep it"},
		{"", "policies.my.v3.options.lam=1", `--set policies.my.v3.options.lam=1: "my.v3" is not among the policies`},
		{"", "policies.low.options.lam=1", "only a program has options"},
		{"", "policies.my.v2.options.lam.x=1", `options.lam is 1, which has no "x"`},
		{"sweep: {policies.my.v2.options.a: [{b: 1}]}", "policies.my.v2.options.a.b=2", "no effect"},
	} {
		if _, err := parse(withProgram+c.text, strings.Fields(c.set)...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v", c.text, c.set, err)
		}
	}
}
