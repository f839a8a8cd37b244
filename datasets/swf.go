package datasets

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

const swfFields = 18

// swfStart is comments, and then a job: five numbers and at least 13 more fields.
var swfStart = regexp.MustCompile(`^(?:\s|;.*\n)*(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?[ \t]+){5}(?:\S+[ \t]+){12}\S`)

func readSWF(ctx context.Context, file param.File, r swfReader, note func(string)) (JobLog, error) {
	text, err := ReadText(file)
	if err != nil {
		return JobLog{}, err
	}
	r.JobLog, r.lines = JobLog{Format: SWF, Origin: time.Unix(0, 0).UTC()}, map[string]int{}
	for line := range strings.Lines(string(text)) {
		if r.line++; r.line%65536 == 0 && ctx.Err() != nil {
			return JobLog{}, ctx.Err()
		}
		if err := r.take(line); err != nil {
			return JobLog{}, fmt.Errorf("%s, line %d: %w", file.Name, r.line, err)
		}
	}
	if len(r.Jobs) == 0 {
		return JobLog{}, fmt.Errorf("%s: the log has no job that ran (%d skipped)", file.Name, r.Skipped)
	}
	say := Noter(file, note)
	if r.Skipped > 0 {
		say("skipped %d of %d jobs: %d cancelled, %d with no run time or submit time, %d parts of other jobs",
			r.Skipped, r.Skipped+len(r.Jobs), r.cancelled, r.Skipped-r.cancelled-r.parts, r.parts)
	}
	if r.unsized > 0 {
		say("jobs that state no processor count take one processor (%d of them)", r.unsized)
	}
	return r.JobLog, nil
}

type swfReader struct {
	JobLog
	lines                           map[string]int // of each job
	line, cancelled, parts, unsized int
	keepCancelled                   bool // those that ran first, and so held their processors
}

func (r *swfReader) take(line string) error {
	line, comment, _ := strings.Cut(line, ";")
	fields := strings.Fields(line)
	if len(fields) == 0 {
		r.header(comment)
		return nil
	}
	var numbers [11]float64 // the later fields name users and queues, in some logs with words
	for i, field := range fields[:min(len(fields), len(numbers))] {
		var err error
		if numbers[i], err = strconv.ParseFloat(field, 64); err != nil || !(math.Abs(numbers[i]) < 1e15) {
			return fmt.Errorf("field %d is %.40q, and a number is needed", i+1, field)
		}
	}
	if len(fields) < swfFields {
		return fmt.Errorf("found %d fields, and a job of an SWF log has %d", len(fields), swfFields)
	}
	id, submit, wait, run, limit, status := fields[0], numbers[1], numbers[2], numbers[3], numbers[8], numbers[10]
	processors := cmp.Or(max(numbers[4], 0), max(numbers[7], 0)) // allocated, or else requested
	name := func(field int) string { return strings.TrimPrefix(fields[field], "-1") }
	switch {
	case status == 5 && (!r.keepCancelled || run <= 0):
		r.cancelled++
	case status >= 2 && status <= 4:
		r.parts++
	case max(wait, run) > maxWorkS || submit > 4*maxWorkS || processors > math.MaxInt32:
		return fmt.Errorf("job %s has an impossible submit time, wait, run time or processor count", id)
	case run > 0 && submit >= 0:
		if first, seen := r.lines[id]; seen {
			return fmt.Errorf("line %d has job %s too", first, id)
		}
		if r.lines[id] = r.line; processors == 0 {
			r.unsized++
		}
		job := LoggedJob{
			ID: id, Submit: r.Origin.Add(seconds(submit)), RunS: run, LimitS: max(limit, 0), Cores: max(1, int(processors)),
			User: name(11), Account: name(12), QOS: name(14), Partition: name(15),
		}
		if wait >= 0 {
			job.Start = job.Submit.Add(seconds(wait))
		}
		r.Jobs = append(r.Jobs, job)
		return nil
	}
	r.Skipped++
	return nil
}

func (r *swfReader) header(comment string) {
	key, value, _ := strings.Cut(comment, ":")
	switch value = strings.TrimSpace(value); strings.ToLower(strings.TrimSpace(key)) {
	case "unixstarttime":
		if start, err := strconv.ParseUint(value, 10, 32); err == nil && r.Jobs == nil {
			r.Origin = time.Unix(int64(start), 0).UTC()
		}
	case "timezonestring":
		r.Zone = value
	case "maxnodes":
		r.Nodes = headerCount(value)
	case "maxprocs":
		r.Cores = headerCount(value)
	}
}

// headerCount reads the first word of a value such as "128 (32 of them for I/O)". It is 0 if that is no count.
func headerCount(value string) int {
	var count int32
	_, _ = fmt.Sscanf(value, "%d", &count)
	return int(max(count, 0))
}
