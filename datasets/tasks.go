package datasets

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

// TaskKind says when a task may run.
type TaskKind uint8

// The kinds of task.
const (
	Tolerant  TaskKind = iota // may wait, up to its deadline
	Sensitive                 // is due at its arrival plus its work
	Scheduled                 // is known in advance; its arrival is its planned start
)

var kindNames = []string{"tolerant", "sensitive", "scheduled"}

// String returns the kind as a table spells it.
func (k TaskKind) String() string { return kindNames[k] }

// Task is a piece of work. Its window may be shorter than its work.
type Task struct {
	ID            string
	Arrival       time.Time
	Deadline      time.Time // never before Arrival; Arrival + WorkS for a sensitive task
	WorkS         float64   // seconds at full speed; finite, and not negative
	Kind          TaskKind
	Nodes         int  // at least 1
	Interruptible bool // unless the user says otherwise, true in a table and false in a log
	State         TaskState
	Start         time.Time // when it really began, or the zero time
}

// Tasks is a loaded TaskSource: a list, or a generator with its seed.
type Tasks struct {
	List      []Task // by arrival, ties in the file's order; IDs are distinct
	Generator *TaskGenerator
	Seed      int64
	Zone      string // the input's timezone option, or ""
	// FromLog marks tasks from a job log with no deadlines: each is
	// tolerant and due at Arrival + WorkS, and the study adds its slack.
	FromLog bool
}

// Between returns a new slice of the tasks that arrive in [from, to), by
// arrival. A generator draws each day from a stream of its own, so a day's
// tasks do not depend on the period. Its days are those of the tasks' timezone
// option or, without one, of zone (the study's; nil is UTC).
func (t Tasks) Between(from, to time.Time, zone *time.Location) []Task {
	if t.Generator != nil {
		if t.Zone != "" || zone == nil {
			zone = Series{Zone: t.Zone}.Location()
		}
		return t.Generator.between(t.Seed, from, to, zone)
	}
	return slices.Clone(arriving(t.List, from, to))
}

func arriving(sorted []Task, from, to time.Time) []Task {
	compare := func(task Task, t time.Time) int { return task.Arrival.Compare(t) }
	first, _ := slices.BinarySearchFunc(sorted, from, compare)
	end, _ := slices.BinarySearchFunc(sorted, to, compare)
	return sorted[first:max(first, end)]
}

// TaskSource is tasks: a table id,arrival,deadline,work_s,kind with optional
// nodes, interruptible, state and start, a job log, or a generator.
type TaskSource struct {
	Path          param.File `param:"path,short" doc:"a table of tasks, an SWF log, or the output of sacct"`
	Year          int        `param:"year" min:"1900" max:"2150" unset:"as in the file" doc:"moves the tasks by whole years, so that their main year becomes this one"`
	Interruptible *bool      `param:"interruptible" unset:"true for a table, false for a log" doc:"whether a task may be paused, where the file does not say"`
	TableOptions  `param:",inline"`
	Generate      *TaskGenerator `param:"generate" unset:"none" doc:"synthetic tasks, in place of a file"`
	// MayBeEmpty takes a table with only a header as no tasks, which is normal for a queue.
	MayBeEmpty bool
}

// Seeded reports whether the tasks are generated.
func (s TaskSource) Seeded() bool { return s.Generate != nil }

// Version changes when the same input would give other tasks.
func (s TaskSource) Version() int { return VersionOf(s.Path) }

// Validate checks what can be checked without reading.
func (s TaskSource) Validate() error {
	if s.Path.Given() && s.Seeded() {
		return errors.New("give only one of path and generate")
	}
	if s.Seeded() && s.Interruptible != nil {
		return param.Errorf("interruptible", "applies to a file; for generated tasks, set generate.interruptible")
	}
	return s.TableOptions.Validate()
}

// Load reads the tasks, or readies the generator.
func (s TaskSource) Load(ctx context.Context, seed int64, note func(string)) (Tasks, error) {
	switch {
	case s.Seeded():
		return Tasks{Generator: s.Generate, Seed: seed, Zone: s.Timezone}, nil
	case !s.Path.Given():
		return Tasks{}, errNoSource
	}
	return s.read(ctx, note)
}

func seconds(s float64) time.Duration { return time.Duration(s*1e6+0.5) * time.Microsecond }
