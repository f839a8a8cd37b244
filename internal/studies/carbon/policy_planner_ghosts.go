package carbon

import (
	"math/bits"
	"time"
)

// ghost is work that is expected to arrive. It holds its place in the plan until then.
type ghost struct {
	claim
	expires time.Duration
	pieces  []piece
}

// ghostsOf returns a mean day of some past arrivals, repeated over a stretch of time.
// Tasks of a like time of day and a like slack make one ghost.
func ghostsOf(past []task, days float64, over span) []*ghost {
	const bucket, classes = 2 * time.Hour, 12
	type sums struct{ nodeHours, arrival, work, slack float64 }
	var groups [day / bucket][classes]sums
	for _, t := range past {
		at, slack, weight := (t.arrival%day+day)%day, t.due-t.arrival-t.work, float64(t.nodes)*t.work.Hours()
		g := &groups[at/bucket][min(classes-1, bits.Len(uint(slack/bucket)))]
		*g = sums{g.nodeHours + weight, g.arrival + weight*at.Seconds(), g.work + weight*t.work.Seconds(), g.slack + weight*slack.Seconds()}
	}
	var ghosts []*ghost
	for midnight := over.Start.Truncate(day); midnight < over.End; midnight += day {
		for b := range groups {
			for class, g := range groups[b] {
				if g.nodeHours == 0 {
					continue
				}
				arrival, work := midnight+fromSeconds(g.arrival/g.nodeHours), max(time.Second, fromSeconds(g.work/g.nodeHours))
				expires := arrival
				if class == 0 { // these cannot gather, so they are spread over the bucket
					arrival, work = midnight+time.Duration(b)*bucket, max(work, bucket)
					expires = arrival + bucket
				}
				if window := (span{arrival, arrival + work + fromSeconds(g.slack/g.nodeHours)}); expires > over.Start && arrival < over.End {
					ghosts = append(ghosts, &ghost{claim: claim{window, work, g.nodeHours / days / work.Hours()}, expires: expires})
				}
			}
		}
	}
	return ghosts
}
