package site

import (
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

// Span is the time from Start up to End.
type Span struct{ Start, End time.Duration }

// SpanFrom returns the span of some length.
func SpanFrom(start, length time.Duration) Span { return Span{start, start + length} }

// Length returns the time from Start to End.
func (s Span) Length() time.Duration { return s.End - s.Start }

// Within returns how much of the span lies between two times.
func (s Span) Within(from, to time.Duration) time.Duration {
	return max(0, min(s.End, to)-max(s.Start, from))
}

// Spans are in order, and do not overlap.
type Spans []Span

// Within returns how much of the spans lies between two times.
func (spans Spans) Within(from, to time.Duration) (sum time.Duration) {
	for _, s := range spans {
		sum += s.Within(from, to)
	}
	return sum
}

// After returns how much of the spans lies after a time.
func (spans Spans) After(from time.Duration) time.Duration { return spans.Within(from, Forever) }

// End returns the end of the last span, or 0 if there is none.
func (spans Spans) End() time.Duration {
	if len(spans) == 0 {
		return 0
	}
	return spans[len(spans)-1].End
}

// Task is work of a known length, which holds some nodes while it runs.
type Task struct {
	Arrival, Deadline, Work time.Duration
	Release                 time.Duration // the earliest start
	Nodes                   int
	Scheduled               bool // it is announced before it arrives
	Interruptible           bool

	// Baseline is when the task runs if none is shifted, and Due the later of its end
	// then and the deadline. Both follow from the tasks that arrived before.
	Baseline Spans
	Due      time.Duration
}

// NewTask converts a task of a period. It has no Baseline yet.
func NewTask(t tasks.Task, forwardWindow time.Duration) Task {
	out := Task{
		Arrival: FromSeconds(t.Arrival), Release: FromSeconds(t.EarliestStart(forwardWindow)), Work: FromSeconds(t.Work),
		Deadline: FromSeconds(min(t.Deadline, 2*MaxBill.Seconds())), Nodes: int(t.Nodes),
		Scheduled: t.Kind == datasets.Scheduled, Interruptible: t.Interruptible,
	}
	soonestEnd := out.Arrival + out.Work
	if (out.Deadline - soonestEnd).Abs() <= time.Microsecond {
		out.Deadline = soonestEnd // they were rounded apart
	}
	out.Due = max(out.Deadline, soonestEnd)
	return out
}

// Slack returns how long the task can wait after its arrival.
func (t *Task) Slack() time.Duration { return t.Due - t.Arrival - t.Work }

// Schedule says when each task runs, and what the battery does.
type Schedule struct {
	Runs    []Run
	Battery []KW // by step; positive when charging
}

// Run is an unbroken stretch of a task, which is named by its index in the Instance.
type Run struct {
	Task       int32
	Start, End time.Duration
}
