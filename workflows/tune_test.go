package workflows_test

import (
	"errors"
	"strings"
	"testing"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/workflows"
)

func TestATuningGoesOnAcrossContinuations(t *testing.T) {
	const spec = "study: toy\npolicies: [low, high]\nseeds: 4\ntune: {policy: high, budget: 14, space: {params.offset: {from: -1, to: 1}}}"
	whole, err := newToyLab(t, spec).runOnce(1000)
	if err != nil {
		t.Fatal(err)
	}
	l := newToyLab(t, spec)
	result, err := l.runOnce(3)
	executions := 1
	for ; workflow.IsContinueAsNewError(err); executions++ {
		next, _ := errors.AsType[*workflow.ContinueAsNewError](err)
		l.request = workflows.Request{}
		if err := converter.GetDefaultDataConverter().FromPayloads(next.Input, &l.request); err != nil {
			t.Fatal(err)
		}
		result, err = l.runOnce(3)
	}
	if err != nil || executions < 4 || result.Tuning.Points != 14 || strings.Count(strings.Join(l.started, " "), "Propose") != 4 {
		t.Fatalf("after %d executions and %v: %+v (%v)", executions, l.started, result, err)
	}
	for _, table := range []string{"tuning.parquet", "trials.parquet"} {
		if result.Files[table] == "" || result.Files[table] != whole.Files[table] {
			t.Errorf("%s differs from that of one execution", table)
		}
	}
}
