package lab

import (
	"context"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

func TestOnlyAHeartbeatOutlivesItsDeadline(t *testing.T) {
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	call := func(ctx context.Context, _ string, _, _ any, _ *grpc.ClientConn, _ ...grpc.CallOption) error {
		if _, bounded := ctx.Deadline(); !bounded {
			t.Error("the call could wait for ever")
		}
		return ctx.Err()
	}
	for method, goesOut := range map[string]bool{
		workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName: true,
		workflowservice.WorkflowService_PollActivityTaskQueue_FullMethodName:       false,
	} {
		if err := waitForHeartbeat(expired, method, nil, nil, nil, call); (err == nil) != goesOut {
			t.Errorf("%s gave %v", method, err)
		}
	}
}
