package workflows

import (
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/runner"
)

// actLive runs the experiment's live trials until they are done, or the history
// is long. They go one at a time, since they share a quota.
func (s *state) actLive(ctx workflow.Context) error {
	for len(s.Live) > 0 && !historyIsLong(ctx) {
		number := s.Live[0][0]
		// A child of an earlier run may still be cleaning up.
		id := fmt.Sprintf("%s-trial-%d-%s", s.Run.Experiment, number+1, s.Run.ID[max(0, len(s.Run.ID)-6):])
		child := childOptions(ctx, id, "on a real cloud: "+s.Labels.Describe(runner.Spans{{number, number + 1}}))
		err := workflow.ExecuteChildWorkflow(child, LiveTrial, liveTrial{Trial: runner.LiveTrial{Run: s.Run, Number: number}}).Get(ctx, nil)
		if temporal.IsTerminatedError(err) {
			return fail(cloud.Refused, "the workflow of trial %d was terminated; `starter cleanup` removes the servers that it left", number+1)
		}
		if err != nil {
			return err
		}
		_, s.Live = s.Live.Split(1)
		s.Stages[evaluate].Done++
		if err := show(ctx, Progress{Run: s.Run, Stages: s.Stages}); err != nil {
			return err
		}
	}
	return nil
}

// liveTrial is the argument of LiveTrial. All but Trial is set only when it continues as new.
type liveTrial struct {
	Trial   runner.LiveTrial `json:"trial"`
	Opened  runner.Opened    `json:"opened,omitzero"`
	Tenant  tenant           `json:"tenant,omitzero"`
	Boot    cloud.Boot       `json:"boot,omitzero"`
	Started time.Time        `json:"started,omitzero"`

	Turn    runner.Decided       `json:"turn,omitzero"`
	Seen    []cloud.Observation  `json:"seen,omitempty"`
	Servers map[string]ownServer `json:"servers,omitempty"`
	// Flavor is that of the job's server, once it has one.
	Flavor *cloud.Flavor `json:"flavor,omitempty"`
	// Up names the servers that were asked for, and are not known to be gone.
	Up      []string        `json:"up,omitempty"`
	Outputs []runner.Output `json:"outputs,omitempty"`
}

type ownServer struct {
	ID   string     `json:"id"`
	Size cloud.Size `json:"size"`
}

// LiveTrial drives a trial's step function against a real cloud. However that
// ends, it removes what it created. A failure in the cloud fails the trial, and
// not this workflow.
func LiveTrial(ctx workflow.Context, t liveTrial) error {
	if t.Opened.Site == nil {
		if err := execute(ctx, calls.OpenTrial, "read the trial's settings", t.Trial).Get(ctx, &t.Opened); err != nil || t.Opened.Site == nil {
			return err
		}
		if err := t.signIn(ctx); err != nil {
			return t.judge(ctx, err)
		}
	}
	finished, failure := t.drive(ctx)
	if !finished && failure == nil {
		return workflow.NewContinueAsNewError(ctx, LiveTrial, t)
	}
	t.show(ctx, "Removing what the trial created.")
	left := t.Tenant.removeAll(ctx)
	if left == nil {
		t.Up = nil
		left = t.noteFootprint(ctx)
	}
	if left != nil && ctx.Err() != nil {
		return left
	}
	return t.judge(ctx, both(failure, left))
}

func (t *liveTrial) signIn(ctx workflow.Context) (err error) {
	site := t.Opened.Site
	t.Started, t.Turn.Next = workflow.Now(ctx), "Start the job"
	t.Tenant = newTenant(ctx, site.Cloud, t.Trial.Run.Experiment, site.Timeout)
	t.Boot, err = t.Tenant.signIn(ctx, "get a token; find the image and the network", cloud.Boot{Image: site.Image, Network: site.Network})
	if err != nil {
		return err
	}
	return t.noteFootprint(ctx)
}

func (t *liveTrial) drive(ctx workflow.Context) (finished bool, err error) {
	for {
		var turn runner.Decided
		step := activities.Step{Trial: t.Trial, State: t.Turn.State, Seen: t.Seen}
		if err := execute(ctx, calls.Decide, brief(t.Turn.Next), step).Get(ctx, &turn); err != nil {
			return false, err
		}
		if t.Turn = turn; len(turn.Actions) == 0 {
			return true, nil
		}
		t.show(ctx, actionTable(turn.Actions))
		// A cancel would be lost between two runs.
		if t.Seen, err = t.performAll(ctx, turn.Actions); err != nil || historyIsLong(ctx) && ctx.Err() == nil {
			return false, err
		}
	}
}

func (t *liveTrial) judge(ctx workflow.Context, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ended := activities.Ended{Trial: t.Trial, Ending: runner.Ending{
		State: t.Turn.State, Seconds: workflow.Now(ctx).Sub(t.Started).Seconds(), Outputs: t.Outputs,
	}}
	summary := "score the schedule"
	if failure != nil {
		ended.State, ended.Failure, summary = "", Reason(failure), "record the failure"
		t.show(ctx, "Failed: "+ended.Failure)
	}
	return execute(ctx, calls.Judge, summary, ended).Get(ctx, nil)
}

func (t *liveTrial) show(ctx workflow.Context, text string) {
	workflow.SetCurrentDetails(ctx, fmt.Sprintf("Policy %s, seed %d. Its servers have the tag `wattflow-%s`.\n\n%s",
		brief(t.Opened.Policy), t.Opened.Seed, t.Tenant.Owner.ID, text))
}

func actionTable(actions []cloud.Action) string {
	rows := []string{"| Action | For | Size |", "|---|---|---|"}
	for _, action := range actions {
		size := ""
		if action.Verb != cloud.Run {
			size = action.Size.String()
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", action.Verb, brief(action.Label), size))
	}
	return strings.Join(rows, "\n")
}
