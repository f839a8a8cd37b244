package lab

import (
	"context"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/wattflow/wattflow/config"
)

// unsteadyServer gives some errors, and then tells of a completed workflow.
type unsteadyServer struct {
	client.Client
	errors []error
}

func (s *unsteadyServer) DescribeWorkflowExecution(context.Context, string, string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	if len(s.errors) > 0 {
		err := s.errors[0]
		s.errors = s.errors[1:]
		return nil, err
	}
	info := &workflow.WorkflowExecutionInfo{Status: enums.WORKFLOW_EXECUTION_STATUS_COMPLETED}
	return &workflowservice.DescribeWorkflowExecutionResponse{WorkflowExecutionInfo: info}, nil
}

func (*unsteadyServer) GetWorkflow(context.Context, string, string) client.WorkflowRun {
	return completedRun{}
}

type completedRun struct{ client.WorkflowRun }

func (completedRun) Get(context.Context, any) error { return nil }

func TestAResizeIsFollowedThroughAnOutage(t *testing.T) {
	warnings := 0
	l := &Lab{Options: Options{Settings: config.Settings{Address: "cluster"}, Say: func(string, ...any) { warnings++ }}}
	follow := func(errors ...error) (resize Resize, err error) {
		link := &Link{Client: &unsteadyServer{errors: errors}}
		err = l.followResize(t.Context(), t.Context(), l.newCarrier(link, ""), &resize)
		return resize, err
	}
	down := serviceerror.NewUnavailable("restarting")
	if resize, err := follow(down, down); err != nil || resize.State != Completed || warnings != 1 {
		t.Errorf("it ended as %q with %d warnings: %v", resize.State, warnings, err)
	}
	if _, err := follow(serviceerror.NewNotFound("no such workflow")); !notFound(err) {
		t.Errorf("an unknown resize gave %v", err)
	}
}
