package grid

import (
	"context"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Job is a piece of work for one resource. Its numbers are finite and not negative.
type Job struct {
	ID                 string // empty if the input names none
	ArrivalS           float64
	WorkS              float64 // seconds at speed 1
	MemoryGB, MinTrust float64
}

// JobSource is jobs: a table, an SWF log or a generator.
type JobSource struct {
	Path                  param.File `param:"path,short" doc:"a table id,arrival_s,work_s with optional memory_gb and min_trust, or an SWF log"`
	Limit                 *int       `param:"limit" min:"1" unset:"all" doc:"takes only this many jobs, from the top of the file"`
	datasets.TableOptions `param:",inline"`
	Generate              *JobGenerator `param:"generate" unset:"none" doc:"synthetic jobs, in place of a file"`
}

// Seeded reports whether the jobs are generated.
func (s JobSource) Seeded() bool { return s.Generate != nil }

// Version changes when the same input would give other jobs.
func (s JobSource) Version() int { return 1 + datasets.VersionOf(s.Path) }

// Validate checks what can be checked without reading.
func (s JobSource) Validate() error { return validateSource(s.Path, s.Seeded(), s.TableOptions) }

// Load returns at least one job, in the order of the rows, which need not be that of arrival.
func (s JobSource) Load(ctx context.Context, seed int64, note func(string)) ([]Job, error) {
	jobs, err := s.all(ctx, seed, note)
	if s.Limit != nil {
		jobs = jobs[:min(len(jobs), *s.Limit)]
	}
	return jobs, err
}

func (s JobSource) all(ctx context.Context, seed int64, note func(string)) ([]Job, error) {
	if s.Seeded() {
		return s.Generate.jobs(seed), nil
	}
	switch format, err := datasets.LogFormat(ctx, s.Path); {
	case err != nil:
		return nil, err
	case format != "" && s.Columns == nil || format == datasets.SWF:
		return s.readLog(ctx, format, note)
	}
	return s.readTable(ctx, note)
}

func (s JobSource) readLog(ctx context.Context, format string, note func(string)) ([]Job, error) {
	log, err := datasets.ReadJobLog(ctx, s.Path, format, s.TableOptions, note)
	if err != nil {
		return nil, err
	}
	jobs := make([]Job, len(log.Jobs))
	for i, j := range log.Jobs {
		jobs[i] = Job{ID: j.ID, ArrivalS: j.Submit.Sub(log.Origin).Seconds(), WorkS: j.RunS * float64(max(j.Cores, 1))}
	}
	return jobs, nil
}

var jobColumns = []datasets.Column{
	{Name: "id", Synonyms: []string{"job", "job_id", "task", "task_id", "name"}},
	{Name: "arrival_s", Type: datasets.Duration, Required: true, Synonyms: []string{"arrival", "arrival_time", "submit", "submit_time", "release"}},
	{Name: "work_s", Type: datasets.Duration, Required: true, Synonyms: []string{"work", "duration", "runtime", "run_time", "length"}},
	{Name: "memory_gb", Type: datasets.Number, Synonyms: []string{"memory", "mem", "ram"}, Units: gigabytes},
	{Name: "min_trust", Type: datasets.Number, Synonyms: []string{"minimum_trust", "trust"}},
}

func (s JobSource) readTable(ctx context.Context, note func(string)) ([]Job, error) {
	table, ids, err := readTable(ctx, s.Path, s.TableOptions, jobColumns, note)
	if err != nil {
		return nil, err
	}
	jobs, arrivals, works := make([]Job, table.Len()), table.Numbers("arrival_s"), table.Numbers("work_s")
	for row := range jobs {
		jobs[row] = Job{ids[row], arrivals[row], works[row], table.NumberOr("memory_gb", row, 0), table.NumberOr("min_trust", row, 0)}
	}
	return jobs, nil
}
