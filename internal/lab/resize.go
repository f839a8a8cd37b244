package lab

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/workflows"
)

const resizeMemo = "request"

// Resize is how a resize ended.
type Resize struct {
	ID     string `json:"id"`
	State  State  `json:"status"`
	Error  string `json:"error,omitempty"`
	DryRun bool   `json:"dry_run"`
	*workflows.Resized
}

var resizeIDPattern = regexp.MustCompile(`^resize-[^/\\]*-[0-9a-f]{8}$`)

// IsResizeID reports whether an ID has the form of a resize's.
func IsResizeID(id string) bool { return resizeIDPattern.MatchString(id) }

// resizeID follows from the server, so that repeating a command finds its run. A dry run joins nothing.
func resizeID(request workflows.ResizeRequest) string {
	identity := request.Cloud + "\n" + request.Server
	if request.DryRun {
		identity = rand.Text()
	}
	return fmt.Sprintf("resize-%.40s-%.4x", runner.SafeName(request.Server), sha256.Sum256([]byte(identity)))
}

// Resize resizes one server, or joins the same resize if that is under way. When
// ctx ends it cancels the resize, and still waits until that has been reverted.
func (l *Lab) Resize(ctx context.Context, request workflows.ResizeRequest) (Resize, error) {
	resize := Resize{ID: resizeID(request), DryRun: request.DryRun}
	err := l.seeResize(ctx, &resize, func(ctx context.Context, link *Link) error { return l.startResize(ctx, link, resize.ID, request) })
	// A resize that failed stays recorded, so that it can be reset in the Web UI.
	if resize.State == Completed || resize.State == Cancelled {
		err = errors.Join(err, l.store.RemoveRecord(context.WithoutCancel(ctx), resizes, resizeRecord(resize.ID, request)))
	}
	return resize, err
}

// CancelResize cancels a resize, and waits until it has been reverted.
func (l *Lab) CancelResize(ctx context.Context, id string) (Resize, error) {
	resize, record := Resize{ID: id}, ""
	err := l.seeResize(ctx, &resize, func(ctx context.Context, link *Link) error {
		if err := ignoreNotFound(link.Client.CancelWorkflow(ctx, id, "")); err != nil {
			return err
		}
		// Reverting needs the cloud, wherever the resize was first recorded.
		request, err := requestOf(ctx, link, id)
		if err != nil {
			return err
		}
		record = resizeRecord(id, request)
		return l.store.PutRecord(ctx, resizes, record, request)
	})
	if resize.State != "" {
		err = errors.Join(err, l.store.RemoveRecord(context.WithoutCancel(ctx), resizes, record))
	}
	if notFound(err) {
		err = Wrong(fmt.Errorf("there is no experiment or resize %q", id))
	}
	return resize, err
}

func (l *Lab) seeResize(interrupt context.Context, resize *Resize, begin func(context.Context, *Link) error) error {
	begun := false
	return l.withServer(context.WithoutCancel(interrupt), func(ctx context.Context, link *Link) error {
		carrier := l.newCarrier(link, resize.ID)
		defer carrier.stop()
		// Before the start, so that this process's credentials apply, and not a serve's.
		if _, err := carrier.claim(); err != nil {
			return err
		}
		if !begun {
			if err := interrupt.Err(); err != nil {
				return err
			}
			if err := begin(ctx, link); err != nil {
				return err
			}
			begun = true
		}
		return l.followResize(ctx, interrupt, carrier, resize)
	})
}

func (l *Lab) startResize(ctx context.Context, link *Link, id string, request workflows.ResizeRequest) error {
	if err := l.store.PutRecord(ctx, resizes, resizeRecord(id, request), request); err != nil {
		return err
	}
	options := l.startOptions(id, "resize one server")
	options.Memo = map[string]any{resizeMemo: request}
	verb := "started"
	_, err := link.Client.ExecuteWorkflow(ctx, options, workflows.Resize, request)
	if _, running := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); running {
		verb, err = "continuing", checkSameResize(ctx, link, id, request)
	}
	if err != nil || request.DryRun {
		return err
	}
	l.Say("%s %s", verb, id)
	if url := link.url(id); url != "" {
		l.Say("Web UI: %s", url)
	}
	l.sayIfNoWorkerPolls(ctx, link)
	return nil
}

func requestOf(ctx context.Context, link *Link, id string) (request workflows.ResizeRequest, err error) {
	described, err := link.Client.DescribeWorkflowExecution(ctx, id, "")
	if err == nil {
		err = readMemo(described, resizeMemo, &request)
	}
	return request, err
}

func checkSameResize(ctx context.Context, link *Link, id string, request workflows.ResizeRequest) error {
	if running, err := requestOf(ctx, link, id); err != nil || running.Size == request.Size && running.Allow == request.Allow {
		return err
	}
	return fmt.Errorf("another resize of %s is under way; repeat its command to finish it, or revert it with `starter cancel %s`", request.Server, id)
}

func (l *Lab) followResize(ctx, interrupt context.Context, carrier *carrier, resize *Resize) error {
	link, cancelled, trouble := carrier.link, false, ""
	for {
		if interrupt.Err() != nil && !cancelled {
			l.Say("cancelling, and waiting for Nova to revert; a second Ctrl-C leaves that to `starter cancel %s`", resize.ID)
			if err := ignoreNotFound(link.Client.CancelWorkflow(ctx, resize.ID, "")); err != nil {
				return err
			}
			cancelled = true
		}
		described, err := patiently(ctx, l, func() (*workflowservice.DescribeWorkflowExecutionResponse, error) {
			return link.Client.DescribeWorkflowExecution(ctx, resize.ID, "")
		})
		if err != nil {
			return err
		}
		if described.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
			return resize.read(ctx, link.Client.GetWorkflow(ctx, resize.ID, described.GetWorkflowExecutionInfo().GetExecution().GetRunId()))
		}
		for _, active := range activitiesOf(ctx, link, described) {
			if active.Trouble != "" && active.Trouble != trouble {
				trouble = active.Trouble
				l.Say("%s; trying again", trouble)
			}
		}
		if err := errors.Join(carrier.carry(ctx), l.outwaitCarrier(ctx, resize.ID), pause(ctx, pollEvery)); err != nil {
			return err
		}
	}
}

func (r *Resize) read(ctx context.Context, run client.WorkflowRun) error {
	err := run.Get(ctx, &r.Resized)
	_, ended := errors.AsType[*temporal.WorkflowExecutionError](err)
	switch {
	case err == nil:
		r.State = Completed
	case temporal.IsCanceledError(err):
		r.State = Cancelled
	case ended:
		r.State, r.Error = Failed, rootCause(err)
	default:
		return err
	}
	return nil
}
