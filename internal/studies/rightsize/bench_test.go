package rightsize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

// table prints each policy's means over 30 seeds, with times in the paper's slices.
func table(b *testing.B, sets ...string) {
	var trials studytest.Trials
	for b.Loop() {
		trials = studytest.Run(b, Study, allPolicies, append(sets, "seeds=30")...)
	}
	for _, p := range policies {
		line, own := fmt.Sprintf("%-10s", p.Name), trials.Of(p.Name)
		for _, name := range []string{"run_s", "run_vcpu_s", "run_memory_gb_s", "duration_s", "vcpu_s", "memory_gb_s"} {
			line += fmt.Sprintf(" %s %.1f", strings.TrimSuffix(name, "_s"), own.Mean(name)/slice.Seconds())
		}
		everyPhase := 0
		for _, share := range own.Values("best_size_share") {
			everyPhase += int(share)
		}
		b.Logf("%s probes %.1f resizes %.1f regret %.2f%% best size: %.0f%% of phases, all phases in %d seeds", line,
			own.Mean("probes"), own.Mean("resizes"),
			100*own.Mean("regret"), 100*own.Mean("best_size_share"), everyPhase)
	}
}

func BenchmarkPaper(b *testing.B) {
	for _, preset := range []string{"case-1", "case-2"} {
		b.Run(preset, func(b *testing.B) { table(b, "params.preset="+preset) })
	}
}

func BenchmarkAnyNeeds(b *testing.B) {
	b.Run("paper-model", func(b *testing.B) { table(b, randomPhases(40, "")) })
	b.Run("noise-0.1", func(b *testing.B) { table(b, randomPhases(40, ""), "params.noise=0.1") })
	b.Run("amdahl", func(b *testing.B) { table(b, randomPhases(40, ", serial: 0.2")) })
	b.Run("growing-memory", func(b *testing.B) { table(b, randomPhases(40, ", memory_growth: 0.6")) })
	b.Run("both", func(b *testing.B) { table(b, randomPhases(40, ", serial: 0.2, memory_growth: 0.6")) })
}
