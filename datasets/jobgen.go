package datasets

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// JobGenerator makes the log of a batch queue, for any period and machine. It has the traits that
// matter to a scheduler: a few users submit most jobs, in bursts and mostly in working hours; each
// runs the same few applications again and again; and time limits are round, and far too long.
type JobGenerator struct {
	Load   float64 `param:"load" default:"0.7" above:"0" max:"2" doc:"share of the machine that the jobs ask for, on average"`
	PerDay int     `param:"per_day" min:"1" max:"5000000" unset:"what gives the load" doc:"mean jobs a day; run times are scaled to give the load"`
	Users  int     `param:"users" default:"60" min:"1" max:"10000" doc:"users, each with habits of their own"`
	Green  float64 `param:"green" default:"0.5" min:"0" max:"1" doc:"share of the users whose qos is green; that of the rest is normal"`
}

// Machine is the size of a cluster. CoresPerNode is 0 if jobs take whole nodes.
type Machine struct{ Nodes, CoresPerNode, GPUs int }

const (
	habitsPerUser = 3
	habitDays     = 7    // for how long a user keeps to a favourite application
	favouriteUse  = 0.7  // the share of the bursts that run it
	meanBurst     = 3    // jobs
	burstGapS     = 120  // mean time between the jobs of a burst
	crashShare    = 0.1  // jobs that fail early
	crashS        = 40   // their mean run time
	weekendRate   = 0.45 // of a working day's submissions
	// maxGeneratedJobs take about 4 GB in a trial.
	maxGeneratedJobs = 8_000_000
)

// roundLimits are the time limits that users choose from, in seconds.
var roundLimits = []float64{60, 300, 900, 1800, 3600, 2 * 3600, 4 * 3600, 8 * 3600, 12 * 3600, 24 * 3600, 48 * 3600}

var submissions = taskProfile{byHour: [24]float64{2, 2, 1, 1, 1, 1, 1, 2, 5, 8, 10, 10, 8, 9, 10, 10, 10, 8, 6, 4, 4, 4, 3, 3}}

// habit is an application that a user runs. Its run time is lognormal, and cut off at its limit.
type habit struct {
	job             LoggedJob // the user's names and the size
	share           float64   // of the machine's nodes
	medianS, spread float64
	padding         float64 // the user's factor from the usual run time to the limit
}

func (h *habit) draw(random *rand.Rand, scale float64) (runS, limitS float64) {
	limit, _ := slices.BinarySearch(roundLimits, h.medianS*scale*h.padding)
	limitS = roundLimits[min(limit, len(roundLimits)-1)]
	runS = h.medianS * scale * math.Exp(h.spread*random.NormFloat64())
	if crash := crashS * random.ExpFloat64(); random.Float64() < crashShare {
		runS = min(runS, crash)
	}
	return min(max(math.Round(runS), 1), limitS), limitS
}

// population is the users of a machine.
type population struct {
	seed     int64
	habits   [][habitsPerUser]habit // by user
	activity []float64              // cumulative shares of the submissions, by Zipf's law
	perDay   float64
	scale    float64 // on every run time
}

// Between returns the jobs that are submitted in [from, to), in order. They have no start. Each
// day of the zone draws from a stream of its own, so its jobs do not depend on the period.
func (g JobGenerator) Between(seed int64, machine Machine, from, to time.Time, zone *time.Location) ([]LoggedJob, error) {
	p := g.population(seed, machine)
	expected := p.perDay * max(to.Sub(from).Hours()/24, 0)
	if expected > maxGeneratedJobs {
		return nil, fmt.Errorf("that would be about %.0f jobs, and at most %d can be generated; lower generate.per_day or params.days", expected, maxGeneratedJobs)
	}
	jobs := make([]LoggedJob, 0, int(1.05*expected))
	year, month, day := from.In(zone).Date()
	for day--; time.Date(year, month, day, 0, 0, 0, 0, zone).Before(to); day++ {
		start, end := time.Date(year, month, day, 0, 0, 0, 0, zone), time.Date(year, month, day+1, 0, 0, 0, 0, zone)
		for _, job := range p.day(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), start.UTC(), end.Sub(start)) {
			if !job.Submit.Before(from) && job.Submit.Before(to) {
				jobs = append(jobs, job)
			}
		}
	}
	return jobs, nil
}

func (g JobGenerator) population(seed int64, machine Machine) *population {
	random := rng.New(seed, "users")
	p := &population{seed: seed, habits: make([][habitsPerUser]habit, g.Users), scale: 1}
	total := 0.0
	for user := range p.habits {
		names := LoggedJob{User: fmt.Sprintf("user%02d", user+1), Account: fmt.Sprintf("group%d", user%8+1), Partition: "batch", QOS: "normal"}
		if math.Floor(float64(user+1)*g.Green) > math.Floor(float64(user)*g.Green) {
			names.QOS = "green"
		}
		for i := range p.habits[user] {
			p.habits[user][i] = newHabit(random, names, machine)
		}
		total += 1 / float64(user+3)
		p.activity = append(p.activity, total)
	}
	for user := range p.activity {
		p.activity[user] /= total
	}
	const secondsPerDay = 24 * 3600
	wanted := g.Load * secondsPerDay
	p.perDay = cmp.Or(float64(g.PerDay), wanted/p.meanWork())
	for range 8 { // limits and rounding make the work less than proportional to the scale
		p.scale *= wanted / (p.perDay * p.meanWork())
	}
	return p
}

func newHabit(random *rand.Rand, names LoggedJob, machine Machine) habit {
	logUniform := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	h := habit{job: names, medianS: logUniform(120, 12*3600), spread: logUniform(0.1, 1), padding: logUniform(1.3, 8)}
	const widest = 256 // on a larger machine, jobs are more and not wider
	doublings := math.Log2(float64(min(max(machine.Nodes/2, 1), widest)))
	h.job.Nodes = 1 << int((math.Floor(doublings)+1)*random.Float64()*random.Float64())
	h.share = float64(h.job.Nodes) / float64(machine.Nodes)
	if h.job.Cores = h.job.Nodes * machine.CoresPerNode; h.job.Nodes == 1 && h.job.Cores > 0 {
		h.job.Cores = max(1, h.job.Cores>>random.IntN(4))
		h.share *= float64(h.job.Cores) / float64(machine.CoresPerNode)
	}
	if random.Float64() < min(0.5, float64(machine.GPUs)/float64(2*machine.Nodes)) {
		h.job.GPUs = max(1, int(h.share*float64(machine.GPUs)))
	}
	return h
}

// meanWork estimates for how many seconds a job would fill the machine, on average.
func (p *population) meanWork() (mean float64) {
	const draws = 64
	random, before := rng.New(p.seed, "mean work"), 0.0
	for user := range p.habits {
		for i := range habitsPerUser * draws {
			h := &p.habits[user][i%habitsPerUser]
			runS, _ := h.draw(random, p.scale)
			mean += (p.activity[user] - before) * h.share * runS / (habitsPerUser * draws)
		}
		before = p.activity[user]
	}
	return mean
}

func (p *population) day(date, start time.Time, length time.Duration) []LoggedJob {
	name := date.Format("20060102")
	random := rng.New(p.seed, "jobs of "+name)
	rate := p.perDay * 7 / (5 + 2*weekendRate)
	if date.Weekday() == time.Saturday || date.Weekday() == time.Sunday {
		rate *= weekendRate
	}
	count := int(rate + random.Float64())
	jobs := make([]LoggedJob, 0, count)
	for len(jobs) < count {
		user, _ := slices.BinarySearch(p.activity, random.Float64())
		choice := random.IntN(habitsPerUser)
		if random.Float64() < favouriteUse {
			daysSinceYearOne := int((date.Unix() - time.Time{}.Unix()) / (24 * 3600))
			choice = ((daysSinceYearOne+user)/habitDays + user) % habitsPerUser
		}
		h, at := &p.habits[user][choice], submissions.arrivals(random, 1, length)[0]
		for more := true; more && len(jobs) < count && at < length; more = random.IntN(meanBurst) > 0 {
			job := h.job
			job.Submit = start.Add(at)
			job.RunS, job.LimitS = h.draw(random, p.scale)
			jobs = append(jobs, job)
			at += time.Duration(burstGapS*random.ExpFloat64()) * time.Second
		}
	}
	slices.SortStableFunc(jobs, bySubmission)
	for i := range jobs {
		jobs[i].ID = name + "-" + strconv.Itoa(i+1)
	}
	return jobs
}
