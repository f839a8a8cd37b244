package policy

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// guessFrom is how many of a user's last jobs give the guess of a run time.
	guessFrom = 5
	// firstGuess is the run time of a job that has no limit, from a user with no history.
	firstGuess = time.Hour
	// windowReach is how far past the last allowed start the forecasts are read.
	windowReach = 2 * site.Day
	// roundingShare of a job's cost is no gain, so that a flat forecast defers nothing.
	roundingShare = 1e-6
)

// bestWindow gives each job, once and on arrival, the start at which its forecast cost is least.
// It does not look at the queue, and waiting is free to it. This is the rule of CATS, the
// Climate-Aware Task Scheduler, with a guess of the run time in place of the one that its user gives.
type bestWindow struct {
	Settings
	state bestWindowState
	// ahead is the corrected forecast of one step. It is not stored, so a controller's next cycle reads its inputs anew.
	ahead []site.Conditions
	step  int
}

type bestWindowState struct{ History history }

func newBestWindow(s Settings) *bestWindow { return &bestWindow{Settings: s} }

func (p *bestWindow) Store() ([]byte, error) { return store(&p.state) }

func (p *bestWindow) Restore(data []byte) error {
	state, err := restore[bestWindowState](data)
	if err == nil {
		p.state = state
	}
	return err
}

func (p *bestWindow) Decide(_ context.Context, o batch.Observation) (orders []batch.Order, _ error) {
	for i := range o.Finished {
		p.state.History.learn(&o.Finished[i], 0)
	}
	if !isKnown(&p.Site, &o) {
		return nil, nil
	}
	var ahead []site.Conditions
	costs := map[batch.Size][]float64{}
	for i := range o.Arrived {
		job := &o.Arrived[i]
		if p.LastEligible(&job.Job) <= max(o.Now, job.Ready()) || job.Ready() > o.Now+windowReach {
			continue
		}
		if ahead == nil {
			var known bool
			if ahead, known = p.conditions(&o); !known {
				return nil, nil
			}
		}
		if costs[job.Size] == nil {
			costs[job.Size] = p.cumulativeCost(ahead, p.Power(job.Size))
		}
		if order, defers := p.choose(o.Now, job, costs[job.Size]); defers {
			orders = append(orders, order)
		}
	}
	return orders, nil
}

func (p *bestWindow) conditions(o *batch.Observation) ([]site.Conditions, bool) {
	if p.ahead != nil && p.step == p.StepAt(o.Now) {
		return p.ahead, true
	}
	ahead, known := expect(&p.Site, o, p.StepsTo(p.MaxDelay+windowReach)+1)
	if known {
		for q := range errorLifetime {
			carryError(ahead, q, o.Present[q]-ahead[0][q], p.Step)
		}
		p.ahead, p.step = ahead, p.StepAt(o.Now)
	}
	return ahead, known
}

// cumulativeCost returns the cost of drawing a power, on an otherwise idle machine, up to each step.
func (p *bestWindow) cumulativeCost(ahead []site.Conditions, power site.KW) []float64 {
	sums := make([]float64, len(ahead)+1)
	for k, c := range ahead {
		sums[k+1] = sums[k] + unitCost(&p.Site, c, 0, power)*float64(power.Over(p.StepHours()))
	}
	return sums
}

// guessRun is the limit times the share of theirs that the user's last jobs took, or the
// mean of their run times if there is no limit.
func (p *bestWindow) guessRun(job *batch.Job) time.Duration {
	past := p.state.History.of(job.User)
	sum, n := 0.0, 0.0
	for _, earlier := range past[max(0, len(past)-guessFrom):] {
		if job.Limit <= 0 {
			sum, n = sum+float64(earlier.Run), n+1
		} else if earlier.Limit > 0 {
			sum, n = sum+float64(job.Reserved())*min(1, float64(earlier.Run)/float64(earlier.Limit)), n+1
		}
	}
	switch {
	case n > 0:
		return max(time.Second, time.Duration(sum/n))
	case job.Limit > 0:
		return job.Reserved()
	default:
		return firstGuess
	}
}

func (p *bestWindow) choose(now time.Duration, job *batch.Pending, cumulative []float64) (batch.Order, bool) {
	origin, run := p.StepStart(p.StepAt(now)), p.guessRun(&job.Job)
	cost := func(start time.Duration) float64 {
		return interpolate(cumulative, p.InSteps(start+run-origin)) - interpolate(cumulative, p.InSteps(start-origin))
	}
	first, last := max(now, job.Ready()), p.LastEligible(&job.Job)
	undeferred := cost(first)
	best, least := first, undeferred
	for start := p.StepStart(p.StepAt(first) + 1); start <= last; start += p.Step {
		if c := cost(start); c < least-roundingShare*math.Abs(undeferred) {
			best, least = start, c
		}
	}
	if best == first {
		return batch.Order{}, false
	}
	return batch.Order{Job: job.ID, Earliest: best, Gain: undeferred - least, Reason: gainReason(p.Weights, undeferred-least, undeferred)}, true
}

// gainReason says what a deferral gains, as a share of the job's cost if it is not deferred.
func gainReason(w site.Weights, gain, undeferred float64) string {
	if share := gain / undeferred; share >= 0.005 && share <= 1 {
		return fmt.Sprintf("%.0f%% less %s is expected then", 100*share, objectiveName(w))
	}
	return fmt.Sprintf("less %s is expected then", objectiveName(w))
}
