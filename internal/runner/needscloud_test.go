package runner

import (
	"testing"

	"github.com/wattflow/wattflow/internal/studies/rightsize"
)

func TestAnOlderReleasesLiveExperimentStillNeedsItsCloud(t *testing.T) {
	const live = `study: rightsize
policies: [adaptive]
params:
  phases: [{name: solve, need: {vcpus: 3, memory_gb: 3}, work_s: 9000}]
  cloud: openstack
  openstack: {image: tiny, network: none}
`
	b := newBench(t)
	b.Studies = append(b.Studies, rightsize.Study)
	older := func(experiment *Experiment) { experiment.Versions["since.removed"] = 1 }
	for id, want := range map[string]bool{
		b.submit(live, older).Experiment: true,
		b.submit(head, older).Experiment: false,
		"elsewhere-0123456789ab":         false,
	} {
		if needs, err := b.NeedsCloud(t.Context(), id); needs != want || err != nil {
			t.Errorf("%s needs a cloud: %v (%v)", id, needs, err)
		}
	}
}
