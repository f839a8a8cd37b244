package milp

import (
	"context"
	"fmt"
	"time"
)

// defaultTimeLimit holds where no setting gives one, as in tests and benchmarks.
const defaultTimeLimit = 30 * time.Minute

type timeLimitKey struct{}

// WithTimeLimit returns a context in which a solver has this long for each model.
func WithTimeLimit(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, timeLimitKey{}, limit)
}

func timeLimit(ctx context.Context) time.Duration {
	if limit, _ := ctx.Value(timeLimitKey{}).(time.Duration); limit > 0 {
		return limit
	}
	return defaultTimeLimit
}

// TimeoutError says that a solver was killed at its time limit. What it had found by
// then is dropped, since that depends on the machine's speed.
type TimeoutError struct {
	solver string
	limit  time.Duration
	advice string
}

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("the solver %s gave no answer within its time limit of %s; %s", e.solver, e.limit, e.advice)
}

// Transient keeps the error from being blamed on a trial, so that no table depends on timing.
func (e *TimeoutError) Transient() {}
