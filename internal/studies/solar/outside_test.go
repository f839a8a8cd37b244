package solar

import (
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestThePythonCopyGivesTheSameNumbers(t *testing.T) {
	trials := try(t, "policies=[forward, "+studytest.ExampleProgram(t, Study)+"]",
		"params.quantile=0.35", "params.forecast.horizon=6h", "sweep={inputs.tasks.generate.profile: [ml, edge]}").Trials
	for pair := range slices.Chunk(trials, 2) {
		if pair[1].Policy != "copy" || pair[0].Metrics["rejected"] == 0 {
			t.Fatalf("the case is too easy, or out of order: %v", pair[0].Metrics)
		}
		studytest.WantMetrics(t, pair[1], pair[0].Metrics)
	}
}

// A hopeful forecast overbooks the queue, so that tasks leave for the grid in the middle of a step.
func TestThePythonCopyAgreesOnALongQueue(t *testing.T) {
	trials := studytest.Run(t, Study, `study: solar
inputs: {solar: builtin:greensboro, tasks: {generate: {per_day: 500, work_s: 120}}}
params: {days: 3, forward_window: 2h, forecast: {model: empirical}}
sweep: {params.quantile: [0.3, 0.95]}
policies: [forward, `+studytest.ExampleProgram(t, Study)+"]")
	if found := trials[2].Metrics; found["handovers"] == 0 || found["rejected"] == 0 {
		t.Fatalf("the case is too easy: %v", found)
	}
	studytest.WantMetrics(t, trials[1], trials[0].Metrics)
	studytest.WantMetrics(t, trials[3], trials[2].Metrics)
}

func TestAProgramMustAnswerEachQuestion(t *testing.T) {
	for want, answers := range map[string][]string{
		`the answer to "start" must be`: {`{}`},
		`the answer to "offer" must be`: {`{"starts_early": false}`, `{}`},
	} {
		outcome := studytest.Attempt(t, Study, smallSpec, "policies=["+studytest.Parrot(t, answers...)+"]")
		studytest.WantEnd(t, outcome.Trials[0], study.StatusFailed, want)
	}
}
