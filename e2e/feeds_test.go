//go:build unix

package e2e

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
	"github.com/wattflow/wattflow/internal/steer/steertest"
)

const jobsOnAFeed = `study: cluster
inputs:
  jobs: {generate: {per_day: 10}}
  carbon: {feed: electricity-maps, zone: DE, history: 9d}
policies: [backfill, best-window]
params: {days: 2, site: {nodes: 8}}
`

func TestATokenReachesOnlyItsFeed(t *testing.T) {
	t.Parallel()
	const token = "a-secret-token"
	s, mock := newFakeCluster(t), feedstest.Start(t)
	s.env = append(append(s.env, mock.Env()...), feeds.Variable("electricity-maps", "TOKEN")+"="+token)
	s.write("backtest.yaml", jobsOnAFeed)
	s.write("green.yaml", strings.Replace(steertest.Spec, "carbon.csv", "{feed: electricity-maps, zone: FR}", 1))
	server := s.start("serve")
	address := server.await(`Temporal: (\S+)\n`)[1]

	backtest := s.run(0, "run", "backtest.yaml", "--out", "backtest", "--json")
	equal(t, "the trials", backtest.outcome().Trials, 2)
	equal(t, "the token that the feed got", mock.Requests()[0].Header.Get("auth-token"), token)

	// A service may quote the request in its complaint.
	mock.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		w.WriteHeader(http.StatusBadRequest)
		return json.NewEncoder(w).Encode(map[string]string{"message": "no zone for " + r.Header.Get("auth-token")}) == nil
	})
	running := s.start(steerGreen...)
	running.await(`warning: .*no zone for \[secret\]`)
	id := s.tell(0, "stop").ID
	running.wait(0)
	s.run(0, "steer", "report", "green", "--out", "settled")

	texts := map[string]string{
		"the output":               backtest.String() + running.String() + server.String(),
		"the experiment's history": s.historyOf(address, backtest.outcome().ID),
		"the controller's history": s.historyOf(address, id),
	}
	if !strings.Contains(texts["the controller's history"], "no zone for [secret]") {
		t.Error("the controller's history lacks the feed's complaint")
	}
	for _, folder := range []string{s.dir, s.home} {
		s.must(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path) // a folder has no text
			texts[path] = string(data)
			return err
		}))
	}
	for where, text := range texts {
		if strings.Contains(text, token) {
			t.Errorf("%s has the token", where)
		}
	}
}
