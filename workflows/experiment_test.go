package workflows_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/testenv/toy"
	"github.com/wattflow/wattflow/workflows"
)

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// newEnv lifts the SDK's limits, of three seconds between two events and of one for a
// workflow's step, which a busy machine exceeds.
func newEnv(interceptors ...interceptor.WorkerInterceptor) *testsuite.TestWorkflowEnvironment {
	const patience = 2 * time.Minute
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	return suite.NewTestWorkflowEnvironment().SetTestTimeout(patience).
		SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: patience, Interceptors: interceptors})
}

// toyLab runs the real activities on the toy study, in the SDK's test environment.
type toyLab struct {
	activities *activities.Activities
	request    workflows.Request
	started    []string
}

func newToyLab(t *testing.T, text string) *toyLab {
	t.Helper()
	r := &runner.Runner{Reporter: report.Reporter{}, Studies: study.Registry{toy.Study}, Worker: "w"}
	spec, err := config.Parse("spec.yaml", []byte(text), nil, &param.Disk{}, r.Studies)
	if err == nil {
		r.Store, err = store.Open(t.Context(), t.TempDir())
	}
	if err != nil {
		t.Fatal(err)
	}
	job := runner.NewExperiment(spec)
	if err := job.Submit(t.Context(), r.Store, spec.Files); err != nil {
		t.Fatal(err)
	}
	oneWorker := func(context.Context, string) int { return 1 }
	return &toyLab{activities: activities.New(r, 2, 0, oneWorker), request: workflows.Request{Experiment: job.ID}}
}

// runOnce runs one execution, and tells it to continue as new after some activities.
func (l *toyLab) runOnce(continueAfter int) (result runner.Result, err error) {
	env, before := newEnv(), len(l.started)
	env.RegisterActivity(l.activities)
	env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
		l.started = append(l.started, info.ActivityType.Name)
		env.SetContinueAsNewSuggested(len(l.started)-before >= continueAfter)
	})
	env.ExecuteWorkflow(workflows.Experiment, l.request)
	err = env.GetWorkflowResult(&result)
	return result, err
}

func TestASweepIsBatchedAcrossContinuations(t *testing.T) {
	l := newToyLab(t, "study: toy\npolicies: [low, high]\nseeds: 10\nsweep: {params.offset: {from: 1, to: 500, step: 1}}\ndetail: none")
	for executions := 1; ; executions++ {
		result, err := l.runOnce(10)
		if next, ok := errors.AsType[*workflow.ContinueAsNewError](err); ok {
			l.request = workflows.Request{}
			if err := converter.GetDefaultDataConverter().FromPayloads(next.Input, &l.request); err != nil {
				t.Fatal(err)
			}
			continue
		}
		want := runner.Counts{{Computed: 10}, {Computed: 10}, {Computed: 10_000}, {Computed: 10_000}}
		if err != nil || result.Stages != want || executions < 2 {
			t.Fatalf("after %d executions: %+v (%v)", executions, result, err)
		}
		break
	}
	order := strings.Join(l.started, " ")
	if len(l.started) > 500 || strings.Count(order, "Plan") != 1 ||
		strings.LastIndex(order, "Train") > strings.Index(order, "Forecast") || strings.Index(order, "Evaluate") > strings.LastIndex(order, "Schedule") {
		t.Errorf("the activities were %s", order)
	}
}

func TestAFinishedExperimentShowsItsAnswer(t *testing.T) {
	l, env := newToyLab(t, "study: toy\nseeds: 3\npolicies: [low, {name: '<b>*x*', use: high}]"), newEnv()
	env.RegisterActivity(l.activities)
	var details string
	env.ExecuteWorkflow(func(ctx workflow.Context) (activities.Published, error) {
		defer func() { details = workflow.GetCurrentDetails(ctx) }()
		return workflows.Experiment(ctx, l.request)
	})
	var published activities.Published
	if err := env.GetWorkflowResult(&published); err != nil || !strings.Contains(published.Verdict, "lowest miss") {
		t.Errorf("the result is %+v (%v)", published, err)
	}
	if !strings.Contains(details, "\n    <b>*x*") || !strings.Contains(details, "| schedule | 6 | 0 |") {
		t.Errorf("the details are\n%s", details)
	}
}

func TestARefusalIsNotRetried(t *testing.T) {
	l := newToyLab(t, "study: toy\npolicies: [{name: mine, command: [cat]}]")
	if _, err := l.runOnce(100); err == nil || !strings.Contains(err.Error(), "--allow-commands") || len(l.started) != 1 {
		t.Errorf("got %v after %v", err, l.started)
	}
}

// A run that a user left unfinished must continue under every later release.
func TestRecordedHistoriesReplay(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("testdata", "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no histories (%v)", err)
	}
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{DisableDeadlockDetection: true})
	if err != nil {
		t.Fatal(err)
	}
	workflows.Register(replayer)
	for _, path := range paths {
		if err := replayer.ReplayWorkflowHistoryFromJSONFile(quiet, path); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
