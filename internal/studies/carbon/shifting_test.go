package carbon

import (
	"fmt"
	"os"
	"strings"
	"testing"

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
