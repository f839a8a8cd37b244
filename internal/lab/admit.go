package lab

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/workflows"
)

// resizes is the shelf of the resizes that were asked for, and have not yet succeeded.
const resizes store.Shelf = "resizes"

// resizeRecord names a request by all that decides what happens to the server.
func resizeRecord(id string, request workflows.ResizeRequest) string {
	request.Timeout = 0
	encoded, _ := json.Marshal(request)
	return fmt.Sprintf("%s-%.16x", id, sha256.Sum256(encoded))
}

func (l *Lab) resizeIsRecorded(ctx context.Context, id string, request workflows.ResizeRequest) (bool, error) {
	err := l.store.Record(ctx, resizes, resizeRecord(id, request), &request)
	if errors.Is(err, store.ErrAbsent) {
		return false, nil
	}
	return err == nil, err
}

// cloudGate lends this process's cloud credentials only to work that its store records
// as needing them. Reaching the Temporal server is not enough.
type cloudGate struct {
	interceptor.WorkerInterceptorBase
	lab    *Lab
	client client.Client
	// admitted is the last run that was let through, which spares its polls the look-up.
	admitted atomic.Value
}

type gatedActivity struct {
	interceptor.ActivityInboundInterceptorBase
	gate *cloudGate
}

func (g *cloudGate) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &gatedActivity{interceptor.ActivityInboundInterceptorBase{Next: next}, g}
}

func (a *gatedActivity) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	info := activity.GetInfo(ctx)
	if _, usesCloud := reflect.TypeFor[*activities.Cloud]().MethodByName(info.ActivityType.Name); usesCloud {
		if err := a.gate.admit(ctx, info); err != nil {
			return nil, err
		}
	}
	return a.Next.ExecuteActivity(ctx, in)
}

func (g *cloudGate) admit(ctx context.Context, info activity.Info) error {
	run := info.WorkflowExecution
	if g.admitted.Load() == run.RunID {
		return nil
	}
	recorded, err := g.isRecorded(ctx, run.ID, run.RunID)
	if recorded {
		g.admitted.Store(run.RunID)
	}
	if recorded || err != nil {
		return err
	}
	message := fmt.Sprintf("the store of worker %s, %s, records no work on a cloud for %s; give the worker and the starter the same --store, and repeat the command",
		g.lab.runner.Worker, g.lab.store, run.ID)
	// Past the sign-in, a failure could leave a server half resized, so the activity waits for the record.
	return temporal.NewApplicationErrorWithOptions(message, string(cloud.Refused),
		temporal.ApplicationErrorOptions{NonRetryable: info.ActivityType.Name == "SignIn", NextRetryDelay: 5 * time.Second})
}

// isRecorded goes by the request that began a workflow or, for a child, its first ancestor.
func (g *cloudGate) isRecorded(ctx context.Context, id, runID string) (bool, error) {
	history := g.client.GetWorkflowHistory(ctx, id, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	if !history.HasNext() {
		return false, nil
	}
	first, err := history.Next()
	if err != nil {
		return false, err
	}
	started := first.GetWorkflowExecutionStartedEventAttributes()
	if parent := started.GetParentWorkflowExecution(); parent != nil {
		return g.isRecorded(ctx, parent.GetWorkflowId(), parent.GetRunId())
	}
	switch started.GetWorkflowType().GetName() {
	case "Experiment":
		return g.lab.runner.NeedsCloud(ctx, id)
	case "Resize":
		var request workflows.ResizeRequest
		if converter.GetDefaultDataConverter().FromPayloads(started.GetInput(), &request) == nil {
			return g.lab.resizeIsRecorded(ctx, id, request)
		}
	}
	return false, nil
}
