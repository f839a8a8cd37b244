package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	// finestStep limits the default step: policies review their decisions at every one.
	finestStep = 5 * time.Minute
	// longestTail is how far past the period the bill follows its jobs.
	longestTail = 366 * site.Day
	// unpricedShare is how much of the jobs' energy may lie past the series' end with only a note.
	unpricedShare = 0.01
	// A simulation is unlike its log if its objective differs by this share of what can be moved,
	// or its mean wait by this factor and by more than unlikeWait.
	unlikeShare, unlikeFactor, unlikeWait = 0.01, 1.5, 10 * time.Minute
)

// voice tells the user of assumptions. A caveat also stands beside the verdict.
type voice struct{ note, caveat site.Noter }

// setup holds the parameters that make an instance.
type setup struct {
	Site           siteParams
	Objective      sitespec.Objective
	Step, MaxDelay time.Duration
	Flexible       *flexible
}

func (p *params) setup() setup { return setup{p.Site, p.Objective, p.Step, p.MaxDelay, p.Flexible} }

// cluster returns the machine that the parameters describe, with its time 0 at origin.
func (s setup) cluster(series *site.Inputs, origin time.Time) batch.Cluster {
	m := s.Site
	return batch.Cluster{
		Site: site.Site{
			Nodes: m.Nodes, IdlePower: site.FromWatts(m.PUE * m.IdleW * float64(m.Nodes)), NodePower: site.FromWatts(m.PUE * (m.MaxW - m.IdleW)),
			Weights: s.Objective.Weights(), Step: cmp.Or(s.Step, max(series.FinestStep(), finestStep)),
		},
		CoresPerNode: m.CoresPerNode, GPUs: m.GPUs, GPUPower: site.FromWatts(m.PUE * m.GPUW), Origin: origin, MaxDelay: s.MaxDelay,
	}
}

type generateArgs struct {
	Generator datasets.JobGenerator
	Machine   datasets.Machine
	Period    study.Ref[tasks.Period]
	Seed      int64
}

var generateStage = study.NewStage(study.Prepare, "cluster.generate", 1, func(env *study.Env, a generateArgs) (datasets.JobLog, error) {
	period := a.Period.Get(env)
	jobs, err := a.Generator.Between(a.Seed, a.Machine, period.Start.Add(-site.LookBack), period.End, period.Start.Location())
	if err != nil {
		return datasets.JobLog{}, fmt.Errorf("inputs.jobs: %w", err)
	}
	return datasets.JobLog{Jobs: jobs}, nil
})

type instanceArgs struct {
	Period  study.Ref[tasks.Period]
	Sources sitespec.Sources
	Fees    sitespec.Fees
	Log     study.Ref[datasets.JobLog]
	Setup   setup
}

var instanceStage = study.NewStage(study.Prepare, "cluster.instance", 1, func(env *study.Env, a instanceArgs) (*instance, error) {
	series := a.Sources.Load(env)
	a.Fees.AddTo(series)
	say := voice{env.Note, env.Caveat}
	log, period := a.Log.Get(env), a.Period.Get(env)
	in, err := a.Setup.instance(env.Context(), log, period, series, say)
	if err != nil {
		return nil, err
	}
	noteUnlogged(log, period, say)
	in.noteUnpriced(in.latestStarts(), say)
	in.compareWithLog(say)
	return in, nil
})

// instance takes the jobs of a period from a log that is in the order of submission.
func (s setup) instance(ctx context.Context, log datasets.JobLog, period tasks.Period, series *site.Inputs, say voice) (*instance, error) {
	first, end := submittedBefore(log.Jobs, period.Start), submittedBefore(log.Jobs, period.End)
	if first == end {
		return nil, noJobsError(log, period)
	}
	s.Objective.NoteMistakes(series, 0, say.note)
	s.Site = s.Site.fittedTo(log, say)
	in := &instance{Scenario: batch.Scenario{Cluster: s.cluster(series, period.Start)}}
	in.PeriodEnd = period.End.Sub(period.Start)
	c := converter{cluster: &in.Cluster, site: s.Site, nodeMeters: log.NodeMeters}
	if err := in.carryIn(ctx, log.Jobs[:first], c, say.note); err != nil {
		return nil, err
	}
	if err := in.admit(log.Jobs[first:end], c, s.Flexible, say); err != nil {
		return nil, err
	}
	var err error
	if in.backfill, err = in.replay(ctx, nil); err != nil {
		return nil, fmt.Errorf("inputs.jobs: %w", err)
	}
	in.takeLoggedStarts(log.Jobs[first:end], say.note)
	if err := in.join(period, series, say.note); err != nil {
		return nil, err
	}
	for _, r := range in.baselines() {
		in.settle(r)
	}
	return in, nil
}

func noJobsError(log datasets.JobLog, period tasks.Period) error {
	if log.Format == "" {
		return fmt.Errorf("inputs.jobs: no job is generated in the period %v; raise generate.per_day or params.days", period)
	}
	return fmt.Errorf("inputs.jobs: no job was submitted in the period %v, and the log runs from %v; inputs.jobs.year moves it to another year",
		period, loggedDays(log, period.Start.Location()))
}

// join lays the series on the steps of the bill. That lasts until every baseline has ended and
// a deferred job could have, or until a series ends or breaks off.
func (in *instance) join(period tasks.Period, series *site.Inputs, note site.Noter) error {
	lastEnd := time.Duration(0)
	for _, r := range in.baselines() {
		for i, j := range in.own() {
			lastEnd = max(lastEnd, r.starts[i]+j.Run)
		}
	}
	end := min(lastEnd+in.MaxDelay+site.Day, in.PeriodEnd+longestTail) // the day is for the queue that deferrals leave
	for _, s := range series {
		if !s.Fixed() {
			end = min(end, s.FillableUntil(period.End).Sub(period.Start))
		}
	}
	in.grid = &site.Instance{Site: in.Site, Period: period}
	in.grid.PeriodEnd = max(in.PeriodEnd, end.Truncate(in.Step))
	if err := in.grid.Join(series); err != nil {
		return err
	}
	in.Record = in.grid.Record
	if err := in.grid.FillGaps(series, note); err != nil {
		return err
	}
	in.meter = newMeter(in.grid, in.StepsTo(in.PeriodEnd))
	return nil
}

// latestStarts returns when each job starts if it is deferred all the way, or under a baseline if that is later.
func (in *instance) latestStarts() []time.Duration {
	starts := slices.Clone(in.backfill.starts)
	for i := range starts {
		starts[i] = max(starts[i], in.LastEligible(&in.own()[i].Job))
		if in.logged != nil {
			starts[i] = max(starts[i], in.logged.starts[i])
		}
	}
	return starts
}

func (in *instance) noteUnpriced(starts []time.Duration, say voice) {
	_, overrun := in.addedPower(starts)
	tell, share := say.note, float64(overrun/in.energy())
	if share > unpricedShare {
		tell = say.caveat
	}
	if share > 0 {
		tell("the bill ends at %s, and %.3g%% of the jobs' energy may come later; that is charged at the bill's highest rates, "+
			"which longer series or an earlier period would avoid", tasks.Clock(in.grid.StepTime(len(in.grid.Truth))), 100*share)
	}
}

// compareWithLog says how well backfill reproduces what the cluster did.
func (in *instance) compareWithLog(say voice) {
	if in.logged == nil {
		return
	}
	simulated, logged := site.FromSeconds(in.backfill.waits.mean), site.FromSeconds(in.logged.waits.mean)
	waits := fmt.Sprintf("jobs waited %s on average as logged, and wait %s under backfill", tasks.InWords(logged), tasks.InWords(simulated))
	gap, movable := in.Weights.Of(in.logged.bill.Minus(in.backfill.bill)), in.Weights.Of(in.backfill.bill.Minus(in.meter.withoutJobs))
	switch {
	case math.Abs(gap) > unlikeShare*math.Abs(movable):
		hours := "worse"
		if gap < 0 {
			hours = "better"
		}
		say.caveat("the simulation is unlike the log: %s, so the real ones already ran in %s hours; priorities, limits, reservations and outages are not simulated", waits, hours)
	case (logged-simulated).Abs() > unlikeWait && float64(max(logged, simulated)) > unlikeFactor*float64(min(logged, simulated)):
		say.caveat("%s, which has no priorities, limits, reservations or outages; trust the added waits more than the totals", waits)
	default:
		say.note("%s", waits)
	}
}
