package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/workflows"
)

var (
	studyAttribute = temporal.NewSearchAttributeKeyKeyword("WattflowStudy")
	nameAttribute  = temporal.NewSearchAttributeKeyKeyword("WattflowName")
)

// startOptions are those of every workflow that the lab starts.
func (l *Lab) startOptions(id, summary string) client.StartWorkflowOptions {
	options := client.StartWorkflowOptions{ID: id, TaskQueue: l.queue(id), StaticSummary: summary, WorkflowExecutionErrorWhenAlreadyStarted: true}
	if l.embedded() {
		// A kill during a workflow task stalls the run this long.
		options.WorkflowTaskTimeout = 3 * time.Second
	}
	return options
}

func (l *Lab) sayIfNoWorkerPolls(ctx context.Context, link *Link) {
	if !l.embedded() && countPollers(ctx, link.Client, l.Settings.TaskQueue) == 0 {
		l.Say("no worker is polling the task queue %q, so it waits until one does", l.Settings.TaskQueue)
	}
}

// start starts a run of an experiment, and reports whether it joined one under way instead.
func (l *Lab) start(ctx context.Context, link *Link, experiment *runner.Experiment, fresh bool) (joined bool, err error) {
	options := l.startOptions(experiment.ID, fmt.Sprintf("%s: %d trials of the %s study", runner.SafeName(experiment.Name), experiment.Trials, experiment.Study))
	options.StaticDetails = specAsMarkdown(experiment.Spec)
	options.TypedSearchAttributes = temporal.NewSearchAttributes(studyAttribute.ValueSet(experiment.Study), nameAttribute.ValueSet(experiment.Name))
	execute := func() error {
		_, err := link.Client.ExecuteWorkflow(ctx, options, workflows.Experiment, workflows.Request{Experiment: experiment.ID, Fresh: fresh})
		return err
	}
	if err = execute(); lacksAttributes(err) {
		if err = addAttributes(ctx, link, execute); lacksAttributes(err) {
			l.Say("the namespace lacks the keyword search attributes %s and %s, so this run goes without", studyAttribute.GetName(), nameAttribute.GetName())
			options.TypedSearchAttributes = temporal.SearchAttributes{}
			err = execute()
		}
	}
	if _, joined = errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); joined {
		return true, nil
	}
	return false, err
}

func lacksAttributes(err error) bool {
	return err != nil && strings.Contains(err.Error(), "search attribute")
}

// addAttributes adds ours to a cluster's namespace, if we may, and tries execute
// until they have reached the server's caches.
func addAttributes(ctx context.Context, link *Link, execute func() error) error {
	const keyword, patience = enums.INDEXED_VALUE_TYPE_KEYWORD, 15
	_, refused := link.Client.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{
		Namespace:        link.Namespace,
		SearchAttributes: map[string]enums.IndexedValueType{studyAttribute.GetName(): keyword, nameAttribute.GetName(): keyword},
	})
	err := execute()
	for try := 0; refused == nil && try < patience && lacksAttributes(err) && pause(ctx, time.Second) == nil; try++ {
		err = execute()
	}
	return err
}

// specAsMarkdown indents the spec, so that nothing in it can end the code block.
func specAsMarkdown(spec string) string {
	const limit = 8000 // Temporal refuses details of 20 kB
	text := "    " + strings.ReplaceAll(spec, "\n", "\n    ")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
