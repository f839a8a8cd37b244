package workflows

import (
	"fmt"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/study"
)

// ProgressMemo is the memo field that holds an experiment's Progress. Unlike a
// query, a memo can be read while no worker is running.
const ProgressMemo = "progress"

// Progress is how far a run has come.
type Progress struct {
	Run runner.Run `json:"run"`
	// Stages are train, forecast, schedule and evaluate.
	Stages [4]StageProgress `json:"stages"`
}

// StageProgress counts the stages of one kind.
type StageProgress struct {
	Done   int `json:"done"`
	Total  int `json:"total"` // to compute in this run
	Cached int `json:"cached"`
}

// showAnswer indents the answer as a code block, in which nothing that a user named is markup.
func showAnswer(ctx workflow.Context, result activities.Published) {
	var text strings.Builder
	for _, line := range result.Table {
		text.WriteString("    " + line + "\n")
	}
	text.WriteString("\n| Stage | Computed | Cached |\n|---|---|---|\n")
	for i, count := range result.Stages {
		row := fmt.Sprintf("| %s | %d | %d |\n", study.StoredKinds[i], count.Computed, count.Cached)
		text.WriteString(row)
	}
	workflow.SetCurrentDetails(ctx, text.String())
}

func show(ctx workflow.Context, progress Progress) error {
	var table strings.Builder
	if step := progress.Run.Tuning; step != nil {
		table.WriteString("    tuning: " + step.Summary() + "\n\n")
	}
	table.WriteString("| Stage | Done | To compute | Cached |\n|---|---|---|---|\n")
	for i, stage := range progress.Stages {
		row := fmt.Sprintf("| %s | %d | %d | %d |\n", study.StoredKinds[i], stage.Done, stage.Total, stage.Cached)
		table.WriteString(row)
	}
	workflow.SetCurrentDetails(ctx, table.String())
	return workflow.UpsertMemo(ctx, map[string]any{ProgressMemo: progress})
}
