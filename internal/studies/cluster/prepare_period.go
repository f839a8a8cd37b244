package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	generatedDays = 28
	// A period that the spec leaves open ends tailDays before the series do, for its last jobs
	// to run in, if that leaves it leastDays.
	tailDays, leastDays = 2, 14
	// stragglerShare is the most of an export's jobs that are taken to precede its window.
	stragglerShare = 0.05
	// unloggedShare of the period may lie outside the log without a caveat.
	unloggedShare = 0.1
)

// periodArgs hold only what the period depends on, since the forecasts' keys cover it.
type periodArgs struct {
	Dates   dates
	Zone    string
	Sources sitespec.Sources
	Log     study.Ref[datasets.JobLog]
}

func periodOf(d dates, g sitespec.Given, log study.Ref[datasets.JobLog]) study.Ref[tasks.Period] {
	if !log.Given() {
		d.Days = cmp.Or(d.Days, generatedDays)
	}
	fixed := d.Start != nil && d.Days > 0
	args := periodArgs{Dates: d, Zone: g.Zone, Sources: g.Dating(fixed)}
	if !fixed {
		args.Log = log
	}
	return periodStage.Of(args)
}

var periodStage = study.NewStage(study.Prepare, "cluster.period", 1, func(env *study.Env, a periodArgs) (tasks.Period, error) {
	series := a.Sources.Load(env)
	zone, err := series.Zone(a.Zone)
	if err != nil {
		return tasks.Period{}, err
	}
	first, last := sitespec.AllTime(zone)
	if a.Dates.Start != nil && a.Dates.Days > 0 {
		return tasks.Dates(a.Dates).Period(zone, first, last)
	}
	known, err := knownTime(series, a.Log.Get(env), zone)
	if err != nil {
		return tasks.Period{}, err
	}
	chosen := tasks.Dates(a.Dates)
	if chosen.Days == 0 {
		if chosen.Start != nil {
			known.Start = chosen.Start.In(zone)
		}
		// An hour more, since a day is that much shorter when the clocks go forward.
		chosen.Days = max(1, int((known.End.Sub(known.Start)+time.Hour)/site.Day))
	}
	if chosen.Start == nil {
		first, last = known.Start, known.End
	}
	period, err := chosen.Period(zone, first, last)
	if err == nil {
		env.Note("the period is %v, going by the inputs; params.start and params.days choose another", period)
	}
	return period, err
})

// knownTime returns the time that the series and the log, which may be empty, all cover.
func knownTime(series *site.Inputs, log datasets.JobLog, zone *time.Location) (tasks.Period, error) {
	first, last, err := sitespec.SharedTime(series, zone)
	if err != nil {
		return tasks.Period{}, err
	}
	covered := tasks.Period{Start: first.In(zone), End: last.In(zone)}
	known := covered
	if len(log.Jobs) > 0 {
		days := loggedDays(log, zone)
		known = tasks.Period{Start: later(first, days.Start), End: earlier(last, days.End)}
		if !known.Start.Before(dayOf(known.End, zone).Start) {
			return known, fmt.Errorf("inputs.jobs: the jobs were submitted from %v, and the series run from %v, so they share no whole day; "+
				"inputs.jobs.year moves the jobs to another year", days, covered)
		}
	} else if !slices.ContainsFunc(series[:], func(in site.Input) bool { return !in.Fixed() }) {
		return known, errors.New("params.start: no input has dates, so the period needs a start")
	}
	if end := last.AddDate(0, 0, -tailDays); end.Sub(known.Start) >= leastDays*site.Day {
		known.End = earlier(known.End, end)
	}
	known.End = dayOf(known.End, zone).Start
	return known, nil
}

// loggedDays returns the whole days on which a log's jobs were submitted. sacct also lists older
// jobs that were unfinished when its window opened, which was by the time that the first one ended.
func loggedDays(log datasets.JobLog, zone *time.Location) tasks.Period {
	jobs := log.Jobs
	days := tasks.Period{Start: dayOf(jobs[0].Submit, zone).Start, End: dayOf(jobs[len(jobs)-1].Submit, zone).End}
	if log.Format != datasets.Sacct {
		return days
	}
	firstEnd := days.End
	for i := range jobs {
		firstEnd = earlier(firstEnd, later(jobs[i].Submit, jobs[i].Start).Add(site.FromSeconds(jobs[i].RunS)))
	}
	if opened := dayOf(firstEnd, zone).Start; float64(submittedBefore(jobs, opened)) <= stragglerShare*float64(len(jobs)) {
		days.Start = opened
	}
	return days
}

// noteUnlogged tells of days that the log does not cover, whose idle power shrinks every percentage.
func noteUnlogged(log datasets.JobLog, period tasks.Period, say voice) {
	days := loggedDays(log, period.Start.Location())
	covered := earlier(days.End, period.End).Sub(later(days.Start, period.Start))
	if log.Format != "" && covered.Hours() < (1-unloggedShare)*period.End.Sub(period.Start).Hours() {
		say.caveat("the log's jobs were submitted from %v, so for the rest of the period the machine is billed as idle", days)
	}
}

// submittedBefore counts the jobs that precede a time.
func submittedBefore(jobs []datasets.LoggedJob, t time.Time) int {
	n, _ := slices.BinarySearchFunc(jobs, t, func(job datasets.LoggedJob, t time.Time) int { return job.Submit.Compare(t) })
	return n
}

func dayOf(t time.Time, zone *time.Location) tasks.Period {
	date := tasks.Start(t.In(zone).Format(time.DateOnly))
	day, _ := tasks.Dates{Start: &date, Days: 1}.Period(zone, t, t) // its error only says that the day is longer than that
	return day
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
