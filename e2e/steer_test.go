//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
	"github.com/wattflow/wattflow/internal/steer/steertest"
	"github.com/wattflow/wattflow/internal/testenv/browser"
)

// fakeCluster is a site with a fake Slurm, and a grid that is cleanest in about four hours.
type fakeCluster struct {
	*site
	slurm *slurmtest.Cluster
}

func cleanSoon(began time.Time) func(time.Time) float64 {
	shift := steertest.Morning.Sub(began.Truncate(time.Hour))
	return func(at time.Time) float64 { return steertest.Carbon(at.Add(shift)) }
}

func newFakeCluster(t *testing.T) fakeCluster {
	s := fakeCluster{newSite(t), slurmtest.New(4, time.Now())}
	s.slurm.Follow(time.Now)
	path, conf := s.slurm.Programs(t)
	s.env = append(feedstest.Offline(), "PATH="+path, "SLURM_CONF="+conf)
	s.write("green.yaml", steertest.Spec)
	s.write("carbon.csv", steertest.CarbonFile(time.Now().Add(time.Hour), 3, cleanSoon(time.Now())))
	return s
}

// submit returns a function that reports whether the job is deferred.
func (s fakeCluster) submit(name, qos string) (deferred func() bool) {
	own := time.Now().Add(time.Hour).Truncate(time.Second)
	id := s.slurm.Submit(slurmtest.Job{Name: name, User: "ada", QOS: qos, Limit: time.Hour, Begin: own})
	return func() bool {
		queue, err := s.slurm.Client().Queue(s.Context())
		s.must(err)
		for _, job := range queue.Jobs {
			if job.ID == id {
				return !job.Eligible.Equal(own)
			}
		}
		s.Fatalf("job %s has left the queue", id)
		return false
	}
}

// controllerStatus has the names that users' programs rely on.
type controllerStatus struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Cycles   int    `json:"cycles"`
	Released int    `json:"released"`
	Error    string `json:"error"`
	Deferred []struct {
		JobID  string    `json:"job_id"`
		Until  time.Time `json:"until"`
		Reason string    `json:"reason"`
	} `json:"deferred"`
	Feeds []struct {
		Input string   `json:"input"`
		AgeS  *float64 `json:"age_s"`
	} `json:"feeds"`
}

func (s fakeCluster) tell(code int, verb string) (status controllerStatus) {
	s.Helper()
	s.must(json.Unmarshal([]byte(s.run(code, "steer", verb, "green", "--json").stdout.String()), &status))
	return status
}

func (c controllerStatus) String() string {
	return fmt.Sprintf("%s, %d deferred, %d released", c.Status, len(c.Deferred), c.Released)
}

var steerGreen = []string{"steer", "run", "green.yaml", "--act", "--every", "1s"}

func TestSteerThroughAKillAPauseAndAStop(t *testing.T) {
	t.Parallel()
	s := newFakeCluster(t)
	marked, unmarked := s.submit("\x1b[31mred\nline", "green"), s.submit("other", "normal")
	running := s.start(append(steerGreen, "--listen", "127.0.0.1:0")...)
	running.await(`deferred 1;`)
	metrics := running.await(`metrics: (\S+)`)[1]
	eventually(t, "the metrics", func() bool {
		_, body := get(t, metrics, "")
		return strings.Contains(body, `wattflow_steer_deferred_jobs{`) && strings.Contains(body, `wattflow_steer_feed_age_seconds{`)
	})
	if text := s.run(0, "steer", "status", "green").says(`status +running`, `ada +.\[31mred line +\d{4}-`).stdout.String(); strings.Contains(text, "\x1b") {
		t.Errorf("the status steers the terminal: %q", text)
	}
	running.kill()

	before := s.tell(0, "status")
	equal(t, "after a kill", before.String(), "interrupted, 1 deferred, 0 released")
	s.run(0, "prune", "--all")
	s.slurm.SetDown(true)
	if failed := s.tell(1, "pause"); len(failed.Deferred) != 1 || !strings.Contains(failed.Error, "could not be released") {
		t.Errorf("with Slurm down, a pause gives %+v", failed)
	}
	s.slurm.SetDown(false)
	equal(t, "a pause with no carrier", s.tell(0, "pause").String(), "paused, 0 deferred, 1 released")
	equal(t, "whether it is still deferred", marked(), false)

	running = s.start(steerGreen...)
	running.await(`(?s)green is paused.*continuing green.*paused, no change`)
	equal(t, "the controller", s.tell(0, "resume").ID, before.ID)
	eventually(t, "the deferral", marked)
	equal(t, "a stop", s.tell(0, "stop").String(), "stopped, 0 deferred, 1 released")
	running.wait(0)
	equal(t, "whether any is deferred", marked() || unmarked(), false)
	s.run(2, "steer", "resume", "green").says("was stopped")

	s.run(0, "steer", "report", "green", "--out", "settled")
	s.run(0, "report", "settled")
	if !strings.Contains(s.read("settled/manifest.json"), "decisions.parquet") {
		t.Error("the report has no decisions")
	}
}

func TestAShadowProcessHandsAnActingOrderOver(t *testing.T) {
	t.Parallel()
	s := newFakeCluster(t)
	marked := s.submit("train", "green")
	shadow := s.start("steer", "run", "green.yaml", "--every", "1s")
	shadow.await(`in shadow, deferred 1;`)
	s.run(0, append(steerGreen, "--detach")...)
	eventually(t, "the shadow process to let go", func() bool { return s.tell(0, "status").Status == "interrupted" })
	equal(t, "whether it is deferred", marked(), false)

	s.serve()
	eventually(t, "the deferral", marked)
	shadow.signal(syscall.SIGTERM).wait(130)
	// The serve takes over the server too.
	eventually(t, "a later deferral", s.submit("train", "green"))
	s.run(0, "steer", "run", "green.yaml", "--detach")
	eventually(t, "the release", func() bool { return !marked() })
}

func TestAWorkerCarriesAControllerWithFeeds(t *testing.T) {
	t.Parallel()
	const token = "a-secret-token"
	s, mock, server := newFakeCluster(t), feedstest.Start(t), newSite(t)
	carbon := cleanSoon(time.Now())
	mock.SetValue(func(_ feedstest.Quantity, at time.Time) float64 { return carbon(at) })
	address, _ := server.serve()
	key := server.home + "/temporal/owner.pem"
	s.env = append(append(s.env, mock.Env()...), feeds.Variable("electricity-maps", "TOKEN")+"="+token,
		"WATTFLOW_ADDRESS="+address, "WATTFLOW_TLS_CA="+key, "WATTFLOW_TLS_CERT="+key, "WATTFLOW_TLS_KEY="+key)
	s.write("green.yaml", strings.Replace(steertest.Spec, "carbon.csv", "{feed: electricity-maps, zone: DE, history: 3d}", 1))
	marked := s.submit("train", "green")
	s.run(0, append(steerGreen, "--detach")...).says("no process carries it")

	worker := s.launch(program(s, "worker"), "--listen", "127.0.0.1:0", "--threads", "1")
	eventually(t, "the deferral", marked)
	listen := worker.await(`"listen":"([^"]+)"`)[1]
	eventually(t, "the metrics", func() bool {
		_, body := get(t, "http://"+listen+"/metrics", "")
		return strings.Contains(body, "wattflow_steer_moves_total{")
	})
	s.tell(0, "pause")
	s.tell(0, "resume")
	eventually(t, "the deferral again", marked)
	worker.kill()
	status := s.tell(0, "stop")
	equal(t, "a stop with no worker", status.Status, "stopped")
	equal(t, "whether it is still deferred", marked(), false)

	history := server.historyOf(address, status.ID)
	if strings.Contains(history+worker.String(), token) || !strings.Contains(history, "deferred 1;") || !strings.Contains(history, "FetchFeed") {
		t.Errorf("the history or the log has the token, or the history lacks a cycle's summary or a fetch:\n%s", history)
	}
	if *record != "" {
		server.saveHistories(address, *record)
	}
}

func TestAControllerGoesOnInANewRunWhenItsHistoryIsLong(t *testing.T) {
	t.Parallel()
	s := newFakeCluster(t)
	marked := s.submit("train", "green")
	address, _ := s.serve()
	running := s.start(steerGreen...)
	running.await(`deferred 1;`)
	server, id := s.dial(address), s.tell(0, "status").ID
	run := func() string {
		described, err := server.DescribeWorkflowExecution(t.Context(), id, "")
		s.must(err)
		return described.GetWorkflowExecutionInfo().GetExecution().GetRunId()
	}
	first := run()
	eventually(t, "a new run", func() bool {
		for range 50 { // signals fill the history far sooner than cycles would
			s.must(server.SignalWorkflow(t.Context(), id, "", "unknown", nil))
		}
		return run() != first
	})
	equal(t, "whether it is still deferred", marked(), true)
	eventually(t, "a later deferral", s.submit("train", "green"))
	s.must(server.SignalWorkflow(t.Context(), id, "", "stop", nil))
	running.wait(0)
	equal(t, "after a stop from the Web UI", s.tell(0, "status").String(), "stopped, 0 deferred, 0 released")
	equal(t, "whether it is deferred after that", marked(), false)
}

// This one runs alone, as the other test in a browser does.
func TestWebUIShowsEachCycle(t *testing.T) {
	s := newFakeCluster(t)
	tab := browser.Start(t)
	const markup = "<b>*a*</b>"
	s.submit(markup, "green")
	running := s.start("steer", "run", "green.yaml", "--act")
	running.await(`deferred 1;`)
	s.see(tab, "cycles", running.await(`Web UI: (\S+)\n`)[1], "RUNNING", "cycle 1", "deferred 1;")
	s.see(tab, "controller", s.sibling(tab, "user-metadata"), "steer a Slurm cluster", "deferred 1;", markup)
}

// historyOf returns a workflow's events as text.
func (s *site) historyOf(address, id string) (text string) {
	for events := s.dial(address).GetWorkflowHistory(s.Context(), id, "", false, 0); events.HasNext(); {
		event, err := events.Next()
		s.must(err)
		text += event.String() + "\n"
	}
	return text
}
