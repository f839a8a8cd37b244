package carbon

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

// periodArgs hold only what the period depends on, since the forecasts' keys cover it.
type periodArgs struct {
	Dates   tasks.Dates
	Zone    string
	Sources sources
	Tasks   study.Ref[datasets.Tasks]
}

var periodStage = study.NewStage(study.Prepare, "carbon.period", 1, func(env *study.Env, a periodArgs) (tasks.Period, error) {
	series := a.Sources.load(env)
	zone, err := series.Zone(a.Zone)
	if err != nil {
		return tasks.Period{}, err
	}
	first, last := time.Date(1800, 1, 1, 0, 0, 0, 0, zone), time.Date(2250, 1, 1, 0, 0, 0, 0, zone)
	switch list := a.Tasks.Get(env).List; {
	case a.Dates.Start != nil:
		return a.Dates.Period(zone, first, last)
	case len(list) > 0:
		start := tasks.Start(list[0].Arrival.In(zone).Format(time.DateOnly))
		env.Note("no series has dates, so the period begins on %s, the day of the first task; params.start chooses another", start)
		return tasks.Dates{Start: &start, Days: a.Dates.Days}.Period(zone, first, last)
	}
	var spans []string
	for q, f := range series {
		if !f.Fixed() {
			first, last = slices.MaxFunc([]time.Time{first, f.Start}, time.Time.Compare), slices.MinFunc([]time.Time{last, f.End()}, time.Time.Compare)
			spans = append(spans, fmt.Sprintf("inputs.%s runs from %v", site.Quantity(q), tasks.Period{Start: f.Start.In(zone), End: f.End().In(zone)}))
		}
	}
	switch {
	case spans == nil:
		return tasks.Period{}, errors.New("params.start: no input has dates, so the period needs a start")
	case !first.Before(last):
		return tasks.Period{}, fmt.Errorf("the series share no time: %s; an input's year option moves it to another year", strings.Join(spans, ", "))
	}
	period, err := a.Dates.Period(zone, first, last)
	if err == nil {
		env.Note("the period is %v, the last whole days that the series share; params.start chooses another", period)
	}
	return period, err
})

var originsStage = study.NewStage(study.Prepare, "carbon.origins", 1, func(env *study.Env, ref study.Ref[tasks.Period]) (forecasting.Period, error) {
	period := ref.Get(env)
	return forecasting.Period{Start: period.Start.UTC(), End: period.End.UTC()}, nil
})
