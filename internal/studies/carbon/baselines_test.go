package carbon

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

const baselines = "[lowest-slot, lowest-window, carbon-time, threshold, best-slots]"

// gaiaSpec is the workload of "Going Green for Less Green" (ASPLOS 2024).
func gaiaSpec(t *testing.T, pauses bool) string {
	jobs, err := os.ReadFile(testenv.Data(t, "benchmarks/gaia/jobs.csv"))
	must(t, err)
	return fmt.Sprintf(`
study: carbon
inputs: {carbon: %q, tasks: %s}
params: {start: 2022-10-19, days: 8, site: {nodes: 1000, max_w: 1000}, forecast: {model: oracle}}
detail: none
`, testenv.Data(t, "benchmarks/gaia/carbon.csv"), write(t, strings.ReplaceAll(string(jobs), "False", fmt.Sprint(pauses))))
}

func TestBaselinesGiveGAIAsSavings(t *testing.T) {
	for _, c := range []struct {
		policy  string
		pauses  bool
		percent float64
	}{
		{"lowest-slot", false, 22.00}, {"lowest-window", false, 31.63}, {"carbon-time", false, 27.51},
		{"threshold", true, 36.09}, {"best-slots", true, 45.38}, {"best-slots", false, 38.80},
	} {
		m := studytest.Run(t, Study, gaiaSpec(t, c.pauses)+"policies: "+c.policy)[0].Metrics
		got := 100 * m["saving"] / (m["saving"] + m["objective"])
		t.Logf("%s saves %.3f%%, and waits %.2f h; the bound is %.3f kg", c.policy, got, m["mean_delay_s"]/3600, m["objective_bound"])
		if optimum := map[bool]float64{false: 344.028, true: 307.056}[c.pauses]; math.Abs(m["objective_bound"]-optimum) > 0.001 {
			t.Errorf("the bound is %v kg, want %v", m["objective_bound"], optimum)
		}
		if math.Abs(got-c.percent) > 0.1 {
			t.Errorf("%s saves %.2f%%, want %.2f%%", c.policy, got, c.percent)
		}
	}
}

// The price is 0.3, but 0.15 from 01:00 to 02:00, 0.05 from 04:00 to 05:00, and 0.1 from 08:00 to 10:00.
func TestBaselinesWorkedByHand(t *testing.T) {
	spec := func(tasks string) string {
		return fmt.Sprintf(`
study: carbon
inputs:
  tasks: %s
  price: [{from: "01:00", to: "02:00", price: 0.15}, {from: "04:00", to: "05:00", price: 0.05}, {from: "08:00", to: "10:00", price: 0.1}, {price: 0.3}]
policies: %s
params: {start: 2025-06-02, objective: cost, site: {nodes: 1, max_w: 1000}}
`, write(t, taskHeader+tasks), baselines)
	}
	const times = ",2025-06-02 00:00,2025-06-02 12:00,"
	for name, c := range map[string]struct {
		tasks string
		costs []float64
	}{
		"unbroken":    {"a" + times + "7200,tolerant,1,false\n", []float64{0.35, 0.2, 0.2, 0.45, 0.2}},
		"with pauses": {"a" + times + "7200,tolerant,1,true\n", []float64{0.35, 0.2, 0.2, 0.2, 0.15}},
		"in turn":     {"a" + times + "3600,tolerant,1,false\nb" + times + "3600,tolerant,1,false\n", []float64{0.15, 0.15, 0.2, 0.2, 0.15}},
		// The urgent task needs the node from 00:30 to 11:00, so the other must run at once.
		"called in": {"a" + times + "1800,tolerant,1,false\nb,2025-06-02 00:30,,37800,sensitive,1,false\n", slices.Repeat([]float64{2.5}, 5)},
	} {
		for i, trial := range studytest.Run(t, Study, spec(c.tasks)) {
			near(t, name+", "+trial.Policy+"'s cost", trial.Metrics["cost"], c.costs[i])
		}
	}
}

func TestKnowingThePeriodsMeanLengthsIsHindsight(t *testing.T) {
	for _, p := range policies {
		session := &study.Session{Memo: new(study.Memo)}
		got, err := session.Hindsight(t.Context(), firstTrial(t, smallSpec+"policies: "+p.Name).Last)
		must(t, err)
		if want := p.Name == "lowest-window" || p.Name == "carbon-time"; got != want {
			t.Errorf("%s has hindsight: %v", p.Name, got)
		}
	}
}

func TestNoiseIsSeededAndCostsSomeSaving(t *testing.T) {
	spec := strings.Replace(smallSpec, "model: empirical", "model: oracle", 1) + "policies: best-slots\n"
	spec = strings.NewReplacer("  solar:", "  #", "  price:", "  #").Replace(spec)
	saving := func(noise string) float64 {
		return studytest.Run(t, Study, spec, "params.forecast.noise="+noise)[0].Metrics["saving"]
	}
	if exact, noisy := saving("0"), saving("0.3"); noisy >= exact || noisy != saving("0.3") {
		t.Errorf("it saves %v with no noise, and %v and then %v with it", exact, noisy, saving("0.3"))
	}
}

func TestAFeeIsAddedToEachKWh(t *testing.T) {
	spec := smallSpec + "policies: immediate\n"
	plain, retail := studytest.Run(t, Study, spec)[0], studytest.Run(t, Study, spec, "inputs.price.add=0.15")[0]
	for k, price := range plain.Tables["power"]["price"].Floats {
		near(t, "the price", retail.Tables["power"]["price"].Floats[k], price+0.15)
	}
	studytest.WantInvalid(t, "takes no add", Study, spec, "inputs.export_price={tariff: [{price: 1}], add: 1}")
}
