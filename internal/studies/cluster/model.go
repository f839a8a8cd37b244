package cluster

import (
	"context"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
)

// instance is a machine with its jobs and its series, and the baselines that every policy is set against.
type instance struct {
	batch.Scenario
	carried int // how many of the first jobs were submitted before the period
	// grid has the series. Its PeriodEnd is the end of the bill.
	grid  *site.Instance
	meter *meter

	backfill *run
	logged   *run // nil if the log has no starts
}

// run is when the period's own jobs start and, once it is settled, what follows from that.
type run struct {
	starts   []time.Duration
	eligible []time.Duration // nil if no job is deferred

	busyNodes []float64 // by step
	flows     []site.Flows
	overrun   site.KWh // the energy after the bill's end
	bill      site.Bill
	waits     summary
}

// own returns the jobs that were submitted in the period.
func (in *instance) own() []batch.Logged { return in.Jobs[in.carried:] }

func (in *instance) baselines() []*run {
	if in.logged == nil {
		return []*run{in.backfill}
	}
	return []*run{in.backfill, in.logged}
}

// power returns what a job adds to the site's load.
func (in *instance) power(j *batch.Logged) site.KW {
	if j.Power > 0 {
		return j.Power
	}
	return in.Power(j.Size)
}

// energy returns what the period's jobs add to the site's use.
func (in *instance) energy() (sum site.KWh) {
	for i, j := range in.own() {
		sum += in.power(&in.own()[i]).Over(j.Run.Hours())
	}
	return sum
}

// replay runs the queue from some deferrals, and rejects any that is not allowed.
func (in *instance) replay(ctx context.Context, deferrals []batch.Deferral) (*run, error) {
	outcome, err := batch.Replay(ctx, &in.Cluster, in.Jobs, deferrals)
	if err != nil {
		return nil, err
	}
	return &run{starts: outcome.Start[in.carried:], eligible: outcome.Eligible[in.carried:]}, nil
}

// settle works out a run's load, bill and waits.
func (in *instance) settle(r *run) {
	power, overrun := in.addedPower(r.starts)
	r.busyNodes, _ = in.meanByStep(r.starts, func(j *batch.Logged) float64 { return in.NodesOf(j.Size) })
	r.flows, r.bill = in.meter.read(power, overrun)
	r.overrun = overrun
	waits := make([]float64, len(r.starts))
	for i := range waits {
		waits[i] = in.wait(r, i)
	}
	r.waits = summarize(waits)
}

// wait returns the seconds from when a job's owner let it start until it did.
func (in *instance) wait(r *run, job int) float64 {
	return (r.starts[job] - in.own()[job].Ready()).Seconds()
}

// addedPower returns the jobs' mean power in each step of the bill, in kW, and their energy after it.
func (in *instance) addedPower(starts []time.Duration) ([]float64, site.KWh) {
	power, after := in.meanByStep(starts, func(j *batch.Logged) float64 { return float64(in.power(j)) })
	return power, site.KWh(after)
}

// meanByStep sums an amount over the running jobs. It returns its mean in each step of the bill,
// and the amount times the hours that come after.
func (in *instance) meanByStep(starts []time.Duration, amountOf func(*batch.Logged) float64) (means []float64, after float64) {
	means = make([]float64, len(in.grid.Truth))
	end := in.StepStart(len(means))
	for i, start := range starts {
		j := &in.own()[i]
		amount, span := amountOf(j), site.SpanFrom(start, j.Run)
		for k := in.StepAt(start); k < min(in.StepsTo(span.End), len(means)); k++ {
			means[k] += amount * in.InSteps(in.Overlap(span, k))
		}
		after += amount * span.Within(end, site.Forever).Hours()
	}
	return means, after
}
