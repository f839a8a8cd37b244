package activities

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/runner"
)

// attemptOnce runs one attempt after the heartbeat *last, and leaves its own last one there.
func attemptOnce(a *Activities, last *heartbeat, work func(*task) error) error {
	return attemptUntil(make(chan struct{}), a, last, work)
}

// attemptUntil is attemptOnce on a worker that stops when stop is closed.
func attemptUntil(stop chan struct{}, a *Activities, last *heartbeat, work func(*task) error) error {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestActivityEnvironment()
	attempt := func(ctx context.Context) error { return a.attempt(ctx, work) }
	env.RegisterActivity(attempt)
	env.SetWorkerStopChannel(stop)
	env.SetHeartbeatDetails(*last)
	env.SetOnActivityHeartbeatListener(func(_ *activity.Info, details converter.EncodedValues) {
		*last = heartbeat{}
		_ = details.Get(last) // an empty heartbeat fails the test
	})
	_, err := env.ExecuteActivity(attempt)
	return err
}

func TestOnlyKillsForLackOfMemoryEndAnActivity(t *testing.T) {
	// Each letter is an attempt on machine a or b. After a capital, that machine's kernel has killed.
	for attempts, wantEnd := range map[string]bool{"aaaaaaaababab": false, "AAAAaAAAAa": false, "AAAAAa": true, "ABABABa": true} {
		a, kills := New(nil, 1, 0, nil), map[string]int{"a": 7}
		var last heartbeat
		var err error
		for _, letter := range strings.Split(attempts, "") {
			if err != nil {
				t.Fatalf("%s ended early: %v", attempts, err)
			}
			machine := strings.ToLower(letter)
			a.kills = func() (string, int) { return machine, kills[machine] }
			if err = attemptOnce(a, &last, func(t *task) error { t.beat(t.ctx); return nil }); letter != machine {
				kills[machine]++
			}
		}
		failure, ok := errors.AsType[*temporal.ApplicationError](err)
		if ended := ok && failure.NonRetryable() && strings.Contains(err.Error(), "lack of memory 5 times"); ended != wantEnd || !ended && err != nil {
			t.Errorf("%s: got %v", attempts, err)
		}
	}
}

func TestAnAttemptThatEndsAliveIsNotBlamedForOtherKills(t *testing.T) {
	stopped := make(chan struct{})
	close(stopped)
	a := New(nil, 1, 0, nil)
	a.kills = func() (string, int) { return "a", 8 }
	starved := heartbeat{starvation: starvation{Kills: map[string]int{"a": 7}, InARow: 2}}
	afterStop, afterError := starved, starved
	_ = attemptUntil(stopped, a, &afterStop, func(t *task) error { <-t.ctx.Done(); return t.ctx.Err() })
	_ = attemptOnce(a, &afterError, func(*task) error { return errors.New("no store") })
	for ending, last := range map[string]heartbeat{"Ctrl-C": afterStop, "an error": afterError} {
		if last.begin("a", 9); last.InARow != 0 {
			t.Errorf("after %s, %d attempts count as killed", ending, last.InARow)
		}
	}
}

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
		{new(milp.TimeoutError).Error(), func(*task) error { return new(milp.TimeoutError) }, 0, false},
		{"wrong input", func(*task) error { return &runner.Refusal{Message: "wrong input"} }, 0, false},
	} {
		err := attemptOnce(New(nil, 1, 0, nil), &heartbeat{Heartbeat: Heartbeat{Failures: c.failures}}, c.work)
		if failure, ok := errors.AsType[*temporal.ApplicationError](err); !ok || failure.NonRetryable() == c.retried || !strings.HasSuffix(failure.Message(), c.name) {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
