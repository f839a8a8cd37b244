package feeds_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
)

const (
	national = "carbon: {feed: carbon-intensity, history: 5d}"
	maps     = "carbon: {feed: electricity-maps, zone: DE, history: 25d}"
	prices   = "price: {feed: energy-charts, zone: DE-LU, history: 5d}"
	meter    = "base_load: {feed: prometheus, query: site, unit: W, history: 2d}"
	roof     = "solar: {feed: open-meteo, latitude: 0, longitude: 0, tilt: 30, capacity_w: 5000, history: 120d}"
)

// The mock refuses a range that is too long, so each of these also shows that ranges are split.
func TestEveryValueHasItsTimeAndUnit(t *testing.T) {
	today := start.Truncate(day)
	for _, c := range []struct {
		input     string
		q         feedstest.Quantity
		factor    float64
		step, end time.Duration
		days      int
		estimated bool
	}{
		{roof, feedstest.Irradiance, 5, time.Hour, 14 * time.Hour, 91, true},
		{"carbon: {feed: carbon-intensity, history: 40d}", feedstest.Carbon, 1, 30 * time.Minute, 870 * time.Minute, 40, false},
		{"carbon: {feed: carbon-intensity, postcode: ox1 3qd, history: 7d}", feedstest.CarbonForecast, 1, 30 * time.Minute, 870 * time.Minute, 7, true},
		{maps, feedstest.Carbon, 1, time.Hour, 14 * time.Hour, 25, false},
		{"price: {feed: energy-charts, zone: DE-LU, history: 40d, timezone: Europe/Berlin}", feedstest.Price, 0.001, 15 * time.Minute, 46 * time.Hour, 40, false},
		{"base_load: {feed: prometheus, query: site, unit: kW, resolution: 1m, history: 9d}", feedstest.Meter, 1000, time.Minute, 877 * time.Minute, 9, false},
		{"base_load: {feed: prometheus, query: racks, column: south, unit: W, history: 2d}", feedstest.Meter, 2, 15 * time.Minute, 870 * time.Minute, 2, false},
	} {
		t.Run(c.input, func(t *testing.T) {
			s := newSite(t)
			f := s.feed(c.input)
			got := s.fetch(f)
			series := got.Series
			equal(t, "health", got.Status.Health.Problem, "")
			equal(t, "estimated", got.Status.Estimated, c.estimated)
			equal(t, "scorable", f.CheckScorable() == nil, !c.estimated)
			equal(t, "step", series.Step, c.step)
			equal(t, "end", series.End().UTC(), today.Add(c.end))
			equal(t, "days", int(today.Sub(series.Start)/day), c.days)
			for i, value := range series.Values {
				at := series.Time(i)
				if c.q == feedstest.Price && at.Before(feedstest.QuarterHoursFrom) {
					at = at.Truncate(time.Hour)
				}
				if want := c.factor * feedstest.Usual(c.q, at); !(math.Abs(value-want) < 1e-6) {
					t.Fatalf("at %v: got %v, want %v", at, value, want)
				}
			}
			s.Requests()
			s.fetch(f)
			equal(t, "requests with nothing due", len(s.Requests()), 0)
			s.wait(time.Hour)
			later := s.fetch(f)
			equal(t, "start an hour later", later.Series.Start, series.Start)
			if requests := len(s.Requests()); requests < 1 || requests > 2 {
				t.Errorf("%d requests an hour later", requests)
			}
		})
	}
}

// These replies are in the forms that the providers document, and do not come from the mock's code.
func TestDocumentedReplies(t *testing.T) {
	noon := start.Truncate(day).Add(12 * time.Hour).Unix()
	for _, c := range []struct{ input, reply, want string }{
		{roof, fmt.Sprintf(`{"utc_offset_seconds":0,"hourly":{"time":[%d,%d,%d],"global_tilted_irradiance":[-1.5,null,412.5]}}`, noon, noon+3600, noon+7200),
			"2025-10-28T11:00:00Z,0\n2025-10-28T12:00:00Z,\n2025-10-28T13:00:00Z,412.5\n"},
		{national, `{"data":[{"from":"2025-10-28T12:30Z","to":"2025-10-28T13:00Z","intensity":{"forecast":266,"actual":263,"index":"moderate"}},
			{"from":"2025-10-28T13:00Z","to":"2025-10-28T13:30Z","intensity":{"forecast":270,"actual":null,"index":"moderate"}}]}`, "2025-10-28T12:30:00Z,263\n"},
		{maps, `{"zone":"DE","data":[{"datetime":"2025-10-28T11:00:00.000Z","carbonIntensity":null},{"datetime":"2025-10-28T12:00:00.000Z","carbonIntensity":302}]}`,
			"2025-10-28T12:00:00Z,302\n"},
		{prices, fmt.Sprintf(`{"license_info":"CC BY 4.0","unix_seconds":[%d,%d],"price":[-4.08,null],"unit":"No Unit","deprecated":false}`, noon, noon+900), "2025-10-28T12:00:00Z,-4.08\n"},
		{meter, fmt.Sprintf(`{"status":"success","data":{"resultType":"matrix","result":[{"metric":{"job":"pdu"},"values":[[%d.000,"1e3"],[%d,"NaN"],[%d,"+Inf"],[%d,"2"]]}]}}`,
			noon, noon+900, noon+1800, noon+2700), "2025-10-28T12:00:00Z,1000\n2025-10-28T12:15:00Z,\n2025-10-28T12:30:00Z,\n2025-10-28T12:45:00Z,2\n"},
	} {
		s := newSite(t)
		s.answer(http.StatusOK, c.reply)
		_, rows, _ := strings.Cut(string(s.fetch(s.feed(c.input)).Table), "\n")
		equal(t, c.input, rows, c.want)
	}
}

func TestADayWithoutPricesIsAskedForAgain(t *testing.T) {
	s, outage := newSite(t), start.Truncate(day).Add(-2*day)
	s.SetValue(func(q feedstest.Quantity, at time.Time) float64 {
		if at.Truncate(day).Equal(outage) && s.now().Sub(start) < 10*time.Hour {
			return math.NaN()
		}
		return feedstest.Usual(q, at)
	})
	f := s.feed(prices)
	equal(t, "missing", s.fetch(f).Series.Missing(), 96)
	s.wait(7 * time.Hour)
	equal(t, "missing after a 404", s.fetch(f).Series.Missing(), 96)
	s.wait(7 * time.Hour)
	equal(t, "missing once it is filled in", s.fetch(f).Series.Missing(), 0)

	s.answer(http.StatusNotFound, "no content available")
	contains(t, s.client.Fetch(t.Context(), s.feed("price: {feed: energy-charts, zone: GB}")), "has no values for the last 60 day(s)")
}

func TestAPlanWithOnlyTheLastDayAddsUp(t *testing.T) {
	s := newSite(t)
	t.Setenv("WATTFLOW_FEED_ELECTRICITY_MAPS_TOKEN", "free")
	f := s.feed(maps)
	for range 6 {
		s.fetch(f)
		s.wait(12 * time.Hour)
	}
	got := s.fetch(f)
	equal(t, "hours", got.Series.Len(), 23+72)
	equal(t, "missing", got.Series.Missing(), 0)
	equal(t, "health", got.Status.Health.OK(), true)
	contains(t, got.Status.Notes, "has no current forecast")

	t.Setenv("WATTFLOW_FEED_ELECTRICITY_MAPS_TOKEN", "paid")
	s.wait(6 * time.Hour)
	got = s.fetch(f)
	equal(t, "start on a better plan", got.Series.Start, start.Truncate(day).Add(-25*day))
	equal(t, "forecast", got.Status.ForecastIssued, s.now())
}

func TestSeveralSeriesNeedAColumn(t *testing.T) {
	s := newSite(t)
	contains(t, s.fetch(s.feed("base_load: {feed: prometheus, query: racks, unit: W, history: 1d}")).Status.Health.Problem, "rack=south")
}

func TestACounterIsReadAtItsStamps(t *testing.T) {
	s := newSite(t)
	s.SetValue(func(_ feedstest.Quantity, before time.Time) float64 { // 1 kWh a step, and 3 in the step from noon
		at, noon := before.Add(15*time.Minute), start.Truncate(day).Add(12*time.Hour)
		return 1000 + at.Sub(noon).Minutes()/15 + min(2, max(0, at.Sub(noon).Minutes()))
	})
	series := s.fetch(s.feed("base_load: {feed: prometheus, query: total, unit: kWh, readings: counter, history: 1d}")).Series
	equal(t, "at noon", series.At(start.Truncate(day).Add(12*time.Hour)), 12000)
}

func TestWeatherRunsAddUp(t *testing.T) {
	s := newSite(t)
	const input = "weather: {feed: open-meteo, latitude: -33.9, longitude: 18.4, variables: [sun, cloud], history: 3d}"
	f := s.feed(input)
	s.fetch(f)
	s.wait(11 * time.Hour) // the new day's run is not out yet
	equal(t, "rows", strings.Count(string(s.fetch(f).Table), "\n"), 1+4*72)
	s.wait(6 * time.Hour)
	got := s.fetch(f)
	equal(t, "requests", len(s.Requests()), 4+1+1)
	contains(t, string(got.Table), "issued,timestamp,sun,cloud\n2025-10-25T00:00:00Z,2025-10-25T00:00:00Z,0,0\n")
	contains(t, string(got.Table), "2025-10-29T00:00:00Z,2025-10-29T13:00:00Z,800,800\n")
	spec, err := parse(input, feeds.Measured([]feeds.Snapshot{got}))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(spec.Resolved), "delay: 8h")
	contains(t, string(spec.Resolved), "stamp: end")
	s.wait(2 * day)
	equal(t, "stale", s.read(f).Status.Health.Stale, true)

	s.answer(http.StatusBadRequest, `{"error":true,"reason":"no variable snu"}`)
	contains(t, s.client.Fetch(t.Context(), s.feed("weather: {feed: open-meteo, latitude: 1, longitude: 2, variables: snu}")), "no variable snu")
	equal(t, "requests for a wrong variable", len(s.Requests()), 5)
}
