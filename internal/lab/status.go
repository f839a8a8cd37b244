package lab

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/workflows"
)

// State is how an experiment stands.
type State string

// The states of an experiment.
const (
	Running State = "running"
	// Interrupted is a run on the embedded server that no process is carrying.
	Interrupted State = "interrupted"
	Completed   State = "completed"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
	// Unknown is an unfinished experiment whose workflow the server does not have.
	Unknown State = "unknown"
)

// Open reports whether the experiment's workflow has yet to end.
func (s State) Open() bool { return s == Running || s == Interrupted }

// Status is what the commands print about an experiment.
type Status struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Study  string `json:"study"`
	State  State  `json:"status"`
	Out    string `json:"out"`
	Trials int    `json:"trials"`
	// Failed counts the trials that are not ok, the Infeasible among them.
	Failed     int                         `json:"failed"`
	Infeasible int                         `json:"infeasible"`
	Stages     map[study.Kind]runner.Count `json:"stages"`
	// Stored says that the result was there already, and nothing ran.
	Stored    bool      `json:"stored"`
	Submitted time.Time `json:"submitted"`
	Error     string    `json:"error,omitempty"`
	URL       string    `json:"url,omitempty"`
	// Silences name the solvers and programs that have long owed an answer.
	Silences []string `json:"silences,omitempty"`
	// Tuning is how far the experiment's search has come, if it has one.
	Tuning *runner.TuningProgress `json:"tuning,omitempty"`

	Progress workflows.Progress `json:"-"`
	Active   []Activity         `json:"-"`
	result   *runner.Result
}

// Activity is one that a worker has started.
type Activity struct {
	Name string
	activities.Heartbeat
	// Trouble is the error of its last attempt, unless that was merely interrupted.
	Trouble string
}

func statusOf(experiment *runner.Experiment) Status {
	return Status{
		ID: experiment.ID, Name: experiment.Name, Study: experiment.Study, State: Unknown, Out: experiment.Out, Trials: experiment.Trials,
		Submitted: experiment.Submitted, Stages: runner.Counts{}.ByName(),
	}
}

func (s *Status) complete(result runner.Result) {
	s.State, s.Failed, s.Infeasible, s.Stages, s.result = Completed, result.Failed, result.Infeasible, result.Stages.ByName(), &result
	s.Tuning = result.Tuning
	if result.Tools != nil {
		s.Progress.Run.Tools = result.Tools
	}
}

// record returns what an experiment's last run left in the store, or nil.
func (l *Lab) record(ctx context.Context, id string) (*runner.Record, error) {
	record := new(runner.Record)
	err := l.store.Record(ctx, store.Results, id, record)
	if errors.Is(err, store.ErrAbsent) {
		return nil, nil
	}
	return record, err
}

// describe asks the server about an experiment's last run.
func (l *Lab) describe(ctx context.Context, link *Link, experiment *runner.Experiment) (Status, error) {
	status := statusOf(experiment)
	described, err := link.Client.DescribeWorkflowExecution(ctx, experiment.ID, "")
	if notFound(err) {
		record, err := l.record(ctx, experiment.ID)
		if record != nil {
			status.complete(record.Result)
		}
		return status, err
	} else if err != nil {
		return status, err
	}
	status.URL = link.url(experiment.ID)
	status.readProgress(described)
	status.Active = activitiesOf(ctx, link, described)
	info := described.GetWorkflowExecutionInfo()
	switch info.GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW, enums.WORKFLOW_EXECUTION_STATUS_PAUSED:
		if status.State = Running; l.embedded() && strings.HasPrefix(info.GetTaskQueue(), ownQueuePrefix) && !l.held(carryLock(experiment.ID)) && !l.served(experiment) {
			status.State = Interrupted
		} else {
			status.Silences = silencesOf(status.Active)
		}
	case enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		status.State = Cancelled
	default:
		var result runner.Result
		err := link.Client.GetWorkflow(ctx, experiment.ID, info.GetExecution().GetRunId()).Get(ctx, &result)
		if _, failed := errors.AsType[*temporal.WorkflowExecutionError](err); failed {
			status.State, status.Error = Failed, rootCause(err)
		} else if err != nil {
			return status, err
		} else {
			status.complete(result)
		}
	}
	return status, nil
}

func (s *Status) readProgress(described *workflowservice.DescribeWorkflowExecutionResponse) {
	_ = readMemo(described, workflows.ProgressMemo, &s.Progress) // progress that cannot be read shows as none
	if step := s.Progress.Run.Tuning; step != nil {
		s.Tuning = &step.TuningProgress
	}
	for i, stage := range s.Progress.Stages {
		s.Stages[study.StoredKinds[i]] = runner.Count{Computed: stage.Done, Cached: stage.Cached}
	}
}

func readMemo(described *workflowservice.DescribeWorkflowExecutionResponse, name string, value any) error {
	return converter.GetDefaultDataConverter().FromPayload(described.GetWorkflowExecutionInfo().GetMemo().GetFields()[name], value)
}

// activitiesOf includes those of a workflow's children, which are live trials and resizes.
func activitiesOf(ctx context.Context, link *Link, described *workflowservice.DescribeWorkflowExecutionResponse) (all []Activity) {
	for _, pending := range described.GetPendingActivities() {
		active := Activity{Name: strings.ToLower(pending.GetActivityType().GetName())}
		_ = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &active.Heartbeat) // there may be none yet
		if failure := pending.GetLastFailure().GetApplicationFailureInfo(); failure != nil && failure.GetType() != activities.InterruptedType {
			active.Trouble = pending.GetLastFailure().GetMessage()
		}
		if pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED || active.Trouble != "" {
			all = append(all, active)
		}
	}
	for _, child := range described.GetPendingChildren() {
		// A child that has only just started, or ended, shows as none.
		if described, err := link.Client.DescribeWorkflowExecution(ctx, child.GetWorkflowId(), ""); err == nil {
			all = append(all, activitiesOf(ctx, link, described)...)
		}
	}
	return all
}

func silencesOf(all []Activity) (silences []string) {
	for _, active := range all {
		if active.Silence != "" {
			silences = append(silences, active.Name+": "+active.Silence)
		}
	}
	slices.Sort(silences)
	return slices.Compact(silences)
}

// rootCause drops the layers of IDs that Temporal wraps an activity's error in.
func rootCause(err error) string {
	if application, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return application.Message()
	}
	return errors.Unwrap(err).Error()
}

// List returns the status of every experiment in the store, the newest first.
func (l *Lab) List(ctx context.Context) ([]Status, error) {
	experiments, err := l.experiments(ctx)
	if err != nil {
		return nil, err
	}
	return l.statuses(ctx, experiments...)
}

// Status returns the status of one experiment.
func (l *Lab) Status(ctx context.Context, experiment *runner.Experiment) (Status, error) {
	statuses, err := l.statuses(ctx, experiment)
	if err != nil {
		return statusOf(experiment), err
	}
	return statuses[0], nil
}

// statuses returns the status of experiments. It needs a server only for those
// that have not been seen to finish.
func (l *Lab) statuses(ctx context.Context, experiments ...*runner.Experiment) ([]Status, error) {
	statuses := make([]Status, len(experiments))
	var unsettled []int
	for i, experiment := range experiments {
		record, err := l.record(ctx, experiment.ID)
		if err != nil {
			return nil, err
		}
		if statuses[i] = statusOf(experiment); record != nil && record.Closed {
			statuses[i].complete(record.Result)
		} else {
			unsettled = append(unsettled, i)
		}
	}
	if len(unsettled) == 0 {
		return statuses, nil
	}
	return statuses, l.withServer(ctx, func(ctx context.Context, link *Link) (err error) {
		for _, i := range unsettled {
			if statuses[i], err = l.describe(ctx, link, experiments[i]); err != nil {
				return err
			}
			if link.hosted() {
				statuses[i].URL = "" // the Web UI ends with this call
			}
		}
		return nil
	})
}
