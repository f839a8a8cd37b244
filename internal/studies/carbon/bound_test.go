package carbon

import (
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestTheBoundIsStoredOnceAndNeedsNoSolver(t *testing.T) {
	t.Setenv("PATH", "")
	outcome := studytest.Complete(t, Study, smallSpec+"policies: [immediate, planner]", "params.forecast.model=oracle")
	if stored := outcome.Computed[study.Forecast]; stored != 1 {
		t.Errorf("%d bounds are stored", stored)
	}
}
