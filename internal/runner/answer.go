package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// These limits keep a workflow's history small. The second holds a full screen of the table.
const (
	verdictRunes = 2000
	tableBytes   = 8000
)

// Answer is what a run concluded, for the Web UI.
type Answer struct {
	Verdict string `json:"verdict,omitempty"`
	// Table has the lines that close a run in the terminal.
	Table []string `json:"table,omitempty"`
}

// Answer reads the conclusion of a published result.
func (r *Runner) Answer(ctx context.Context, result Result) (Answer, error) {
	if r.Reporter == nil {
		return Answer{}, nil
	}
	folder, remove, err := child.TempFolder("answer")
	if err != nil {
		return Answer{}, err
	}
	defer remove()
	needed := Result{Files: map[string]string{}}
	for _, name := range []string{results.ManifestFile, "summary.parquet"} {
		needed.Files[name] = result.Files[name]
	}
	if err := needed.Download(ctx, r.Store, folder); err != nil {
		return Answer{}, err
	}
	verdict, text, err := r.Reporter.Summarize(folder)
	return Answer{
		Verdict: fmt.Sprintf("%.*s", verdictRunes, verdict),
		Table:   abridged(strings.Split(strings.TrimSpace(text), "\n"), tableBytes),
	}, err
}

// abridged leaves lines out of the middle, since a table's head and the verdict under it matter most.
func abridged(lines []string, bytes int) []string {
	head, tail := 0, len(lines)
	for head < tail {
		next := head
		if len(lines)-tail < head {
			next = tail - 1
		}
		if bytes -= jsonSize(lines[next]) + 1; bytes < 0 {
			return slices.Concat(lines[:head], []string{"… (`starter report` has the rest)"}, lines[tail:])
		}
		if next == head {
			head++
		} else {
			tail--
		}
	}
	return lines
}

// MarshalJSON names each count's kind of stage, for whoever reads a history. Reading goes by position.
func (c Counts) MarshalJSON() ([]byte, error) {
	type named struct {
		Stage study.Kind `json:"stage"`
		Count
	}
	var all []named
	for i, count := range c {
		all = append(all, named{study.StoredKinds[i], count})
	}
	return json.Marshal(all)
}
