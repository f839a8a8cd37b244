package dag

import (
	"maps"
	"reflect"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestThePythonCopyGivesTheSameNumbers(t *testing.T) {
	program := "policies=[traditional, " + studytest.ExampleProgram(t, Study) + "]"
	trials := studytest.Run(t, Study, small, program, "inputs.dags.generate.tasks=60")
	if !maps.Equal(trials[0].Metrics, trials[1].Metrics) || !reflect.DeepEqual(trials[0].Tables, trials[1].Tables) {
		t.Errorf("the original gives %v, and the copy %v", trials[0].Metrics, trials[1].Metrics)
	}
}

func TestAProgramsBadAnswerEndsItsTrial(t *testing.T) {
	given := func(answer string) studytest.Trial {
		return studytest.Attempt(t, Study, forkSpec(t), "policies=["+studytest.Parrot(t, answer)+"]").Trials[0]
	}
	studytest.WantEnd(t, given(`{"runs": []}`), study.StatusInfeasible, `task "A" of "fork" is never run`)
	studytest.WantEnd(t, given(`{"runs": [{"task": 0, "processor": 0}]}`), study.StatusFailed, "lacks task, processor or start_s")
}
