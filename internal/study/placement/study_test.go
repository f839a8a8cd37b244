package placement

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

const smallLoad = "{generate: {vms: 8, days: 1, step: 30m, memory_gb: 2}}"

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
		return trials[slices.IndexFunc(trials, func(trial studytest.Trial) bool {
			return trial.Policy == policy && trial.Point["params.predictor"] == predictor && trial.Point["params.energy_price"] == price
		})].Metrics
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

func TestHeadroomIsWhatBeatsMILP(t *testing.T) {
	testenv.Program(t, "highs", "cbc")
	trials := run(t, "{generate: {vms: 8, days: 1, step: 30m}}", "[search, milp, {name: bold, use: search, params: {search: {headroom: false}}}]", "train_fraction: 0.75")
	search, milp, bold := trials[0].Metrics, trials[1].Metrics, trials[2].Metrics
	if search["profit"] <= milp["profit"] || !(milp["mip_gap"] <= 0.02) || !math.IsNaN(search["mip_gap"]) {
		t.Errorf("search: %v\nmilp: %v", search, milp)
	}
	near(t, "the profit without headroom", bold["profit"], milp["profit"], 0.005*milp["profit"])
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

func TestNoPolicySeesTheFuture(t *testing.T) {
	const hours, count, changed = 30, 5, 20
	for _, columns := range []string{"cpu,unused", "cpu,requests_per_s"} {
		var runs [2][]studytest.Trial
		for i := range runs {
			// From one hour on the needs differ, and from the next the requests too.
			load := hourlyTable(t, columns, hours, count, func(hour, vm int) string {
				need := 1 + 0.6*math.Sin(float64(hour*(vm+2))/5)
				return fmt.Sprint(need+oneIf(i == 1 && hour >= changed), ",", 50*need+9*math.Cos(float64(hour))+70*oneIf(i == 1 && hour > changed))
			})
			runs[i] = run(t, load, heuristics, "train_fraction: 0.4", "sweep: {params.predictor: [learned, last]}")
		}
		for i, trial := range runs[0] {
			const same = (changed - 12 + 1) * count
			a, b := trial.Tables["schedule"], runs[1][i].Tables["schedule"]
			if !slices.Equal(a["given_cpu"].Floats[:same], b["given_cpu"].Floats[:same]) || !slices.Equal(a["host"].Ints[:same], b["host"].Ints[:same]) {
				t.Errorf("%s at %v decided on the future", trial.Policy, trial.Point)
			}
			if slices.Equal(a["given_cpu"].Floats[same:][:count], b["given_cpu"].Floats[same:][:count]) {
				t.Errorf("%s at %v missed the change in the round after it", trial.Policy, trial.Point)
			}
		}
	}
}

func TestSweepsReuseStages(t *testing.T) {
	outcome, err := studytest.Try(t.Context(), Study, spec(smallLoad, "[first-fit, lambda-rr, best-fit]", "",
		"sweep: {params.energy_price: [0.09, 0.45], params.lambda: [0.3, 0.5, 0.7], params.hosts.count: [4]}"), 1)
	want := map[study.Kind]int{study.Train: 1, study.Forecast: 1, study.Schedule: 1 + 3 + 2, study.Evaluate: 2 + 6 + 2}
	if err != nil || !maps.Equal(outcome.Computed, want) {
		t.Errorf("computed %v, want %v (%v)", outcome.Computed, want, err)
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

func TestMistakesAreReportedBeforeTheRun(t *testing.T) {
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
		if _, err := studytest.Try(t.Context(), Study, text, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACrashedSolverFailsOnlyItsTrial(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the solver is a shell script")
	}
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "highs"), []byte("#!/bin/sh\necho HiGHS version 9.9\nexit 7\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	outcome, err := studytest.Try(t.Context(), Study, spec(smallLoad, "[milp, best-fit]", ""), 1)
	if err != nil {
		t.Fatal(err)
	}
	crashed, other := outcome.Trials[0], outcome.Trials[1]
	if crashed.Status != study.StatusFailed || !strings.Contains(crashed.Error, "the solver highs failed: exit status 7") || other.Status != study.StatusOK {
		t.Errorf("milp is %s (%s), and best-fit %s", crashed.Status, crashed.Error, other.Status)
	}
}

func TestThePythonCopyGivesTheSameNumbers(t *testing.T) {
	testenv.Program(t, "python3")
	trials := run(t, smallLoad, "[first-fit, {name: copy, command: [python3, ../../../examples/policies/placement.py]}]",
		"hosts: [{count: 1, memory_gb: 6}, {count: 2, cpus: 2, power_curve: [90, 135]}]")
	if !reflect.DeepEqual(trials[0].Tables["schedule"], trials[1].Tables["schedule"]) || trials[0].Metrics["profit"] != trials[1].Metrics["profit"] {
		t.Errorf("first-fit: %v\nits copy: %v", trials[0].Metrics, trials[1].Metrics)
	}
}
