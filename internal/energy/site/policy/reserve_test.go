package policy

import (
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

func TestMarginsShrinkOnlyWhileLatenessIsUnused(t *testing.T) {
	var b latenessBudget
	task := site.Task{Work: time.Hour, Nodes: 1}
	for range 1000 {
		b.arrive(&task)
	}
	if strict, lenient := b.marginShare(0), b.marginShare(0.01); strict != 1 || lenient != 0.5 {
		t.Errorf("the shares are %v with no lateness allowed, and %v with 1%%", strict, lenient)
	}
	task.Nodes = 6 // one late task, but over half of the work that may be late
	b.charge(&queuedTask{Notice: site.Notice{Task: task}, Booked: site.Spans{site.SpanFrom(0, time.Hour)}}, 0, time.Hour)
	if share := b.marginShare(0.01); share != 1 {
		t.Errorf("the share is %v", share)
	}
}
