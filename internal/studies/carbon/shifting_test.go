package carbon

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

func TestARoomySiteShiftsFromItsFirstTask(t *testing.T) {
	spec := handSpec(t, "a,2025-06-02 00:00,2025-06-02 04:00,7200,tolerant,1,false\n")
	for _, trial := range studytest.Run(t, Study, spec, "params.site.nodes=10")[1:] {
		near(t, trial.Policy+"'s cost", trial.Metrics["cost"], 0.2)
	}
	strict := studytest.Complete(t, Study, spec, "params.site.nodes=10", "params.max_late=0")
	near(t, "the cost where no task may be late", strict.Trials[2].Metrics["cost"], 0.6)
	studytest.WantNote(t, strict, "100% arrives in the record's first day")
}

func TestARunSaysThatUrgentTasksLeaveNoGap(t *testing.T) {
	const tasks = "u,2025-06-01 00:00,,30,sensitive,2,false\na,2025-06-02 00:00,2025-06-02 12:00,7200,tolerant,1,false\n"
	studytest.WantNote(t, studytest.Complete(t, Study, handSpec(t, tasks)), "100% cannot be paused and would hold nodes that urgent tasks may need")
	if notes := fmt.Sprint(studytest.Complete(t, Study, handSpec(t, tasks), "params.site.nodes=10").Notes); strings.Contains(notes, "cannot put off") {
		t.Errorf("on a roomy site, the notes are %s", notes)
	}
}

// The log is NASA's of 1993, from the Parallel Workloads Archive. Two fifths of its jobs take under a minute.
func TestLongJobsAreShiftedAmongUrgentOnesAsFarAsLatenessIsAllowed(t *testing.T) {
	file, err := os.Open(testenv.Data(t, "grid/swf/NASA-iPSC-1993-3.1-cln.swf.gz"))
	must(t, err)
	defer file.Close()
	log, err := gzip.NewReader(file)
	must(t, err)
	var tasks strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var id, submitted, waited, work, nodes int
		if _, err := fmt.Sscan(lines.Text(), &id, &submitted, &waited, &work, &nodes); err != nil || work <= 0 {
			continue // a comment, or a job that never ran
		}
		arrival := time.Date(2020, 10, 1, 7, 0, 3+submitted, 0, time.UTC)
		kind, deadline := "tolerant", arrival.Add(site.Day+time.Duration(work)*time.Second).Format(time.RFC3339)
		if work < 60 {
			kind, deadline = "sensitive", ""
		}
		fmt.Fprintf(&tasks, "%d,%s,%s,%d,%s,%d,false\n", id, arrival.Format(time.RFC3339), deadline, work, kind, nodes)
	}
	least := 0.0
	for _, trial := range studytest.Run(t, Study, fmt.Sprintf(`
study: carbon
inputs: {solar: {path: %q, year: 2020}, carbon: %q, tasks: %s}
policies: planner
params: {timezone: Europe/Berlin, start: 2020-11-02, days: 28, step: 1h, site: {nodes: 128, idle_w: 150, max_w: 600, pue: 1.3}, forecast: {model: seasonal-naive}}
sweep: {params.max_late: [0.01, 0.05]}
detail: none
`, testenv.Data(t, "solar/plain/aargau_b_2019.csv"), testenv.Data(t, "carbon/intensity/ger_ci.csv"), write(t, taskHeader+tasks.String()))) {
		m := trial.Metrics
		t.Logf("at %v, it wins %.1f%% of the possible saving, with %v tasks past due", trial.Point, 100*m["share_of_bound"], m["past_due_tasks"])
		if m["saving"] <= least {
			t.Errorf("it saves %v kg, want more than %v", m["saving"], least)
		}
		least = m["saving"]
	}
}

func TestALightlyLoadedSiteNeedsNoEarlierTasks(t *testing.T) {
	for seed := range int64(4) {
		random := rng.New(seed, t.Name())
		tasks := taskHeader
		for id := range 60 { // about a fifth of the site, for three days
			arrival, work := june.Add(time.Duration(random.IntN(72*60))*time.Minute), 600+random.IntN(3*3600)
			deadline := arrival.Add(time.Duration(work+3600*(6+random.IntN(18))) * time.Second)
			tasks += fmt.Sprintf("%d,%s,%s,%d,tolerant,%d,%t\n", id, arrival.Format(time.RFC3339), deadline.Format(time.RFC3339), work, 1+random.IntN(4), seed%2 == 0)
		}
		share := studytest.Run(t, Study, `
study: carbon
inputs: {carbon: {generate: {start: 2025-05-25, days: 14, step: 30m}}, tasks: `+write(t, tasks)+`}
policies: planner
params: {start: 2025-06-02, days: 3, site: {nodes: 20}, forecast: {model: oracle}}
`)[0].Metrics["share_of_bound"]
		t.Logf("with seed %d, it wins %.1f%% of the possible saving", seed, 100*share)
		if share < 0.85 {
			t.Error("want 85%")
		}
	}
}

// With no battery, the planner has nothing that best-window lacks but its method.
func TestThePlannerIsNoWorseThanBestWindow(t *testing.T) {
	const seeds, noise = 3, 0.02
	spec := smallSpec + fmt.Sprintf(`policies: [best-window, planner]
seeds: %d
sweep: {params.forecast.model: [seasonal-naive, oracle], inputs.tasks.generate.interruptible: [0, 1], inputs.solar.generate.capacity_w: [100, 6000]}
detail: none
`, seeds)
	leads := map[string]float64{}
	for _, trial := range studytest.Run(t, Study, spec, "params.battery.kwh=0", "params.max_late=0.1") {
		sign := map[string]float64{"planner": 1, "best-window": -1}[trial.Policy]
		leads[fmt.Sprint(trial.Point)] += sign * trial.Metrics["share_of_bound"] / seeds
	}
	for point, lead := range leads {
		t.Logf("at %s, it leads by %.1f%% of the possible saving", point, 100*lead)
		if lead < -noise {
			t.Error("that is more than noise")
		}
	}
}

// Each hour of waiting, up to two, saves 0.2.
func TestATaskWaitsOnlyWhileThatGainsItsPrice(t *testing.T) {
	for _, pauses := range []bool{false, true} {
		spec := handSpec(t, fmt.Sprintf("a,2025-06-02 00:00,2025-06-02 12:00,7200,tolerant,1,%t\n", pauses))
		for price, delay := range map[string]float64{"0.19": 7200, "0.21": 0} {
			trial := studytest.Run(t, Study, spec, "params.site.nodes=10", "params.waiting_price="+price)[2]
			near(t, "the delay at "+price, trial.Metrics["mean_delay_s"], delay)
		}
	}
}

// The limits are the optima, and the best saving and waiting of the published policies.
func TestThePlannerLiesBeyondThePublishedPoliciesOnGAIA(t *testing.T) {
	jobs, err := os.ReadFile(testenv.Data(t, "benchmarks/gaia/jobs.csv"))
	must(t, err)
	for _, c := range []struct {
		pauses        bool
		price         string
		percent, wait float64
	}{
		{false, "0", 38.7, 6.6}, {false, "0.01", 31.63, 4.7}, {true, "0", 45.3, 7.5}, {true, "0.01", 36.09, 6.6},
	} {
		m := studytest.Run(t, Study, fmt.Sprintf(`
study: carbon
inputs: {carbon: %q, tasks: %s}
policies: planner
params: {start: 2022-10-19, days: 8, site: {nodes: 1000, max_w: 1000}, forecast: {model: oracle}, waiting_price: %s}
detail: none
`, testenv.Data(t, "benchmarks/gaia/carbon.csv"), write(t, strings.ReplaceAll(string(jobs), "False", fmt.Sprint(c.pauses))), c.price))[0].Metrics
		percent, wait := 100*m["saving"]/(m["saving"]+m["objective"]), m["mean_delay_s"]/3600
		t.Logf("with pauses %t, at %s kg an hour, it saves %.2f%% and waits %.2f h", c.pauses, c.price, percent, wait)
		if percent < c.percent || wait > c.wait {
			t.Errorf("want at least %v%% within %v h", c.percent, c.wait)
		}
	}
}

func TestThePlannerKeepsUpWithBestWindowOnAFullSite(t *testing.T) {
	for _, nodes := range []int{35, 45} {
		trials := studytest.Run(t, Study, gaiaSpec(t, false)+"policies: [best-window, planner]", fmt.Sprint("params.site.nodes=", nodes))
		if simple, planned := trials[0].Metrics["share_of_bound"], trials[1].Metrics["share_of_bound"]; planned < simple {
			t.Errorf("on %d nodes, the planner wins %.3f of the possible saving, and best-window %.3f", nodes, planned, simple)
		}
	}
}
