package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// absurdNodeW is more than any node draws: the meter's counter wrapped, or was never read at the start.
	absurdNodeW = 100_000
	// leastPower stands for a measured power of no more than idle, since 0 means that none was measured.
	leastPower site.KW = 1e-12
	// tooLargeShare of the jobs may be larger than the machine, which may have shrunk since. With more, the spec is wrong.
	tooLargeShare = 0.05
)

// converter turns the jobs of a log into those of the engine, and counts what it had to assume.
type converter struct {
	cluster *batch.Cluster
	site    siteParams
	// nodeMeters says that a job's energy is that of its whole nodes, as Slurm's is.
	nodeMeters bool

	tooLarge                            []batch.Job
	unlimited, overtime, held, unsized  int
	measured, shared, absurd, belowIdle int
}

func (c *converter) since(t time.Time) time.Duration { return t.Sub(c.cluster.Origin) }

// convert returns a job that is not flexible. One that is larger than the machine takes all of that.
func (c *converter) convert(job *datasets.LoggedJob) batch.Logged {
	j := batch.Logged{Run: site.FromSeconds(job.RunS), Job: batch.Job{
		ID: job.ID, User: job.User, Size: c.site.sizeOf(job), Submit: c.since(job.Submit), Limit: site.FromSeconds(min(job.LimitS, batch.NoLimit.Seconds())),
	}}
	eligible := job.Eligible
	if !job.Start.IsZero() {
		eligible = earlier(eligible, job.Start)
	}
	if eligible.After(job.Submit) {
		j.Begin = c.since(eligible)
		c.held++
	}
	if job.Nodes == 0 && job.Cores == 0 {
		c.unsized++
	}
	if j.Limit == 0 {
		c.unlimited++
	} else if j.Run > j.Limit {
		c.overtime++
	}
	if job.EnergyJ > 0 {
		j.Power = c.measuredPower(job, c.cluster.NodesOf(j.Size))
	}
	if all := c.cluster.Capacity(); !j.Fits(all) {
		c.tooLarge = append(c.tooLarge, j.Job)
		j.Cores, j.GPUs = min(j.Cores, all.Cores), min(j.GPUs, all.GPUs)
	}
	return j
}

// measuredPower returns what a job added to the site's load. A meter also counts its nodes' idle power.
func (c *converter) measuredPower(job *datasets.LoggedJob, nodes float64) site.KW {
	watts := job.EnergyJ / job.RunS
	if watts > max(absurdNodeW, 10*c.site.MaxW)*max(nodes, float64(job.Nodes), 1) {
		c.absurd++
		return 0
	}
	c.measured++
	if c.nodeMeters && nodes < float64(job.Nodes) {
		watts *= nodes / float64(job.Nodes)
		c.shared++
	}
	if watts < nodes*c.site.IdleW {
		c.belowIdle++
	}
	return max(leastPower, site.FromWatts(c.site.PUE*(watts-nodes*c.site.IdleW)))
}

func (c *converter) report(note site.Noter) {
	for _, line := range []struct {
		count int
		text  string
	}{
		{c.unlimited, "have no time limit, so the scheduler expects them to run for a year, as Slurm does"},
		{c.overtime, "ran past their time limits, and keep their whole run times"},
		{c.held, "became eligible late, as by a dependency or --begin; they keep that time, from which their waits and max_delay count, even if what they waited for is deferred"},
		{c.measured, "have measured energy, which is used in place of the site's ratings"},
		{c.shared, "of those had part of a node, and are given that part of the node's measured energy"},
		{c.belowIdle, "measured less than params.site.idle_w, and count as drawing that"},
		{c.absurd, "have a measured energy that no node could draw, so the site's ratings are used for them"},
	} {
		if line.count > 0 {
			note("%d job(s) %s", line.count, line.text)
		}
	}
}

// carryIn takes the jobs from before the period. Those that had ended are there to learn from.
// The rest hold their nodes or their places in the queue, and are on an earlier period's bill.
func (in *instance) carryIn(ctx context.Context, before []datasets.LoggedJob, c converter, note site.Noter) error {
	var jobs, untimed []batch.Logged
	var starts []time.Duration
	for i := range before {
		switch j, start := c.convert(&before[i]), c.since(before[i].Start); {
		case before[i].Start.IsZero() && j.Submit >= -site.LookBack:
			untimed = append(untimed, j)
		case !before[i].Start.IsZero() && start+j.Run >= -site.LookBack:
			jobs, starts = append(jobs, j), append(starts, start)
		}
	}
	simulated, err := batch.Replay(ctx, &in.Cluster, untimed, nil)
	if err != nil {
		return fmt.Errorf("inputs.jobs: %w", err)
	}
	jobs, starts = append(jobs, untimed...), append(starts, simulated.Start...)
	running := 0
	for i, j := range jobs {
		switch start := starts[i]; {
		case start+j.Run <= 0:
			in.Earlier = append(in.Earlier, batch.Finished{Job: j.Job, Start: start, End: start + j.Run, Power: j.Power})
			continue
		case start < 0:
			j.Submit, j.Begin = start, 0
			running++
		default:
			j.Submit, j.Begin = 0, max(0, j.Begin)
		}
		in.Jobs = append(in.Jobs, j)
	}
	slices.SortStableFunc(in.Earlier, func(a, b batch.Finished) int { return cmp.Compare(a.End, b.End) })
	slices.SortStableFunc(in.Jobs, func(a, b batch.Logged) int { return cmp.Compare(a.Submit, b.Submit) })
	if in.carried = len(in.Jobs); in.carried > 0 {
		note("%d earlier job(s) are running and %d waiting at the period's start; they take up nodes, and are not in the bill or the metrics", running, in.carried-running)
	}
	return nil
}

// admit takes the period's jobs.
func (in *instance) admit(own []datasets.LoggedJob, c converter, rule *flexible, say voice) error {
	in.Jobs = slices.Grow(in.Jobs, len(own))
	for i := range own {
		if c.since(cmp.Or(own[i].Start, own[i].Eligible)) > site.MaxBill {
			return fmt.Errorf("inputs.jobs: job %q starts more than 20 years after the period does", own[i].ID)
		}
		j := c.convert(&own[i])
		j.Flexible = rule.matches(&own[i], in.NodesOf(j.Size))
		in.Jobs = append(in.Jobs, j)
	}
	if large := len(c.tooLarge); float64(large) > tooLargeShare*float64(len(own)) {
		return fmt.Errorf("inputs.jobs: %d job(s) are larger than the machine; %s", large, in.describeLargest(c.tooLarge))
	} else if large > 0 {
		say.caveat("%d job(s) are larger than the machine, and are given all of it; %s", large, in.describeLargest(c.tooLarge))
	}
	c.report(say.note)
	if c.unsized > 0 {
		say.caveat("%d of %d jobs state neither nodes nor cores, and take one node each; inputs.jobs.columns can name such a column", c.unsized, len(own))
	}
	if !slices.ContainsFunc(in.own(), func(j batch.Logged) bool { return j.Flexible }) {
		say.caveat("no job passes params.flexible, so none can be deferred%s", whyNoneIsFlexible(rule, own))
	}
	return nil
}

func (in *instance) describeLargest(jobs []batch.Job) string {
	if j := slices.MaxFunc(jobs, func(a, b batch.Job) int { return cmp.Compare(a.Cores, b.Cores) }); j.Cores > in.Capacity().Cores {
		return fmt.Sprintf("%q needs %g nodes, and params.site.nodes is %d (if the log counts cores, set params.site.cores_per_node)", j.ID, in.NodesOf(j.Size), in.Nodes)
	}
	j := slices.MaxFunc(jobs, func(a, b batch.Job) int { return cmp.Compare(a.GPUs, b.GPUs) })
	return fmt.Sprintf("%q needs %d GPUs, and params.site.gpus, which counts the whole machine's, is %d", j.ID, j.GPUs, in.GPUs)
}

// whyNoneIsFlexible names some of what the log has in the first field that the rule tests.
func whyNoneIsFlexible(rule *flexible, jobs []datasets.LoggedJob) string {
	const most = 5
	tests := rule.nameTests(&jobs[0])
	tested := slices.IndexFunc(tests[:], func(test nameTest) bool { return len(test.names) > 0 })
	if tested < 0 {
		return ""
	}
	var values []string
	for i := 0; i < len(jobs) && len(values) < most; i++ {
		if value := rule.nameTests(&jobs[i])[tested].value; value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	if values == nil {
		return "; the log gives no " + tests[tested].key
	}
	return fmt.Sprintf("; the log's values of %s include %.40q", tests[tested].key, values)
}

// takeLoggedStarts keeps the starts of the period's jobs, if the log has any.
func (in *instance) takeLoggedStarts(own []datasets.LoggedJob, note site.Noter) {
	starts, missing := slices.Clone(in.backfill.starts), 0
	for i := range own {
		if own[i].Start.IsZero() {
			missing++
		} else {
			starts[i] = own[i].Start.Sub(in.Origin)
		}
	}
	if missing == len(own) {
		return
	}
	if in.logged = (&run{starts: starts}); missing > 0 {
		note("%d job(s) have no logged start, so as-logged takes backfill's for them", missing)
	}
}
