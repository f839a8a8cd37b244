package rightsize

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestKrigingFindsTheNeedWithManyProbes(t *testing.T) {
	trial := one(t, "kriging", "params.probes=30", "params.noise=0.005")
	studytest.WantMetrics(t, trial, map[string]float64{"regret": 0, "probes": 60})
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
