package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// WeatherSource is the input "weather": a table of runs, or a generator.
type WeatherSource struct {
	Path                  param.File    `param:"path,short" doc:"a table with issued, timestamp, an optional series, and numeric variables"`
	Delay                 time.Duration `param:"delay" default:"0s" min:"0s" max:"8760h" doc:"how long after issued a run is published"`
	Stamp                 string        `param:"stamp" default:"start" oneof:"start|middle|end" doc:"which part of a row's stretch of time its timestamp marks"`
	datasets.TableOptions `param:",inline"`
	Generate              *WeatherGenerator `param:"generate" unset:"none" doc:"synthetic runs, made from the series' own future and noise"`
}

// Seeded reports whether the runs are generated.
func (s WeatherSource) Seeded() bool { return s.Generate != nil }

// Version changes when the same input would give other runs.
func (WeatherSource) Version() int { return datasets.ReaderVersion }

// Validate checks what can be checked without reading.
func (s WeatherSource) Validate() error {
	if s.Path.Given() == s.Seeded() {
		return errors.New("give one of path and generate")
	}
	return s.TableOptions.Validate()
}

// WeatherTable is what a WeatherSource loads: the runs of every series.
type WeatherTable struct {
	source    WeatherSource
	seed      int64
	variables []string
	// series holds the runs by the series' name. Those with no name serve any series.
	series map[string][]Run
	region []Run
}

// maxVariables turns a table of the wrong shape into an error before it exhausts the time.
const maxVariables = 100

var weatherColumns = []datasets.Column{
	{Name: "issued", Synonyms: []string{"issue time", "issued at", "init time", "reference time"}, Type: datasets.Time, Required: true},
	{Name: "timestamp", Synonyms: []string{"valid time", "time", "datetime"}, Type: datasets.Time, Required: true},
	{Name: "series", Type: datasets.Text},
	{Type: datasets.Number, Rest: true},
}

// Load reads the table.
func (s WeatherSource) Load(ctx context.Context, seed int64, note func(string)) (*WeatherTable, error) {
	w := &WeatherTable{source: s, seed: seed, series: map[string][]Run{}}
	if s.Seeded() {
		return w, nil
	}
	table, err := datasets.ReadTable(ctx, s.Path, s.TableOptions, weatherColumns, note)
	if err != nil {
		return nil, err
	}
	w.variables = table.Rest()
	if len(w.variables) == 0 || len(w.variables) > maxVariables {
		return nil, fmt.Errorf("%s has %d columns of numbers besides issued and timestamp, and needs from 1 to %d", s.Path.Name, len(w.variables), maxVariables)
	}
	if s.Delay == 0 {
		note(s.Path.Name + ": each run is taken to be published at its issued time; if that is a model's nominal time, set delay, since real runs come hours later")
	}
	return w, w.split(table)
}

// Generated reports whether the runs are made up from the series themselves.
func (w *WeatherTable) Generated() bool { return w.source.Seeded() }

// split sorts the rows into runs.
func (w *WeatherTable) split(table *datasets.Table) error {
	issued, stamps, names := table.Times("issued"), table.Times("timestamp"), table.Texts("series")
	if names == nil {
		names = make([]string, table.Len())
	}
	byRun := func(a, b int) int { return cmp.Or(strings.Compare(names[a], names[b]), issued[a].Compare(issued[b])) }
	rows, columns := make([]int, table.Len()), make([][]float64, len(w.variables))
	for i := range rows {
		rows[i] = i
	}
	for v, name := range w.variables {
		columns[v] = table.Numbers(name)
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(byRun(a, b), stamps[a].Compare(stamps[b]), a-b) })
	var times []int64
	var values []float64
	for i, row := range rows {
		if len(times) == 0 || times[len(times)-1] != stamps[row].Unix() {
			times = append(times, stamps[row].Unix())
			for _, column := range columns {
				values = append(values, column[row])
			}
		} else if slices.ContainsFunc(columns, func(c []float64) bool { return cmp.Compare(c[row], c[rows[i-1]]) != 0 }) {
			return table.Errorf(row, "the run of %s gives %s a second time, with other values; a series column tells places apart", stamp(issued[row]), stamp(stamps[row]))
		}
		if i+1 == len(rows) || byRun(row, rows[i+1]) != 0 {
			w.series[names[row]] = append(w.series[names[row]], w.source.run(issued[row], times, values))
			times, values = nil, nil
		}
	}
	w.region = w.regionalMeans()
	return nil
}

// coarsestRow is the longest that a row lasts in a run that has finer ones. Weather models thin
// their output to this far ahead, and a longer gap is a hole.
const coarsestRow = 6 * time.Hour

// run gives each row its stretch of time, from the spacing of this run's stamps alone.
func (s WeatherSource) run(issued time.Time, times []int64, values []float64) Run {
	r := Run{issued.Add(s.Delay), make([]int64, len(times)), make([]int64, len(times)), values}
	// gaps[i] precedes row i, and gaps[i+1] follows it.
	gaps := slices.Repeat([]int64{3600}, len(times)+1)
	if last := len(times) - 1; last > 0 {
		for i := range last {
			gaps[i+1] = times[i+1] - times[i]
		}
		finest := slices.Min(gaps[1 : last+1])
		for i, gap := range gaps {
			if gap > int64(coarsestRow.Seconds()) {
				gaps[i] = finest
			}
		}
		gaps[0], gaps[last+1] = gaps[1], gaps[last]
	}
	for i, t := range times {
		switch s.Stamp {
		case "end":
			r.Starts[i], r.Ends[i] = t-gaps[i], t
		case "middle":
			r.Starts[i], r.Ends[i] = t-gaps[i]/2, t+(gaps[i+1]+1)/2
		default:
			r.Starts[i], r.Ends[i] = t, t+gaps[i+1]
		}
	}
	return r
}

// regionalMeans averages the runs that have the same time of issue and the same rows. What only
// one series has is its own mean, so that no series loses its weather with another's. A table in which
// no runs coincide has no region.
func (w *WeatherTable) regionalMeans() (region []Run) {
	shared := false
	together := map[time.Time][]Run{}
	for _, name := range slices.Sorted(maps.Keys(w.series)) {
		for _, r := range w.series[name] {
			if others := together[r.Published]; others == nil || slices.Equal(others[0].Starts, r.Starts) {
				together[r.Published] = append(others, r)
			}
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(together), time.Time.Compare) {
		runs := together[at]
		shared = shared || len(runs) > 1
		mean := runs[0]
		mean.Values = make([]float64, len(mean.Values))
		for i := range mean.Values {
			mean.Values[i] = meanOfRuns(runs, i)
		}
		region = append(region, mean)
	}
	if !shared {
		return nil
	}
	return region
}

// meanOfRuns is the mean of a value over the runs that have it, or NaN.
func meanOfRuns(runs []Run, i int) (mean float64) {
	known := 0.0
	for _, r := range runs {
		known += indicator(!math.IsNaN(r.Values[i]))
	}
	if known == 0 {
		return math.NaN()
	}
	for _, r := range runs {
		if !math.IsNaN(r.Values[i]) {
			mean += r.Values[i] / known
		}
	}
	return mean
}

// Attach returns the targets with their weather. Each takes the runs that bear its role, if
// that is not empty, or its name, or else no name. A lone target takes a table's only series.
func (w *WeatherTable) Attach(targets []Target, role string, note func(string, ...any)) ([]Target, error) {
	if w.Generated() {
		if err := w.source.Generate.checkSize(targets); err != nil {
			return nil, err
		}
	}
	targets = slices.Clone(targets)
	names, matched := slices.Sorted(maps.Keys(w.series)), false
	source := cmp.Or(w.source.Path.Name, "the generated weather")
	for i := range targets {
		t := &targets[i]
		name := cmp.Or(role, t.Name)
		wanted := []string{name, t.Name, ""}
		if len(targets) == 1 && len(names) == 1 {
			wanted = names
		}
		switch found := slices.IndexFunc(wanted, func(name string) bool { return w.series[name] != nil }); {
		case w.Generated():
			t.Weather = w.source.generate(*t, w.seed)
		case found >= 0:
			t.Weather = &Weather{w.variables, w.series[wanted[found]], w.region}
		default:
			t.Weather = &Weather{Variables: w.variables}
			note("%s has no runs of series %q, which is forecast without weather", source, name)
			continue
		}
		matched = true
		training, after := t.weatherCover()
		switch {
		case training == 0:
			note("%s foresees nothing of the training period of series %q, so no model can learn from it: it needs the runs of past weeks, each with its own issued time", source, name)
		case training < fullCover:
			note("%s foresees %.0f%% of the training period of series %q", source, 100*training, name)
		}
		if after < fullCover {
			note("%s foresees %.0f%% of the steps of series %q from %s on; the others are forecast without weather", source, 100*after, name, stamp(t.Split))
		}
	}
	if name := cmp.Or(role, targets[0].Name); !matched {
		return nil, fmt.Errorf("%s has no runs of the series %q; %s", source, name, param.Suggest(name, names))
	}
	return targets, nil
}

// fullCover is the share of steps with weather from which the user is not told of the others.
const fullCover = 0.9

// WeatherGenerator makes runs of one variable: the series itself, with an error that lasts for
// hours and grows with the lead.
type WeatherGenerator struct {
	Error float64       `param:"error" default:"0.5" min:"0" max:"100" doc:"a run's error a day ahead, over the series' usual change from one day to the next"`
	Every time.Duration `param:"every" default:"24h" min:"1h" max:"8760h" doc:"time between runs"`
	Reach time.Duration `param:"reach" default:"72h" min:"1h" max:"384h" doc:"how far ahead a run reaches"`
}

// checkSize refuses more rows than the other generators make.
func (g *WeatherGenerator) checkSize(targets []Target) error {
	rows := 0.0
	for _, t := range targets {
		rows += t.End().Sub(t.Start).Hours() / g.Every.Hours() * g.Reach.Hours() / max(t.Step, time.Hour).Hours()
	}
	if rows > datasets.MaxGeneratedValues {
		return fmt.Errorf("inputs.weather.generate: the runs would have %.0f rows, and the limit is %d; raise every, or lower reach", rows, datasets.MaxGeneratedValues)
	}
	return nil
}

func (s WeatherSource) generate(t Target, seed int64) *Weather {
	const errorHours = 6 // over which an error is forgotten
	g, step := s.Generate, max(t.Step, time.Hour)
	truth := t.Resample(t.Start, step, int(t.End().Sub(t.Start)/step))
	season, keep := stepsPerDay(step), math.Exp(-step.Hours()/errorHours)
	changes := make([]float64, truth.Len())
	for i, y := range truth.Values {
		changes[i] = math.Abs(y - at(truth.Values, i-season))
	}
	w := &Weather{Variables: []string{"outlook"}}
	for issued := t.Start.Truncate(g.Every); issued.Before(t.End()); issued = issued.Add(g.Every) {
		random, first := rng.New(seed, "weather "+t.Name+stamp(issued)), max(0, truth.Index(issued))
		usual, _ := byTimeOfDay(changes, first, season, envelopeDays)
		r, noise := Run{Published: issued.Add(s.Delay)}, random.NormFloat64()
		for i := first; i < truth.Len() && truth.Time(i).Before(issued.Add(g.Reach)); i++ {
			noise = keep*noise + math.Sqrt(1-keep*keep)*random.NormFloat64()
			growth := math.Sqrt((1 + float64(i-first)/float64(season)) / 2)
			r.Starts, r.Ends = append(r.Starts, truth.Time(i).Unix()), append(r.Ends, truth.Time(i+1).Unix())
			value := truth.Values[i] + g.Error*growth*usual[(i-first)%season]*noise
			r.Values = append(r.Values, max(value, min(0, 2*truth.Values[i])))
		}
		if r.Starts != nil {
			w.Runs = append(w.Runs, r)
		}
	}
	return w
}
