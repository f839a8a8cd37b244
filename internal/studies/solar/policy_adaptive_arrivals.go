package solar

import (
	"math"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

const (
	// rateTimeConstant is τ, in seconds. A longer one is less noisy, and slower to follow a change of load.
	rateTimeConstant = 2 * 3600
	// rateDiscount is the share of the estimated rate that is assumed to continue. A lower one
	// keeps more work queued, so the node idles less and hands more over.
	rateDiscount = 0.6
)

// arrivalRate models the offers as a compound Poisson process. From exponentially weighted sums
// of the tasks' work w, the work offered in a time T has the mean T Σw / τ and the variance T Σw² / τ.
type arrivalRate struct {
	steps            tasks.Steps
	decay            float64 // exp(−step / τ)
	scheduled, other moments
	lead             float64 // how long before its arrival a scheduled task is offered
}

// moments are Σw and Σw².
type moments struct{ work, square float64 }

func newArrivalRate(steps tasks.Steps) arrivalRate {
	return arrivalRate{steps: steps, decay: math.Exp(-steps.Seconds / rateTimeConstant)}
}

// advance decays the sums by one step.
func (a *arrivalRate) advance() {
	for _, m := range [...]*moments{&a.scheduled, &a.other} {
		m.work *= a.decay
		m.square *= a.decay
		if m.work < doneSlack {
			*m = moments{}
		}
	}
}

func (a *arrivalRate) add(o offer) {
	m := &a.other
	if o.kind == datasets.Scheduled {
		m = &a.scheduled
		a.lead = o.arrival - o.now
	}
	m.work += o.work
	m.square += o.work * o.work
}

// lowerEstimate returns max(0, rateDiscount × mean − standard deviation) of the work offered between
// two times. Scheduled tasks are offered early, so their offers stop one lead before the period ends.
func (a *arrivalRate) lowerEstimate(from, to float64) float64 {
	other := (to - from) / rateTimeConstant
	scheduled := max(0, min(to, a.steps.End-a.lead)-from) / rateTimeConstant
	mean := a.other.work*other + a.scheduled.work*scheduled
	variance := a.other.square*other + a.scheduled.square*scheduled
	return max(0, rateDiscount*mean-math.Sqrt(variance))
}
