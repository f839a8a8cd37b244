package placement

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// milp is left out, since its answers are those of whichever solver is installed.
func TestConform(t *testing.T) {
	studytest.Conform(t, Study, spec(smallLoad, heuristics,
		"migration_cost: 0.002, min_grant: 0.3, hosts: [{count: 2, memory_gb: 8}, {count: 3, cpus: 2, power_curve: [90, 120, 135]}]",
		"sweep: {params.predictor: [learned, last, oracle]}"))
}

func TestTheFindingsHold(t *testing.T) {
	trials := run(t, "{generate: {days: 2.5, step: 15m}}", "[best-fit, search]", "train_fraction: 0.4",
		"sweep: {params.predictor: [learned, last, oracle], params.energy_price: [0.09, 0.45]}")
	find := func(policy, predictor string, price float64) map[string]float64 {
		return trials.Of(policy).At("params.predictor", predictor).At("params.energy_price", price)[0].Metrics
	}
	below := func(what string, low, high float64) {
		if !(low < high) {
			t.Errorf("%s: %v is not below %v", what, low, high)
		}
	}
	for _, price := range []float64{0.09, 0.45} {
		exact, model, last := find("search", oracle, price), find("search", learned, price), find("search", "last", price)
		below("97% of the bound", 0.97*exact["profit_bound"], exact["profit"])
		below("the bound", exact["profit"], exact["profit_bound"])
		below("learned against oracle", model["profit"], exact["profit"])
		below("last against learned", last["profit"], model["profit"])
		below("best-fit against search", find("best-fit", learned, price)["profit"], model["profit"])
		below("the CPU model's error", model["cpu_model_rmse"], last["cpu_model_rmse"])
		below("the response model's error", model["rt_model_rmse"], 0.02)
	}
	for _, policy := range []string{"best-fit", "search"} {
		for _, metric := range []string{"energy_kwh", "mean_sla"} {
			below(metric+" under dearer power", find(policy, learned, 0.45)[metric], find(policy, learned, 0.09)[metric])
		}
	}
}

func TestTablesAgreeWithMetrics(t *testing.T) {
	trial := run(t, smallLoad, "[search]", "round: 2h, train_fraction: 0.25, alpha: 2, energy_price: 0.45, migration_cost: 0.001")[0]
	rows := trial.Tables["schedule"]
	loads, hostOf := map[[2]int64]float64{}, map[string]int64{}
	revenue, kwh, moves, squares := 0.0, 0.0, 0.0, 0.0
	for i, vm := range rows["vm"].Texts {
		need, given, host := rows["need_cpu"].Floats[i], rows["given_cpu"].Floats[i], rows["host"].Ints[i]
		sla := max(0, 1-2*(max(1, need/given)-1))
		near(t, "sla", rows["sla"].Floats[i], sla, 1e-12)
		before, ran := hostOf[vm]
		revenue, moves, hostOf[vm] = revenue+0.17*2*sla, moves+oneIf(ran && before != host), host
		squares += square(need - rows["predicted_cpu"].Floats[i])
		loads[[2]int64{rows["timestamp"].Ints[i], host}] += given
	}
	for _, load := range loads {
		kwh += 2 * (252 + 16.4*math.Ceil(load-1e-6)) / 1000
	}
	near(t, "profit", trial.Metrics["profit"], revenue-0.45*kwh-0.001*moves, 1e-9)
	near(t, "host_hours", trial.Metrics["host_hours"], 2*float64(len(trial.Tables["hosts"]["host"].Ints)), 0)
	near(t, "cpu_model_rmse", trial.Metrics["cpu_model_rmse"], math.Sqrt(squares/(9*8)), 1e-12)
	near(t, "the first round", float64(rows["timestamp"].Ints[0]-monday.UnixMicro()), 6*3600e6, 0)
	if printed := strings.Join(trial.Tables["models"]["text"].Texts, "\n"); !strings.Contains(printed, "* requests_per_s") || !strings.Contains(printed, "need_cpu/given_cpu") {
		t.Errorf("the models are printed as\n%s", printed)
	}
}

func TestSweepsReuseStages(t *testing.T) {
	outcome := studytest.Complete(t, Study, spec(smallLoad, "[first-fit, lambda-rr, best-fit]", "",
		"sweep: {params.energy_price: [0.09, 0.45], params.lambda: [0.3, 0.5, 0.7], params.hosts.count: [4]}"))
	want := map[study.Kind]int{study.Train: 1, study.Forecast: 1, study.Schedule: 1 + 3 + 2, study.Evaluate: 2 + 6 + 2}
	if !maps.Equal(outcome.Computed, want) {
		t.Errorf("computed %v, want %v", outcome.Computed, want)
	}
}

func TestMoreDemandThanTheHostsHoldLowersTheSLA(t *testing.T) {
	for _, trial := range run(t, "{generate: {days: 1, step: 1h}}", heuristics, "hosts: {count: 2}", "sweep: {params.min_grant: [0, 0.2, 1]}") {
		if sla := trial.Metrics["mean_sla"]; !(sla > 0.1 && sla < 0.8) || trial.Metrics["profit"] > trial.Metrics["profit_bound"] {
			t.Errorf("%s at %v: %v", trial.Policy, trial.Point, trial.Metrics)
		}
	}
}

func TestOddLoads(t *testing.T) {
	for name, c := range map[string]struct {
		hours            int
		cell             func(hour, vm int) string
		vmHours, bestSLA float64
	}{
		"idle":        {10, func(int, int) string { return "0" }, 24, 1},
		"constant":    {10, func(int, int) string { return "0.7" }, 24, 1},
		"two rounds":  {2, func(_, vm int) string { return fmt.Sprint("1.", vm) }, 3, 1},
		"too large":   {10, func(int, int) string { return "1e9" }, 24, 0},
		"come and go": {20, func(hour, vm int) string { return map[bool]string{true: "1"}[hour/5 == vm+vm/2] }, 11, 1},
	} {
		for _, trial := range run(t, hourlyTable(t, "cpu", c.hours, 3, c.cell), heuristics, "", "sweep: {params.predictor: [learned, last, oracle]}") {
			what := fmt.Sprintf("%s, %s at %v: ", name, trial.Policy, trial.Point)
			near(t, what+"vm_hours", trial.Metrics["vm_hours"], c.vmHours, 0)
			near(t, what+"mean_sla", trial.Metrics["mean_sla"], c.bestSLA, 0.1)
			if !(trial.Metrics["profit"] <= trial.Metrics["profit_bound"]) {
				t.Error(what, trial.Metrics)
			}
		}
	}
}

func TestAPowerCurveIsInterpolated(t *testing.T) {
	load := hourlyTable(t, "cpu", 2, 1, func(int, int) string { return "1.5" })
	trial := run(t, load, "[first-fit]", "predictor: oracle, train_fraction: 0, hosts: {name: GPU-A, cpus: 2, power_curve: [80, 100, 160]}")[0]
	near(t, "energy_kwh", trial.Metrics["energy_kwh"], 2*0.130, 1e-12)
	if got := trial.Tables["hosts"]["host_group"].Texts[0] + " " + trial.Tables["schedule"]["vm"].Texts[0]; got != "GPU-A Web.0" {
		t.Errorf("the names came out as %s", got)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for text, want := range map[string]string{
		spec(smallLoad, "[milp]", ""):                                   "apt-get install coinor-cbc",
		spec(smallLoad, heuristics, "hosts: {count: 3, memory_gb: 5}"):  `no host has memory left for the 2 GB of "web-7"`,
		spec(smallLoad, heuristics, "hosts: []"):                        "no group of hosts",
		spec(smallLoad, heuristics, "hosts: {power_curve: [200, 100]}"): "the power falls",
		spec(smallLoad, heuristics, "round: 24h"):                       "all go to training",
		spec(smallLoad, heuristics, "round: 100h"):                      "less than one round",
		spec(smallLoad, heuristics, "train_fraction: 0"):                "needs a past",
		spec("{generate: {vms: 100000, days: 1000}}", heuristics, ""):   "samples",
	} {
		studytest.WantInvalid(t, want, Study, text)
	}
}

// A worker plans from the spec with its defaults filled in, and must find the same stages.
func TestTheResolvedSpecPlansTheSameTrial(t *testing.T) {
	file := hourlyTable(t, "cpu", 2, 1, func(int, int) string { return "1" })
	hosts := "hosts: [{}, {memory_gb: 4, power_curve: [1, 2]}, {power_curve: " + file + "}]"
	for _, text := range []string{spec(file, "[search]", ""), spec("{generate: {requests: "+file+"}}", "[search]", hosts)} {
		given, err := config.Parse("spec.yaml", []byte(text), nil, &param.Disk{}, study.Registry{Study})
		if err != nil {
			t.Fatal(err)
		}
		resolved, err := config.Open(given.Resolved, given.Files, study.Registry{Study})
		if err != nil || given.Cursor(nil).At(0).Last.Key != resolved.Cursor(nil).At(0).Last.Key {
			t.Errorf("this plans another trial (%v):\n%s", err, given.Resolved)
		}
	}
}

func TestTheShippedExampleNeedsNoSolver(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	shipped, err := config.Load("../../../examples/placement.yaml", nil, study.Registry{Study})
	if err == nil {
		_, err = shipped.ReadInputs(t.Context(), new(study.Memo), study.FindTools())
	}
	if err != nil {
		t.Error(err)
	}
}
