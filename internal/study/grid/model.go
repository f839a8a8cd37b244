package grid

import (
	"math"
	"slices"
	"strconv"

	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/rng"
	"github.com/wattflow/wattflow/internal/stats"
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

// fromTables builds an instance. With failures, a resource on which every
// attempt would fail never joins, since its jobs would be retried for ever.
func fromTables(jobs []griddata.Job, resources []griddata.Resource, failures bool) *instance {
	in := &instance{
		jobs: make([]job, len(jobs)), resources: make([]resource, len(resources)), stays: make([]stay, len(resources)),
		jobID:      func(row int32) string { return idOr(jobs[row].ID, row) },
		resourceID: func(row int32) string { return idOr(resources[row].ID, row) },
	}
	for i, j := range jobs {
		in.jobs[i] = job{row: int32(i), work: j.WorkS, memoryGB: j.MemoryGB, minTrust: j.MinTrust, arrivalS: j.ArrivalS}
	}
	for i, r := range resources {
		in.resources[i] = resource{int32(i), r.Speed, r.MemoryGB, r.Trust, r.Reliability, r.PricePerS, r.Benefit, r.Watts}
		in.stays[i] = stay{r.JoinS, r.LeaveS}
		if failures && r.Reliability == 0 {
			in.stays[i] = stay{never, never}
		}
	}
	in.arrivals = stats.Order(len(jobs), func(row int32) float64 { return jobs[row].ArrivalS })
	return in
}

// fromMatrix builds an instance whose resources are all reliable, always present and priced at 1.
func fromMatrix(m griddata.Matrix) *instance {
	jobs, resources := make([]griddata.Job, len(m.Jobs)), make([]griddata.Resource, len(m.Resources))
	for i, id := range m.Jobs {
		jobs[i].ID = id
	}
	for i, id := range m.Resources {
		resources[i] = griddata.NewResource(id, 1)
	}
	in := fromTables(jobs, resources, false)
	in.matrix = true
	for i := range in.jobs {
		j := &in.jobs[i]
		j.runS = m.Row(i)
		eligible := 0.0
		for _, run := range j.runS {
			if run < never {
				j.work += run
				eligible++
			}
		}
		j.work /= max(eligible, 1)
	}
	return in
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

func idOr(id string, row int32) string {
	if id == "" {
		return strconv.Itoa(int(row) + 1)
	}
	return id
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// luck decides which attempts fail. The zero luck fails none.
type luck struct {
	Failures bool
	Key      uint64
}

func newLuck(failures bool, seed int64) luck {
	if !failures {
		return luck{}
	}
	return luck{true, rng.Seed(seed, "grid failures")}
}

// draw says whether a job's attempt (its first is 0) fails on a resource, and
// after what share of its run time. It is a hash and not a stream, so that every
// policy that makes the same attempt meets the same fate.
func (l luck) draw(j *job, r *resource, attempt int32) (share float64, fails bool) {
	if !l.Failures {
		return 1, false
	}
	bits := mix(mix(l.Key+uint64(j.row)<<32+uint64(r.row)) + uint64(attempt))
	if unit(bits) < r.reliability {
		return 1, false
	}
	return unit(mix(bits)), true
}

// mix is a step of SplitMix64 (Steele, Lea and Flood, 2014).
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func unit(bits uint64) float64 { return float64(bits>>11) * 0x1p-53 }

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
