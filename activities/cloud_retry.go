package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/cloud"
)

// patience is how often an activity bears a cloud that is away. Counting errors,
// not time, keeps a worker's own downtime from ending a trial.
type patience int

const (
	brief   patience = 4   // 7 s, before anything has begun
	patient patience = 40  // 9 minutes
	dogged  patience = 120 // half an hour, where giving up leaves something behind

	// maxFaults is how often it bears an error of the cloud's own, which takes 45 s.
	maxFaults    = 7
	longestDelay = 15 * time.Second
)

// attempts is the heartbeat with which an attempt at a Cloud activity fails.
type attempts struct {
	Failures int `json:"failures"`
	Faults   int `json:"faults"`
	// Answered is the last attempt whose requests are known to have ended.
	Answered int32 `json:"answered"`
	// Unanswered says that some attempt before that one died or got no answer.
	Unanswered bool `json:"unanswered,omitempty"`
}

func earlierAttempts(ctx context.Context) (past attempts) {
	if activity.HasHeartbeatDetails(ctx) {
		_ = activity.GetHeartbeatDetails(ctx, &past) // nothing is then known, which is safe
	}
	return past
}

// mayBeSent reports whether an earlier attempt may have changed the cloud without hearing of it.
func mayBeSent(ctx context.Context) bool {
	past := earlierAttempts(ctx)
	return past.Unanswered || past.Answered != activity.GetInfo(ctx).Attempt-1
}

// try makes one attempt at a call, and tells Temporal whether and when to make another.
func try[T any](ctx context.Context, limit patience, call func() (T, error)) (T, error) {
	result, err := call()
	failure, ok := errors.AsType[*cloud.Error](err)
	if !ok {
		return result, err
	}
	kind, past := string(failure.Cause), earlierAttempts(ctx)
	past.Unanswered = mayBeSent(ctx)
	if past.Failures++; failure.Cause == cloud.Faulted {
		past.Faults++
	}
	if failure.Cause != cloud.InDoubt {
		past.Answered = activity.GetInfo(ctx).Attempt
	}
	switch {
	case failure.Cause == cloud.Refused || failure.Cause == cloud.NoRoom:
		return result, temporal.NewNonRetryableApplicationError(failure.Message, kind, nil)
	case past.Failures >= int(limit) || past.Faults >= maxFaults:
		return result, temporal.NewNonRetryableApplicationError(fmt.Sprintf("%s (tried %d times)", failure.Message, past.Failures), kind, nil)
	}
	activity.RecordHeartbeat(ctx, past)
	delay := min(time.Second<<min(past.Failures-1, 8), longestDelay)
	return result, temporal.NewApplicationErrorWithOptions(failure.Message, kind, temporal.ApplicationErrorOptions{NextRetryDelay: delay})
}

// alone is try for a call that must not overlap an earlier attempt of itself.
// That attempt sends nothing more: the activity has no heartbeat timeout, so
// either its process is dead or its context has ended. But its last request may
// still be inside the cloud, and gets time to show.
func alone[T any](ctx context.Context, quiet time.Duration, limit patience, call func() (T, error)) (result T, err error) {
	if earlierAttempts(ctx).Answered != activity.GetInfo(ctx).Attempt-1 {
		select {
		case <-time.After(quiet):
		case <-activity.GetWorkerStopChannel(ctx):
			return result, Interrupted(errWorkerStopped.Error())
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
	return try(ctx, limit, call)
}
