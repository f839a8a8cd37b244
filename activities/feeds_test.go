package activities

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
	"github.com/wattflow/wattflow/internal/steer"
)

func TestFetchFeedLeavesRetriesToTemporal(t *testing.T) {
	server := feedstest.New(t)
	feed := feeds.Feed{Input: "price", Options: feeds.Options{Name: "energy-charts", History: time.Hour, Subject: feeds.Subject{Zone: "FR"}}}
	c := &steer.Controller{Home: t.TempDir(), Name: "green"}
	for status, delay := range map[int]time.Duration{http.StatusBadRequest: 0, http.StatusBadGateway: 0, http.StatusTooManyRequests: time.Minute} {
		server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(status); return true })
		err := (&Steering{c, feeds.NewClient(t.TempDir())}).FetchFeed(t.Context(), feed)
		failure, ok := errors.AsType[*temporal.ApplicationError](err)
		if !ok || failure.NonRetryable() != (status == http.StatusBadRequest) || failure.NextRetryDelay() != delay || len(server.Requests()) != 1 {
			t.Errorf("%d: %v", status, err)
		}
	}
	if err := errors.Join(c.SetMode(steer.Stopped), (&Steering{c, c.Feeds()}).FetchFeed(t.Context(), feed)); err != nil || len(server.Requests()) > 0 {
		t.Errorf("a stopped controller called its feed (%v)", err)
	}
}
