// Package sacct lays out what Slurm's sacct prints, in any of its forms, as a
// sheet with sacct's own field names.
package sacct

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Command prints all that is read, in the form that leaves nothing open.
const Command = "SLURM_TIME_FORMAT=%s sacct -a -D -X -P --noconvert -S 2025-01-01 -E now -o " +
	"JobID,Submit,Eligible,Start,End,Elapsed,Timelimit,NNodes,AllocTRES,State,User,Account,Partition,QOS,ConsumedEnergyRaw,Comment"

// searchRows is how far down the header may stand.
const searchRows = 20

var (
	idFields    = cell.Set("jobid jobidraw")
	usualFields = cell.Set("jobname elapsed elapsedraw timelimit timelimitraw partition nnodes ncpus alloccpus allocnodes alloctres exitcode end")
	// A table with one of these is a list of tasks, whatever else it borrows from sacct.
	taskWords = cell.Set("arrival work duration runtime run length kind type class due finish latest interruptible preemptible pausable")
	jsonMarks = regexp.MustCompile(`"allocation_nodes"|"openapi\\?/(?:dbv|slurmdbd)`)
)

// isHeader takes sacct's own spelling for proof. In another, as in job_id, the table must have a submit and no deadline.
func isHeader(line string) bool {
	words := fieldsOf(strings.ToLower(line))
	keys := slices.Concat(words, fieldsOf(strings.NewReplacer(" ", "", "_", "").Replace(strings.ToLower(line))))
	return cell.HasAny(keys, idFields) && cell.HasAny(keys, usualFields) && !cell.HasAny(words, taskWords) && !slices.Contains(words, "sacct") &&
		(strings.Contains(line, "JobID") || slices.Contains(keys, "submit") && !slices.Contains(keys, "deadline"))
}

func fieldsOf(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) })
}

func isJSON(text []byte) bool {
	start := bytes.TrimSpace(text[:min(len(text), 1<<16)])
	return bytes.IndexAny(start, "{[") == 0 && jsonMarks.Match(start)
}

// headerOf returns the header of a text and its line, counted from 1; or 0.
func headerOf(text []byte) (header string, number int) {
	for line := range bytes.Lines(text) {
		if number++; number > searchRows {
			break
		}
		if len(line) < 1<<16 && isHeader(string(line)) {
			return strings.TrimSuffix(string(line), "\n"), number
		}
	}
	return "", 0
}

// Is reports whether a file, whose text begins with head, is sacct's output, perhaps saved again by another program.
func Is(ctx context.Context, file param.File, head []byte) bool {
	if header, _ := headerOf(head); len(head) > 0 {
		return header != "" || isJSON(head)
	}
	sheets, _ := sheet.Open(ctx, file) // reading it as a table names the fault
	for _, s := range sheets {
		for row := range min(s.Rows(), searchRows) {
			if isHeader(strings.Join(s.Row(row), "|")) {
				return true
			}
		}
	}
	return false
}

// Open returns the rows of a file that Is sacct's output.
func Open(ctx context.Context, file param.File) ([]*sheet.Sheet, error) {
	text, _ := sheet.Text(file) // for what is not text, sheet.Open decides
	var b *sheet.Builder
	var err error
	if header, line := headerOf(text); isJSON(text) {
		b = sheet.New(ctx, file.Name, "job")
		err = addJSON(b, text)
	} else if split := splitterOf(header, text); split != nil {
		b = sheet.New(ctx, file.Name, "line")
		err = addText(b, string(text), header, line, split)
	} else {
		return sheet.Open(ctx, file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	s := b.Sheet()
	s.Separator = ';' // so that 1.280, which only a spreadsheet writes, is asked about
	return []*sheet.Sheet{s}, nil
}
