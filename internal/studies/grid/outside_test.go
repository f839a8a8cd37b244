package grid

import (
	"fmt"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestThePythonCopyGivesTheSameNumbers(t *testing.T) {
	both := "policies: [matrix, " + studytest.ExampleProgram(t, Study) + "]\ndetail: all\n"
	for _, spec := range []string{busyGrid, smallMatrix} {
		trials := studytest.Run(t, Study, spec+both)
		if builtin, copied := fmt.Sprint(trials[0].Metrics, trials[0].Tables), fmt.Sprint(trials[1].Metrics, trials[1].Tables); builtin != copied {
			t.Errorf("matrix gives\n%s\nand its copy\n%s", builtin, copied)
		}
	}
}

func TestAProgramThatStartsNothingIsInfeasible(t *testing.T) {
	outcome := studytest.Attempt(t, Study, smallMatrix+"policies: ["+studytest.Parrot(t, `{"start": []}`)+"]")
	studytest.WantEnd(t, outcome.Trials[0], study.StatusInfeasible, "never done")
}
