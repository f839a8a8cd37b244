package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// TaskGenerator makes tasks for any period. The default count and share of
// scheduled tasks are those of Dang, Wang and Xue; the profiles follow the
// requests of Wiesner and others (Cucumber, Euro-Par 2022).
type TaskGenerator struct {
	Profile       string         `param:"profile,short" default:"ml" oneof:"ml|edge" doc:"ml: due at the next midnight; edge: due in about 41 minutes"`
	PerDay        int            `param:"per_day" default:"1374" min:"0" max:"5000000" doc:"tasks a day"`
	Scheduled     float64        `param:"scheduled" default:"0.5284" min:"0" max:"1" doc:"share that is known in advance"`
	Sensitive     float64        `param:"sensitive" default:"0" min:"0" max:"1" doc:"share that cannot wait"`
	WorkS         *float64       `param:"work_s" above:"0" max:"1e7" unit:"s" unset:"30 for ml, 60 for edge" doc:"mean work of a task"`
	WorkSpread    float64        `param:"work_spread" default:"0.25" min:"0" max:"2" doc:"standard deviation of the logarithm of work"`
	Slack         *time.Duration `param:"slack" min:"0s" max:"8760h" unset:"by the profile" doc:"time that a task may wait"`
	MaxNodes      int            `param:"max_nodes" default:"1" min:"1" max:"1000000" doc:"a task takes from 1 to this many nodes"`
	Interruptible float64        `param:"interruptible" default:"1" min:"0" max:"1" doc:"share that may be paused"`
}

// Validate checks that the shares fit.
func (g TaskGenerator) Validate() error {
	if g.Scheduled+g.Sensitive > 1+1e-9 {
		return param.Errorf("sensitive", "sensitive (%g) and scheduled (%g) add up to more than 1", g.Sensitive, g.Scheduled)
	}
	return nil
}

// maxGeneratedTasks take about 4 GB in a trial.
const maxGeneratedTasks = 20_000_000

// Fits returns an error if the source would generate too many tasks over some days.
// The period is the study's, so the study must ask before it calls Between.
func (s TaskSource) Fits(days int) error {
	if s.Generate == nil {
		return nil
	}
	if total := int64(s.Generate.PerDay) * int64(days); total > maxGeneratedTasks {
		return fmt.Errorf("%d tasks a day for %d days are %d, and at most %d can be generated; lower generate.per_day or params.days",
			s.Generate.PerDay, days, total, maxGeneratedTasks)
	}
	return nil
}

type taskProfile struct {
	workS    float64
	byHour   [24]float64 // relative rate of arrivals
	deadline func(random *rand.Rand, earliestEnd, midnight time.Time) time.Time
}

var taskProfiles = map[string]taskProfile{
	"ml": {
		workS:    30,
		byHour:   [24]float64{3, 3, 2, 2, 2, 2, 2, 2, 3, 4, 5, 6, 5, 5, 6, 6, 6, 6, 5, 5, 5, 5, 4, 3},
		deadline: func(_ *rand.Rand, _, midnight time.Time) time.Time { return midnight },
	},
	"edge": {
		workS:  60,
		byHour: [24]float64{1, 1, 1, 1, 2, 3, 5, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 5, 4, 3, 3, 2, 2, 1},
		deadline: func(random *rand.Rand, earliestEnd, _ time.Time) time.Time {
			return earliestEnd.Add(time.Duration(40*60*math.Exp(0.4*random.NormFloat64())) * time.Second)
		},
	},
}

func (g TaskGenerator) between(seed int64, from, to time.Time, zone *time.Location) []Task {
	tasks := make([]Task, 0, int(min(max(to.Sub(from).Hours()/24, 0)*float64(g.PerDay), maxGeneratedTasks)))
	year, month, day := from.In(zone).Date()
	for day--; ; day++ { // from the day before, which may end late where clocks skip midnight
		start := time.Date(year, month, day, 0, 0, 0, 0, zone)
		if !start.Before(to) {
			return tasks
		}
		if end := time.Date(year, month, day+1, 0, 0, 0, 0, zone); end.After(from) {
			date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Format("20060102")
			tasks = append(tasks, arriving(g.day(seed, date, start.UTC(), end.UTC()), from, to)...)
		}
	}
}

func (g TaskGenerator) day(seed int64, date string, start, end time.Time) []Task {
	profile := taskProfiles[g.Profile]
	if g.WorkS != nil {
		profile.workS = *g.WorkS
	}
	random := rng.New(seed, "tasks of "+date)
	arrivals := profile.arrivals(random, g.PerDay, end.Sub(start))
	order := random.Perm(g.PerDay) // gives each kind its exact share
	scheduled := int(math.Round(g.Scheduled * float64(g.PerDay)))
	sensitive := int(math.Round(g.Sensitive * float64(g.PerDay)))
	tasks, prefix := make([]Task, g.PerDay), g.Profile+"-"+date+"-"
	for i := range tasks {
		work := profile.workS * math.Exp(g.WorkSpread*(random.NormFloat64()-g.WorkSpread/2))
		task := Task{
			ID: prefix + strconv.Itoa(i+1), Arrival: start.Add(arrivals[i]), WorkS: min(max(math.Round(work*1e3)/1e3, 1e-3), maxWorkS),
			Nodes: 1 + int(random.Float64()*float64(g.MaxNodes)), Interruptible: random.Float64() < g.Interruptible,
		}
		earliestEnd := task.Arrival.Add(seconds(task.WorkS))
		task.Deadline = profile.deadline(random, earliestEnd, end)
		if g.Slack != nil {
			task.Deadline = earliestEnd.Add(*g.Slack)
		}
		if task.Deadline.Before(earliestEnd) {
			task.Deadline = earliestEnd
		}
		switch {
		case order[i] < scheduled:
			task.Kind = Scheduled
		case order[i] >= g.PerDay-sensitive:
			task.Kind, task.Deadline = Sensitive, earliestEnd
		}
		tasks[i] = task
	}
	return tasks
}

// arrivals draws n whole seconds of a day, in order.
func (p taskProfile) arrivals(random *rand.Rand, n int, day time.Duration) []time.Duration {
	peak := slices.Max(p.byHour[:])
	times := make([]time.Duration, 0, n)
	for len(times) < n {
		if share := random.Float64(); random.Float64()*peak < p.byHour[int(share*24)] {
			times = append(times, time.Duration(share*day.Seconds())*time.Second)
		}
	}
	slices.Sort(times)
	return times
}

// maxWorkS, over 30 years, keeps sums of times far from overflow.
const maxWorkS = 1e9
