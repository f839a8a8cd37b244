package feeds

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"
)

var electricityMaps = provider{
	name: "electricity-maps", inputs: []string{"carbon", "series"}, keys: []string{"zone", "latitude", "longitude"},
	address: "https://api.electricitymaps.com", authorize: func(c *call, token string) { c.header.Set("auth-token", token) },
	unit: "g/kWh", highest: highestCarbon, span: days(10), every: 15 * time.Minute,
	history: pastIntensities,
	forecast: func(ctx context.Context, s *session) ([]reading, error) {
		readings, err := s.intensities(ctx, "forecast", url.Values{})
		if notInPlan(err) || statusOf(err) == http.StatusNotFound {
			err = noForecastError{err}
		}
		return readings, err
	},
}

// pastIntensities falls back on the last 24 hours, which every plan has, and which add up over time.
func pastIntensities(ctx context.Context, s *session, from, to time.Time) (readings []reading, err error) {
	if !s.pastRefused {
		readings, err = s.intensities(ctx, "past-range", url.Values{"start": {from.Format(time.RFC3339)}, "end": {to.Format(time.RFC3339)}})
		s.pastRefused = notInPlan(err)
	}
	if s.pastRefused {
		if !to.After(s.now.Add(-day)) {
			return nil, nil
		}
		readings, err = s.intensities(ctx, "history", url.Values{})
	}
	return within(readings, from, s.now.Truncate(time.Hour)), err
}

func notInPlan(err error) bool {
	return slices.Contains([]int{http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden}, statusOf(err))
}

func (s *session) intensities(ctx context.Context, path string, query url.Values) (readings []reading, err error) {
	if s.feed.Zone != "" {
		query.Set("zone", s.feed.Zone)
	} else {
		query.Set("lat", formatNumber(orNaN(s.feed.Latitude)))
		query.Set("lon", formatNumber(orNaN(s.feed.Longitude)))
	}
	var reply struct {
		Forecast, History, Data []struct {
			Datetime        minuteStamp
			CarbonIntensity *float64
			IsEstimated     bool
		}
	}
	err = s.get(ctx, "v3/carbon-intensity/"+path, query, &reply)
	rows := slices.Concat(reply.History, reply.Data)
	if path == "forecast" {
		rows = reply.Forecast
	}
	for _, row := range rows {
		readings = append(readings, reading{At: int64(row.Datetime), Value: orNaN(row.CarbonIntensity), Provisional: row.IsEstimated})
	}
	return readings, err
}
