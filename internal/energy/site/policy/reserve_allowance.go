package policy

import (
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// spendableShare is the part of the allowed lateness that may be risked on purpose. The rest
	// is for the burst that comes when that is spent.
	spendableShare = 0.5
	// halvingCredit is the number of further tasks that must be free to end late for margins
	// to be halved. With fewer, they shrink sooner, and one burst more easily passes the limit.
	halvingCredit = 5
	// minMarginShare is kept however much lateness is left, since late work is charged for.
	minMarginShare = 0.25
)

// latenessBudget is the account of Site.MaxLate, which limits both tasks and work, in node-hours.
type latenessBudget struct{ Tasks, Work, LateTasks, LateWork float64 }

func (b *latenessBudget) arrive(t *site.Task) {
	b.Tasks++
	b.Work += float64(t.Nodes) * t.Work.Hours()
}

// charge takes what a task did past due between two times, and the task itself if that ended it.
func (b *latenessBudget) charge(t *queuedTask, from, to time.Duration) {
	if to <= t.Due {
		return
	}
	late := t.Booked.Within(max(from, t.Due), to)
	if late == 0 {
		return
	}
	b.LateWork += float64(t.Nodes) * late.Hours()
	if t.Left == 0 {
		b.LateTasks++
	}
}

// marginShare returns how much of a margin to keep. It is a feedback rule: margins shrink
// as allowed lateness goes unused, and are whole again once that is spent.
func (b *latenessBudget) marginShare(maxLate float64) float64 {
	return max(minMarginShare, halvingCredit/(halvingCredit+b.credit(spendableShare*maxLate)))
}

// credit returns how many more tasks may end late before some share is.
func (b *latenessBudget) credit(share float64) float64 {
	if b.Work == 0 {
		return 0
	}
	spent := max(b.LateTasks/b.Tasks, b.LateWork/b.Work)
	return max(0, share-spent) * b.Tasks
}
