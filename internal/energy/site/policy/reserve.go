package policy

import (
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// intervalHours are the lengths of time for which capacity is reserved. Others are interpolated.
var intervalHours = [...]float64{1.0 / 12, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 36, 48, 72}

type byInterval [len(intervalHours)]float64

const (
	// startSpacing is the least time between the starts of the intervals that are measured.
	// Closer ones would find slightly worse bursts, at more work for each arrival.
	startSpacing = 30 * time.Minute
	// minRecord is the record of arrivals that has seen every time of day. Where no task may be late,
	// none is put off without it. A record shorter than fullRecord, which has every weekday, gets a larger reserve.
	minRecord, fullRecord = site.Day, site.Week
	// unseenShare of the nodes is reserved when nothing is on record, and less as minRecord fills.
	unseenShare = 0.5
	// roomyShare leaves a site room for twice its queue and its worst burst, so that no task needs a margin.
	roomyShare = 0.5

	// The iteration of blockingTime ends at a change of under 4 seconds, or after some rounds.
	blockingTolerance, blockingRounds = 1e-3, 30
	// packingShare is the part of its blocking time that a task keeps as a margin when no expected
	// burst takes its nodes, since packing whole nodes may still delay it. Less saves more, and risks more.
	packingShare = 0.25
)

// reserve is the capacity that is kept free for tasks that arrive unannounced.
//
// It is an empirical demand bound function (Baruah, Rosier and Howell, 1990): for each length L,
// dbf(L) is the most work that has both arrived and had to be done within an interval of L. Then
//
//	reserve(L) = dbf(L) + headroom × (dbf(L) − the mean of such work)
type reserve struct {
	NodeHours byInterval // the reserve itself
	PeakNodes byInterval // see peakNodes
	Unseen    float64    // the nodes that are reserved for want of a record

	Open       []interval // those that arrivals can still add to
	Worst      byInterval // dbf
	MostTasks  byInterval // that both arrived and had to start within L
	Integral   byInterval // of such work over all starts, which gives the mean
	WidestTask byInterval // the most nodes of a task with less slack than L
	// LargestNodes and LargestHours are those of the task with the most work.
	LargestNodes, LargestHours float64

	RecordStart      time.Duration // the first arrival of any kind
	FirstUnannounced time.Duration
	HasFullRecord    bool
}

// interval holds the demand of the tasks that arrived from its start on.
type interval struct {
	Start         time.Duration
	Demand, Tasks byInterval
}

func newReserve(earlier []site.Task) reserve {
	r := reserve{RecordStart: site.Forever}
	for i := range earlier {
		r.record(&earlier[i])
	}
	return r
}

// record takes the tasks in the order of their arrivals.
func (r *reserve) record(t *site.Task) {
	r.RecordStart = min(r.RecordStart, t.Arrival)
	if t.Scheduled || t.Work == 0 {
		return
	}
	if len(r.Open) == 0 {
		r.FirstUnannounced = t.Arrival
	}
	if len(r.Open) == 0 || t.Arrival >= r.Open[len(r.Open)-1].Start+startSpacing {
		r.Open = append(r.Open, interval{Start: t.Arrival})
	}
	for (t.Arrival - r.Open[0].Start).Hours() > intervalHours[len(intervalHours)-1] {
		r.Open = r.Open[1:]
	}
	nodes, work, slack := float64(t.Nodes), t.Work.Hours(), t.Slack().Hours()
	for k := range r.Open {
		open := &r.Open[k]
		latestStart := (t.Arrival - open.Start).Hours() + slack
		for i := len(intervalHours) - 1; i >= 0 && intervalHours[i] > latestStart; i-- {
			open.Demand[i] += nodes * min(work, intervalHours[i]-latestStart)
			r.Worst[i] = max(r.Worst[i], open.Demand[i])
			open.Tasks[i]++
			r.MostTasks[i] = max(r.MostTasks[i], open.Tasks[i])
		}
	}
	for i, length := range intervalHours {
		if length > slack {
			r.Integral[i] += nodes * work * max(0, length-slack-work/2)
			r.WidestTask[i] = max(r.WidestTask[i], nodes)
		}
	}
	if nodes*work > r.LargestNodes*r.LargestHours {
		r.LargestNodes, r.LargestHours = nodes, work
	}
}

// update sets the reserve. Without a full record, it is at least the largest task, had that no slack.
func (r *reserve) update(now time.Duration, headroom float64) {
	recorded := now - r.FirstUnannounced
	r.HasFullRecord = recorded >= fullRecord
	peak := 0.0
	for i, length := range intervalHours {
		peak = max(peak, r.WidestTask[i], (1+headroom)*r.Worst[i]/length)
		r.PeakNodes[i] = peak
		mean := r.Integral[i] / max(recorded, minRecord).Hours()
		r.NodeHours[i] = r.Worst[i] + headroom*max(0, r.Worst[i]-mean)
		if !r.HasFullRecord {
			r.NodeHours[i] = max(r.NodeHours[i], r.LargestNodes*min(length, r.LargestHours))
		}
	}
}

// allowForUnseen raises the reserve in proportion to what the record lacks of minRecord.
func (r *reserve) allowForUnseen(now time.Duration, siteNodes int) {
	recorded := max(0, now-r.RecordStart)
	r.Unseen = unseenShare * float64(siteNodes) * max(0, 1-recorded.Hours()/minRecord.Hours())
	for i, length := range intervalHours {
		r.NodeHours[i] = max(r.NodeHours[i], r.Unseen*length)
	}
}

// tooShort reports whether the record up to a time says nothing of the capacity to reserve.
func (r *reserve) tooShort(at time.Duration) bool { return at-minRecord < r.RecordStart }

// within returns reserve(L) for any number of hours.
func (r *reserve) within(hours float64) float64 { return r.NodeHours.at(hours) }

// at interpolates for any number of hours.
func (b *byInterval) at(hours float64) float64 {
	shorter, less := 0.0, 0.0
	for i, length := range intervalHours {
		if hours <= length {
			return less + (b[i]-less)*(hours-shorter)/(length-shorter)
		}
		shorter, less = length, b[i]
	}
	return less * hours / shorter
}

// blockingTime returns for how long arrivals could keep a task from its nodes, which they do
// while they hold more than it leaves. As in response-time analysis (Joseph and Pandya, 1986),
// it is the least fixed point of
//
//	B = reserve(work + B) / (the site's nodes − the task's + 1)
func (r *reserve) blockingTime(t *site.Task, siteNodes int) time.Duration {
	hours, slack := 0.0, (t.Due - t.Release - t.Work).Hours()
	for range blockingRounds {
		next := min(slack, r.within(t.Work.Hours()+hours)/float64(siteNodes-t.Nodes+1))
		if next <= hours+blockingTolerance {
			break
		}
		hours = next
	}
	if r.HasFullRecord && t.Interruptible && r.peakNodes(t.Work) <= float64(siteNodes-t.Nodes) {
		hours *= packingShare
	}
	return fromHours(hours).Truncate(time.Minute)
}

// peakNodes returns the nodes that arrivals may need at once before some work is done: the
// widest urgent task, or the highest density (1 + headroom) × dbf(L) / L.
func (r *reserve) peakNodes(work time.Duration) float64 {
	i, hours := 0, work.Hours()
	for i < len(intervalHours)-1 && intervalHours[i] < hours {
		i++
	}
	return r.PeakNodes[i]
}
