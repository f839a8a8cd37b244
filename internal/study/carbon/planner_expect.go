package carbon

import (
	"math"
	"math/bits"
	"time"
)

// nowcast corrects the sun and the base load by how wrong their forecasts are now.
type nowcast struct {
	sun, sunExpected float64 // sums over the last hour or so
	brightest        float64
}

// These are the hours in which an error fades to 1/e of itself.
const (
	sunMemory   = 1.0
	sunFade     = 5.0
	loadFade    = 2.0
	duskOfPeak  = 0.03 // below this share of the brightest step, the sun says little of the day
	mostSunGain = 4.0
)

// correct changes what is expected from the present step on. Call it once in a step.
func (n *nowcast) correct(ahead []conditions, present conditions, hours float64) {
	keep := math.Exp(-hours / sunMemory)
	n.sun, n.sunExpected = keep*n.sun+(1-keep)*present[solar], keep*n.sunExpected+(1-keep)*ahead[0][solar]
	n.brightest = max(n.brightest, present[solar], ahead[0][solar])
	gain := 0.0
	if dusk := duskOfPeak * n.brightest; dusk > 0 {
		gain = min(mostSunGain, (n.sun-n.sunExpected)/(n.sunExpected+dusk))
	}
	load := present[baseLoad] - ahead[0][baseLoad]
	sunKept, loadKept := math.Exp(-hours/sunFade), math.Exp(-hours/loadFade)
	for i := range ahead {
		c := &ahead[i]
		c[solar] = min(c[solar]*(1+gain), max(c[solar], n.brightest))
		c[baseLoad] = max(0, c[baseLoad]+load)
		gain, load = gain*sunKept, load*loadKept
	}
	ahead[0] = present
}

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
