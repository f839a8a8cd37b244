package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

// JobSource is the jobs of a batch queue: a log, a table, a generator, or a live cluster.
type JobSource struct {
	Path         param.File `param:"path,short" doc:"the output of sacct, an SWF log, or a table of jobs"`
	Year         int        `param:"year" min:"1900" max:"2150" unset:"as in the file" doc:"moves the jobs by whole years, so that their main year becomes this one"`
	TableOptions `param:",inline"`
	Generate     *JobGenerator `param:"generate" unset:"none" doc:"a synthetic log, in place of a file"`
	Live         string        `param:"live,short" oneof:"slurm" unset:"none" doc:"the queue of a real cluster, for starter steer"`
}

// Seeded is false: a generator needs a period and a machine, so the study calls it.
func (JobSource) Seeded() bool { return false }

// Version changes when the same input would give other jobs.
func (s JobSource) Version() int { return VersionOf(s.Path) }

// Validate checks what can be checked without reading.
func (s JobSource) Validate() error {
	if s.Path.Given() && (s.Generate != nil || s.Live != "") || s.Generate != nil && s.Live != "" {
		return errors.New("give only one of path, generate and live")
	}
	if s.Year != 0 && !s.Path.Given() {
		return param.Errorf("year", "applies to a file")
	}
	return s.TableOptions.Validate()
}

// Load reads the file. Its jobs are in the order of submission, with ties in the file's order.
func (s JobSource) Load(ctx context.Context, _ int64, note func(string)) (JobLog, error) {
	switch {
	case s.Live != "":
		return JobLog{}, fmt.Errorf("%s is a live queue, which `starter steer run` takes; to study its past, name a file that this writes: %s", s.Live, SacctCommand)
	case !s.Path.Given():
		return JobLog{}, errNoSource
	case s.Path.Bytes != nil:
		s.Path.Bytes = sync.OnceValues(s.Path.Bytes)
	}
	log, err := s.read(ctx, note)
	if err != nil {
		return JobLog{}, err
	}
	say := Noter(s.Path, note)
	noteUndated(log, say)
	moveToYear(log.Jobs, "jobs", s.Year, s.Timezone, say, func(j *LoggedJob) []*time.Time { return []*time.Time{&j.Submit, &j.Eligible, &j.Start, &j.Deadline} })
	if !slices.IsSortedFunc(log.Jobs, bySubmission) { // most logs are, and may hold a million jobs
		slices.SortStableFunc(log.Jobs, bySubmission)
	}
	return log, nil
}

func bySubmission(a, b LoggedJob) int { return a.Submit.Compare(b.Submit) }

func (s JobSource) read(ctx context.Context, note func(string)) (JobLog, error) {
	switch format, err := LogFormat(ctx, s.Path); {
	case err != nil:
		return JobLog{}, err
	case format != SWF:
		return readJobs(ctx, s.Path, cmp.Or(format, JobTable), s.TableOptions, note)
	}
	return readSWF(ctx, s.Path, swfReader{keepCancelled: true}, note)
}
