//go:build linux

package e2e

import (
	"slices"
	"syscall"
	"testing"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
)

func (s *cloudSite) wantServer(id, status string, vcpus int, actions string) {
	s.Helper()
	server := s.Server(id)
	equal(s.site, "status", server.Status, status)
	equal(s.site, "vCPUs", server.Flavor.VCPUs, vcpus)
	equal(s.site, "actions", s.Actions(id), actions)
}

func TestCloudResizeNamesEachCause(t *testing.T) {
	s := newCloudSite(t, openstacktest.Best)
	id := s.AddServer("db", "small")
	s.env = append(s.env, "OS_CLOUD=admin")
	s.run(2, "resize", "db").says("give --vcpus")
	s.run(2, "resize", "db", "--memory-gb", "NaN").says("--memory-gb must be")
	s.run(1, "resize", "d", "--vcpus", "2").says(`no server has the name or ID "d"`)
	s.run(0, "resize", "db", "--vcpus", "3", "--memory-gb", "3", "--dry-run").says("would resize db .* new flavor .*dev.large")
	equal(t, "changes of a dry run", len(s.Calls("POST /v2.1")), 0)

	s.run(1, "resize", "db", "--vcpus", "22").says("over quota: Quota exceeded for cores")
	s.run(1, "resize", "db", "--vcpus", "18").says("is ACTIVE at 1 vCPU, 1 GB: no host has room")
	s.wantServer(id, "ACTIVE", 1, "create resize")

	s.Act(id, `{"os-stop": null}`)
	s.Await(id, "SHUTOFF")
	s.run(0, "resize", id, "--vcpus", "3", "--memory-gb", "3", "--cloud", "member").says(`to 4 vCPUs, 4 GB \(dev.large\); it is SHUTOFF`)
	s.run(0, "resize", id, "--vcpus", "3", "--memory-gb", "3", "--cloud", "member").says("nothing to do")
	s.wantServer(id, "SHUTOFF", 4, "create resize stop resize confirmResize")
}

func TestCloudResizeKeepsPropertiesAndDisks(t *testing.T) {
	s := newCloudSite(t, openstacktest.Best)
	const prod = `"tier": "prod"`
	s.AddFlavor("prod-1", 1, 1, 10, prod)
	s.AddFlavor("prod-3", 3, 4, 10, prod)
	s.AddFlavor("prod-5", 5, 5, 40, prod)
	s.AddFlavor("throttled", 2, 2, 40, `"quota:cpu_quota": "10000"`)
	id := s.AddServer("db", "prod-1")
	s.env = append(s.env, "OS_CLOUD=member")
	s.run(0, "resize", "db", "--vcpus", "2").says(`to 3 vCPUs, 4 GB \(prod-3\); it is ACTIVE`)
	s.run(0, "resize", "db", "--vcpus", "2", "--memory-gb", "1").says("nothing to do. The flavor dev.medium .*tier.*--allow-property-change")

	s.run(0, "resize", "db", "--vcpus", "5", "--dry-run").says("it would fail.*prod-5.*--allow-disk-growth")
	s.run(1, "resize", "db", "--vcpus", "5", "--allow-property-change").says("would grow the root disk from 10 to 40 GB for good")
	s.wantServer(id, "ACTIVE", 3, "create resize confirmResize")
	s.run(0, "resize", "db", "--vcpus", "5", "--allow-disk-growth").says(`\(prod-5\), growing the root disk from 10 to 40 GB, which cannot be undone`)
	equal(t, "tier", s.Server(id).Flavor.Properties["tier"], "prod")
	s.run(0, "resize", "db", "--vcpus", "2", "--memory-gb", "2", "--allow-property-change").says(`\(throttled\), changing .*tier from "prod" to unset`)
}

func TestCloudResizeKeepsItsMarkAfterAReset(t *testing.T) {
	s := newCloudSite(t, openstacktest.Fake)
	s.AddServer("db", "small")
	address, _ := s.serve()
	id := s.run(1, "resize", "db", "--vcpus", "22", "--cloud", "admin", "--address", address, "--json").outcome().ID
	const firstTaskCompleted = 4
	_, err := s.dial(address).ResetWorkflowExecution(t.Context(), &workflowservice.ResetWorkflowExecutionRequest{
		Namespace: client.DefaultNamespace, WorkflowExecution: &common.WorkflowExecution{WorkflowId: id},
		WorkflowTaskFinishEventId: firstTaskCompleted, RequestId: "reset",
	})
	s.must(err)
	s.eventually("the second run's clean-up", func() bool { return s.accepted("DELETE /v2.1/flavors/") == 2 })
	created := s.Calls("POST /v2.1/flavors ")
	equal(t, "the second run's flavor", created[1].Line, created[0].Line)
}

func TestCloudResizeIsAloneAndRevertedOnCancel(t *testing.T) {
	s := newCloudSite(t, openstacktest.Best)
	id := s.AddServer("db", "small", `"devcloud_delay": "30"`)
	start := func() *process { return s.start("resize", "db", "--vcpus", "3", "--cloud", "admin") }
	interrupted := s.until(start, true, []string{`"resize"`}, func(p *process) { p.signal(syscall.SIGINT).await("cancelling") })
	s.finish(interrupted, 130).says("has its old size")
	s.wantServer(id, "ACTIVE", 1, "create resize revertResize")

	s.until(start, true, []string{"POST /v2.1/flavors "}, (*process).kill)
	s.run(1, "resize", id, "--vcpus", "2", "--cloud", "member").says("another resize of db is under way")
	s.run(1, "resize", "db", "--vcpus", "3", "--cloud", "admin", "--allow-disk-growth").says("another resize of db is under way")
	running := s.run(1, "resize", "db", "--vcpus", "2", "--cloud", "admin").await("`starter cancel (.+)`")[1]
	equal(t, "status", s.run(0, "cancel", running, "--json").outcome().Status, "cancelled")
	s.wantServer(id, "ACTIVE", 1, "create resize revertResize")
}

// The worker stands still while its token expires, and the cloud confirms by itself.
func TestCloudResizeOutlivesItsToken(t *testing.T) {
	s := newCloudSite(t, openstacktest.Best)
	id := s.AddServer("db", "small")
	address, _ := s.serve()
	// On its own queue, the serve's worker would take over.
	s.env = append(s.env, "WATTFLOW_TASK_QUEUE=cloud")
	resize := s.start("resize", "db", "--vcpus", "2", "--cloud", "member", "--address", address)
	worker := s.until(func() *process { return s.launch("worker", "--address", address) }, true, []string{`"resize"`},
		func(p *process) { p.signal(syscall.SIGSTOP) })
	s.AutoConfirm(id)
	s.ExpireTokens()
	worker.signal(syscall.SIGCONT)
	s.finish(resize, 0).says("resized db from 1 vCPU, 1 GB .* to 2 vCPUs, 2 GB")
	s.wantServer(id, "ACTIVE", 2, "create resize confirmResize")
	equal(t, "confirms sent", len(s.Calls("confirmResize")), 0)
	if !slices.ContainsFunc(s.Calls(), func(call openstacktest.Call) bool { return call.Status == 401 }) {
		t.Error("Nova never refused the old token")
	}
}

func TestCloudResizeSurvivesARestartOfNovaAPI(t *testing.T) {
	s := newLoneCloudSite(t, openstacktest.Real)
	id := s.AddServer("db", "small", `"devcloud_delay": "20"`)
	resize := s.start("resize", "db", "--vcpus", "2", "--cloud", "direct")
	s.eventually("the resize to reach the host", func() bool {
		s.Pause()
		server := s.Server(id)
		return server.Task == "resize_migrating" || server.Status == "VERIFY_RESIZE" || resize.ended()
	})
	s.RestartAPI()
	s.finish(resize, 0).says("the cloud cannot be reached.*trying again")
	s.wantServer(id, "ACTIVE", 2, "create resize confirmResize")
}

func TestRecordCloudHistories(t *testing.T) {
	if *record == "" {
		t.Skip("it runs only with -record NAME")
	}
	s := newCloudSite(t, openstacktest.Fake)
	s.AddServer("db", "small")
	address, _ := s.serve()
	s.run(0, "run", "spec.yaml", "--set", "params.probes=1")
	s.run(1, "resize", "db", "--vcpus", "18", "--cloud", "admin")
	s.saveHistories(address, *record+"-cloud")
}
