//go:build unix

package placement

import (
	"fmt"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// measure runs one policy from the spec to the verdict, and reports its means over the seeds.
func measure(b *testing.B, load, policy, params string, seeds int) {
	if policy == "milp" {
		testenv.Program(b, "highs", "cbc")
	}
	var trials studytest.Trials
	before := testenv.CPUSeconds(b)
	for b.Loop() {
		trials = run(b, load, "["+policy+"]", params, "detail: none", fmt.Sprint("seeds: ", seeds))
	}
	b.ReportMetric((testenv.CPUSeconds(b)-before)/float64(b.N*seeds), "cpu-s/trial")
	b.ReportMetric(0, "ns/op")
	for _, metric := range []string{"profit", "profit_bound", "mean_sla", "energy_kwh", "host_hours", "cpu_hours", "migrations", "cpu_model_rmse", "rt_model_rmse", "mip_gap"} {
		b.ReportMetric(trials.Mean(metric), metric)
	}
}

const paperLoad = "{generate: {vms: 24, days: 5}}"

// BenchmarkPaper is the paper's experiment: 24 VMs on 20 hosts for 96 rounds.
func BenchmarkPaper(b *testing.B) {
	for _, predictor := range []string{learned, "last", oracle} {
		for _, price := range []string{"0.09", "0.45"} {
			for _, policy := range policies {
				b.Run(predictor+"/"+price+"/"+policy.Name, func(b *testing.B) {
					measure(b, paperLoad, policy.Name, "predictor: "+predictor+", energy_price: "+price, 1)
				})
			}
		}
	}
}

func BenchmarkPriceSweep(b *testing.B) {
	for _, policy := range []string{"best-fit", "search"} {
		for _, price := range []string{"0.09", "0.27", "0.45", "0.9", "1.35", "1.8"} {
			b.Run(policy+"/"+price, func(b *testing.B) { measure(b, paperLoad, policy, "energy_price: "+price, 5) })
		}
	}
}

// BenchmarkRealLoads has the PlanetLab day: 1,052 VMs on 800 hosts in rounds of 5 minutes.
func BenchmarkRealLoads(b *testing.B) {
	const curves = "hosts: [{count: 400, cpus: 2, power_curve: {path: %[1]q, server: ML110 G4}}, {count: 400, cpus: 2, power_curve: {path: %[1]q, server: ML110 G5}}]"
	planetLab := fmt.Sprintf("%q", testenv.Data(b, "vms/planetlab/20110303"))
	for _, c := range []struct{ name, load, params string }{
		{"planetlab", planetLab, "round: 5m, hosts: {count: 800}"},
		{"specpower", planetLab, "round: 5m, " + fmt.Sprintf(curves, testenv.Data(b, "vms/specpower.csv"))},
		{"bitbrains", fmt.Sprintf("%q", testenv.Data(b, "vms/bitbrains")), "hosts: {count: 10, cpus: 8, memory_gb: 64}"},
		{"worldcup", fmt.Sprintf("{generate: {requests: %q}}", testenv.Data(b, "vms/web/worldcup98-per-minute.csv")), ""},
	} {
		for _, policy := range []string{"best-fit", "search"} {
			b.Run(c.name+"/"+policy, func(b *testing.B) { measure(b, c.load, policy, c.params, 1) })
		}
	}
}
