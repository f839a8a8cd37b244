package workflows

import "go.temporal.io/sdk/workflow"

// Register registers every workflow with a worker or a replayer.
func Register(registry interface {
	RegisterWorkflowWithOptions(workflow any, options workflow.RegisterOptions)
}) {
	for _, definition := range []any{Experiment, LiveTrial, Resize, ResizeServer, Steer} {
		registry.RegisterWorkflowWithOptions(definition, workflow.RegisterOptions{})
	}
}
