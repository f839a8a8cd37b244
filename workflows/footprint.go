package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"
)

// FootprintMemo names the memo in which a live trial keeps its Footprint, so that
// it can be read with no worker, and after the workflow was terminated.
const FootprintMemo = "footprint"

// Footprint is where a live trial acts, and the servers that it has there.
type Footprint struct {
	Cloud   string   `json:"cloud"`
	Servers []string `json:"servers"`
}

// noteServer records that the trial has asked for a server, or that the server is gone.
func (t *liveTrial) noteServer(ctx workflow.Context, name string, up bool) error {
	t.Up = slices.DeleteFunc(t.Up, func(other string) bool { return other == name })
	if up {
		t.Up = append(t.Up, name)
	}
	return t.noteFootprint(ctx)
}

func (t *liveTrial) noteFootprint(ctx workflow.Context) error {
	if workflow.GetVersion(ctx, FootprintMemo, workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return nil
	}
	return workflow.UpsertMemo(ctx, map[string]any{FootprintMemo: Footprint{Cloud: t.Tenant.Cloud, Servers: t.Up}})
}

// OwnerID returns the mark of what a run creates: the end of its ID, which is random.
func OwnerID(runID string) string { return runID[max(0, len(runID)-12):] }
