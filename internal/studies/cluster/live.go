package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/study"
)

// Live is a trial's settings, for a controller that runs its policy on a real cluster.
type Live struct {
	Policy     string
	Given      sitespec.Given
	Forecaster sitespec.Forecaster
	// Marked says that the spec says whose jobs are flexible.
	Marked           bool
	MaxDelay, MaxAge time.Duration
	CoresPerNode     int

	trial trial
	setup setup
}

// Defers reports whether a policy is a built-in one that may defer jobs.
func Defers(choice study.Choice) bool { return policies.Chosen(choice, needs{}).forecasts }

// NewLive refuses a trial that cannot run on a real cluster.
func NewLive(r study.Request) (*Live, error) {
	t := trial{Inputs: r.Inputs.(*inputs), Params: r.Params.(*params), Policy: r.Policy, Seed: r.Seed}
	switch p := t.Params; {
	case t.Inputs.Jobs.Live == "":
		return nil, errors.New("inputs.jobs: steering takes its jobs from the queue; write jobs: slurm")
	case p.Site.Nodes == 0:
		return nil, errors.New("params.site.nodes: steering needs the size of the machine")
	case t.Policy.Builtin == asLogged:
		return nil, fmt.Errorf("%s only replays a log, and cannot steer; choose another with --policy", asLogged)
	case t.Policy.Program != nil:
		return nil, errors.New("a program cannot steer, since its memory would not outlast a crash; choose a built-in policy with --policy")
	}
	l := &Live{
		Policy: t.Policy.Builtin, Given: givenIn(t), Marked: t.Params.Flexible.isStated(), MaxDelay: t.Params.MaxDelay, MaxAge: t.Params.MaxAge,
		CoresPerNode: t.Params.Site.CoresPerNode, trial: t, setup: t.Params.setup(),
	}
	if Defers(t.Policy) {
		l.Forecaster = forecaster(t, l.Given)
		l.Forecaster.Wanted = [site.Quantities]bool{site.Solar: l.Forecaster.Wanted[site.Solar], site.Intensity: l.Forecaster.Wanted[site.Intensity]}
	}
	return l, nil
}

// Matters reports whether a series bears on the objective.
func (l *Live) Matters(q site.Quantity) bool {
	weights := l.setup.Objective.Weights()
	return (q != site.Intensity || weights.Kg > 0) && (!q.IsPrice() || weights.Money > 0)
}

// Cluster returns the machine, with its time 0 at origin.
func (l *Live) Cluster(series *site.Inputs, origin time.Time) batch.Cluster {
	c := l.setup.cluster(series, origin)
	c.GPUs, c.PriceLead = cmp.Or(c.GPUs, ampleGPUs), l.trial.Params.PriceLead
	return c
}

// NewPolicy returns the policy, which has seen nothing yet.
func (l *Live) NewPolicy(c batch.Cluster) (batch.StorablePolicy, error) {
	return policy.New(l.Policy, policy.Settings{Cluster: c, WaitingPrice: l.trial.Params.WaitingPrice})
}

// Flexible reports whether a job has opted in.
func (l *Live) Flexible(job datasets.LoggedJob) bool {
	return l.setup.Flexible.matches(&job, float64(l.setup.Site.sizeOf(&job).Cores)/float64(max(1, l.CoresPerNode)))
}

// Job returns a job as a policy knows it, with no earliest start of its own, and not flexible.
// One that is larger than the spec's machine takes all of that.
func (l *Live) Job(c *batch.Cluster, job datasets.LoggedJob) batch.Logged {
	j := (&converter{cluster: c, site: l.setup.Site, nodeMeters: true}).convert(&job)
	j.Begin = 0
	return j
}
