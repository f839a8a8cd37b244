package activities

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/wattflow/wattflow/internal/runner"
)

func TestWhichErrorsAreRetried(t *testing.T) {
	for _, c := range []struct {
		name     string
		work     func(*task) error
		failures int
		retried  bool
	}{
		{"the disk hiccuped", func(*task) error { return errors.New("the disk hiccuped") }, 0, true},
		{"the disk is gone (tried 5 times)", func(*task) error { return errors.New("the disk is gone") }, maxFailures - 1, false},
		{"panicked: oops (tried 5 times)", func(*task) error { panic("oops") }, maxFailures - 1, false},
		{"wrong input", func(*task) error { return &runner.Refusal{Message: "wrong input"} }, 0, false},
	} {
		var suite testsuite.WorkflowTestSuite
		suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
		env := suite.NewTestActivityEnvironment()
		activity := func(ctx context.Context) error { return New(nil, 1, 0, nil).attempt(ctx, c.work) }
		env.RegisterActivity(activity)
		env.SetHeartbeatDetails(Heartbeat{Failures: c.failures})
		_, err := env.ExecuteActivity(activity)
		if failure, ok := errors.AsType[*temporal.ApplicationError](err); !ok || failure.NonRetryable() == c.retried || !strings.HasSuffix(failure.Message(), c.name) {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
