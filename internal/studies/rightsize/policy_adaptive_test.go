package rightsize

import (
	"fmt"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestAdaptiveGivesAnAlmostIdlePhaseTheSmallestSize(t *testing.T) {
	const spec = "study: rightsize\npolicies: [adaptive]\nseeds: 5\nparams: {phases: [{name: idle, need: {vcpus: 0.01, memory_gb: 0.02}, work_s: 36000}]}"
	for _, trial := range studytest.Run(t, Study, spec) {
		if sizes := trial.Tables["schedule"]["vcpus"]; trial.Metrics["regret"] != 0 {
			t.Errorf("seed %d has a regret of %g, with the vCPUs %v", trial.Seed, trial.Metrics["regret"], sizes)
		}
	}
}

func TestAdaptiveOnAnyNeeds(t *testing.T) {
	var whole []string
	for i := range 6 * 11 {
		whole = append(whole, fmt.Sprintf("params.phases=[{need: {vcpus: %d, memory_gb: %d}, work_s: 3600}]", 1+i%6, 2+i/6))
	}
	for _, phases := range whole {
		trials := studytest.Run(t, Study, allPolicies, phases, "policies=[adaptive]", "seeds=4")
		if regret, probes := trials.Mean("regret"), trials.Mean("probes"); regret > 0.01 || probes > 4 {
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
	studytest.WantMetrics(t, one(t, "adaptive", fmt.Sprintf(phase, 60)), map[string]float64{"probes": 0, "resizes": 0})
	studytest.WantMetrics(t, one(t, "adaptive", fmt.Sprintf(phase, 10000), "params.resize_time=20m"), map[string]float64{"probes": 2, "resizes": 0})
	studytest.WantMetrics(t, one(t, "adaptive", fmt.Sprintf(phase, 10000)), map[string]float64{"probes": 2, "resizes": 1})
}
