package rightsize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

const allPolicies = "name: test\nstudy: rightsize\npolicies: [static, kriging, best-probe, adaptive]\ndetail: none\n"

func mean(trials []studytest.Trial, policy string, of func(metrics map[string]float64) float64) float64 {
	sum, n := 0.0, 0.0
	for _, t := range trials {
		if t.Policy == policy {
			sum, n = sum+of(t.Metrics), n+1
		}
	}
	return sum / n
}

func metric(name string) func(map[string]float64) float64 {
	return func(m map[string]float64) float64 { return m[name] }
}

// randomPhases sets phases of two hours, with needs anywhere within the default limits.
func randomPhases(n int, extra string) string {
	r := rng.New(1, "needs")
	phases := make([]string, n)
	for i := range phases {
		phases[i] = fmt.Sprintf("{need: {vcpus: %.2f, memory_gb: %.2f}, work_s: 7200%s}", 1+5*r.Float64(), 2+10*r.Float64(), extra)
	}
	return "params.phases=[" + strings.Join(phases, ", ") + "]"
}

// table prints each policy's means over 30 seeds, with times in the paper's slices.
func table(b *testing.B, sets ...string) {
	var trials []studytest.Trial
	for b.Loop() {
		trials = studytest.Run(b, Study, allPolicies, append(sets, "seeds=30")...)
	}
	for _, p := range policies {
		line := fmt.Sprintf("%-10s", p.Name)
		for _, name := range []string{"run_s", "run_vcpu_s", "run_memory_gb_s", "duration_s", "vcpu_s", "memory_gb_s"} {
			line += fmt.Sprintf(" %s %.1f", strings.TrimSuffix(name, "_s"), mean(trials, p.Name, metric(name))/slice.Seconds())
		}
		everyPhase := mean(trials, p.Name, func(m map[string]float64) float64 { return float64(int(m["best_size_share"])) })
		b.Logf("%s probes %.1f resizes %.1f regret %.2f%% best size: %.0f%% of phases, all phases in %.0f seeds", line,
			mean(trials, p.Name, metric("probes")), mean(trials, p.Name, metric("resizes")),
			100*mean(trials, p.Name, metric("regret")), 100*mean(trials, p.Name, metric("best_size_share")), 30*everyPhase)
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
