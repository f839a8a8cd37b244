package policy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// The first three rules are GAIA's (Hanafy and others, ASPLOS 2024), and the fourth is Ecovisor's
// as GAIA runs it. The last is that of "Let's Wait Awhile" (Wiesner and others, Middleware 2021).

const (
	// shortJob divides GAIA's two queues.
	shortJob = 2 * time.Hour
	// thresholdLevel is the quantile of the day after its arrival below which a task runs.
	thresholdLevel = 0.3
	// longestWait is the furthest that a rule looks for a start.
	longestWait = 2 * site.Week
	// costRounding is the share by which sums of equal prices may differ, and still tie.
	costRounding = 1e-12
)

// NewLowestSlot starts a task at the cheapest instant of its allowed wait.
func NewLowestSlot(s Settings) site.StorablePolicy {
	return newBaseline(s, func(p *Baseline, t *bookedTask) site.Spans {
		return p.cheapestStart(t, p.stepStarts(t, 0), func(start time.Duration) float64 { return p.prices.at(p.StepAt(start)) })
	})
}

// NewLowestWindow starts a task at the whole hour after its arrival that begins the cheapest
// window of its queue's mean length.
func NewLowestWindow(s Settings) site.StorablePolicy {
	return newBaseline(s, func(p *Baseline, t *bookedTask) site.Spans {
		length := s.QueueMeans[queueOf(t.Work)]
		return p.cheapestStart(t, p.hourlyStarts(t), func(start time.Duration) float64 { return p.prices.over(site.SpanFrom(start, length)) })
	})
}

// NewCarbonTime takes, of the same windows, the one that saves most per hour from the task's arrival to its end.
func NewCarbonTime(s Settings) site.StorablePolicy {
	return newBaseline(s, func(p *Baseline, t *bookedTask) site.Spans {
		length := s.QueueMeans[queueOf(t.Work)]
		atOnce := p.prices.over(site.SpanFrom(t.Arrival, length))
		return p.cheapestStart(t, p.hourlyStarts(t), func(start time.Duration) float64 {
			extra := p.prices.over(site.SpanFrom(start, length)) - atOnce
			if math.Abs(extra) <= costRounding*math.Abs(atOnce) {
				return 0
			}
			return extra / (start - t.Arrival + length).Hours()
		})
	})
}

// NewThreshold runs a task while the price is below its threshold, and from when its allowed
// wait is spent. A task that cannot be paused runs on from its start.
func NewThreshold(s Settings) site.StorablePolicy { return newBaseline(s, (*Baseline).belowThreshold) }

// NewBestSlots runs a task in the cheapest steps before it is due or, if it cannot be paused,
// in the cheapest unbroken window.
func NewBestSlots(s Settings) site.StorablePolicy {
	return newBaseline(s, func(p *Baseline, t *bookedTask) site.Spans {
		if t.Interruptible {
			return p.cheapestSteps(t)
		}
		// The cost is linear in the start, until either end of the run meets the edge of a step.
		starts := slices.Concat(p.stepStarts(t, 0), p.stepStarts(t, t.Left), []time.Duration{p.latestStart(t)})
		slices.Sort(starts)
		return p.cheapestStart(t, slices.Compact(starts), func(start time.Duration) float64 { return p.prices.over(site.SpanFrom(start, t.Left)) })
	})
}

func queueOf(work time.Duration) int { return int(min(work/shortJob, 1)) }

func queueMeans(tasks []site.Task) (means [2]time.Duration) {
	var seconds, counts [2]float64
	for _, t := range tasks {
		seconds[queueOf(t.Work)] += t.Work.Seconds()
		counts[queueOf(t.Work)]++
	}
	for q := range means {
		means[q] = site.FromSeconds(seconds[q] / max(1, counts[q]))
	}
	return means
}

func (p *Baseline) latestStart(t *bookedTask) time.Duration {
	return min(t.Due-t.Left, t.Arrival+longestWait+t.Work-t.Left)
}

// stepStarts returns the present, and the later starts at which some time into the run is the edge of a step.
func (p *Baseline) stepStarts(t *bookedTask, into time.Duration) []time.Duration {
	starts := []time.Duration{p.state.Now}
	for start := p.StepStart(p.StepAt(p.state.Now+into)+1) - into; start <= p.latestStart(t); start += p.Step {
		starts = append(starts, start)
	}
	return starts
}

func (p *Baseline) hourlyStarts(t *bookedTask) (starts []time.Duration) {
	for start := t.Arrival; start <= p.latestStart(t); start += time.Hour {
		starts = append(starts, start)
	}
	return starts
}

// cheapestStart returns the unbroken run from the first of the cheapest starts. Where the nodes
// are taken, a start moves to when they are free, and is dropped if the task would then be late.
func (p *Baseline) cheapestStart(t *bookedTask, starts []time.Duration, cost func(start time.Duration) float64) (best site.Spans) {
	least := 0.0
	for _, start := range starts {
		run := p.free.FirstFit(start, t.Left, t.Nodes)
		if run.End > t.Due {
			break
		}
		if c := cost(run.Start); best == nil || c < least-costRounding*math.Abs(least) {
			best, least = site.Spans{run}, c
		}
	}
	return best
}

func (p *Baseline) cheapestSteps(t *bookedTask) (spans site.Spans) {
	window := site.Span{Start: p.state.Now, End: p.latestStart(t) + t.Left}
	var steps []int
	for k := p.StepAt(window.Start); p.StepStart(k) < window.End; k++ {
		steps = append(steps, k)
	}
	slices.SortStableFunc(steps, func(a, b int) int { return cmp.Compare(p.prices.at(a), p.prices.at(b)) })
	left := t.Left
	for _, k := range steps {
		had := len(spans)
		spans = p.free.AppendFree(spans, site.Span{Start: max(window.Start, p.StepStart(k)), End: min(window.End, p.StepStart(k+1))}, left, t.Nodes)
		left -= spans[had:].After(0)
	}
	slices.SortFunc(spans, func(a, b site.Span) int { return cmp.Compare(a.Start, b.Start) })
	return spans
}

func (p *Baseline) belowThreshold(t *bookedTask) (spans site.Spans) {
	if !t.Watching {
		t.Watching, t.Threshold = true, p.priceQuantile(site.SpanFrom(t.Arrival, site.Day), thresholdLevel)
	}
	at, left, wait := p.state.Now, t.Left, p.latestStart(t)-p.state.Now
	for left > 0 && wait > 0 {
		step := site.Span{Start: at, End: p.StepStart(p.StepAt(at) + 1)}
		cheap, had := p.prices.at(p.StepAt(at)) < t.Threshold, len(spans)
		if cheap && !t.Interruptible {
			break
		}
		if cheap {
			spans = p.free.AppendFree(spans, step, left, t.Nodes)
		}
		worked := spans[had:].After(0)
		waited := min(wait, step.Length()-worked)
		at, left, wait = max(at+worked+waited, spans.End()), left-worked, wait-waited
	}
	return p.free.AppendSoonest(spans, &t.Task, at, left)
}

// priceQuantile returns the price that a share of a span's time does not pass.
func (p *Baseline) priceQuantile(span site.Span, level float64) float64 {
	var prices, seconds []float64
	for k := p.StepAt(span.Start); p.StepStart(k) < span.End; k++ {
		prices, seconds = append(prices, p.prices.at(k)), append(seconds, p.Overlap(span, k).Seconds())
	}
	stat.SortWeighted(prices, seconds)
	return stat.Quantile(level, stat.Empirical, prices, seconds)
}
