package feeds_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
)

func (s *site) failure(f feeds.Feed) *feeds.Error {
	s.Helper()
	failure, ok := errors.AsType[*feeds.Error](s.client.Fetch(s.Context(), f))
	if !ok {
		s.Fatal("the fetch did not fail")
	}
	return failure
}

func TestOnlyPassingErrorsAreRetried(t *testing.T) {
	var huge bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&huge, gzip.BestSpeed)
	if _, err := zipper.Write(make([]byte, 33<<20)); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		status     int
		body, want string
		requests   int
		header     []string
	}{
		{503, `{"status":"error","errorType":"timeout","error":"query timed out"}`, `503 Service Unavailable: "query timed out"`, 3, nil},
		{200, `<html>Sign in to the network`, "is not what prometheus documents", 3, nil},
		{400, `{"status":"error","errorType":"bad_data","error":"parse error\n\u001b[2J"}`, `"parse error\n\x1b[2J"`, 1, nil},
		{200, `{"error":{"code":"400","message":"no such postcode"}}`, "no such postcode", 1, nil},
		{200, `{"data":[1]}`, "is not what prometheus documents", 1, nil},
		{401, ``, "check WATTFLOW_FEED_PROMETHEUS_TOKEN", 1, nil},
		{200, huge.String(), "over the limit of 32 MiB", 1, []string{"Content-Encoding", "gzip"}},
	} {
		s := newSite(t)
		s.answer(c.status, c.body, c.header...)
		failure := s.failure(s.feed(meter))
		contains(t, failure, "inputs.base_load: prometheus: ")
		contains(t, failure, c.want)
		equal(t, c.want+": requests", len(s.Requests()), c.requests)
		equal(t, c.want+": permanent", failure.Permanent, c.requests == 1)
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	s := newSite(t)
	s.client.Timeout = 20 * time.Millisecond
	s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
	contains(t, s.failure(s.feed(meter)), "did not answer in time")
}

func TestRetryAfterOutlastsTheFetch(t *testing.T) {
	for _, header := range []string{"600", start.Add(10 * time.Minute).Format(http.TimeFormat)} {
		s := newSite(t)
		f := s.feed(national)
		s.answer(http.StatusTooManyRequests, "", "Retry-After", header)
		equal(t, "wait", s.failure(f).RetryAfter, 10*time.Minute)
		s.Intercept(nil)
		s.wait(9 * time.Minute)
		equal(t, "wait that is left", s.failure(f).RetryAfter, time.Minute)
		equal(t, "requests", len(s.Requests()), 1)
		s.wait(time.Minute)
		equal(t, "failure", s.fetch(f).Status.Failure, "")
	}
}

func TestAFailedFetchFallsBackOnTheCache(t *testing.T) {
	s := newSite(t)
	f := s.feed(national)
	contains(t, s.read(f).Status.Health.Problem, "nothing has been fetched")
	before := s.fetch(f)
	s.answer(http.StatusBadGateway, "")
	s.wait(2 * time.Hour)
	contains(t, s.failure(f), "502")
	got := s.read(f)
	equal(t, "table", string(got.Table), string(before.Table))
	equal(t, "fit after two hours", got.Status.Health.OK(), true)
	contains(t, got.Status.Notes, "the cache of 2h ago stands in")
	contains(t, got.Status.Failure, "502 Bad Gateway")
	s.wait(5 * time.Hour)
	equal(t, "stale after seven", s.read(f).Status.Health.Stale, true)
	equal(t, "forecast after seven", s.read(f).Status.ForecastIssued, time.Time{})

	s.Intercept(nil)
	s.wait(20 * day) // longer than its history
	got = s.fetch(f)
	equal(t, "missing after a long stop", got.Series.Missing(), 0)
	equal(t, "failure", got.Status.Failure, "")
}

func TestAnInterruptedFetchGoesOn(t *testing.T) {
	s := newSite(t)
	f := s.feed("carbon: {feed: carbon-intensity, history: 50d}")
	var served atomic.Int64
	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		down := served.Add(1) > 2
		if down {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return down
	})
	contains(t, s.failure(f), "500")
	s.Intercept(nil)
	s.wait(20 * time.Minute)
	s.fetch(f)
	equal(t, "values", s.read(f).Series.Len(), 50*48+29)
}

func TestProcessesShareACache(t *testing.T) {
	s := newSite(t)
	f := s.feed(national)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { equal(t, "error", s.client.Fetch(t.Context(), f), nil) })
	}
	all.Wait()
	equal(t, "requests", len(s.Requests()), 2)
}

func TestADamagedCacheIsSetAside(t *testing.T) {
	s := newSite(t)
	f := s.feed(national)
	want := s.fetch(f)
	paths, _ := filepath.Glob(filepath.Join(s.client.Folder, "*.v1"))
	if err := os.Truncate(paths[0], 100); err != nil {
		t.Fatal(err)
	}
	contains(t, s.read(f).Status.Health.Problem, "is damaged")
	equal(t, "table", string(s.fetch(f).Table), string(want.Table))
	_, err := os.Stat(paths[0] + ".damaged")
	equal(t, "the old file", err, nil)
}

func TestTheCacheStaysBounded(t *testing.T) {
	s := newSite(t)
	f := s.feed(strings.Replace(roof, "120d", "2d", 1))
	s.SetValue(func(feedstest.Quantity, time.Time) float64 { return 0 })
	for range 15 {
		equal(t, "error", s.client.Fetch(t.Context(), f), nil)
		s.wait(80 * day)
	}
	got := s.fetch(f)
	if age := s.now().Sub(got.Series.Start); age < 1000*day || age > 1040*day {
		t.Errorf("the oldest value is %v days old", age/day)
	}
	first := strings.Split(string(got.Forecasts), "\n")[1]
	contains(t, first, s.now().Add(-400*day).Format(time.RFC3339)+",")
}

func TestAnImpossibleValueIsAbsurdForADay(t *testing.T) {
	s, spike := newSite(t), start.Truncate(time.Hour).Add(-3*time.Hour)
	s.SetValue(func(q feedstest.Quantity, at time.Time) float64 {
		if at.Equal(spike) {
			return 1e6
		}
		return feedstest.Usual(q, at)
	})
	f := s.feed(national)
	equal(t, "absurd", s.fetch(f).Status.Health.Absurd, true)
	s.wait(day)
	got := s.fetch(f)
	equal(t, "problem a day later", got.Status.Health.Problem, "")
	equal(t, "missing", got.Series.Missing(), 1)
}
