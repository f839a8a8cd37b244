package rightsize

import (
	"time"

	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/study"
)

func simulate(env *study.Env, j job) (schedule, error) {
	state, err := cloud.Simulate(env.Context(), &j, time.Duration(j.Instance.ResizeS*float64(time.Second)))
	if err != nil {
		return schedule{}, err
	}
	return scheduleOf(state)
}
