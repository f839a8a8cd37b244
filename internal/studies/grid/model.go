package grid

import (
	"math"
	"slices"
	"strconv"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// never is the run time of an ineligible pair, and the time of an event that does not come.
var never = math.Inf(1)

// job is what a policy learns of a job when it arrives.
type job struct {
	row                int32
	work               float64 // seconds at speed 1; with a matrix, the mean run time
	memoryGB, minTrust float64
	runS               []float64 // by resource row; nil unless the input is a matrix
	arrivalS           float64
}

// resource is what a policy learns of a resource when it joins.
type resource struct {
	row                    int32
	speed, memoryGB, trust float64
	reliability, pricePerS float64
	benefit                float64 // NaN unless given outright
	watts                  float64 // NaN unless given
}

// runOn returns the job's run time on a resource, or never if the pair is ineligible.
func (j *job) runOn(r *resource) float64 {
	switch {
	case j.runS != nil:
		return j.runS[r.row]
	case j.memoryGB > r.memoryGB || j.minTrust > r.trust:
		return never
	}
	return j.work / r.speed
}

func (j *job) fits(r *resource) bool {
	if j.runS != nil {
		return j.runS[r.row] < never
	}
	return j.memoryGB <= r.memoryGB && j.minTrust <= r.trust
}

// scores returns the geometric mean and the sum of an eligible pair's ability,
// trust and benefit. A job that takes no time or costs nothing has an infinite benefit.
func scores(j *job, r *resource) (geometric, sum float64) {
	run := j.runOn(r)
	ability, benefit := r.speed, r.benefit
	if j.runS != nil && j.work > 0 {
		ability = j.work / run
	}
	if math.IsNaN(benefit) {
		benefit = 1 / (run * run * r.pricePerS)
	}
	if r.trust > 0 {
		geometric = math.Cbrt(ability * r.trust * benefit)
	}
	return geometric, ability + r.trust + benefit
}

// stay is the time for which a resource is present.
type stay struct{ joinS, leaveS float64 }

func (s stay) lasts() bool { return s.joinS < never && s.leaveS == never }

// instance is the whole truth. Policies never see it.
type instance struct {
	jobs      []job
	resources []resource
	stays     []stay  // by resource row
	arrivals  []int32 // job rows by arrival, then by row
	matrix    bool

	jobID, resourceID func(row int32) string
}

// lasting returns enough of the resources that never leave: a job that fits any
// of those fits one of these. They are few, unless memory and trust are opposed.
func (in *instance) lasting() []*resource {
	var kept []*resource
	for _, row := range stats.Order(len(in.resources), func(row int32) float64 { return -in.resources[row].memoryGB }) {
		r := &in.resources[row]
		if in.stays[row].lasts() && (in.matrix || len(kept) == 0 || r.trust > kept[len(kept)-1].trust) {
			kept = append(kept, r)
		}
	}
	return kept
}

func firstFit(j *job, resources []*resource) *resource {
	for _, r := range resources {
		if j.fits(r) {
			return r
		}
	}
	return nil
}

// soonestEndS returns when a job would end with a resource to itself, or never if it could not.
func (in *instance) soonestEndS(j *job, row int32) float64 {
	if end := max(j.arrivalS, in.stays[row].joinS) + j.runOn(&in.resources[row]); end <= in.stays[row].leaveS {
		return end
	}
	return never
}

// servable returns, in the order of arrival, the jobs that some schedule could
// finish, and those of them that every schedule must finish.
func (in *instance) servable() (possible, due []*job) {
	lasting := in.lasting()
	var leaving []int32
	for row, s := range in.stays {
		if s.leaveS < never {
			leaving = append(leaving, int32(row))
		}
	}
	possible, due = make([]*job, 0, len(in.jobs)), make([]*job, 0, len(in.jobs))
	for _, row := range in.arrivals {
		j := &in.jobs[row]
		if firstFit(j, lasting) != nil {
			possible, due = append(possible, j), append(due, j)
		} else if slices.ContainsFunc(leaving, func(r int32) bool { return in.soonestEndS(j, r) < never }) {
			possible = append(possible, j)
		}
	}
	return possible, due
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// outcome is how an attempt ended.
type outcome uint8

const (
	done outcome = iota
	failed
	evicted
)

func (o outcome) String() string {
	if o > evicted {
		return "outcome " + strconv.Itoa(int(o))
	}
	return [...]string{"done", "failed", "evicted"}[o]
}

// attempt is one run of a job. A schedule lists them in the order of their starts.
type attempt struct {
	Job, Resource int32
	StartS, EndS  float64
	Outcome       outcome
}

// sum adds in order. The bits of floats.Sum depend on where the slice lies in memory.
func sum(values []float64) (total float64) {
	for _, x := range values {
		total += x
	}
	return total
}
