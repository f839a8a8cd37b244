package carbon

import (
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestThePythonCopyGivesTheSameNumbers(t *testing.T) {
	trials := studytest.Run(t, Study, smallSpec+"policies: [immediate, "+studytest.ExampleProgram(t, Study)+"]")
	studytest.WantMetrics(t, trials[1], trials[0].Metrics)
}
