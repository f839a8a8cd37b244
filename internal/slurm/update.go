package slurm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// idsPerLine keeps a line within the 4,096 bytes that scontrol reads at once.
	idsPerLine = 150
	// timePerUpdate allows for a busy controller, since scontrol sends it a request for each job.
	timePerUpdate = 20 * time.Millisecond
)

// SetEarliestStarts sets the earliest starts of jobs, by ID, in one call of scontrol. A past time means now.
//
// Each job's update succeeds or fails by itself, and fails if the job has started meanwhile. Only reading
// the queue again tells which took effect; complaints holds what scontrol said, to explain those that did not.
func (c *Client) SetEarliestStarts(ctx context.Context, starts map[string]time.Time) (complaints string, err error) {
	if len(starts) == 0 {
		return "", nil
	}
	groups := map[int64][]string{}
	for id, start := range starts {
		if !jobID.MatchString(id) {
			return "", fmt.Errorf("%q is no job ID", id)
		}
		groups[start.Unix()] = append(groups[start.Unix()], id)
	}
	var script strings.Builder
	// The earliest go first, so that releases are not the ones that a failure cuts off.
	for _, start := range slices.Sorted(maps.Keys(groups)) {
		slices.SortFunc(groups[start], compareIDs)
		for ids := range slices.Chunk(groups[start], idsPerLine) {
			fmt.Fprintf(&script, "update JobId=%s StartTime=%s\n", idList(ids), epoch(time.Unix(start, 0)))
		}
	}
	out, err := c.run(ctx, callTimeout+time.Duration(len(starts))*timePerUpdate, Command{Program: "scontrol", Stdin: script.String()})
	return excerpt(out.Stderr), err
}

// idList joins sorted IDs. It writes an array's tasks as 15_[1,3], which takes one request.
func idList(ids []string) string {
	var items []string
	for len(ids) > 0 {
		array, _, isTask := strings.Cut(ids[0], "_")
		if !isTask {
			items, ids = append(items, ids[0]), ids[1:]
			continue
		}
		var tasks []string
		for len(ids) > 0 && strings.HasPrefix(ids[0], array+"_") {
			tasks, ids = append(tasks, ids[0][len(array)+1:]), ids[1:]
		}
		items = append(items, array+"_["+strings.Join(tasks, ",")+"]")
	}
	return strings.Join(items, ",")
}
