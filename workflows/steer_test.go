package workflows_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/internal/steer/steertest"
	"github.com/wattflow/wattflow/workflows"
)

// steered runs the real activities on a fake Slurm, whose clock is that of the test environment.
type steered struct {
	*steertest.Site
	request workflows.SteerRequest
	cycles  int
	// before is called before each cycle, and after with its outcome.
	before func(env *testsuite.TestWorkflowEnvironment)
	after  func(steer.Outcome)
}

func newSteered(t *testing.T, every time.Duration, sets ...string) *steered {
	s := &steered{Site: steertest.New(t), before: func(*testsuite.TestWorkflowEnvironment) {}, after: func(steer.Outcome) {}}
	s.Order(steer.Flags{Act: true, Every: every, Sets: sets})
	s.request = workflows.SteerRequest{Name: "green", Last: steer.Outcome{Every: every}}
	return s
}

// runOnce runs one execution, and reports whether it continued as new.
func (s *steered) runOnce(prepare func(*testsuite.TestWorkflowEnvironment)) (continued bool, err error) {
	env := newEnv()
	env.SetStartTime(s.Slurm.Now())
	env.RegisterActivity(&activities.Steering{Controller: s.Controller()})
	env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
		if info.ActivityType.Name == "Cycle" {
			s.Slurm.Advance(env.Now().Sub(s.Slurm.Now()))
			s.Refresh()
			s.cycles++
			s.before(env)
		}
	})
	env.SetOnActivityCompletedListener(func(info *activity.Info, result converter.EncodedValue, err error) {
		var outcome steer.Outcome
		if info.ActivityType.Name == "Cycle" && err == nil && result.Get(&outcome) == nil {
			s.after(outcome)
		}
	})
	prepare(env)
	env.ExecuteWorkflow(workflows.Steer, s.request)
	s.Slurm.Advance(env.Now().Sub(s.Slurm.Now()))
	next, continued := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	if !continued {
		return false, env.GetWorkflowError()
	}
	s.request = workflows.SteerRequest{}
	return true, converter.GetDefaultDataConverter().FromPayloads(next.Input, &s.request)
}

func (s *steered) size(name string) (bytes int64) {
	s.Must(filepath.WalkDir(filepath.Join(s.Controller().Folder(), name), func(path string, entry fs.DirEntry, err error) error {
		if info, statErr := os.Stat(path); err == nil && statErr == nil && !entry.IsDir() {
			bytes += info.Size()
		}
		return err
	}))
	return bytes
}

func TestAControllerRunsForAYear(t *testing.T) {
	const every, cyclesPerRun = 23 * time.Hour, 50
	s := newSteered(t, every, "params.forecast={model: deepar, hidden: 4, batch_size: 4, batches: 2, samples: 5, refit: 30d}")
	var stateSizes []int64
	moved, trainings, byModel := 0, 0, 0
	s.before = func(env *testsuite.TestWorkflowEnvironment) {
		s.Submit("green")
		s.Submit("normal")
		env.SetContinueAsNewSuggested(s.cycles%cyclesPerRun == 0)
		if s.Slurm.Now().After(steertest.Morning.AddDate(1, 0, 0)) {
			s.Must(s.Controller().SetMode(steer.Stopped))
		}
	}
	s.after = func(outcome steer.Outcome) {
		if moved += outcome.Moved; outcome.Trouble != "" || len(outcome.Notes) > 0 {
			t.Errorf("%+v", outcome)
		}
		if outcome.Refit {
			trainings++
		}
		if len(outcome.Feeds) > 0 && outcome.Feeds[0].Forecast == "deepar" {
			byModel++
		}
		stateSizes = append(stateSizes, s.size("state.json"))
	}
	runs := 0
	for continued := true; continued; runs++ {
		var err error
		continued, err = s.runOnce(func(*testsuite.TestWorkflowEnvironment) {})
		s.Must(err)
	}
	if want := 365*24/23 + 2; s.cycles != want || runs < want/cyclesPerRun || trainings < 12 || trainings > 14 || byModel < want-4 || moved < want/3 {
		t.Errorf("it ran %d cycles in %d runs, trained %d times, used the model in %d cycles and moved %d jobs", s.cycles, runs, trainings, byModel, moved)
	}
	if early, late := slices.Max(stateSizes[:50]), slices.Max(stateSizes[50:]); late > early*5/4 {
		t.Errorf("the state grew from %d to %d bytes", early, late)
	}
	if perCycle := s.size("journal") / int64(s.cycles); perCycle > 2000 {
		t.Errorf("the journal takes %d bytes for a cycle, each with a forecast and a job", perCycle)
	}
	jobs, err := s.Slurm.Client().Accounting(t.Context(), steertest.Morning, s.Slurm.Now())
	if s.Must(err); len(jobs) < 2*(s.cycles-3) {
		t.Errorf("%d jobs ran", len(jobs))
	}
	for _, job := range jobs {
		if wait := job.Start.Sub(job.Submit); wait > 12*time.Hour || job.QOS == "normal" && wait != 10*time.Minute {
			t.Errorf("job %s, of the QOS %s, waited %s", job.ID, job.QOS, wait)
		}
	}
}

func TestSignalsPauseResumeAndStopAController(t *testing.T) {
	s := newSteered(t, time.Hour)
	id := s.Submit("green")
	var seen []string
	s.after = func(outcome steer.Outcome) {
		seen = append(seen, outcome.At.Format("15:04 ")+string(outcome.Mode)+s.Job(id).Eligible.Format(" 15:04"))
	}
	_, err := s.runOnce(func(env *testsuite.TestWorkflowEnvironment) {
		// As the Web UI sends them: with no argument, or with any.
		env.RegisterDelayedCallback(func() { env.SignalWorkflow(workflows.PauseSignal, nil) }, time.Minute)
		env.RegisterDelayedCallback(func() { env.SignalWorkflow(workflows.ResumeSignal, map[string]int{"why": 1}) }, 2*time.Minute)
		env.RegisterDelayedCallback(env.CancelWorkflow, 3*time.Minute)
	})
	want := []string{"08:00 running 12:00", "08:01 paused 08:10", "08:02 running 12:00", "08:03 stopped 08:10"}
	if !temporal.IsCanceledError(err) || !slices.Equal(seen, want) {
		t.Errorf("it ended with %v, after %q", err, seen)
	}
}

func TestATrainingHoldsUpNoCycle(t *testing.T) {
	s := newSteered(t, time.Hour, "params.forecast={model: deepar}")
	var forecasts []string
	s.after = func(outcome steer.Outcome) {
		for _, feed := range outcome.Feeds {
			forecasts = append(forecasts, feed.Forecast)
		}
	}
	_, err := s.runOnce(func(env *testsuite.TestWorkflowEnvironment) {
		neverEnds := func(context.Context, string) error { return activity.ErrResultPending }
		env.RegisterActivityWithOptions(neverEnds, activity.RegisterOptions{Name: "Refit", DisableAlreadyRegisteredCheck: true})
		env.RegisterDelayedCallback(func() { env.SignalWorkflow(workflows.StopSignal, nil) }, 150*time.Minute)
	})
	if want := slices.Repeat([]string{"empirical, until deepar is trained"}, 3); err != nil || !slices.Equal(forecasts, want) {
		t.Errorf("it ended with %v, and forecast by %q", err, forecasts)
	}
}

func TestAControllerOutlivesFailedCycles(t *testing.T) {
	s := newSteered(t, time.Minute)
	id, mode := s.Submit("green"), filepath.Join(s.Controller().Folder(), "mode.json")
	s.before = func(env *testsuite.TestWorkflowEnvironment) {
		switch s.cycles {
		case 1:
			s.Must(os.Mkdir(mode, 0o700))
		case 3:
			s.Must(os.Remove(mode))
			env.SetContinueAsNewSuggested(true)
		}
	}
	continued, err := s.runOnce(func(*testsuite.TestWorkflowEnvironment) {})
	if !continued || err != nil || s.cycles != 3 || s.Job(id).Eligible.Hour() != 12 {
		t.Errorf("after %d cycles it ended with %v, and the job is %+v", s.cycles, err, s.Job(id))
	}
}
