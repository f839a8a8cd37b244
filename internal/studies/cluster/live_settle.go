package cluster

import (
	"context"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// Settlement is what a controller's deferrals came to.
type Settlement struct {
	// Undeferred and Deferred are replays by one simulator, so its own error is in both.
	// Logged is the bill of the starts in accounting.
	Undeferred, Deferred, Logged study.Verdict
}

// Terms say how the verdicts of a Settlement are compared.
func (l *Live) Terms() study.Terms { return terms(l.trial) }

// Settle bills the jobs that were submitted in a period. They are in the order of submission, and each
// has its owner's earliest start as Eligible. until has, by ID, the times to which some were deferred,
// and real says that accounting's starts followed those.
func (l *Live) Settle(ctx context.Context, jobs []datasets.LoggedJob, until map[string]time.Time, real bool,
	period tasks.Period, series *site.Inputs, note, caveat site.Noter) (Settlement, error) {
	s := l.setup
	for i := range jobs {
		// The spec may have been edited since, and a job that ran did fit.
		size, perNode := s.Site.sizeOf(&jobs[i]), max(1, s.Site.CoresPerNode)
		s.Site.Nodes = max(s.Site.Nodes, (size.Cores+perNode-1)/perNode)
		if s.Site.GPUs > 0 {
			s.Site.GPUs = max(s.Site.GPUs, size.GPUs)
		}
		if deferred, ok := until[jobs[i].ID]; ok {
			s.MaxDelay = max(s.MaxDelay, deferred.Sub(jobs[i].Submit))
			if s.Flexible != nil && jobs[i].Comment == "" { // by default, accounting keeps no comments
				jobs[i].Comment = strings.Join(s.Flexible.Comment, " ")
			}
		}
	}
	in, err := s.instance(ctx, datasets.JobLog{Format: datasets.Sacct, Jobs: jobs, NodeMeters: true}, period, series, voice{note, caveat})
	if err != nil {
		return Settlement{}, err
	}
	// A deferral holds from the submission on: in the replay, the job might start before the cycle that saw it.
	var deferrals []batch.Deferral
	for i := in.carried; i < len(in.Jobs); i++ {
		j := &in.Jobs[i]
		if deferred, ok := until[j.ID]; ok && deferred.Sub(in.Origin) > j.Ready() {
			j.Flexible, deferrals = true, append(deferrals, batch.Deferral{Job: int32(i), From: j.Submit, Until: deferred.Sub(in.Origin)})
		}
	}
	steered, err := in.replay(ctx, deferrals)
	if err != nil {
		return Settlement{}, err
	}
	if in.settle(steered); real {
		in.logged.eligible = steered.eligible
	}
	in.noteUnpriced(in.logged.starts, voice{note, caveat})
	bound := in.lowerBound()
	return Settlement{in.judge(in.backfill, bound, true), in.judge(steered, bound, true), in.judge(in.logged, bound, true)}, nil
}
