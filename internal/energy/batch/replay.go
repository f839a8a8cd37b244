package batch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/site"
)

// Deferral is a spell in which a policy kept a job out of the queue. An order that revises it
// moves Until. One earliest start for each job would not be enough to run the queue again: a job
// that waited before it was deferred may have held the reservation, and so has a spell for each time.
type Deferral struct {
	Job         int32 // its position in the log
	From, Until time.Duration
}

// Replay is the referee: it runs the queue from some deferrals, in the order of From, and rejects
// any that is not allowed. Those of a simulation give its very starts, and none give the baseline.
// The jobs are in the order of submission.
func Replay(ctx context.Context, c *Cluster, jobs []Logged, deferrals []Deferral) (Outcome, error) {
	s, err := newScheduler(c, jobs)
	if err != nil {
		return Outcome{}, err
	}
	if err := s.replay(ctx, c, deferrals, site.Forever); err != nil {
		return Outcome{}, err
	}
	return s.Outcome, nil
}

// eventsPerCheck is how many instants pass between two looks at the context.
const eventsPerCheck = 1024

// replay stops after the first dispatch at some time.
func (s *scheduler) replay(ctx context.Context, c *Cluster, deferrals []Deferral, until time.Duration) error {
	for events := 0; ; events++ {
		if events%eventsPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		now := min(s.nextEvent(), until)
		if len(deferrals) > 0 {
			now = min(now, deferrals[0].From)
		}
		if events > 0 && now < s.now {
			return errors.New("the deferrals are not in the order of time")
		}
		if now < site.Forever {
			s.advance(now, func(int32) {})
		}
		for ; len(deferrals) > 0 && deferrals[0].From <= now; deferrals = deferrals[1:] {
			if err := s.check(c, deferrals[0]); err != nil {
				return err
			}
			s.setEligible(deferrals[0].Job, deferrals[0].Until)
		}
		if now == site.Forever {
			return nil
		}
		s.dispatch()
		if now == until {
			return nil
		}
	}
}

// check returns why a deferral is not allowed at present, if it is not.
func (s *scheduler) check(c *Cluster, d Deferral) error {
	if d.Job < 0 || int(d.Job) >= len(s.jobs) {
		return fmt.Errorf("a deferral is of job number %d, and the log has %d jobs", d.Job, len(s.jobs))
	}
	switch j := &s.jobs[d.Job].Job; {
	case !s.isPending(d.Job):
		return fmt.Errorf("job %q is deferred when it is not pending", j.ID)
	case d.Until < max(d.From, j.Ready()):
		return fmt.Errorf("job %q is made eligible before its own earliest start, or in the past", j.ID)
	case d.Until <= c.LastEligible(j):
		return nil
	case !j.Flexible:
		return fmt.Errorf("job %q is deferred, and is not flexible", j.ID)
	case d.Until > j.Ready()+c.MaxDelay:
		return fmt.Errorf("job %q is deferred by %s, and max_delay is %s", j.ID, param.FormatDuration(d.Until-j.Ready()), param.FormatDuration(c.MaxDelay))
	default:
		return fmt.Errorf("job %q is deferred past its own latest start", j.ID)
	}
}
