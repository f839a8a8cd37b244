package steer

import (
	"log/slog"
	"strings"
	"time"
	"unicode"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/study"
)

// Controller is one process's handle on a controller. Home and Name are required.
type Controller struct {
	Home, Name string
	// MayAct lets this process defer jobs, if the order says so. Any process may release them.
	MayAct  bool
	Threads int
	Log     *slog.Logger
	// OnCycle, if set, gets the outcome of each cycle that this process runs.
	OnCycle func(Outcome)
	// Slurm, if set, takes the place of the cluster that the order names, and its clock is the controller's.
	Slurm *slurm.Client

	memo study.Memo
}

// Refusal is a mistake that the user can mend.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// May reports whether this process may do all that an order asks.
func (c *Controller) May(order Order) bool { return c.MayAct || !order.Act }

func (c *Controller) now() time.Time {
	if c.Slurm != nil {
		return c.Slurm.Now().UTC()
	}
	return time.Now().UTC()
}

func (c *Controller) connect(order Order) *slurm.Client {
	if c.Slurm != nil {
		return c.Slurm
	}
	return slurm.New(order.SlurmConf)
}

// Feeds returns the client whose cache the cycles read.
func (c *Controller) Feeds() *feeds.Client {
	client := feeds.NewClient(c.Home)
	client.Now = c.now
	return client
}

func (c *Controller) session(threads int) *study.Session {
	return &study.Session{Memo: &c.memo, Log: c.Log, Threads: func() int { return max(1, threads) }}
}

// OneLine keeps a user's text from steering a terminal, or from breaking out of its line or column.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// clip bounds what one user's text adds to the state, the journal and the history.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(text, string(unicode.ReplacementChar))
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
