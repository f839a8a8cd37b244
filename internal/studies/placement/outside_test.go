package placement

import (
	"reflect"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestThePythonCopyGivesTheSameNumbers(t *testing.T) {
	trials := run(t, smallLoad, "[first-fit, "+studytest.ExampleProgram(t, Study)+"]",
		"hosts: [{count: 1, memory_gb: 6}, {count: 2, cpus: 2, power_curve: [90, 135]}]")
	if !reflect.DeepEqual(trials[0].Tables["schedule"], trials[1].Tables["schedule"]) || trials[0].Metrics["profit"] != trials[1].Metrics["profit"] {
		t.Errorf("first-fit: %v\nits copy: %v", trials[0].Metrics, trials[1].Metrics)
	}
}
