package rightsize

import (
	"time"

	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/study"
)

func simulate(env *study.Env, l phaseLoop) (schedule, error) {
	state, err := cloud.Simulate(env.Context(), &l, time.Duration(l.Instance.ResizeS*float64(time.Second)))
	if err != nil {
		return schedule{}, err
	}
	return scheduleOf(state)
}
