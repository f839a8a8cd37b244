package steer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/feeds"
)

// Outcome is what a cycle did. It goes in the workflow's history, so its size is bounded.
type Outcome struct {
	// Summary holds no user's text, since the Web UI shows it as Markdown.
	Summary string    `json:"summary"`
	Trouble string    `json:"trouble,omitempty"`
	Cycle   int       `json:"cycle"`
	At      time.Time `json:"at,omitzero"`
	Mode    Mode      `json:"mode,omitempty"`
	Act     bool      `json:"act,omitempty"`
	// Pending is nil if the queue was not read. Deferred counts the jobs that wait, and Moved the decisions that took effect.
	Pending  *int     `json:"pending,omitempty"`
	Deferred int      `json:"deferred"`
	Moved    int      `json:"moved"`
	Feeds    []Feed   `json:"feeds,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Details is Markdown for the Web UI.
	Details string `json:"details,omitempty"`

	// The rest tells the workflow what to do next. Done means stopped, with no job left deferred.
	Every       time.Duration `json:"every"`
	Fetch       []feeds.Feed  `json:"fetch,omitempty"`
	FetchDigest string        `json:"fetch_digest,omitempty"`
	Refit       bool          `json:"refit,omitempty"`
	Done        bool          `json:"done,omitempty"`
}

// LastOutcome returns that of the last cycle, which is zero before the first.
func (c *Controller) LastOutcome() (outcome Outcome, err error) {
	if err = read(c.path(outcomeFile), &outcome); errors.Is(err, errDamaged) {
		return Outcome{}, nil // the next cycle writes it again
	}
	return outcome, err
}

func (s *state) outstanding(now time.Time) []Deferred {
	return append(s.Real.outstanding(now), s.Shadow.outstanding(now)...)
}

func (cy *cycle) outcome() Outcome {
	now := cy.now()
	waiting := cy.outstanding(now)
	o := Outcome{
		Cycle: cy.Cycles, At: now, Mode: cy.mode, Act: cy.order.Act, Trouble: strings.Join(cy.troubles, "; "),
		Pending: cy.pending, Deferred: len(waiting), Moved: cy.deferred + cy.revised + cy.released, Feeds: cy.feeds, Notes: cy.notes,
		Every: cy.order.Every, Refit: cy.refit, Done: cy.mode == Stopped && len(waiting) == 0,
	}
	if cy.mode != Stopped {
		o.Fetch, o.FetchDigest = cy.order.Feeds, cy.order.FeedsDigest()
	}
	for i := range o.Feeds {
		o.Feeds[i].ageAt(now)
	}
	o.Summary = cy.summarize(o)
	o.Details = details(o, waiting)
	return o
}

func (cy *cycle) summarize(o Outcome) string {
	var parts []string
	switch {
	case o.Mode != Running:
		parts = append(parts, string(o.Mode))
	case !o.Act:
		parts = append(parts, "in shadow")
	}
	for _, count := range []struct {
		verb string
		jobs int
	}{{"deferred", cy.deferred}, {"moved", cy.revised}, {"released", cy.released}} {
		if count.jobs > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", count.verb, count.jobs))
		}
	}
	if o.Moved == 0 {
		parts = append(parts, "no change")
	}
	summary := fmt.Sprintf("cycle %d: %s; %d job(s) wait for a better time", o.Cycle, strings.Join(parts, ", "), o.Deferred)
	if o.Pending != nil {
		summary += fmt.Sprintf(", and Slurm has %d pending", *o.Pending)
	}
	if o.Trouble != "" {
		summary += "; in trouble"
	}
	return summary
}

// details indents all but the summary as a code block, in which nothing that a user wrote is markup.
func details(o Outcome, waiting []Deferred) string {
	const mostJobs, longestText = 10, 60
	var lines []string
	if o.Trouble != "" {
		lines = append(lines, "trouble: "+o.Trouble)
	}
	for _, feed := range o.Feeds {
		if feed.AgeS != nil {
			lines = append(lines, fmt.Sprintf("inputs.%s is %s old", feed.Input, seconds(*feed.AgeS)))
		}
	}
	for _, job := range waiting[:min(len(waiting), mostJobs)] {
		lines = append(lines, fmt.Sprintf("job %s (%s, of %s) until %s: %s",
			job.ID, clip(job.Name, longestText), clip(job.User, longestText), job.Until.Format("Jan 2 15:04 MST"), job.Reason))
	}
	if more := len(waiting) - mostJobs; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which `starter steer status` lists", more))
	}
	text := o.Summary + "\n"
	for _, line := range lines {
		text += "\n    " + OneLine(line)
	}
	return text
}

// Status is how a controller stands, as of its last cycle.
type Status struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	Mode    Mode   `json:"-"`
	Order   string `json:"-"`
	Act     bool   `json:"act"`
	Policy  string `json:"policy"`

	Cycles    int        `json:"cycles"`
	LastCycle time.Time  `json:"last_cycle,omitzero"`
	Summary   string     `json:"summary,omitempty"`
	Trouble   string     `json:"trouble,omitempty"`
	Notes     []string   `json:"notes,omitempty"`
	Deferred  []Deferred `json:"deferred"`
	Feeds     []Feed     `json:"feeds"`
}

// Status reads the controller's folder. It needs no lock, no server and no Slurm.
func (c *Controller) Status() (Status, error) {
	order, orderErr := c.Order()
	mode, modeErr := c.Mode()
	s, stateErr := c.loadState()
	last, lastErr := c.LastOutcome()
	now := c.now()
	status := Status{
		ID: order.ID, Name: c.Name, Cluster: s.Cluster, Mode: mode, Order: order.Describe(), Act: order.Act, Policy: order.Policy,
		Cycles: last.Cycle, LastCycle: last.At, Summary: last.Summary, Trouble: last.Trouble, Notes: last.Notes,
		Deferred: append([]Deferred{}, s.outstanding(now)...), Feeds: append([]Feed{}, last.Feeds...),
	}
	for i := range status.Feeds {
		status.Feeds[i].ageAt(now)
	}
	return status, errors.Join(orderErr, modeErr, stateErr, lastErr)
}
