package rightsize

import (
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestConform(t *testing.T) { studytest.Conform(t, Study, allPolicies) }

func TestPaperCases(t *testing.T) {
	studytest.WantMetrics(t, one(t, "static"), map[string]float64{
		"duration_s": 132 * 180, "vcpu_s": 3 * 132 * 180, "run_bound_s": 112 * 180, "probes": 0, "resizes": 0,
	})
	studytest.WantMetrics(t, one(t, "static", "params.preset=case-2"), map[string]float64{"run_s": 170.75 * 180})
	// At the paper's sizes, the time and the resources are those that it prints.
	studytest.WantMetrics(t, one(t, "adaptive", "params.preset=case-2"), map[string]float64{
		"run_s": 154 * 180, "run_vcpu_s": 453 * 180, "run_memory_gb_s": 959 * 180, "regret": 0, "resizes": 4,
	})
}

func TestProbesAndResizesAreBilled(t *testing.T) {
	// Two sizes exist, so the two probes are known: 1 and 2 vCPUs, with 2 GB.
	studytest.WantMetrics(t, one(t, "best-probe", "params.probes=2", "params.setup=100s",
		"params.start_size={vcpus: 1, memory_gb: 2}", "params.max_size={vcpus: 2, memory_gb: 2}",
		"params.phases=[{need: {vcpus: 2, memory_gb: 2}, work_s: 1000}]",
	), map[string]float64{
		"duration_s": 100 + 60 + 30 + 1000, "vcpu_s": 100 + 60 + 3*60 + 2*30 + 2*1000, "memory_gb_s": 2 * (1190 + 2*60),
		"run_s": 1100, "run_vcpu_s": 2100, "probes": 2, "resizes": 1,
	})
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
		studytest.WantInvalid(t, want, Study, allPolicies+"params: "+params)
	}
}

func TestSweepsReuseStages(t *testing.T) {
	outcome := studytest.Complete(t, Study, allPolicies, "seeds=2", "sweep={params.kriging.starts: [1, 2], params.adaptive.tolerance: [0, 0.1, 0.2]}")
	// static reads nothing, and the others the seed and only their own settings.
	if got, want := outcome.Computed[study.Schedule], 1+2*(2+1+3); got != want {
		t.Errorf("%d schedules were computed, want %d", got, want)
	}
}
