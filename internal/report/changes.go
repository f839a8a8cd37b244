package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/diff"
)

// mostChangeRows keeps each list to about a screen.
const mostChangeRows = 40

// WriteChanges prints what differs between two experiments, for a terminal.
func WriteChanges(w io.Writer, c *diff.Comparison) error {
	blocks := []string{fmt.Sprintf("A: %s\nB: %s\n", plain(c.A.ID), plain(c.B.ID))}
	var same []string
	for _, part := range []struct {
		title, plural string
		differences   []diff.Difference
	}{{"spec", "specs", c.Spec}, {"input", "inputs", c.Inputs}, {"build", "builds", c.Build}} {
		if len(part.differences) == 0 {
			same = append(same, part.plural)
			continue
		}
		var rows []line
		for _, d := range part.differences {
			rows = append(rows, line{Cells: []string{shortened(d.Key, 60), shortened(cmp.Or(d.A, absent), 48), shortened(cmp.Or(d.B, absent), 48)}})
		}
		blocks = append(blocks, screenful([]string{part.title, "A", "B"}, 3, rows))
	}
	if len(c.DifferingTables) == 0 {
		same = append(same, "tables")
	}
	if len(same) > 0 {
		blocks = append(blocks, "The "+listed(same)+" are the same.\n")
	}
	if len(c.DifferingTables) > 0 {
		blocks = append(blocks, changeBlocks(c)...)
	}
	for _, note := range c.Notes {
		blocks = append(blocks, wrapped("Note: "+plain(note)+"."))
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n"))
	return err
}

func changeBlocks(c *diff.Comparison) []string {
	var rows []line
	var moved, unmoved []string
	for _, change := range c.Changes {
		if change.Changed {
			rows = append(rows, line{Cells: changeCells(c.Swept, change)})
			if !slices.Contains(moved, change.Policy) {
				moved = append(moved, change.Policy)
			}
		}
	}
	for _, change := range c.Changes {
		if name := plain(change.Policy); !slices.Contains(moved, change.Policy) && !slices.Contains(unmoved, name) {
			unmoved = append(unmoved, name)
		}
	}
	var sentences []string
	if len(unmoved) > 0 {
		sentences = append(sentences, "No metric changed for "+listed(unmoved)+".")
	}
	sentences = append(sentences, "These tables differ: "+plain(strings.Join(c.DifferingTables, ", "))+".")
	if len(rows) == 0 {
		return []string{wrapped(joined(sentences...))}
	}
	header := slices.Concat([]string{"metric"}, c.Swept, []string{"policy", "A", "B", "B - A", "±95%", "of A", "pairs", ""})
	legend := "B - A: the mean change over trials of the same policy, seed and point. ±95%: half the width of its interval (Student's t). Metrics that did not change are left out."
	return []string{screenful(header, len(c.Swept)+2, rows), wrapped(joined(legend, joined(sentences...)))}
}

func changeCells(swept []string, change diff.Change) []string {
	cells := []string{plain(change.Metric)}
	for _, key := range swept {
		cells = append(cells, shortened(cmp.Or(change.Point[key], absent), 30))
	}
	halfWidth, share, judgement := math.NaN(), absent, ""
	if change.Low != nil {
		halfWidth = (*change.High - *change.Low) / 2
	}
	if change.A != 0 && change.A*change.B >= 0 {
		share = signed(percent(change.Diff / math.Abs(change.A)))
	}
	// A change that its interval does not tell from zero is neither.
	if change.Better != "" && change.Diff != 0 && !(halfWidth >= math.Abs(change.Diff)) {
		judgement = map[bool]string{true: "better", false: "worse"}[change.Diff > 0 == (change.Better == "higher")]
	}
	means, diffs := digitsFor(change.A, change.B), digitsFor(change.Diff, halfWidth)
	return append(cells, shortened(change.Policy, 30), means.format(change.A), means.format(change.B),
		signed(diffs.format(change.Diff)), diffs.format(halfWidth), share, fmt.Sprint(change.Pairs), judgement)
}

func screenful(header []string, names int, rows []line) string {
	var text strings.Builder
	for i := range header {
		header[i] = plain(header[i])
	}
	sheet{Header: header, Names: names, Rows: slices.Values(rows[:min(len(rows), mostChangeRows)])}.writeAligned(&text)
	if len(rows) > mostChangeRows {
		fmt.Fprintf(&text, "and %s more, which --json lists\n", english.Sprintf("%d", len(rows)-mostChangeRows))
	}
	return text.String()
}
