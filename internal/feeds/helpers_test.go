package feeds_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
	"github.com/wattflow/wattflow/internal/studies/carbon"
	"github.com/wattflow/wattflow/internal/study"
)

const day = 24 * time.Hour

// The weeks before this hold Europe's change of the clocks, and that of prices to quarter hours.
var start = time.Date(2025, 10, 28, 14, 37, 0, 0, time.UTC)

var studies = study.Registry{carbon.Study}

// site has a client and a mock on one clock. The mock stands at every feed's address.
type site struct {
	*testing.T
	*feedstest.Server
	client  *feeds.Client
	elapsed atomic.Int64
}

func newSite(t *testing.T) *site {
	s := &site{T: t, Server: feedstest.New(t), client: feeds.NewClient(t.TempDir())}
	s.client.Now, s.client.Backoff = s.now, time.Millisecond
	s.SetNow(s.now)
	return s
}

func (s *site) now() time.Time        { return start.Add(time.Duration(s.elapsed.Load())) }
func (s *site) wait(by time.Duration) { s.elapsed.Add(int64(by)) }

func parse(input string, rewrite config.Rewrite, sets ...string) (*config.Spec, error) {
	text := "study: carbon\npolicies: planner\ninputs:\n  tasks: {generate: {profile: ml}}\n  " + input + "\n"
	return config.Parse("site.yaml", []byte(text), sets, &param.Disk{}, studies, rewrite)
}

func (s *site) feed(input string) feeds.Feed {
	s.Helper()
	var found []feeds.Feed
	if _, err := parse(input, feeds.Find(&found)); err != nil || len(found) != 1 {
		s.Fatalf("%d feeds: %v", len(found), err)
	}
	return found[0]
}

func (s *site) read(f feeds.Feed) feeds.Snapshot {
	s.Helper()
	snapshots, err := s.client.Read(s.Context(), []feeds.Feed{f}, time.Time{})
	if err != nil {
		s.Fatal(err)
	}
	return snapshots[0]
}

func (s *site) fetch(f feeds.Feed) feeds.Snapshot {
	s.Helper()
	if err := s.client.Fetch(s.Context(), f); err != nil {
		s.Fatal(err)
	}
	return s.read(f)
}

func (s *site) answer(status int, body string, header ...string) {
	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		if len(header) == 2 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return true
	})
}

func contains(t testing.TB, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, want) {
		t.Errorf("%q is not in %.2000q", want, text)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
