package rightsize

import (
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
