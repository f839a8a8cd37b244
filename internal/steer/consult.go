package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/deferral"
	"github.com/wattflow/wattflow/internal/studies/cluster"
)

// accountingLag is how late accounting may learn of a job's end, and still have the policy told of it.
const accountingLag = 15 * time.Minute

// policyState is what the policy remembers, and what it has been told.
type policyState struct {
	// Name is the built-in policy whose Memory this is, and Digest the order that it last decided by.
	Name   string `json:"name,omitempty"`
	Digest string `json:"digest,omitempty"`
	Memory []byte `json:"memory,omitempty"`
	// Origin is the policy's time 0.
	Origin time.Time `json:"origin,omitzero"`
	// Shown has the pending jobs that were news once, and says whether they were flexible then.
	Shown map[string]bool `json:"shown,omitempty"`
	// Ended has the jobs that it was told of, of those that ended shortly before Told.
	Told  time.Time       `json:"told,omitzero"`
	Ended map[string]bool `json:"ended,omitempty"`
}

// reconsider makes every flexible job news again.
func (p *policyState) reconsider() { p.Digest = "" }

// forget makes some jobs news again, until undo is called.
func (p *policyState) forget(decisions []decision) (undo func()) {
	forgotten := map[string]bool{}
	for _, d := range decisions {
		if p.Shown[d.key()] {
			forgotten[d.key()] = true
			delete(p.Shown, d.key())
		}
	}
	return func() { maps.Copy(p.Shown, forgotten) }
}

// wishes are a policy's orders and their expected gains, by the job's key.
type wishes struct {
	orders map[string]deferral.Order
	gains  map[string]float64
}

// consult asks the policy, unless the market is nil. After a new order, every deferral ends
// unless the policy makes it again.
func (cy *cycle) consult(ctx context.Context, m *market, queue slurm.Queue, review deferral.Review) wishes {
	w := wishes{map[string]deferral.Order{}, map[string]float64{}}
	afresh := cy.Policy.Digest != cy.order.digest()
	if afresh {
		for _, job := range review.Movable {
			w.orders[job.Key()] = deferral.Order{Why: "the controller has a new order"}
		}
	}
	if m == nil {
		return w
	}
	orders, err := cy.decide(ctx, m, queue, review, afresh)
	if err != nil {
		cy.troublef("the policy failed, so it defers nothing new: %v", err)
	}
	for _, order := range orders {
		w.orders[order.Job] = deferral.Order{Start: m.cluster.Origin.Add(order.Earliest), Why: clip(order.Reason, longestName)}
		if !math.IsNaN(order.Gain) && !math.IsInf(order.Gain, 0) {
			w.gains[order.Job] = order.Gain
		}
	}
	return w
}

// decide changes the policy's state only if it succeeds.
func (cy *cycle) decide(ctx context.Context, m *market, queue slurm.Queue, review deferral.Review, afresh bool) (orders []batch.Order, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			orders, err = nil, fmt.Errorf("it panicked: %v", cause)
		}
	}()
	policy, err := m.live.NewPolicy(m.cluster)
	if err != nil {
		return nil, err
	}
	next := cy.Policy
	if next.Name != m.live.Policy || policy.Restore(next.Memory) != nil {
		next.Told, next.Ended = time.Time{}, nil // so that it learns from the last weeks
	}
	o := m.observation(queue.Time)
	o.Replan = afresh
	o.Queue, o.Arrived = next.showQueue(m, queue, review, afresh)
	if o.Finished, err = next.showEnded(ctx, cy.slurm, m, queue.Time); err != nil {
		cy.troublef("accounting cannot be read, so the policy learns nothing from ended jobs: %v", err)
	}
	if orders, err = policy.Decide(ctx, o); err != nil {
		return nil, err
	}
	if next.Memory, err = policy.Store(); err != nil {
		return nil, err
	}
	next.Name, next.Digest = m.live.Policy, cy.order.digest()
	cy.Policy = next
	return orders, nil
}

// logged returns a job of the queue as accounting will have it, so that one rule marks both.
func logged(job *slurm.Job, live *cluster.Live) datasets.LoggedJob {
	cores := job.Cores
	if job.Exclusive {
		cores = max(cores, job.Nodes*live.CoresPerNode)
	}
	return datasets.LoggedJob{
		ID: job.ID, Submit: job.Submit, LimitS: job.Limit.Seconds(), Nodes: job.Nodes, Cores: cores, GPUs: job.GPUs,
		User: job.User, Account: job.Account, Partition: job.Partition, QOS: job.QOS, Comment: job.Comment,
	}
}

// known returns a job as a policy knows it, under its key.
func (m *market) known(job datasets.LoggedJob) batch.Logged {
	j := m.live.Job(&m.cluster, job)
	j.ID = slurm.Key(job.ID, job.Submit)
	return j
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// showQueue leaves out the jobs that cannot start for another cause, such as a hold.
func (p *policyState) showQueue(m *market, queue slurm.Queue, review deferral.Review, afresh bool) (_ batch.Queue, arrived []batch.Pending) {
	movable := make(map[string]*deferral.Movable, len(review.Movable))
	for i := range review.Movable {
		movable[review.Movable[i].Key()] = &review.Movable[i]
	}
	var pending []batch.Pending
	var running []batch.Running
	shown := make(map[string]bool, len(queue.Jobs))
	for i := range queue.Jobs {
		job := &queue.Jobs[i]
		switch {
		case job.State == slurm.Running:
			run := logged(job, m.live)
			known := m.known(run).Job
			known.Flexible = m.live.Flexible(run)
			running = append(running, batch.Running{Job: known, Start: m.since(job.Start)})
		case job.Limited && !job.Eligible.After(queue.Time): // free nodes would not start it
		case job.State == slurm.Pending && !job.Held && job.Dependency == "" && !job.Eligible.IsZero():
			waiting := m.pending(job, movable[job.Key()], afresh)
			wasFlexible, known := p.Shown[waiting.ID]
			if !known || waiting.Flexible && (afresh || !wasFlexible) {
				arrived = append(arrived, waiting)
			}
			pending, shown[waiting.ID] = append(pending, waiting), waiting.Flexible
		}
	}
	p.Shown = shown
	return batch.Snapshot(m.since(queue.Time), pending, running), arrived
}

func (m *market) pending(job *slurm.Job, movable *deferral.Movable, afresh bool) batch.Pending {
	p, own, eligible := batch.Pending{Job: m.known(logged(job, m.live)).Job}, job.Eligible, job.Eligible
	if movable != nil {
		p.Flexible, p.Latest, own = true, m.since(movable.Latest), movable.Own
		if deferred := !movable.Deferred.IsZero(); deferred && afresh {
			eligible = movable.Earliest
		} else if deferred {
			eligible = movable.Deferred
		}
	}
	if own.After(job.Submit) {
		p.Begin = m.since(own)
	}
	p.Eligible = max(m.since(eligible), p.Ready())
	return p
}

// showEnded returns the jobs that have ended, and that the policy has not been told of.
func (p *policyState) showEnded(ctx context.Context, client *slurm.Client, m *market, now time.Time) (finished []batch.Finished, err error) {
	since := now.Add(-site.LookBack)
	if lagging := p.Told.Add(-accountingLag); lagging.After(since) {
		since = lagging
	}
	runs, err := client.Ended(ctx, since)
	if errors.Is(err, context.DeadlineExceeded) && now.Sub(since) > 2*time.Hour {
		p.Told = now.Add(-now.Sub(since) / 4) // or a large database would hold up every cycle for good
	}
	if err != nil {
		return nil, err
	}
	told := map[string]bool{}
	for _, run := range runs {
		job, end := m.known(run), run.Start.Add(seconds(run.RunS))
		if end.After(now) || end.Before(since) {
			continue
		}
		if !end.Before(now.Add(-accountingLag)) {
			told[job.ID] = true
		}
		if job.Flexible = m.live.Flexible(run); !p.Ended[job.ID] {
			finished = append(finished, batch.Finished{Job: job.Job, Start: m.since(run.Start), End: m.since(end), Power: job.Power})
		}
	}
	slices.SortStableFunc(finished, func(a, b batch.Finished) int { return cmp.Compare(a.End, b.End) })
	p.Told, p.Ended = now, told
	return finished, nil
}
