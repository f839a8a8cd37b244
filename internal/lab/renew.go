package lab

import (
	"context"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/runner"
)

// renew sees through an experiment that was submitted with other stage versions, as before an
// upgrade. Those are part of its ID, so its stored spec and inputs become a new experiment.
func (l *Lab) renew(ctx context.Context, outdated *runner.Experiment, spec *config.Spec, options RunOptions) (Status, error) {
	status, err := l.Status(ctx, outdated)
	if err == nil && status.State.Open() {
		if !l.embedded() {
			return l.see(ctx, outdated, options) // the workers may still have its versions
		}
		status, err = l.Cancel(ctx, outdated)
	}
	if err != nil {
		return status, err
	}
	l.Say("the stages of %s have other versions now, so it continues under a new ID, and reuses those that have not changed", outdated.ID)
	return l.Run(ctx, spec, options)
}
