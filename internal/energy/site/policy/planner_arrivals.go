package policy

import (
	"math/bits"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/optimize"
)

const (
	// arrivalMemory is how far back the mean day of arrivals reaches. A longer one is smoother,
	// and slower to follow a change. With less than minArrivalRecord, nothing is expected.
	arrivalMemory    = 4 * site.Week
	minArrivalRecord = site.Day / 2
	// Arrivals are grouped by their time of day, in bins, and by their slack, in classes that
	// double from one bin on. Finer groups give the linear program more variables.
	arrivalBin   = 2 * time.Hour
	slackClasses = 12
)

// arrivalHistory is the unannounced tasks of the last weeks.
type arrivalHistory struct {
	Start time.Duration // of the record: the first arrival, or else the period's start
	Tasks []pastArrival
}

type pastArrival struct {
	Arrival, Work, Slack time.Duration
	Nodes                int
}

func (h *arrivalHistory) record(t *site.Task) {
	h.Start = min(h.Start, t.Arrival)
	if !t.Scheduled {
		h.Tasks = append(h.Tasks, pastArrival{t.Arrival, t.Work, t.Slack(), t.Nodes})
	}
}

// expectedArrival is work that has not arrived yet. It holds its place on the horizon until it
// expires, when real tasks have taken over.
type expectedArrival struct {
	optimize.Demand
	Expires     time.Duration
	Allocations []optimize.Allocation
}

// dropBefore takes the work before a step as done.
func (e *expectedArrival) dropBefore(step int) {
	for len(e.Allocations) > 0 && e.Allocations[0].Step < step {
		e.Work = max(0, e.Work-e.Allocations[0].Work)
		e.Allocations = e.Allocations[1:]
	}
}

// expectArrivals returns the work that is expected to arrive on the horizon. In an open loop it never
// does, so it holds its place to the end. Tasks that are listed ahead of their arrival count against it.
func (p *Planner) expectArrivals(now time.Duration) []expectedArrival {
	expected := p.state.Arrivals.expect(now, site.Span{Start: p.expectedFrom(), End: min(p.horizon.End(), p.PeriodEnd)})
	if !p.OpenLoop {
		return expected
	}
	var expectedWork, listedWork float64
	for _, e := range expected {
		expectedWork += e.Nodes * e.Work.Hours()
	}
	for _, t := range p.dispatcher.Tasks {
		if !t.Scheduled && t.Arrival >= p.dispatcher.StepEnd {
			listedWork += float64(t.Nodes) * t.Work.Hours()
		}
	}
	if listedWork >= expectedWork {
		return nil
	}
	for i := range expected {
		expected[i].Nodes *= 1 - listedWork/expectedWork
		expected[i].Expires = expected[i].Window.End
	}
	return expected
}

// arrivalGroup sums like tasks. The times are in seconds, and weighted by node-hours.
type arrivalGroup struct{ nodeHours, timeOfDay, work, slack float64 }

func (g *arrivalGroup) mean(sum float64) time.Duration { return site.FromSeconds(sum / g.nodeHours) }

// expect forgets what is too old, and returns the mean day of the rest, repeated over a span. This is
// certainty equivalence: each group of like tasks stands as one demand with their mean work per day.
func (h *arrivalHistory) expect(now time.Duration, over site.Span) (expected []expectedArrival) {
	h.Tasks = slices.DeleteFunc(h.Tasks, func(t pastArrival) bool { return t.Arrival < now-arrivalMemory })
	recorded := min(arrivalMemory, now-h.Start)
	if recorded < minArrivalRecord {
		return nil
	}
	days, groups := max(1, recorded.Hours()/site.Day.Hours()), h.groups()
	for midnight := over.Start.Truncate(site.Day); midnight < over.End; midnight += site.Day {
		for bin := range groups {
			for class, g := range groups[bin] {
				if g.nodeHours == 0 {
					continue
				}
				arrival, work := midnight+g.mean(g.timeOfDay), max(time.Second, g.mean(g.work))
				expires := arrival
				if class == 0 { // these cannot wait for each other, so they are spread over the bin
					arrival, work = midnight+time.Duration(bin)*arrivalBin, max(work, arrivalBin)
					expires = arrival + arrivalBin
				}
				if expires <= over.Start || arrival >= over.End {
					continue
				}
				demand := optimize.Demand{Window: site.SpanFrom(arrival, work+g.mean(g.slack)), Work: work, Nodes: g.nodeHours / days / work.Hours()}
				expected = append(expected, expectedArrival{Demand: demand, Expires: expires})
			}
		}
	}
	return expected
}

func (h *arrivalHistory) groups() (groups [site.Day / arrivalBin][slackClasses]arrivalGroup) {
	for _, t := range h.Tasks {
		timeOfDay := (t.Arrival%site.Day + site.Day) % site.Day
		class := min(slackClasses-1, bits.Len(uint(t.Slack/arrivalBin)))
		g, weight := &groups[timeOfDay/arrivalBin][class], float64(t.Nodes)*t.Work.Hours()
		g.nodeHours += weight
		g.timeOfDay += weight * timeOfDay.Seconds()
		g.work += weight * t.Work.Seconds()
		g.slack += weight * t.Slack.Seconds()
	}
	return groups
}
