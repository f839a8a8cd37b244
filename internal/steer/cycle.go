package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/deferral"
)

// cycle is one turn of a controller, which holds its lock. The process may die at any point of it:
// the state is saved before Slurm is told anything, and again after.
type cycle struct {
	*Controller
	state
	order  Order
	mode   Mode
	slurm  *slurm.Client
	unlock func()

	news            entry // for the journal
	troubles, notes []string
	feeds           []Feed
	pending         *int
	refit           bool
	// deferred, revised and released count the decisions that took effect.
	deferred, revised, released int
}

func (c *Controller) begin(ctx context.Context, order Order) (*cycle, error) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	cy := &cycle{Controller: c, order: order, unlock: unlock}
	if order.Name == "" { // only now, since a new order may have had the lock
		cy.order, err = c.Order()
	}
	var modeErr, stateErr error
	cy.mode, modeErr = c.Mode()
	cy.state, stateErr = c.loadState()
	if err = errors.Join(err, modeErr, stateErr); err != nil {
		unlock()
		return nil, err
	}
	cy.slurm, cy.ID = c.connect(cy.order), cmp.Or(cy.order.ID, cy.ID)
	return cy, nil
}

// Cycle reads the inputs and the queue, asks the policy, and acts or records. Trouble with Slurm,
// a feed or the policy is in the outcome. An error means that the folder cannot be read or written.
func (c *Controller) Cycle(ctx context.Context) (Outcome, error) {
	cy, err := c.begin(ctx, Order{})
	if err != nil {
		return Outcome{}, c.noteFailure(ctx, err)
	}
	defer cy.unlock()
	cy.Cycles++
	cy.noteStance()
	if err := cmp.Or(cy.run(ctx), ctx.Err()); err != nil {
		return Outcome{}, c.noteFailure(ctx, err)
	}
	if err := cy.save(); err != nil {
		return Outcome{}, c.noteFailure(ctx, err)
	}
	outcome := cy.outcome()
	return outcome, c.publish(outcome)
}

func (c *Controller) publish(outcome Outcome) error {
	if c.Log != nil && (outcome.Moved > 0 || outcome.Trouble != "") {
		c.Log.Info(outcome.Summary, "controller", c.Name, "trouble", outcome.Trouble)
	}
	err := c.write(c.path(outcomeFile), outcome)
	if c.OnCycle != nil {
		c.OnCycle(outcome)
	}
	return err
}

// noteFailure lets `starter steer status` show an error, if the disk allows.
func (c *Controller) noteFailure(ctx context.Context, err error) error {
	if last, readErr := c.LastOutcome(); readErr == nil && ctx.Err() == nil {
		last.At, last.Moved, last.Summary, last.Trouble = c.now(), 0, "the cycle failed", err.Error()
		_ = c.publish(last) // err is the one to report
	}
	return err
}

func (cy *cycle) troublef(format string, args ...any) {
	const longest = 600
	cy.troubles = append(cy.troubles, clip(fmt.Sprintf(format, args...), longest))
}

func (cy *cycle) acting() bool { return cy.order.Act && cy.mode == Running }

func (cy *cycle) run(ctx context.Context) error {
	if cy.standDown(ctx); cy.mode == Stopped {
		return nil
	}
	settings, err := cy.order.settings()
	if err != nil {
		cy.troublef("this wattflow cannot read the spec, so it defers nothing new; repeat `starter steer run`: %v", err)
		return nil
	}
	if !cy.Lost.IsZero() && cy.now().Before(cy.Lost.Add(settings.MaxDelay)) {
		cy.troublef("%v", cy.errLost())
	}
	market := cy.readMarket(ctx)
	if cy.mode == Paused {
		return nil
	}
	if !cy.May(cy.order) {
		cy.troublef("this process was not given the --act that the order has, so it does nothing")
		return nil
	}
	queue, err := cy.readQueue(ctx)
	if err != nil {
		cy.troublef("the queue cannot be read, so nothing was decided: %v", err)
		return nil
	}
	if cy.acting() {
		cy.Claimed = true
		if err := cy.slurm.Claim(ctx, cy.ID, cy.order.claimTerm()); err != nil {
			cy.troublef("it defers nothing new: %v", err)
			market = nil
		}
	}
	rules := deferral.Rules{MaxDelay: settings.MaxDelay, Shadow: !cy.order.Act, Flexible: func(job slurm.Job) bool { return settings.Flexible(logged(&job, settings)) }}
	return cy.steer(ctx, queue, rules, market)
}

// steer asks the policy, if there is a market to go by, and takes back in any case what the rules no longer allow.
func (cy *cycle) steer(ctx context.Context, queue slurm.Queue, rules deferral.Rules, m *market) error {
	b := &cy.Real
	if rules.Shadow {
		b, queue = &cy.Shadow, cy.imagine(queue)
	}
	review := cy.observe(b, queue, rules)
	cy.noteExempt(review)
	wishes := cy.consult(ctx, m, queue, review)
	if err := ctx.Err(); err != nil {
		return err
	}
	updates := b.Ledger.Plan(review, wishes.orders)
	decisions := decisionsOf(updates, queue, wishes.gains)
	if rules.Shadow {
		cy.record(b, decisions)
		cy.keepImagined(queue)
		return nil
	}
	// A job whose order may never reach Slurm must be news to the policy again.
	showAgain := cy.Policy.forget(decisions)
	if cy.send(ctx, updates, decisions, rules) {
		showAgain()
	}
	return nil
}

// noteExempt says why marked jobs are not the policy's to move.
func (cy *cycle) noteExempt(review deferral.Review) {
	counts := map[deferral.Cause]int{}
	for _, cause := range review.Exempt {
		counts[cause]++
	}
	delete(counts, deferral.Unmarked)
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		cy.notes = append(cy.notes, fmt.Sprintf("%d marked job(s) may not be deferred, each since %s", counts[cause], cause))
	}
}

// send reports whether the updates were recorded and given to Slurm, even if it refused some.
func (cy *cycle) send(ctx context.Context, updates []deferral.Update, decisions []decision, rules deferral.Rules) (delivered bool) {
	if len(updates) == 0 {
		return true
	}
	cy.Real.Sent = decisions
	defers := func(u deferral.Update) bool { return !u.Release }
	unsaved := cy.save()
	if unsaved != nil && slices.ContainsFunc(updates, defers) { // a full disk stops deferrals, and no release
		cy.troublef("the state cannot be saved, so it defers nothing new: %v", unsaved)
		updates = slices.DeleteFunc(updates, defers)
		cy.Real.Sent = slices.DeleteFunc(decisions, func(d decision) bool { return !d.Release })
	}
	after, err := deferral.Apply(ctx, cy.slurm, updates)
	if err != nil {
		cy.troublef("changing the jobs' start times: %v", err)
	}
	if err != nil && !errors.Is(err, deferral.ErrRefused) {
		return false
	}
	cy.observe(&cy.Real, after, rules)
	return unsaved == nil
}

func (cy *cycle) readQueue(ctx context.Context) (slurm.Queue, error) {
	queue, err := cy.slurm.Queue(ctx)
	if err != nil {
		return queue, err
	}
	pending := 0
	for i := range queue.Jobs {
		if queue.Jobs[i].State == slurm.Pending {
			pending++
		}
	}
	cy.pending = &pending
	return queue, cy.recognize(queue.Cluster)
}

func (cy *cycle) recognize(found slurm.Cluster) error {
	err := sameCluster(cy.Cluster, found)
	if err == nil {
		cy.Cluster = found.Name
	}
	return err
}

// sameCluster keeps the records of one cluster from being held against another's jobs.
func sameCluster(known string, found slurm.Cluster) error {
	if known == "" || known == found.Name {
		return nil
	}
	return fmt.Errorf("the controller steers the cluster %q, and Slurm's commands now reach %q; set SLURM_CONF as before, or give the spec another name", known, found.Name)
}

// observe brings a book up to date with the queue, and records the decisions that took effect.
func (cy *cycle) observe(b *book, queue slurm.Queue, rules deferral.Rules) deferral.Review {
	review, jobs := b.Ledger.Observe(queue, rules), byKey(queue)
	sent := make(map[string]decision, len(b.Sent))
	var taken []decision
	for _, d := range b.Sent {
		if sent[d.key()] = d; jobs[d.key()] == nil {
			d.Unconfirmed = true
			taken = append(taken, d)
		}
	}
	for _, d := range decisionsOf(review.Confirmed, queue, nil) {
		if planned, ok := sent[d.key()]; ok {
			d.At, d.Gain = planned.At, planned.Gain
		}
		taken = append(taken, d)
	}
	cy.record(b, taken)
	b.Sent = nil
	b.list(queue.Time, jobs)
	return review
}

func byKey(queue slurm.Queue) map[string]*slurm.Job {
	jobs := make(map[string]*slurm.Job, len(queue.Jobs))
	for i := range queue.Jobs {
		jobs[queue.Jobs[i].Key()] = &queue.Jobs[i]
	}
	return jobs
}

func (b *book) list(now time.Time, jobs map[string]*slurm.Job) {
	b.Deferred = nil
	for _, d := range b.Ledger.Deferred(now) {
		b.Deferred = append(b.Deferred, Deferred{jobOf(jobs[d.Key]), d.Until, d.Why, d.Shadow})
	}
}

func decisionsOf(updates []deferral.Update, queue slurm.Queue, gains map[string]float64) (decisions []decision) {
	if len(updates) == 0 {
		return nil
	}
	jobs := byKey(queue)
	for _, u := range updates {
		decisions = append(decisions, decision{
			Job: jobOf(jobs[u.Key]), At: queue.Time, From: u.From, Until: u.Start, Release: u.Release, Reason: u.Why, Gain: gains[u.Key], Shadow: u.Shadow,
		})
	}
	return decisions
}

// record counts and journals decisions that have taken effect, before the book lists them.
func (cy *cycle) record(b *book, decisions []decision) {
	waiting := make(map[string]bool, len(b.Deferred))
	for _, d := range b.Deferred {
		waiting[d.key()] = true
	}
	for _, d := range decisions {
		switch {
		case d.Release:
			cy.released++
		case waiting[d.key()]:
			cy.revised++
		default:
			cy.deferred++
		}
	}
	cy.news.Decisions = append(cy.news.Decisions, decisions...)
}

// noteStance journals a change of the mode, of --act or of the policy.
func (cy *cycle) noteStance() {
	if now := (stance{cy.mode, cy.order.Act, cy.order.Policy}); now != cy.Stance {
		cy.Stance, cy.news.Stance = now, &now
	}
}

// save appends the news to the journal, and then stores the state.
func (cy *cycle) save() error {
	if !cy.news.empty() {
		cy.news.At, cy.news.Cycle = cy.now(), cy.Cycles
		if err := cy.appendEntry(&cy.Journal, cy.news); err != nil {
			return err
		}
		cy.news = entry{}
	}
	return cy.write(cy.path(stateFile), &cy.state)
}
