package datasets

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/param"
)

// SWFLog is a job log in the Standard Workload Format of the Parallel
// Workloads Archive (Chapin and others, 1999).
type SWFLog struct {
	Start   time.Time // the header's UnixStartTime, or the zero time
	Zone    string    // the header's TimeZoneString, or ""
	Jobs    []SWFJob  // at least one, in the file's order
	Skipped int       // jobs that were cancelled, never ran, or are parts of another
}

// SWFJob is a job that ran.
type SWFJob struct {
	ID         string
	Line       int
	SubmitS    float64 // since the log's start; not negative
	WaitS      float64 // from then to its start; negative if the log does not say
	RunS       float64 // above 0
	Processors int     // allocated, or else requested, or else 1
	MemoryKB   float64 // per processor: used, or else requested, or else 0
}

const swfFields = 18

// IsSWF reports whether a file, which may be compressed, is an SWF log rather than a table.
func IsSWF(file param.File) (bool, error) {
	text, err := sheet.Head(file)
	return err == nil && looksLikeSWF(text), err
}

func looksLikeSWF(text []byte) bool {
	for line := range bytes.Lines(text) {
		fields := bytes.Fields(line)
		if len(fields) == 0 || fields[0][0] == ';' {
			continue
		}
		if len(fields) < swfFields {
			return false
		}
		for _, field := range fields[:5] {
			if _, err := strconv.ParseFloat(string(field), 64); err != nil {
				return false
			}
		}
		return true
	}
	return false
}

// ReadSWF reads a log, which may be compressed. What it skips and assumes goes to note.
func ReadSWF(ctx context.Context, file param.File, note func(string)) (SWFLog, error) {
	text, err := ReadText(file)
	if err != nil {
		return SWFLog{}, err
	}
	var reader swfReader
	for line := range strings.Lines(string(text)) {
		if reader.line++; reader.line%65536 == 0 && ctx.Err() != nil {
			return SWFLog{}, ctx.Err()
		}
		if err := reader.take(strings.TrimSpace(line)); err != nil {
			return SWFLog{}, fmt.Errorf("%s, line %d: %w", file.Name, reader.line, err)
		}
	}
	if len(reader.Jobs) == 0 {
		return SWFLog{}, fmt.Errorf("%s: the log has no job that ran (%d skipped)", file.Name, reader.Skipped)
	}
	say := noter(file, note)
	if reader.Skipped > 0 {
		say("skipped %d of %d jobs: %d cancelled, %d with no run time or submit time, %d parts of other jobs",
			reader.Skipped, reader.Skipped+len(reader.Jobs), reader.cancelled, reader.Skipped-reader.cancelled-reader.parts, reader.parts)
	}
	if reader.unsized > 0 {
		say("jobs that state no processor count take one processor (%d of them)", reader.unsized)
	}
	return reader.SWFLog, nil
}

type swfReader struct {
	SWFLog
	line, cancelled, parts, unsized int
}

func (r *swfReader) take(line string) error {
	if comment, ok := strings.CutPrefix(line, ";"); ok || line == "" {
		r.header(comment)
		return nil
	}
	line, _, _ = strings.Cut(line, ";")
	var numbers [11]float64 // the later fields name users and queues, in some logs with words
	id, count := "", 0
	for field := range strings.FieldsSeq(line) {
		if count++; count == 1 {
			id = strings.Clone(field)
		}
		if count > len(numbers) {
			continue
		}
		number, err := strconv.ParseFloat(field, 64)
		if err != nil || !(math.Abs(number) < 1e15) {
			return fmt.Errorf("field %d is %.40q, and a number is needed", count, field)
		}
		numbers[count-1] = number
	}
	if count < swfFields {
		return fmt.Errorf("found %d fields, and a job of an SWF log has %d", count, swfFields)
	}
	return r.job(id, numbers)
}

func (r *swfReader) job(id string, numbers [11]float64) error {
	submit, wait, run, status := numbers[1], numbers[2], numbers[3], numbers[10]
	processors, memory := firstPositive(numbers[4], numbers[7]), firstPositive(numbers[6], numbers[9])
	switch {
	case status == 5:
		r.cancelled++
	case status >= 2 && status <= 4:
		r.parts++
	case max(wait, run) > maxWorkS || submit > 4*maxWorkS || processors > math.MaxInt32:
		return fmt.Errorf("job %s has an impossible submit time, wait, run time or processor count", id)
	case run > 0 && submit >= 0:
		if processors == 0 {
			r.unsized++
		}
		r.Jobs = append(r.Jobs, SWFJob{ID: id, Line: r.line, SubmitS: submit, WaitS: wait, RunS: run, Processors: max(1, int(processors)), MemoryKB: memory})
		return nil
	}
	r.Skipped++
	return nil
}

func firstPositive(a, b float64) float64 {
	if a > 0 {
		return a
	}
	return max(b, 0)
}

func (r *swfReader) header(comment string) {
	key, value, _ := strings.Cut(comment, ":")
	switch value = strings.TrimSpace(value); strings.ToLower(strings.TrimSpace(key)) {
	case "unixstarttime":
		if start, err := strconv.ParseUint(value, 10, 32); err == nil {
			r.Start = time.Unix(int64(start), 0).UTC()
		}
	case "timezonestring":
		r.Zone = strings.Clone(value)
	}
}
