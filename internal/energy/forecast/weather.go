package forecast

import (
	"math"
	"slices"
	"sort"
	"time"
)

// Weather is the weather forecasts that one series may read.
type Weather struct {
	Variables []string
	// Runs are the series' own. Region has, for each time of issue that several series share,
	// the mean of their runs. Both are in the order of publication.
	Runs, Region []Run
}

// Run is one weather forecast.
type Run struct {
	Published time.Time
	// Row i describes the time from Starts[i] to Ends[i], in Unix seconds. They rise, and do not overlap.
	Starts, Ends []int64
	// Values has each row's variables in turn, with NaN for those that are missing.
	Values []float64
}

// PublishedBy returns the weather less the runs that came after a time. It keeps nil.
func (w *Weather) PublishedBy(t time.Time) *Weather {
	if w == nil {
		return nil
	}
	return &Weather{w.Variables, w.Runs[:published(w.Runs, t)], w.Region[:published(w.Region, t)]}
}

// published counts the runs that were out by a time.
func published(runs []Run, t time.Time) int {
	return sort.Search(len(runs), func(i int) bool { return runs[i].Published.After(t) })
}

// over returns a variable from one time to another, or NaN. Row is the first that ends after
// from. Within a longer row the value lies on the line between the rows' middles; otherwise
// it is the mean of the rows that overlap.
func (r *Run) over(from, to int64, row, variable int) float64 {
	width := len(r.Values) / len(r.Starts)
	value := func(row int) float64 { return r.Values[row*width+variable] }
	middle := func(row int) float64 { return float64(r.Starts[row]+r.Ends[row]) / 2 }
	if r.Starts[row] <= from && to <= r.Ends[row] {
		centre, other := float64(from+to)/2, row
		switch {
		case centre < middle(row) && row > 0 && r.Ends[row-1] == r.Starts[row]:
			other--
		case centre > middle(row) && row+1 < len(r.Starts) && r.Ends[row] == r.Starts[row+1]:
			other++
		}
		if other == row || math.IsNaN(value(other)) {
			return value(row)
		}
		return value(row) + (value(other)-value(row))*(centre-middle(row))/(middle(other)-middle(row))
	}
	var mean ratio
	for ; row < len(r.Starts) && r.Starts[row] < to; row++ {
		if overlap := float64(min(to, r.Ends[row]) - max(from, r.Starts[row])); !math.IsNaN(value(row)) {
			mean.add(overlap*value(row), overlap)
		}
	}
	return mean.value()
}

// archive puts runs on the steps of a target. It is the only way from runs to a model, and
// shows an origin nothing that was published after it.
type archive struct {
	target Target
	runs   []Run
	// reach[i] is the latest end of the runs up to i.
	reach []int64
	// history has each variable's steps, each as it was foreseen when it began.
	history [][]float64
}

func newArchive(t Target, runs []Run, variables int) *archive {
	a := &archive{target: t, runs: runs, history: unknowns(variables, max(0, t.Index(t.Until)+1, t.Index(t.Split)))}
	reach := int64(math.MinInt64)
	for _, r := range runs {
		reach = max(reach, r.Ends[len(r.Ends)-1])
		a.reach = append(a.reach, reach)
	}
	for i := range a.history[0] {
		a.fill(a.history, i, i, published(runs, t.Time(i)))
	}
	return a
}

func unknowns(variables, steps int) [][]float64 {
	all := make([][]float64, variables)
	for v := range all {
		all[v] = slices.Repeat([]float64{math.NaN()}, steps)
	}
	return all
}

// ahead returns each variable's steps from an origin on.
func (a *archive) ahead(origin, steps int) [][]float64 {
	values, count := unknowns(len(a.history), steps), published(a.runs, a.target.Time(origin))
	for k := range steps {
		a.fill(values, k, origin+k, count)
	}
	return values
}

// fill sets place k of each variable to its value at a step, by the newest of the first count runs that has one.
func (a *archive) fill(values [][]float64, k, step, count int) {
	from, lacking := a.target.Time(step).Unix(), len(values)
	to := max(from+1, a.target.Time(step+1).Unix())
	for i := count - 1; i >= 0 && a.reach[i] > from && lacking > 0; i-- {
		r := &a.runs[i]
		row, _ := slices.BinarySearch(r.Ends, from+1)
		if row == len(r.Ends) || r.Starts[row] >= to {
			continue
		}
		for v := range values {
			if math.IsNaN(values[v][k]) {
				values[v][k] = r.over(from, to, row, v)
				lacking -= int(indicator(!math.IsNaN(values[v][k])))
			}
		}
	}
}

// weatherCover returns the share of the training period's steps, and of those from Split to
// Until, for which some variable had been foreseen by the time that they began. A share of no steps is NaN.
func (t Target) weatherCover() (training, after float64) {
	var cover [2]ratio
	history, split := newArchive(t, t.Weather.Runs, len(t.Weather.Variables)).history, t.Index(t.Split)
	end := min(len(history[0]), t.Index(t.Until))
	if t.Len() >= split+t.season() { // a backtest's last stride may reach past the series, where nothing is forecast
		end = min(end, t.Len())
	}
	for i := range end {
		seen := slices.ContainsFunc(history, func(values []float64) bool { return !math.IsNaN(values[i]) })
		cover[int(indicator(i >= split))].add(indicator(seen), 1)
	}
	return cover[0].value(), cover[1].value()
}

// byTimeOfDay returns the mean and the highest of each time of day, over some days before an
// origin. Place 0 has the origin's time of day, and a time that was never observed has NaN.
func byTimeOfDay(values []float64, origin, season, days int) (mean, high []float64) {
	mean, high = make([]float64, season), make([]float64, season)
	for k := range season {
		sum, count, highest := 0.0, 0.0, math.NaN()
		for i := origin + k - season; i >= max(0, origin-days*season); i -= season {
			if x := at(values, i); !math.IsNaN(x) {
				sum, count = sum+x, count+1
				if !(x <= highest) {
					highest = x
				}
			}
		}
		mean[k], high[k] = sum/count, highest
	}
	return mean, high
}

// meanOf returns the mean of what was observed from one step up to another, or NaN.
func meanOf(values []float64, from, to int) float64 {
	var mean ratio
	for i := max(0, from); i < min(to, len(values)); i++ {
		if !math.IsNaN(values[i]) {
			mean.add(values[i], 1)
		}
	}
	return mean.value()
}
