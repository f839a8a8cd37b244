//go:build linux

package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
)

const cloudSpec = `name: cloud
study: rightsize
policies: [adaptive]
params:
  phases: [{name: solve, need: {vcpus: 3, memory_gb: 3}, work_s: 9000}]
  min_size: {vcpus: 1, memory_gb: 1}
  max_size: {vcpus: 4, memory_gb: 4}
  start_size: {vcpus: 1, memory_gb: 1}
  probes: 4
  cloud: openstack
  openstack: {cloud: admin, image: tiny, network: none}
`

// cloudSite is a site with a cloud. When its test ends, the cloud must be as it
// was, and no password or token may be in a history, a log, an output or a result.
type cloudSite struct {
	*site
	*openstacktest.Cloud
	processes []*process
}

func newCloudSite(t *testing.T, open func(*testing.T) *openstacktest.Cloud) *cloudSite {
	t.Parallel()
	return newLoneCloudSite(t, open)
}

func newLoneCloudSite(t *testing.T, open func(*testing.T) *openstacktest.Cloud) *cloudSite {
	s := &cloudSite{Cloud: open(t), site: newSite(t)}
	s.env = []string{"OS_CLIENT_CONFIG_FILE=" + s.CloudsYAML, "WATTFLOW_LOG_LEVEL=debug"}
	s.write("spec.yaml", cloudSpec)
	s.AddServer("bystander", "small")
	s.MustStayAsItIs()
	t.Cleanup(s.mustHoldNoSecret)
	return s
}

func (s *cloudSite) launch(name string, args ...string) *process {
	s.Helper()
	p := s.site.launch(program(s.site, name), args...)
	s.processes = append(s.processes, p)
	return p
}

func (s *cloudSite) start(args ...string) *process { return s.launch("starter", args...) }

func (s *cloudSite) run(code int, args ...string) *process {
	s.Helper()
	return s.finish(s.start(args...), code)
}

// cloudPatience allows for real services that all the tests use at once.
const cloudPatience = 4 * patience

func (s *cloudSite) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(cloudPatience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s: %s", what, s.processes)
		}
	}
}

func (s *cloudSite) finish(p *process, code int) *process {
	s.Helper()
	s.eventually("the program's end", p.ended)
	return p.wait(code)
}

func (s *cloudSite) mustHoldNoSecret() {
	places := map[string][]byte{}
	for _, p := range s.processes {
		places["the output of "+strconv.Itoa(p.cmd.Process.Pid)] = []byte(p.String())
	}
	s.must(filepath.WalkDir(filepath.Dir(s.dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			places[path], err = os.ReadFile(path)
		}
		if filepath.Base(path) == "trials.parquet" {
			places["the errors in "+path] = []byte(strings.Join(column(s.site, filepath.Dir(path), "trials", "error"), " "))
		}
		return err
	}))
	historiesAreLegible := false
	for place, content := range places {
		historiesAreLegible = historiesAreLegible || strings.Contains(place, "temporal") && bytes.Contains(content, []byte(`"size":{"vcpus":`))
		if slices.ContainsFunc(append(s.Tokens(), s.Password), func(secret string) bool { return bytes.Contains(content, []byte(secret)) }) {
			s.Errorf("a secret is in %s", place)
		}
	}
	if !historiesAreLegible && !s.Skipped() {
		s.Error("the search did not see inside the histories")
	}
}

// at calls act once, on the first call that has some words: before the cloud
// sees it, which it then never does, or else before its answer goes back.
func (s *cloudSite) at(delivered bool, words []string, act func()) (done <-chan struct{}) {
	var once sync.Once
	acted := make(chan struct{})
	s.Intercept(func(call openstacktest.Call) (reaction openstacktest.Reaction) {
		if call.Has(words...) && (call.Status != 0) == delivered {
			once.Do(func() {
				act()
				close(acted)
				reaction.Drop = !delivered
			})
		}
		return reaction
	})
	return acted
}

// until starts a program, and calls act on it at a call. It returns when that has happened.
func (s *cloudSite) until(start func() *process, delivered bool, words []string, act func(*process)) *process {
	s.Helper()
	started := make(chan *process, 1)
	done := s.at(delivered, words, func() { act(<-started) })
	p := start()
	started <- p
	s.eventually(strings.Join(words, " "), func() bool {
		select {
		case <-done:
			return true
		default:
			return p.ended()
		}
	})
	if len(started) > 0 {
		s.Fatalf("it ended before %v: %s", words, p)
	}
	return p
}

func (s *cloudSite) cells(table, name string) string {
	return strings.Join(column(s.site, s.path("results/cloud"), table, name), " ")
}

func (s *cloudSite) accepted(words ...string) int {
	return len(slices.DeleteFunc(s.Calls(words...), func(call openstacktest.Call) bool { return call.Status >= 300 }))
}

func TestCloudStudyAsAdmin(t *testing.T) {
	s := newCloudSite(t, openstacktest.Best)
	s.run(0, "run", "spec.yaml", "--set", "policies=[adaptive, kriging]", "--set", "params.probes=3")
	equal(t, "probes", s.cells("trials", "probes"), "1 3")
	equal(t, "servers created", s.accepted("POST /v2.1/servers "), 6)
	if regret := s.cells("trials", "regret"); !strings.HasPrefix(regret, "0 ") || s.accepted("POST /v2.1/flavors ") == 0 {
		t.Errorf("no flavor was made for the need: regret is %s", regret)
	}
	equal(t, "the job's server", s.Actions(strings.Fields(s.cells("schedule", "server"))[0]), "create resize confirmResize delete")

	again := s.run(0, "run", "spec.yaml", "--set", "policies=[adaptive]", "--set", "params.probes=3", "--json")
	equal(t, "stages of an overlapping experiment", again.outcome().counts(), "0+0 0+0 0+0 1+0")
	equal(t, "servers created by now", s.accepted("POST /v2.1/servers "), 8)
}

func TestCloudStudyAsMember(t *testing.T) {
	s := newCloudSite(t, openstacktest.Best)
	s.run(0, "run", "spec.yaml", "--set", "params.openstack.cloud=member", "--set", "policies=[adaptive, kriging]")
	if sizes := s.cells("schedule", "vcpus"); !strings.HasPrefix(sizes, "1 4 1 4 4 4 ") || strings.Contains(sizes, "3") {
		t.Errorf("the sizes are not those of the cloud's flavors: %s", sizes)
	}
	equal(t, "flavors created", s.accepted("POST /v2.1/flavors"), 0)
}

func TestCloudStudyFailsAndIsCancelledCleanly(t *testing.T) {
	s := newCloudSite(t, openstacktest.Best)
	s.run(1, "run", "spec.yaml", "--set", "params.max_size.vcpus=19").says("probe 1 of solve: .*over quota")
	s.run(1, "run", "spec.yaml", "--set", "params.max_size.vcpus=17").says("probe 1 of solve: no host has room")
	equal(t, "servers after the failures", len(s.Servers()), 1)

	s.until(func() *process { return s.start("run", "spec.yaml", "--set", "name=cancelled") }, true, []string{`"resize"`}, (*process).kill)
	equal(t, "status", s.run(0, "cancel", "cancelled", "--json").outcome().Status, "cancelled")
	equal(t, "reverts", s.accepted("revertResize"), 1)
}

func TestCloudStudySurvivesAKillAtEachStep(t *testing.T) {
	s := newCloudSite(t, openstacktest.Real)
	start := func() *process { return s.start("run", "spec.yaml", "--set", "params.probes=1") }
	for _, step := range []struct {
		delivered bool
		words     []string
	}{
		{true, []string{"POST /v3/auth/tokens"}},
		{true, []string{"POST /v2.1/servers ", "-job"}},
		{true, []string{"POST /v2.1/servers ", "-probe-1"}},
		{true, []string{"DELETE /v2.1/servers/"}},
		{true, []string{"POST /v2.1/flavors "}},
		{false, []string{`"resize"`}},
		{true, []string{`"resize"`}},
		{true, []string{"GET /v2.1/servers/"}},
		{true, []string{"confirmResize"}},
		{true, []string{"DELETE /v2.1/servers/"}},
		{true, []string{"DELETE /v2.1/flavors/"}},
	} {
		s.until(start, step.delivered, step.words, (*process).kill)
	}
	s.finish(start(), 0)
	equal(t, "steps", s.cells("schedule", "step"), "pause probe resize run")
	equal(t, "servers created", len(s.Calls("POST /v2.1/servers ")), 2)
	equal(t, "resizes and confirms sent", len(s.Calls("POST /v2.1/servers/", "/action")), 2)
	equal(t, "the job's server", s.Actions(strings.Fields(s.cells("schedule", "server"))[0]), "create resize confirmResize delete")
}

// phaseScript holds 200 MB and keeps one core busy. It appends its name to a file
// of the context, and fails unless it finds there what it expects.
const phaseScript = `import os, sys, time
name, expected = sys.argv[1:]
assert open("trail").read() == expected, open("trail").read()
open("trail", "a").write("probe" if os.environ.get("WATTFLOW_PROBE") else name)
block = b"x" * (200 << 20)
while time.process_time() < 1: pass
time.sleep(time.process_time())
`

func TestCloudRunsRealPhasesOnEachServersWorker(t *testing.T) {
	s, python := newCloudSite(t, openstacktest.Best), needPython(t)
	s.write("job/phase.py", phaseScript)
	s.write("job/trail", "0")
	address, _ := s.serve()
	// Only memory is to be chosen, since a command's share of the CPU depends on the machine's load.
	run := s.start("run", "spec.yaml", "--set", "inputs.context=job", "--set", "params.probes=1",
		"--set", "params.max_size.vcpus=1", "--set", "params.start_size.memory_gb=2",
		"--set", "params.phases=[{command: ["+python+", phase.py, a, '0']}, {command: ["+python+", phase.py, b, 0a]}]")
	guests := map[string]*process{}
	s.eventually("the run's end", func() bool {
		for _, server := range s.Servers() {
			if queue := server.Metadata["wattflow_task_queue"]; queue != "" && guests[queue] == nil {
				guests[queue] = s.launch("worker", "--address", address, "--task-queue", queue, "--allow-commands")
			}
		}
		s.Pause()
		return run.ended()
	})
	run.wait(0)
	equal(t, "guests", len(guests), 3)
	equal(t, "steps", s.cells("schedule", "step"), "setup pause probe resize run pause probe run")
	last := func(name string) string {
		cells := strings.Fields(s.cells("schedule", name))
		return cells[len(cells)-1]
	}
	cpu, _ := strconv.ParseFloat(last("cpu_utilisation"), 64)
	memory, _ := strconv.ParseFloat(last("memory_utilisation"), 64)
	if last("vcpus")+last("memory_gb") != "11" || cpu <= 0 || cpu > 0.7 || memory < 0.19 || memory > 0.23 {
		t.Errorf("on %s vCPUs and %s GB, the last phase used %v and %v", last("vcpus"), last("memory_gb"), cpu, memory)
	}
	// A prune and a second install keep the output.
	s.run(0, "prune")
	s.run(0, "results", "cloud")
	archive := s.read("results/cloud/output-" + s.cells("trials", "trial_id") + "-2-phase-2.tar")
	if !strings.Contains(archive, "0ab\x00") {
		t.Error("the last phase's output does not hold the trail of both phases")
	}
	equal(t, "the archive's hash", fmt.Sprintf("%x", sha256.Sum256([]byte(archive))), last("context"))
}
