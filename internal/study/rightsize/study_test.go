package rightsize

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestConform(t *testing.T) { studytest.Conform(t, Study, allPolicies) }

func one(t *testing.T, policy string, sets ...string) studytest.Trial {
	t.Helper()
	return studytest.Run(t, Study, allPolicies, append(sets, "detail=all", "policies=["+policy+"]")...)[0]
}

func wantMetrics(t *testing.T, trial studytest.Trial, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if got := trial.Metrics[name]; !(math.Abs(got-value) < 1e-6) {
			t.Errorf("%s of %s is %v, want %v", name, trial.Policy, got, value)
		}
	}
}

func TestPaperCases(t *testing.T) {
	wantMetrics(t, one(t, "static"), map[string]float64{
		"duration_s": 132 * 180, "vcpu_s": 3 * 132 * 180, "run_bound_s": 112 * 180, "probes": 0, "resizes": 0,
	})
	wantMetrics(t, one(t, "static", "params.preset=case-2"), map[string]float64{"run_s": 170.75 * 180})
	// At the paper's sizes, the time and the resources are those that it prints.
	wantMetrics(t, one(t, "adaptive", "params.preset=case-2"), map[string]float64{
		"run_s": 154 * 180, "run_vcpu_s": 453 * 180, "run_memory_gb_s": 959 * 180, "regret": 0, "resizes": 4,
	})
}

func TestProbesAndResizesAreBilled(t *testing.T) {
	// Two sizes exist, so the two probes are known: 1 and 2 vCPUs, with 2 GB.
	wantMetrics(t, one(t, "best-probe", "params.probes=2", "params.setup=100s",
		"params.start_size={vcpus: 1, memory_gb: 2}", "params.max_size={vcpus: 2, memory_gb: 2}",
		"params.phases=[{need: {vcpus: 2, memory_gb: 2}, work_s: 1000}]",
	), map[string]float64{
		"duration_s": 100 + 60 + 30 + 1000, "vcpu_s": 100 + 60 + 3*60 + 2*30 + 2*1000, "memory_gb_s": 2 * (1190 + 2*60),
		"run_s": 1100, "run_vcpu_s": 2100, "probes": 2, "resizes": 1,
	})
}

func TestAdaptiveOnAnyNeeds(t *testing.T) {
	var whole []string
	for i := range 6 * 11 {
		whole = append(whole, fmt.Sprintf("params.phases=[{need: {vcpus: %d, memory_gb: %d}, work_s: 3600}]", 1+i%6, 2+i/6))
	}
	for _, phases := range whole {
		trials := studytest.Run(t, Study, allPolicies, phases, "policies=[adaptive]", "seeds=4")
		if regret, probes := mean(trials, "adaptive", metric("regret")), mean(trials, "adaptive", metric("probes")); regret > 0.01 || probes > 4 {
			t.Errorf("%s: regret %v with %v probes", phases, regret, probes)
		}
	}
	for _, extra := range []string{"", ", serial: 0.2, memory_growth: 0.6"} {
		if m := one(t, "adaptive", randomPhases(40, extra)).Metrics; m["regret"] > 0.01 || m["probes"] > 4*40 {
			t.Errorf("fractional needs%s: regret %v with %v probes", extra, m["regret"], m["probes"])
		}
	}
}

func TestAdaptiveSpendsOnlyWhatPays(t *testing.T) {
	phase := "params.phases=[{need: {vcpus: 3, memory_gb: 7}, work_s: %d}]"
	wantMetrics(t, one(t, "adaptive", fmt.Sprintf(phase, 60)), map[string]float64{"probes": 0, "resizes": 0})
	wantMetrics(t, one(t, "adaptive", fmt.Sprintf(phase, 10000), "params.resize_time=20m"), map[string]float64{"probes": 2, "resizes": 0})
	wantMetrics(t, one(t, "adaptive", fmt.Sprintf(phase, 10000)), map[string]float64{"probes": 2, "resizes": 1})
}

func TestKrigingFindsTheNeedWithManyProbes(t *testing.T) {
	trial := one(t, "kriging", "params.probes=30", "params.noise=0.005")
	wantMetrics(t, trial, map[string]float64{"regret": 0, "probes": 60})
	surface := trial.Tables["surface"]
	chosen := slices.Index(surface["chosen"].Ints, 1)
	if len(surface["chosen"].Ints) != 2*66 || surface["vcpus"].Ints[chosen] != 3 || surface["memory_gb"].Floats[chosen] != 7 {
		t.Errorf("the surface does not mark 3 vCPUs and 7 GB among 66 sizes a phase")
	}
}

func TestLaterPhasesChangeNoEarlierStep(t *testing.T) {
	const phases = "params.phases=[{name: A.b, need: {vcpus: 2, memory_gb: 9}, work_s: 5000}, {need: {vcpus: %d, memory_gb: 4}, work_s: 900}]"
	for _, p := range policies {
		a, b := one(t, p.Name, fmt.Sprintf(phases, 1)).Tables["schedule"], one(t, p.Name, fmt.Sprintf(phases, 6)).Tables["schedule"]
		n := slices.Index(a["phase"].Texts, "phase-2")
		if a["phase"].Texts[0] != "A.b" || !slices.Equal(a["vcpus"].Ints[:n], b["vcpus"].Ints[:n]) || !slices.Equal(a["end_s"].Floats[:n], b["end_s"].Floats[:n]) {
			t.Errorf("%s: the first phase depends on the second", p.Name)
		}
	}
}

func TestOddSettingsRun(t *testing.T) {
	for _, sets := range [][]string{
		{"params.probes=1", "params.kriging.trend=quadratic"},
		{"params.noise=0", "params.kriging.trend=linear"},
		{"params.noise=1", "params.resize_time=0s"},
		{"params.min_size={vcpus: 3, memory_gb: 6}", "params.max_size={vcpus: 3, memory_gb: 6}"},
		{"params.max_size={vcpus: 128, memory_gb: 1024}"},
		{"params.weights={vcpus: 0, unwasted: 0}"},
		{"params.phases=[{need: {vcpus: 0.01, memory_gb: 500}, work_s: 1e6}]"},
	} {
		for _, trial := range studytest.Run(t, Study, allPolicies, sets...) {
			if m := trial.Metrics; !(m["regret"] >= 0 && m["regret"] < 1 && m["run_s"] >= m["run_bound_s"]) {
				t.Errorf("%v: %s gives %v", sets, trial.Policy, m)
			}
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const modelled = "{name: a, need: {vcpus: 1, memory_gb: 2}, work_s: 1}"
	for params, want := range map[string]string{
		"{preset: case-1, phases: [" + modelled + "]}":        "not both",
		"{phases: [" + modelled + ", " + modelled + "]}":      "also named",
		"{phases: [" + modelled + ", {command: [x]}]}":        "all modelled or all real",
		"{phases: [{work_s: 5}]}":                             "need and work_s",
		"{phases: [{command: [x]}]}":                          "needs real servers",
		"{start_size: {vcpus: 7}}":                            "start_size.vcpus",
		"{min_size: {memory_gb: 13}}":                         "above max_size",
		"{weights: {used: 0, unwasted: 0}}":                   "objective is zero",
		"{cloud: openstack}":                                  "openstack.image",
		"{cloud: openstack, openstack: {password: example1}}": "password",
	} {
		if _, err := studytest.Try(t.Context(), Study, allPolicies+"params: "+params, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", params, err, want)
		}
	}
}
