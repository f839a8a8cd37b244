package lab

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"github.com/wattflow/wattflow/workflows"
)

// cloudRuns is what a Temporal server remembers of the workflows that create things in a cloud.
type cloudRuns struct {
	link *Link
	// workflows maps the ID of an owner to that of its workflow.
	workflows map[string]string
	// littered has the clouds in which some run may have left something.
	littered map[string]bool
}

func listCloudRuns(ctx context.Context, link *Link) (*cloudRuns, error) {
	runs := &cloudRuns{link: link, workflows: map[string]string{}, littered: map[string]bool{}}
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = 'LiveTrial' OR WorkflowType = 'Resize'"}
	for {
		page, err := link.Client.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, info := range page.GetExecutions() {
			runs.add(info)
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return runs, nil
		}
	}
}

func (r *cloudRuns) add(info *workflow.WorkflowExecutionInfo) {
	r.workflows[workflows.OwnerID(info.GetExecution().GetRunId())] = info.GetExecution().GetWorkflowId()
	// A resize's request names its cloud as a footprint does.
	footprint, named := footprintOf(info, workflows.FootprintMemo)
	if !named {
		footprint, named = footprintOf(info, resizeMemo)
	}
	status := info.GetStatus()
	cutShort := status == enums.WORKFLOW_EXECUTION_STATUS_TERMINATED || status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	if named && (cutShort || len(footprint.Servers) > 0 && status != enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW) {
		r.littered[footprint.Cloud] = true
	}
}

func footprintOf(info *workflow.WorkflowExecutionInfo, memo string) (footprint workflows.Footprint, found bool) {
	payload := info.GetMemo().GetFields()[memo]
	found = payload != nil && converter.GetDefaultDataConverter().FromPayload(payload, &footprint) == nil
	return footprint, found
}

func (r *cloudRuns) clouds(withDefault bool) []string {
	if withDefault {
		r.littered[""] = true
	}
	names := slices.AppendSeq([]string{}, maps.Keys(r.littered))
	slices.Sort(names)
	return names
}

// fateOf goes by the workflow's latest run, which owns what the first did after a reset or a
// continuation. The list of runs may lag, so the state is asked for.
func (r *cloudRuns) fateOf(ctx context.Context, owner string) (fate Fate, workflowID string, err error) {
	workflowID, known := r.workflows[owner]
	if !known {
		return Foreign, "", nil
	}
	run, err := r.describeIfOpen(ctx, workflowID)
	if run == nil {
		return Abandoned, workflowID, err
	}
	parentID := run.GetWorkflowExecutionInfo().GetParentExecution().GetWorkflowId()
	if parentID == "" {
		return InUse, workflowID, nil
	}
	// A trial whose experiment was terminated is only waiting for a worker to cancel it, and none may come.
	parent, err := r.describeIfOpen(ctx, parentID)
	if slices.ContainsFunc(parent.GetPendingChildren(), func(child *workflow.PendingChildExecutionInfo) bool { return child.GetWorkflowId() == workflowID }) {
		return InUse, workflowID, nil
	}
	return Abandoned, workflowID, err
}

// describeIfOpen returns nil for a workflow that has ended.
func (r *cloudRuns) describeIfOpen(ctx context.Context, id string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	described, err := r.link.Client.DescribeWorkflowExecution(ctx, id, "")
	if err != nil || !isOpen(described.GetWorkflowExecutionInfo().GetStatus()) {
		return nil, ignoreNotFound(err)
	}
	return described, nil
}

func isOpen(status enums.WorkflowExecutionStatus) bool {
	return status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING || status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW ||
		status == enums.WORKFLOW_EXECUTION_STATUS_PAUSED
}

// sayServersUp names the servers that an experiment's live trial has. Call it when this
// process has stopped working on that, even if ctx has ended.
func (l *Lab) sayServersUp(ctx context.Context, link *Link, id string) {
	if l.embedded() && l.lost(link) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	// A server that does not answer leaves nothing to tell.
	experiment, _ := link.Client.DescribeWorkflowExecution(ctx, id, "")
	remedy := "`starter cleanup`"
	if isOpen(experiment.GetWorkflowExecutionInfo().GetStatus()) {
		remedy = "`starter cancel " + id + "`"
	}
	for _, child := range experiment.GetPendingChildren() {
		trial, _ := link.Client.DescribeWorkflowExecution(ctx, child.GetWorkflowId(), "")
		if footprint, _ := footprintOf(trial.GetWorkflowExecutionInfo(), workflows.FootprintMemo); len(footprint.Servers) > 0 {
			l.Say("these OpenStack servers stay up: %s; %s removes them", strings.Join(footprint.Servers, ", "), remedy)
		}
	}
}
