package feeds

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	openMeteo  = "open-meteo"
	irradiance = "global_tilted_irradiance"
	// nightOffset is how far below zero, in W/m², the provider's model of a tilted plane may dip.
	nightOffset = -50
	// runDelay is the default time from a weather run's nominal time to its publication.
	runDelay = 8 * time.Hour
)

var defaultVariables = []string{"shortwave_radiation", "cloud_cover", "temperature_2m", "wind_speed_100m"}

func openMeteoKey(c *call, token string) { c.query.Set("apikey", token) }

var openMeteoSolar = provider{
	name: openMeteo, inputs: []string{"solar", "series"},
	keys: []string{"latitude", "longitude", "tilt", "azimuth"}, needs: []string{"latitude", "longitude", "capacity_w"},
	address: "https://api.open-meteo.com", keyedAddress: "https://customer-api.open-meteo.com", authorize: openMeteoKey,
	unit: "W/m2", highest: 1600, span: days(93), reach: 91 * day, every: 15 * time.Minute,
	history: func(ctx context.Context, s *session, from, _ time.Time) ([]reading, error) {
		readings, err := s.irradiance(ctx, int(s.now.Sub(from)/day), 1)
		return within(readings, from, s.now.Truncate(time.Hour)), err
	},
	forecast: func(ctx context.Context, s *session) ([]reading, error) { return s.irradiance(ctx, 0, 4) },
}

var openMeteoRuns = provider{
	name: openMeteo, inputs: []string{weatherInput},
	keys: []string{"latitude", "longitude", "model", "variables"}, needs: []string{"latitude", "longitude"},
	address: "https://single-runs-api.open-meteo.com", keyedAddress: "https://customer-single-runs-api.open-meteo.com", authorize: openMeteoKey,
	every: 30 * time.Minute,
}

func formatNumber(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

func orNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

// hourly asks for Unix times and no zone, since a zone's present offset would be applied across a clock change.
func (s *session) hourly(ctx context.Context, variables []string, query url.Values) (readings []reading, err error) {
	query.Set("latitude", formatNumber(orNaN(s.feed.Latitude)))
	query.Set("longitude", formatNumber(orNaN(s.feed.Longitude)))
	query.Set("hourly", strings.Join(variables, ","))
	query.Set("timeformat", "unixtime")
	var reply struct{ Hourly map[string][]*float64 }
	if err := s.get(ctx, "v1/forecast", query, &reply); err != nil {
		return nil, err
	}
	times := reply.Hourly["time"]
	for _, name := range variables {
		values, found := reply.Hourly[name]
		if !found || len(values) != len(times) {
			return nil, permanent("the reply has %d times, and %d values of %s", len(times), len(values), name)
		}
		for i, at := range times {
			if at != nil {
				readings = append(readings, reading{Series: name, At: int64(*at), Value: orNaN(values[i])})
			}
		}
	}
	return readings, nil
}

func (s *session) irradiance(ctx context.Context, pastDays, forecastDays int) ([]reading, error) {
	readings, err := s.hourly(ctx, []string{irradiance}, url.Values{
		"tilt": {formatNumber(s.feed.Tilt)}, "azimuth": {formatNumber(s.feed.Azimuth)},
		"past_days": {strconv.Itoa(pastDays)}, "forecast_days": {strconv.Itoa(forecastDays)},
	})
	for i, r := range readings {
		if r.Value < 0 && r.Value >= nightOffset {
			r.Value = 0
		}
		readings[i] = reading{At: r.At - int64(time.Hour.Seconds()), Value: r.Value} // it is the mean of the hour before
	}
	return readings, err
}

func (f Feed) variables() []string {
	if len(f.Variables) == 0 {
		return defaultVariables
	}
	return f.Variables
}

// fetchRuns fetches each day's run of 00:00 UTC. A run that does not exist gives 400, as does a wrong variable.
func (s *session) fetchRuns(ctx context.Context) error {
	const longestRun, mostMissing = 17 * day, 5
	missing, cause := 0, errors.New("its runs are empty")
	for _, run := range s.dueDays(s.now) {
		s.called = true
		query := url.Values{"run": {run.Format("2006-01-02T15:04")}, "models": {cmp.Or(s.feed.Model, "ecmwf_ifs")}}
		readings, err := s.hourly(ctx, s.feed.variables(), query)
		if err != nil && statusOf(err) != http.StatusBadRequest {
			return err
		}
		readings = within(readings, run, run.Add(longestRun))
		found := slices.ContainsFunc(readings, func(r reading) bool { return !math.IsNaN(r.Value) })
		s.cache.Days[run.Unix()] = asked{At: s.now, Complete: found}
		if found {
			s.cache.addIssue(run, readings)
			s.cache.Fetched = s.now
		} else {
			missing, cause = missing+1, cmp.Or(err, cause)
		}
		if len(s.cache.Issues) == 0 && missing >= mostMissing {
			break
		}
	}
	if len(s.cache.Issues) == 0 {
		clear(s.cache.Days)
		return permanent("there is no recent run: %v", cause)
	}
	return nil
}
