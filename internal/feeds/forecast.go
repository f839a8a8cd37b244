package feeds

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
)

const (
	// longestForecast is how far ahead a provider's forecast is kept, and how far an outlook reaches.
	longestForecast = 4 * day
	// clockSlack lets a command that names the present use the forecast that it has just fetched.
	clockSlack = 15 * time.Minute
	// hindcastDays is for how many earlier days an outlook has a forecast, from which a nowcast learns.
	hindcastDays = 14
)

var forecastHeader = []string{"origin", "timestamp", "mean"}

// addForecasts gives a snapshot the provider's forecasts, in the unit and the steps of its series.
func (s *session) addForecasts(out *Snapshot) {
	if s.provider.forecast == nil || out.Series.Len() == 0 {
		return
	}
	records := [][]string{forecastHeader}
	for _, issue := range s.cache.Issues {
		records = appendForecast(records, issue.Issued, s.onGrid(issue, out.Series))
	}
	if len(records) > 1 {
		out.Forecasts = csvOf(records)
	}
	newest := s.issuedBy(s.now.Add(clockSlack))
	if newest == nil || s.now.Sub(newest.Issued) > s.feed.MaxAge || !s.onGrid(*newest, out.Series).End().After(s.now) {
		out.notef("%s has no current forecast, so params.forecast.model makes one%s", s.feed.Name, inBrackets(s.cache.NoForecast))
		return
	}
	if !s.plausible(*newest) {
		problem := fmt.Sprintf("its forecast has a value outside %g to %g %s", s.provider.lowest, s.provider.highest, s.provider.unit)
		out.Status.Health.Absurd, out.Status.Health.Problem = true, cmp.Or(out.Status.Health.Problem, problem)
		return
	}
	out.notef("%s has a forecast of %s, which is used unless params.forecast.%s names a model", s.feed.Name, stampText(newest.Issued.Unix()), s.feed.Input)
	out.Status.ForecastIssued, out.outlook = newest.Issued, s.outlook(*newest, out)
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

func (s *session) plausible(i issue) bool {
	return !slices.ContainsFunc(i.Readings, func(r reading) bool { return !s.provider.possible(r.Value) })
}

// issuedBy returns the last forecast up to a time, or nil.
func (s *session) issuedBy(t time.Time) *issue {
	for i := range slices.Backward(s.cache.Issues) {
		if !s.cache.Issues[i].Issued.After(t) {
			return &s.cache.Issues[i]
		}
	}
	return nil
}

// onGrid converts a forecast as the intake did its series, and gives it that series' steps.
func (s *session) onGrid(i issue, series datasets.Series) datasets.Series {
	const standardIrradiance = 1000 // W/m², at which panels give their capacity
	factor := *cmp.Or(s.feed.Intake.Scale, new(1.0))
	if s.provider.unit == openMeteoSolar.unit {
		factor *= s.feed.Intake.CapacityW / standardIrradiance
	}
	own := datasets.Series{Start: time.Unix(i.Readings[0].At, 0), Step: time.Hour}
	for k, r := range i.Readings[1:] {
		if gap := time.Duration(r.At-i.Readings[k].At) * time.Second; gap > 0 {
			own.Step = min(own.Step, max(gap, time.Minute))
		}
	}
	own.Values = slices.Repeat([]float64{math.NaN()}, own.Index(time.Unix(i.Readings[len(i.Readings)-1].At, 0))+1)
	for _, r := range i.Readings {
		if s.provider.possible(r.Value) {
			own.Values[own.Index(time.Unix(r.At, 0))] = r.Value * factor
		}
	}
	first, last := series.Index(own.Start), series.Index(own.End().Add(-1))
	return own.Resample(series.Time(first), series.Step, last-first+1)
}

func appendForecast(records [][]string, origin time.Time, forecast datasets.Series) [][]string {
	issued := stampText(origin.Unix())
	for i, value := range forecast.Values {
		if !math.IsNaN(value) {
			records = append(records, []string{issued, stampText(forecast.Time(i).Unix()), formatNumber(value)})
		}
	}
	return records
}

// outlook returns a file for the file model, which needs every step of its horizon from an origin
// at the start of the present step. It has the newest forecast, and that of the same time on earlier days.
func (s *session) outlook(newest issue, out *Snapshot) []byte {
	series, records := out.Series, [][]string{forecastHeader}
	originAt := func(t time.Time) time.Time { return series.Time(series.Index(t.Add(-time.Hour))) }
	for daysAgo := hindcastDays; daysAgo > 0; daysAgo-- {
		then := s.now.Add(-time.Duration(daysAgo) * day)
		if earlier := s.issuedBy(then); earlier != nil && then.Sub(earlier.Issued) <= s.feed.MaxAge && s.plausible(*earlier) {
			records = appendForecast(records, originAt(then), completed(s.onGrid(*earlier, series), series, originAt(then), then))
		}
	}
	forecast := s.onGrid(newest, series)
	if reach := forecast.End().Sub(s.now); reach < day {
		out.notef("the forecast of %s reaches %s ahead; later steps repeat the day before", s.feed.Name, inWords(reach))
	}
	return csvOf(appendForecast(records, originAt(s.now), completed(forecast, series, originAt(s.now), s.now)))
}

// completed returns every step of a forecast from an origin. One that the provider lacks takes
// what had been measured by the present, or else the day before's value, or else its neighbour's.
func completed(forecast, measured datasets.Series, origin, present time.Time) datasets.Series {
	whole := datasets.Series{Start: origin, Step: measured.Step}
	measured = measured.Slice(measured.Start, measured.Time(measured.Index(present)))
	neighbour := append(known(forecast), 0)[0]
	for at := origin; at.Before(origin.Add(longestForecast)); at = at.Add(whole.Step) {
		candidates := []float64{forecast.At(at), measured.At(at), whole.At(at.Add(-day)), measured.At(at.Add(-day)), neighbour}
		neighbour = candidates[slices.IndexFunc(candidates, func(value float64) bool { return !math.IsNaN(value) })]
		whole.Values = append(whole.Values, neighbour)
	}
	return whole
}
