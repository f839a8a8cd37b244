package steer_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/internal/steer/steertest"
)

func TestAProvidersForecastIsUsedUntilTheFeedGoesStale(t *testing.T) {
	const token = "a-secret-token"
	s, mock := newSite(t), feedstest.New(t)
	t.Setenv(feeds.Variable("electricity-maps", "TOKEN"), token)
	mock.SetNow(s.Slurm.Now)
	// Only the provider knows that today's clean hour comes late.
	mock.SetValue(func(q feedstest.Quantity, start time.Time) float64 {
		if q == feedstest.CarbonForecast {
			start = start.Add(-5 * time.Hour)
		}
		return steertest.Carbon(start)
	})
	s.Write("spec.yaml", strings.Replace(steertest.Spec, "carbon.csv", "{feed: electricity-maps, zone: DE, history: 3d}", 1))
	order := s.Order(acting)
	first := s.Submit("green")
	s.matches(s.cycle().Trouble, "defers nothing new")

	s.Must(s.Controller().Feeds().Fetch(t.Context(), order.Feeds[0]))
	if feed := s.cycle().Feeds[0]; feed.Forecast != "electricity-maps" || feed.Trouble != "" {
		t.Errorf("the feed is %+v", feed)
	}
	s.eligible(first, "17:00")

	mock.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Error(w, "no such token as "+r.Header.Get("auth-token"), http.StatusUnauthorized)
		return true
	})
	s.pass(8 * time.Hour)
	s.fails(s.Controller().Feeds().Fetch(t.Context(), order.Feeds[0]), "401")
	second := s.Submit("green")
	s.matches(s.cycle().Trouble, "inputs.carbon is stale")
	s.eligible(second, "16:10")
	s.eligible(first, "17:00")
	if age := *s.status().Feeds[0].AgeS; age < 7*3600 {
		t.Errorf("the feed is %g s old", age)
	}
	s.Must(filepath.WalkDir(s.Home, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), token) {
			t.Errorf("%s has the token", path)
		}
		return err
	}))
}

func TestStaleWeatherDefersNothingNew(t *testing.T) {
	s := newSite(t)
	feedstest.New(t).SetNow(s.Slurm.Now)
	order := s.Order(steer.Flags{Act: true, Sets: []string{"inputs.weather={feed: open-meteo, latitude: 51.8, longitude: -1.3, history: 3d}"}})
	s.Must(s.Controller().Feeds().Fetch(t.Context(), order.Feeds[0]))
	s.matches(s.cycle().Trouble, "^$")
	s.pass(48 * time.Hour)
	id := s.Submit("green")
	s.matches(s.cycle().Trouble, "inputs.weather is stale")
	s.eligible(id, "08:10")
}

func TestAnEditedFeedHasEveryDeferralDecidedAgain(t *testing.T) {
	for _, policy := range []string{"best-window", "planner"} {
		s, mock := newSite(t), feedstest.New(t)
		mock.SetNow(s.Slurm.Now)
		id, digests := s.Submit("green"), map[string]bool{}
		for i, zone := range []string{"DE", "FR"} {
			carbon := func(at time.Time) float64 { return steertest.Carbon(at.Add(-time.Duration(i) * 3 * time.Hour)) }
			mock.SetValue(func(_ feedstest.Quantity, at time.Time) float64 { return carbon(at) })
			order := s.Order(steer.Flags{Act: true, Policy: policy, Sets: []string{"inputs.carbon={feed: electricity-maps, history: 3d, zone: " + zone + "}"}})
			s.Must(s.Controller().Feeds().Fetch(t.Context(), order.Feeds[0]))
			digests[s.cycle().FetchDigest] = true
			if until := s.Job(id).Eligible; carbon(until) > 150 {
				t.Errorf("%s defers until %v in %s", policy, until, zone)
			}
		}
		if len(digests) != 2 {
			t.Error("the workflow is not told that there is another feed to fetch")
		}
	}
}
