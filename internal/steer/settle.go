package steer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/studies/cluster"
	"github.com/wattflow/wattflow/internal/study"
)

// history is a controller's past, from its journal, its inputs and Slurm's accounting.
type history struct {
	order Order
	live  *cluster.Live
	end   journalEnd
	// real says that the report is of the deferrals that were made, and not of shadow mode's.
	real      bool
	decisions []decision
	// series have the true values, and period is the time that they all cover.
	series *site.Inputs
	period tasks.Period
	jobs   []datasets.LoggedJob
	notes  []string
}

func (h *history) note(format string, args ...any) {
	h.notes = append(h.notes, study.Sprintf(format, args...))
}

// caveat adds a note that stands beside the verdict.
func (h *history) caveat(format string, args ...any) { h.note(study.CaveatPrefix+format, args...) }

// recall reads the past from a time on. The zero time is when the controller first acted or, if it
// never has, its first cycle.
func (c *Controller) recall(ctx context.Context, from time.Time) (*history, error) {
	order, err := c.Order()
	if err != nil {
		return nil, err
	}
	s, err := c.loadState()
	if err != nil {
		return nil, err
	}
	h := &history{order: order, end: s.Journal}
	if h.live, err = order.settings(); err != nil {
		return nil, err
	}
	var values []measured
	var began, firstActed, lastActed time.Time
	acting := false
	for _, damage := range c.readJournal(s.Journal, func(e entry) {
		if began = cmp.Or(began, e.At); acting {
			lastActed = e.At
		}
		if e.Stance != nil {
			if acting = e.Stance.Act; acting {
				firstActed = cmp.Or(firstActed, e.At)
			}
		}
		h.decisions, values = append(h.decisions, e.Decisions...), append(values, e.Measured...)
	}) {
		h.caveat("%s", damage)
	}
	if began.IsZero() {
		return nil, Refusal{fmt.Errorf("%s has had no cycle yet, so there is nothing to report", c.Name)}
	}
	h.real = acting || lastActed.After(from)
	to := c.now()
	if s.Stance.Mode == Stopped { // what it had deferred has started by then, or soon after
		last, _ := c.LastOutcome() // without it, the report reaches to the present
		to = earliest(to, cmp.Or(last.At, to).Add(h.live.MaxDelay))
	}
	if err := c.recallSeries(ctx, h, values, s.Policy.Origin, h.firstSubmission(from, cmp.Or(firstActed, began)), to); err != nil {
		return nil, err
	}
	return h, h.readAccounting(ctx, c.connect(order), s.Cluster)
}

func earliest(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func latest(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// firstSubmission moves the usual start back, so that the bill has the jobs that the first cycle deferred.
func (h *history) firstSubmission(chosen, usual time.Time) time.Time {
	if !chosen.IsZero() {
		return chosen
	}
	for _, d := range h.decisions {
		if d.Shadow != h.real {
			usual = earliest(usual, d.Submit)
		}
	}
	return usual
}

// recallSeries takes each step from the input as it is now, which may have been corrected, or else from the journal.
func (c *Controller) recallSeries(ctx context.Context, h *history, journaled []measured, origin, from, to time.Time) error {
	current, step := c.currentSeries(ctx, h), time.Duration(0)
	if len(journaled) > 0 {
		step = journaled[len(journaled)-1].Step
	}
	zone, err := current.Zone(h.live.Given.Zone)
	if err != nil {
		return err
	}
	grid := h.live.Cluster(current, cmp.Or(origin, midnightBefore(from, zone)).In(zone))
	grid.Step = cmp.Or(step, grid.Step)
	start := grid.Origin.Add(grid.StepStart(datasets.Series{Start: grid.Origin, Step: grid.Step}.Index(from)))
	steps := max(0, grid.StepsTo(to.Sub(start)))
	first, end := 0, steps
	for q := range site.Quantities {
		if !h.live.Given.Dated[q] {
			continue
		}
		merged := merge(current[q].Series, journaled, q.String(), datasets.Series{Start: start.UTC(), Step: grid.Step, Values: make([]float64, steps)})
		current[q].Series = merged
		known := func(value float64) bool { return !math.IsNaN(value) }
		if first = max(first, slices.IndexFunc(merged.Values, known)); first > 0 && known(merged.Values[first]) && !known(merged.Values[first-1]) {
			h.note("inputs.%s is known only from %s, so the bill begins no sooner", q, tasks.Clock(merged.Time(first).In(zone)))
		}
		for end > 0 && !known(merged.Values[end-1]) {
			end--
		}
	}
	h.series, h.period = current, tasks.Period{Start: start.Add(grid.StepStart(first)), End: start.Add(grid.StepStart(max(first, end)))}
	for q := range site.Quantities {
		h.series[q].Series = h.series[q].Slice(h.period.Start, h.period.End)
	}
	return nil
}

// currentSeries leaves a series empty if it cannot be read now.
func (c *Controller) currentSeries(ctx context.Context, h *history) *site.Inputs {
	snapshots, err := c.Feeds().Read(ctx, h.order.Feeds, time.Time{})
	for _, snapshot := range snapshots {
		if snapshot.Status.Estimated {
			h.caveat("%s gives no measurements of inputs.%s, so the bill rests on its estimates", snapshot.Feed.Name, snapshot.Feed.Input)
		}
	}
	live, session := h.live, c.session(1)
	if err == nil {
		if live, err = h.order.current(feeds.Measured(snapshots)); err != nil {
			live = h.live // whose files are empty
		}
	}
	series := live.Given.Inputs(func(ref study.Ref[datasets.Series]) datasets.Series {
		loaded, loadErr := ref.Fetch(ctx, session)
		if err = cmp.Or(err, loadErr); loadErr != nil {
			return datasets.Series{Step: time.Hour}
		}
		if health := feeds.Check(loaded, c.now(), site.MaxBill); health.Absurd {
			err = cmp.Or(err, fmt.Errorf("%s is absurd: %s", loaded.File, health.Problem))
			loaded.Values = nil
		}
		return loaded
	})
	if live.Given.Fees.AddTo(series); err != nil {
		h.note("an input is of no use now, so the values that the cycles saw are used: %v", err)
	}
	return series
}

// merge fills the steps of a grid.
func merge(current datasets.Series, journaled []measured, input string, grid datasets.Series) datasets.Series {
	merged := current.Resample(grid.Start, grid.Step, grid.Len())
	merged.MaxGap = site.MaxBill // an outage long ago must not withhold the report; a note counts what is filled
	for _, part := range journaled {
		if part.Input != input {
			continue
		}
		for k, value := range part.Values {
			from := part.Start.Add(time.Duration(k) * part.Step)
			for i := max(0, grid.Index(from.Add(-1))+1); value != nil && i < grid.Len() && grid.Time(i).Before(from.Add(part.Step)); i++ {
				if math.IsNaN(merged.Values[i]) {
					merged.Values[i] = *value
				}
			}
		}
	}
	return merged
}

// readAccounting asks for a month at a time, since a database may take long over a year, or refuse it.
func (h *history) readAccounting(ctx context.Context, client *slurm.Client, name string) error {
	const month = 30 * site.Day
	// Accounting answers without slurmctld, so only a cluster that is known to be another is refused.
	if found, err := client.Cluster(ctx); found.Name != "" {
		if err := cmp.Or(err, sameCluster(name, found)); err != nil {
			return err
		}
	}
	seen := map[string]bool{}
	for from, now := h.period.Start, client.Now(); from.Before(now); from = from.Add(month) {
		runs, err := client.Accounting(ctx, from, earliest(now, from.Add(month)))
		if err != nil {
			return fmt.Errorf("reading Slurm's accounting: %w", err)
		}
		for _, run := range runs {
			if key := slurm.Key(run.ID, run.Submit); !seen[key] {
				seen[key], h.jobs = true, append(h.jobs, run)
			}
		}
	}
	slices.SortStableFunc(h.jobs, func(a, b datasets.LoggedJob) int { return a.Submit.Compare(b.Submit) })
	return nil
}

// deferralsByJob returns each job's first and last decision, of those that are real or those that are not.
func (h *history) deferralsByJob(real bool) map[string][2]decision {
	byJob := map[string][2]decision{}
	for _, d := range h.decisions {
		if ends, known := byJob[d.key()]; d.Shadow != real && known {
			byJob[d.key()] = [2]decision{ends[0], d}
		} else if d.Shadow != real {
			byJob[d.key()] = [2]decision{d, d}
		}
	}
	return byJob
}

// billable returns the jobs as far as they ran within the series, each with its owner's earliest start,
// and the times to which they were deferred. A real deferral counts as far as accounting bears it out.
func (h *history) billable() (jobs []datasets.LoggedJob, until map[string]time.Time) {
	until, unsettled := map[string]time.Time{}, 0
	decided, ids := h.deferralsByJob(h.real), map[string]int{}
	for _, job := range h.jobs {
		ends, deferred := decided[slurm.Key(job.ID, job.Submit)]
		job.RunS = min(job.RunS, h.period.End.Sub(job.Start).Seconds())
		last := ends[1].Until
		if ends[1].Release {
			last = ends[1].At
		}
		if job.RunS <= 0 || deferred && !h.real && last.Add(seconds(job.RunS)).After(h.period.End) {
			if deferred {
				unsettled++
			}
			deferred = false
		}
		if job.RunS <= 0 {
			continue
		}
		job.ID = distinct(job, ids)
		switch {
		case !deferred:
		case !h.real:
			until[job.ID] = last
		case ends[1].Release && ends[1].Unconfirmed || !job.Eligible.After(ends[1].Until): // otherwise its owner has moved it later still
			until[job.ID], job.Eligible = earliest(job.Eligible, job.Start), earliest(job.Eligible, ends[0].From)
		case strings.Contains(job.ID, "_") && !ends[1].Release: // an array's throttle let it in only as the deferred tasks before it ended
			until[job.ID] = earliest(job.Eligible, job.Start)
			job.Eligible = until[job.ID].Add(latest(ends[0].From, job.Submit).Sub(ends[1].Until))
		}
		jobs = append(jobs, job)
	}
	if unsettled > 0 {
		h.note("%d deferral(s) reach past the last known step of the series, and are left to a later report", unsettled)
	}
	return jobs, until
}

// distinct tells apart the runs that share an ID, as a job log does.
func distinct(job datasets.LoggedJob, counts map[string]int) string {
	id, _, _ := strings.Cut(job.ID, "#")
	if counts[id]++; counts[id] > 1 {
		return fmt.Sprintf("%s#%d", id, counts[id])
	}
	return id
}

// noteUnseen says if many marked jobs started before a cycle could see them, as on an idle cluster.
func (h *history) noteUnseen(jobs []datasets.LoggedJob, until map[string]time.Time) {
	marked, quick := 0, 0
	for _, job := range jobs {
		if _, deferred := until[job.ID]; !job.Submit.Before(h.period.Start) && h.live.Flexible(job) {
			if marked++; !deferred && job.Start.Sub(job.Submit) < h.order.Every {
				quick++
			}
		}
	}
	if 4*quick > marked {
		h.caveat("%d of %d marked jobs started within one cycle of their submission, too soon to be deferred; a short --begin leaves time for that", quick, marked)
	}
}

// settle returns nil if no job has run within the period.
func (h *history) settle(ctx context.Context) (*cluster.Settlement, error) {
	jobs, until := h.billable()
	if !slices.ContainsFunc(jobs, func(job datasets.LoggedJob) bool { return !job.Submit.Before(h.period.Start) }) {
		h.caveat("no job has yet been submitted and run within the time that the series cover, so there is no bill")
		return nil, nil
	}
	h.noteUnseen(jobs, until)
	settlement, err := h.live.Settle(ctx, jobs, until, h.real, h.period, h.series, h.note, h.caveat)
	return &settlement, err
}
