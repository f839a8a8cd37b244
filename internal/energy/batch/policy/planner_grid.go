package policy

import (
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// usualSlot is as fine as forecasts and run times are good for.
	usualSlot = 30 * time.Minute
	// A slot is shorter or longer than that to keep a job's choice of starts within these counts.
	fewestStarts, mostStarts = 12, 168
	// mostTailSlots bounds the work where slots are short.
	mostTailSlots = 144
)

// grid is the planner's division of time. A slot is a whole number of the site's steps, and the
// horizon is Slots of them: the longest deferral, and a day for the job to run.
type grid struct {
	OriginUnix int64
	Step, Slot time.Duration
	Slots      int
}

func newGrid(s *Settings) grid {
	wanted := max(min(usualSlot, s.MaxDelay/fewestStarts), s.MaxDelay/mostStarts)
	slot := max(s.Step, wanted.Truncate(s.Step))
	for slot > s.Step && site.Day%slot != 0 {
		slot -= s.Step
	}
	g := grid{OriginUnix: s.Origin.Unix(), Step: s.Step, Slot: slot}
	g.Slots = g.slotAt(s.MaxDelay) + 2 + min(mostTailSlots, g.slotAt(site.Day))
	return g
}

// slotAt rounds down, also before time 0.
func (g grid) slotAt(t time.Duration) int {
	if t < 0 {
		t -= g.Slot - 1
	}
	return int(t / g.Slot)
}

func (g grid) start(slot int) time.Duration    { return time.Duration(slot) * g.Slot }
func (g grid) inSlots(d time.Duration) float64 { return float64(d) / float64(g.Slot) }
func (g grid) stepsPerSlot() int               { return int(g.Slot / g.Step) }

func meanConditions(steps []site.Conditions) (mean site.Conditions) {
	for _, c := range steps {
		for q, value := range c {
			mean[q] += value / float64(len(steps))
		}
	}
	return mean
}
