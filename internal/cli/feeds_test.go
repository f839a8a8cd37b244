package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/feeds/feedstest"
)

const siteOnFeeds = `study: carbon
inputs:
  tasks: jobs.csv
  solar: {feed: open-meteo, latitude: 51.8, longitude: -1.3, capacity_w: 400, history: 9d}
  carbon: {feed: carbon-intensity, history: 9d}
  price: {feed: energy-charts, zone: FR, add: 0.1, history: 9d}
  base_load: {feed: prometheus, query: site, unit: W, history: 9d}
  weather: {feed: open-meteo, latitude: 51.8, longitude: -1.3, history: 9d}
policies: planner
params: {objective: carbon, days: 2, site: {nodes: 1}, forecast: {model: seasonal-naive}}
`

func newFeedUser(t *testing.T) (user, *feedstest.Server) {
	u, now := newUser(t), time.Now().UTC()
	u.write("site.yaml", siteOnFeeds)
	u.write("jobs.csv", "id,arrival,deadline,work_s\nbackup,"+now.Format(time.RFC3339)+","+now.Add(23*time.Hour).Format(time.RFC3339)+",1800\n")
	return u, feedstest.New(t)
}

func TestPlanOnFeeds(t *testing.T) {
	u, server := newFeedUser(t)
	// Only the provider's forecast knows of this dip.
	dip := time.Now().UTC().Truncate(time.Hour).Add(5 * time.Hour)
	server.SetValue(func(q feedstest.Quantity, at time.Time) float64 {
		if q == feedstest.CarbonForecast && at.Truncate(time.Hour).Equal(dip) {
			return 10
		}
		return feedstest.Usual(q, at)
	})
	u.run(0, "plan", "site.yaml", "--format", "csv").says("start,"+dip.Format("2006-01-02T15:")+".*,backup,", "carbon-intensity has a forecast of", "estimates of open-meteo")
	past := dip.Add(-20 * 24 * time.Hour).Format("2006-01-02T15:04")
	u.run(0, "plan", "site.yaml", "--json", "--now", past).says(`"inputs.carbon: carbon-intensity has no current forecast`, `"model": ?"seasonal-naive"`)

	server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusForbidden); return true })
	u.run(0, "plan", "site.yaml", "--set", "inputs.price.history=60d").says("energy-charts failed, so the cache of .* ago stands in: .* 403")
	u.run(2, "plan", "site.yaml", "--set", "inputs.price.zone=BE").says("inputs.price: energy-charts: .* 403")
}

func TestAnExperimentReadsSavedFeeds(t *testing.T) {
	u, server := newFeedUser(t)
	u.run(0, "validate", "site.yaml").says("site is valid", "not saved yet; `starter fetch`")
	u.run(2, "run", "site.yaml").says("inputs.solar: open-meteo has no measurements")
	equal(t, "requests", len(server.Requests()), 0)

	u.write("site.yaml", strings.NewReplacer("capacity_w", "estimates: true, capacity_w", "jobs.csv", "{generate: {profile: ml}}", "planner", "immediate", "nodes: 1", "nodes: 50").Replace(siteOnFeeds))
	u.run(0, "trial", "site.yaml").says("saved inputs.carbon in feeds.carbon-")
	checked := u.run(0, "validate", "site.yaml", "--json").stdout.String()

	// Another machine, on which the feeds say otherwise, has the same experiment.
	t.Setenv("WATTFLOW_HOME", t.TempDir())
	server.SetValue(func(q feedstest.Quantity, at time.Time) float64 { return feedstest.Usual(q, at) / 2 })
	server.Requests()
	id := func(text string) string { return strings.Split(text, `"`)[7] }
	u.run(0, "trial", "site.yaml")
	equal(t, "the ID", id(u.run(0, "validate", "site.yaml", "--json").stdout.String()), id(checked))
	equal(t, "requests", len(server.Requests()), 0)

	u.run(0, "fetch", "site.yaml", "--json").says(`"status": ?"fetched"`, `"forecast_issued"`)
	equal(t, "the same ID after a fetch", id(u.run(0, "validate", "site.yaml", "--json").stdout.String()) == id(checked), false)
	forecasts, _ := filepath.Glob("feeds/carbon-*-forecasts.csv")
	content, err := os.ReadFile(forecasts[0])
	u.must(err)
	equal(t, "header", strings.HasPrefix(string(content), "origin,timestamp,mean\n"), true)
}
