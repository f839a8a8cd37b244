package forecasting

import (
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/study"
)

// Row is a row of the forecast table. Its values are in the series' own unit.
type Row struct {
	Series    string    `col:"series" doc:"name of the series"`
	Origin    time.Time `col:"origin" doc:"when the forecast was made"`
	Timestamp time.Time `col:"timestamp" doc:"start of the step"`
	Actual    float64   `col:"actual" doc:"true value, in the series' unit; null where it is not known"`
	Mean      float64   `col:"mean" doc:"mean of the forecast"`
	Q10       float64   `col:"q10" doc:"0.1 quantile"`
	Q20       float64   `col:"q20" doc:"0.2 quantile"`
	Q30       float64   `col:"q30" doc:"0.3 quantile"`
	Q40       float64   `col:"q40" doc:"0.4 quantile"`
	Q50       float64   `col:"q50" doc:"median"`
	Q60       float64   `col:"q60" doc:"0.6 quantile"`
	Q70       float64   `col:"q70" doc:"0.7 quantile"`
	Q80       float64   `col:"q80" doc:"0.8 quantile"`
	Q90       float64   `col:"q90" doc:"0.9 quantile"`
	Q01       float64   `col:"q01" doc:"0.01 quantile"`
	Q05       float64   `col:"q05" doc:"0.05 quantile"`
	Q95       float64   `col:"q95" doc:"0.95 quantile"`
	Q99       float64   `col:"q99" doc:"0.99 quantile"`
}

// Table is the forecast table. Give it Refs.Rows.
var Table = study.NewTable[Row]("forecast", "each forecast's steps, beside the truth")

// Rows returns a row for each step of each forecast.
func (r Refs) Rows(env *study.Env) []Row {
	var rows []Row
	targets := r.Targets.Get(env)
	for i, rolling := range r.Forecasts.Get(env) {
		for _, f := range rolling {
			for k := range f.Steps {
				rows = append(rows, RowOf(targets[i].Name, &f, k, targets[i].Actual(&f, k)))
			}
		}
	}
	return rows
}

// RowOf returns the row of one step of a forecast.
func RowOf(series string, f *forecast.Forecast, step int, actual float64) Row {
	d := f.Steps[step]
	q := d.Deciles()
	return Row{
		series, f.Origin, f.Start.Add(time.Duration(step) * f.Step), actual, d.Mean,
		q[0], q[1], q[2], q[3], q[4], q[5], q[6], q[7], q[8],
		d.Quantile(0.01), d.Quantile(0.05), d.Quantile(0.95), d.Quantile(0.99),
	}
}

type scoreArgs struct {
	Targets   study.Ref[[]forecast.Target]
	Forecasts study.Ref[[]forecast.Rolling]
}

var scoreStage = study.NewStage(study.Derive, "forecast.score", 1, func(env *study.Env, a scoreArgs) (forecast.Scores, error) {
	return forecast.Score(a.Targets.Get(env), a.Forecasts.Get(env)), nil
})

// Scores stands for the errors of the rows, computed once for all the trials that share them.
func (r Refs) Scores() study.Ref[forecast.Scores] {
	return scoreStage.Of(scoreArgs{r.Targets, r.Forecasts})
}
