//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
)

// leaveServers starts a trial whose job's server needs a new flavor, and ends the process as that server is created.
func (s *cloudSite) leaveServers(signal syscall.Signal, args ...string) (p *process, server string) {
	s.Helper()
	before := s.Servers()
	args = append([]string{"run", "spec.yaml", "--set", "params.start_size.memory_gb=2"}, args...)
	p = s.until(func() *process { return s.start(args...) }, true, []string{"POST /v2.1/servers ", "-job"}, func(p *process) { p.signal(signal) })
	s.eventually("the program's end", p.ended)
	for _, now := range s.Servers() {
		if strings.HasSuffix(now.Name, "-job") && !slices.ContainsFunc(before, func(old openstacktest.Server) bool { return old.ID == now.ID }) {
			server = now.Name
		}
	}
	return p, server
}

// cleanup returns the fate of each server and flavor, and the workflow of each, by name.
func (s *cloudSite) cleanup(args ...string) (fates, workflows map[string]string) {
	s.Helper()
	var cleaned struct {
		Found []struct{ Name, Fate, Workflow string }
	}
	s.must(json.Unmarshal([]byte(s.run(0, append([]string{"cleanup", "--json"}, args...)...).stdout.String()), &cleaned))
	fates, workflows = map[string]string{}, map[string]string{}
	for _, found := range cleaned.Found {
		fates[found.Name], workflows[found.Name] = found.Fate, found.Workflow
	}
	return fates, workflows
}

func TestCloudCleanupRemovesOnlyWhatEndedRunsLeft(t *testing.T) {
	s := newCloudSite(t, openstacktest.Best)
	s.run(0, "cleanup").says("no run is known to have left anything")
	otherHome := filepath.Join(filepath.Dir(s.home), "other")

	interrupted, paused := s.leaveServers(syscall.SIGINT, "--set", "name=paused")
	interrupted.wait(130).says("servers stay up: " + paused + ".*`starter cancel paused-")
	_, elsewhere := s.leaveServers(syscall.SIGKILL, "--home", otherHome)
	_, ofTrial := s.leaveServers(syscall.SIGKILL, "--set", "name=trial")
	_, ofExperiment := s.leaveServers(syscall.SIGKILL, "--set", "name=experiment")
	// Only its name is like that of a server of the terminated trial.
	lookalike := s.AddServer(ofTrial+"-copy", "small")

	var fates, workflows map[string]string
	s.eventually("the runs to be listed", func() bool {
		fates, workflows = s.cleanup()
		return workflows[ofExperiment] != ""
	})
	ofAll := func() string {
		return fmt.Sprint([]string{fates[paused], fates[elsewhere], fates[ofTrial], fates[ofExperiment]})
	}
	equal(t, "fates before any termination", ofAll(), "[in use unknown run in use in use]")

	// Unlike a serve, a resize that waits for Nova hosts the server and carries none of these runs.
	s.Intercept(func(call openstacktest.Call) (reaction openstacktest.Reaction) {
		if call.Has("name=waiting") {
			reaction.Status = http.StatusServiceUnavailable
		}
		return reaction
	})
	host := s.start("resize", "waiting", "--vcpus", "2", "--cloud", "member")
	host.await("started resize-")
	var endpoint struct{ Address string }
	published, err := os.ReadFile(filepath.Join(s.home, "server.json"))
	s.must(errors.Join(err, json.Unmarshal(published, &endpoint)))
	temporal := s.dial(endpoint.Address)
	experiment, _, _ := strings.Cut(workflows[ofExperiment], "-trial-")
	for _, id := range []string{workflows[ofTrial], experiment} {
		s.must(temporal.TerminateWorkflow(t.Context(), id, "", "a test"))
	}

	fates, _ = s.cleanup("--dry-run")
	equal(t, "fates in a dry run", ofAll(), "[in use unknown run abandoned abandoned]")
	equal(t, "deletions so far", len(s.Calls("DELETE ")), 0)
	fates, _ = s.cleanup()
	equal(t, "fates", ofAll(), "[in use unknown run removed removed]")
	equal(t, "servers and flavors deleted", fmt.Sprint(s.accepted("DELETE /v2.1/servers/"), s.accepted("DELETE /v2.1/flavors/")), "2 2")
	equal(t, "the lookalike", s.Server(lookalike).Status, "ACTIVE")
	s.run(0, "cleanup").says("in use +server +"+paused, "unknown run +server +"+elsewhere, "may be alive elsewhere")

	s.finish(host.signal(syscall.SIGINT), 130)
	s.run(0, "cancel", "paused")
	s.run(0, "cancel", "cloud", "--home", otherHome)
	s.run(0, "cleanup", "--cloud", "member").says("nothing is left")
	s.run(1, "cleanup", "--cloud", "nowhere").says("nowhere")
}
