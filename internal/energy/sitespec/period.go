package sitespec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// Period stands for the days that dates choose. With no start they are the last that the series
// share or, if none has dates, the first of the list. It depends on as few inputs as it can, so
// that a sweep over one keeps the others' models.
func (g Given) Period(dates tasks.Dates, list study.Ref[datasets.Tasks]) study.Ref[tasks.Period] {
	args := periodArgs{Dates: dates, Zone: g.Zone, Sources: g.Dating(dates.Start != nil)}
	if dates.Start == nil && g.Dated == [site.Quantities]bool{} {
		args.Tasks = list
	}
	return periodStage.Of(args)
}

// Dating returns only those series that the period's zone and, unless its days are fixed, those depend on.
func (g Given) Dating(fixed bool) (s Sources) {
	for q := range site.Quantities {
		if g.Dated[q] && !fixed || g.builtin[q] && g.Zone == "" {
			s.Series[q] = g.Series[q]
		}
	}
	return s
}

// periodArgs hold only what the period depends on, since the forecasts' keys cover it.
type periodArgs struct {
	Dates   tasks.Dates
	Zone    string
	Sources Sources
	Tasks   study.Ref[datasets.Tasks]
}

var periodStage = study.NewStage(study.Prepare, "carbon.period", 1, func(env *study.Env, a periodArgs) (tasks.Period, error) {
	series := a.Sources.Load(env)
	zone, err := series.Zone(a.Zone)
	if err != nil {
		return tasks.Period{}, err
	}
	first, last := AllTime(zone)
	switch list := a.Tasks.Get(env).List; {
	case a.Dates.Start != nil:
		return a.Dates.Period(zone, first, last)
	case len(list) > 0:
		start := tasks.Start(list[0].Arrival.In(zone).Format(time.DateOnly))
		env.Note("no series has dates, so the period begins on %s, the day of the first task; params.start chooses another", start)
		return tasks.Dates{Start: &start, Days: a.Dates.Days}.Period(zone, first, last)
	}
	first, last, err = SharedTime(series, zone)
	if err != nil {
		return tasks.Period{}, err
	}
	if !slices.ContainsFunc(series[:], func(in site.Input) bool { return !in.Fixed() }) {
		return tasks.Period{}, errors.New("params.start: no input has dates, so the period needs a start")
	}
	period, err := a.Dates.Period(zone, first, last)
	if err == nil {
		env.Note("the period is %v, the last whole days that the series share; params.start chooses another", period)
	}
	return period, err
})

// AllTime returns the earliest and the latest time of any period.
func AllTime(zone *time.Location) (first, last time.Time) {
	return time.Date(1800, 1, 1, 0, 0, 0, 0, zone), time.Date(2250, 1, 1, 0, 0, 0, 0, zone)
}

// SharedTime returns the time that all the series cover.
func SharedTime(series *site.Inputs, zone *time.Location) (first, last time.Time, err error) {
	first, last = AllTime(zone)
	var spans []string
	for q, f := range series {
		if !f.Fixed() {
			first, last = slices.MaxFunc([]time.Time{first, f.Start}, time.Time.Compare), slices.MinFunc([]time.Time{last, f.End()}, time.Time.Compare)
			spans = append(spans, fmt.Sprintf("inputs.%s runs from %v", site.Quantity(q), tasks.Period{Start: f.Start.In(zone), End: f.End().In(zone)}))
		}
	}
	if !first.Before(last) {
		err = fmt.Errorf("the series share no time: %s; an input's year option moves it to another year", strings.Join(spans, ", "))
	}
	return first, last, err
}

var originsStage = study.NewStage(study.Prepare, "carbon.origins", 1, func(env *study.Env, ref study.Ref[tasks.Period]) (forecasting.Period, error) {
	period := ref.Get(env)
	return forecasting.Period{Start: period.Start.UTC(), End: period.End.UTC()}, nil
})
