package steer

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/deferral"
)

// state is what one cycle hands to the next. It grows with the queue, and not with time.
type state struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster"`
	Cycles  int    `json:"cycles"`
	// Lost is when an earlier state was found damaged.
	Lost    time.Time  `json:"lost,omitzero"`
	Stance  stance     `json:"stance"`
	Journal journalEnd `json:"journal"`

	// Claimed says that the controller may hold the claim on the cluster, and may have deferred jobs.
	Claimed bool `json:"claimed,omitempty"`
	Real    book `json:"real"`
	Shadow  book `json:"shadow"`
	// Imagined are the jobs that shadow mode would have kept pending, as they were then.
	Imagined []slurm.Job `json:"imagined,omitempty"`

	Policy policyState `json:"policy"`
	// Forecasts and Measured are by input. Measured is the time up to which the journal has its values.
	Forecasts map[string]*standing `json:"forecasts,omitempty"`
	Measured  map[string]time.Time `json:"measured,omitempty"`
}

// book is the record of the real deferrals, or of those that shadow mode imagines.
type book struct {
	Ledger   deferral.Ledger `json:"ledger"`
	Deferred []Deferred      `json:"deferred,omitempty"`
	// Sent are the decisions that may have reached Slurm, and have not been read back.
	Sent []decision `json:"sent,omitempty"`
}

// Deferred is a job that waits because of the controller, or in shadow mode would.
type Deferred struct {
	Job
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
	Shadow bool      `json:"shadow,omitempty"`
}

// Job names one run of a job.
type Job struct {
	ID     string    `json:"job_id"`
	Submit time.Time `json:"submit"`
	Name   string    `json:"name"`
	User   string    `json:"user"`
}

const longestName = 200

func jobOf(job *slurm.Job) Job {
	return Job{job.ID, job.Submit, clip(job.Name, longestName), clip(job.User, longestName)}
}

func (j Job) key() string { return slurm.Key(j.ID, j.Submit) }

// decision sets a job's earliest start.
type decision struct {
	Job
	At time.Time `json:"at"`
	// From is the earliest start before. That of a job's first decision is its owner's.
	From    time.Time `json:"from"`
	Until   time.Time `json:"until"`
	Release bool      `json:"release,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Gain    float64   `json:"gain,omitempty"`
	Shadow  bool      `json:"shadow,omitempty"`
	// Unconfirmed says that the job left the queue before the decision could be read back.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// outstanding returns the jobs that wait, or may, after a time.
func (b *book) outstanding(now time.Time) []Deferred {
	list := slices.DeleteFunc(slices.Clone(b.Deferred), func(d Deferred) bool { return !d.Until.After(now) })
	listed := make(map[string]bool, len(list))
	for _, d := range list {
		listed[d.key()] = true
	}
	for _, d := range b.Sent {
		if !d.Release && d.Until.After(now) && !listed[d.key()] {
			list = append(list, Deferred{Job: d.Job, Until: d.Until, Reason: d.Reason + " (not yet read back from Slurm)"})
		}
	}
	slices.SortStableFunc(list, func(a, b Deferred) int { return a.Until.Compare(b.Until) })
	return list
}

// loadState gives a fresh state for a damaged one. The jobs that it had deferred start by themselves.
func (c *Controller) loadState() (s state, err error) {
	if err = read(c.path(stateFile), &s); errors.Is(err, errDamaged) {
		s, err = state{Lost: c.now(), Claimed: true}, nil
	}
	if files, _ := os.ReadDir(c.path(journalFolder)); s.Journal.File == "" && len(files) > 0 {
		if info, err := files[len(files)-1].Info(); err == nil {
			s.Journal = journalEnd{info.Name(), info.Size()}
		}
	}
	return s, err
}
