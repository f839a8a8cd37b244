package dag

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// series collects numbers by name, and reports their means.
type series map[string][]float64

func (s series) add(name string, value float64) { s[name] = append(s[name], value) }

func (s series) report(b *testing.B) {
	for name, values := range s {
		b.ReportMetric(stat.Mean(values, nil), name)
	}
	b.ReportMetric(0, "ns/op")
}

// compare adds how search does on one instance against the best of the other
// policies that meet the deadline, and how much the bound leaves it to gain.
func (s series) compare(b *testing.B, scores map[string]map[string]float64) {
	rival, own := math.Inf(1), scores["search"]
	for name, m := range scores {
		if name != "search" && m["late_s"] == 0 {
			rival = min(rival, m["energy_j"])
		}
	}
	if own["energy_j"] > rival*(1+1e-9) {
		b.Errorf("search takes %g J, and another policy %g J", own["energy_j"], rival)
	}
	s.add("search-gain-%", 100*(1-own["energy_j"]/rival))
	s.add("possible-gain-%", 100*(1-own["energy_bound_j"]/rival))
	s.add("search/bound", own["energy_j"]/own["energy_bound_j"])
}

// sweep runs a spec that sweeps one input, the preset and the way of counting idle
// time, and reports each pair of the last two as a benchmark.
func sweep(b *testing.B, spec string, record func(s series, scores map[string]map[string]float64)) {
	type instance struct{ setting, input string }
	instances := map[instance]map[string]map[string]float64{}
	for _, trial := range studytest.Run(b, Study, spec) {
		key := instance{fmt.Sprint(trial.Point["params.power"], "/", trial.Point["params.idle"]), fmt.Sprint(trial.Point, trial.Seed)}
		if instances[key] == nil {
			instances[key] = map[string]map[string]float64{}
		}
		instances[key][trial.Policy] = trial.Metrics
	}
	for _, setting := range []string{"server/makespan", "server/span", "phone/makespan", "phone/span"} {
		b.Run(setting, func(b *testing.B) {
			s := series{}
			for key, scores := range instances {
				if key.setting == setting {
					s.compare(b, scores)
					record(s, scores)
				}
			}
			s.report(b)
		})
	}
}

// BenchmarkPaper runs examples/dag.yaml. Savings are those at 1 and at 40 DAGs.
func BenchmarkPaper(b *testing.B) {
	spec, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", "dag.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	sweep(b, string(spec), func(s series, scores map[string]map[string]float64) {
		count := scores["mes"]["tasks"] / 20
		for name, m := range scores {
			if count == 40 || count == 1 && (name == "meo" || name == "mes") {
				s.add(fmt.Sprintf("%s@%g-saving-%%", name, count), 100*m["saving"])
			}
		}
		if count == 1 || count == 40 {
			s.add(fmt.Sprintf("mes@%g-nodes-%%", count), 100*scores["mes"]["processor_saving"])
		}
	})
}

// BenchmarkReal schedules the reference workflows: each alone, and a format's together.
func BenchmarkReal(b *testing.B) {
	folder := testenv.Data(b, "dags")
	together := []string{folder + "/wfformat/*", folder + "/dax/*", folder + "/stg/*"}
	var alone []string
	for _, pattern := range together {
		files, err := filepath.Glob(pattern)
		if err != nil {
			b.Fatal(err)
		}
		alone = append(alone, files...)
	}
	for i, inputs := range [][]string{alone, together} {
		list, err := json.Marshal(inputs)
		if err != nil {
			b.Fatal(err)
		}
		b.Run([]string{"alone", "together"}[i], func(b *testing.B) {
			sweep(b, fmt.Sprintf(`
name: real
study: dag
policies: [traditional, heft, ees, eadus, tebus, ead-pro, meo, mes, search]
detail: none
sweep: {inputs.dags: %s, params.power: [server, phone], params.idle: [makespan, span]}
`, list), func(series, map[string]map[string]float64) {})
		})
	}
}
