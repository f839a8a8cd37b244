package workflows_test

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/studies/rightsize"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/workflows"
)

const liveSpec = `name: live
study: rightsize
policies: [adaptive]
params:
  phases: [{need: {vcpus: 4, memory_gb: 3}, work_s: 9000}]
  cloud: openstack
  openstack: {cloud: admin, image: tiny, network: none}
`

type liveLab struct {
	*cloudEnv
	t      *testing.T
	cloud  *openstacktest.Cloud
	runner *runner.Runner
	folder string
}

func newLiveLab(t *testing.T) *liveLab {
	l := &liveLab{t: t, cloud: openstacktest.Fake(t).Use(), folder: t.TempDir()}
	l.cloud.AddServer("bystander", "small")
	l.cloud.MustStayAsItIs()
	l.runner = &runner.Runner{Studies: study.Registry{rightsize.Study}, Worker: "w", AllowCommands: true}
	l.startEnv()
	return l
}

func (l *liveLab) startEnv() {
	l.cloudEnv = newCloudEnv(0)
	l.RegisterActivity(activities.New(l.runner, 8, 0, func(context.Context, string) int { return 1 }))
}

func (l *liveLab) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *liveLab) submit(sets ...string) *runner.Experiment {
	spec, err := config.Parse("spec.yaml", []byte(liveSpec), sets, &param.Disk{}, l.runner.Studies)
	l.must(err)
	l.runner.Store, err = store.Open(l.t.Context(), l.t.TempDir())
	l.must(err)
	job := runner.NewExperiment(spec)
	l.must(job.Submit(l.t.Context(), l.runner.Store, spec.Files))
	return job
}

// run runs liveSpec, and returns the workflow's error.
func (l *liveLab) run(sets ...string) error {
	l.ExecuteWorkflow(workflows.Experiment, workflows.Request{Experiment: l.submit(sets...).ID})
	var result runner.Result
	if err := l.GetWorkflowResult(&result); err != nil {
		return err
	}
	return result.Download(l.t.Context(), l.runner.Store, l.folder)
}

func (l *liveLab) column(table, name string) (cells []string) {
	manifest, err := results.ReadManifest(l.folder)
	l.must(err)
	described, _ := manifest.Table(table)
	l.must(results.ReadRows(l.folder, described, func(row results.Row) error {
		cells = append(cells, row.Text(name))
		return nil
	}))
	return cells
}

func (l *liveLab) wantColumn(table, name, want string) {
	l.t.Helper()
	if got := strings.Join(l.column(table, name), " "); got != want {
		l.t.Errorf("%s.%s is %q, want %q; errors: %q", table, name, got, want, l.column("trials", "error"))
	}
}

func TestOpenStackGivesTheSimulatorsChoices(t *testing.T) {
	l := newLiveLab(t)
	// Eight probes at once are over the quota, and must wait for each other.
	l.must(l.run("policies=[kriging, adaptive]", "params.openstack.max_servers=8", "sweep={params.cloud: [simulated, openstack]}"))
	l.wantColumn("trials", "status", "ok ok ok ok")
	for _, name := range []string{"run_s", "run_vcpu_s", "run_memory_gb_s", "probes", "resizes", "regret"} {
		if cells := l.column("trials", name); !slices.Equal(cells[:2], cells[2:]) {
			t.Errorf("%s differs between the clouds: %v", name, cells)
		}
	}
	if !slices.ContainsFunc(l.cloud.Calls("POST /v2.1/servers "), func(c openstacktest.Call) bool { return c.Status == 403 }) {
		t.Error("no probe met the quota")
	}
}

func TestMaxServersCapsTheProbes(t *testing.T) {
	l, most := newLiveLab(t), 0
	l.onStart = func(string) { most = max(most, len(l.cloud.Servers())) }
	l.must(l.run("policies=[best-probe]", "params.probes=5", "params.openstack.max_servers=2"))
	if l.wantColumn("trials", "probes", "5"); most != 4 {
		t.Errorf("with the job's server and a bystander, %d servers were alive at once", most)
	}
}

func TestLostAnswersMakeNoDuplicates(t *testing.T) {
	l := newLiveLab(t)
	loseAnswers(l.cloud)
	l.must(l.run())
	l.wantColumn("schedule", "step", "pause probe pause probe resize run")
	for words, want := range map[string]int{"POST /v2.1/servers ": 3, `"resize"`: 1, "confirmResize": 1} {
		if calls := l.cloud.Calls(words); len(calls) != want {
			t.Errorf("want %d of %v", want, calls)
		}
	}
}

func TestFailuresNameTheirCauseAndLeaveNothing(t *testing.T) {
	for want, sets := range map[string][]string{
		"probe 1 of phase-1: creating server|over quota": {"params.max_size.vcpus=18"},
		"no host has room for a server with 17 vCPUs":    {"params.max_size.vcpus=17", "params.start_size.vcpus=17"},
		"the job's server|may not create one":            {"params.openstack.cloud=member"},
		"no image has the name":                          {"params.openstack.image=other"},
		"phase-1: sh ended with exit status 7|oops":      {`params.phases=[{command: [sh, -c, "echo oops >&2; exit 7"]}]`, "policies=[static]"},
	} {
		t.Run(want, func(t *testing.T) {
			l := newLiveLab(t)
			l.must(l.run(sets...))
			l.wantColumn("trials", "status", "failed")
			wantReason(t, l.column("trials", "error")[0], strings.Split(want, "|")...)
		})
	}
}

func TestAFaultThatNeverComesIsNotWaitedFor(t *testing.T) {
	l := newLiveLab(t)
	l.cloud.Intercept(func(call openstacktest.Call) (reaction openstacktest.Reaction) {
		if call.Has("GET /v2.1/servers/") {
			return openstacktest.Reaction{Status: http.StatusOK, Body: `{"server": {"status": "ERROR"}}`}
		}
		return reaction
	})
	l.onStart = func(name string) {
		if name == "ListServers" {
			l.cloud.Intercept(nil)
		}
	}
	l.must(l.run())
	wantReason(t, l.column("trials", "error")[0], "the server did not start, and is ERROR")
}

func TestAGuestThatFailsItsCheckIsReverted(t *testing.T) {
	l := newLiveLab(t)
	l.onStart = func(name string) {
		if name == "StartResize" {
			l.runner.AllowCommands = false
		}
	}
	l.must(l.run(`params.phases=[{command: ["true"]}]`, "params.probes=1", "policies=[best-probe]"))
	wantReason(t, l.column("trials", "error")[0], "was reverted", "--allow-commands")
	if len(l.cloud.Calls("revertResize")) != 1 || len(l.cloud.Calls("confirmResize")) != 0 {
		t.Errorf("the actions were %v", l.cloud.Calls("POST", "/action"))
	}
}

func TestCancelAtEachStepLeavesNothing(t *testing.T) {
	whole := newLiveLab(t)
	whole.must(whole.run("params.probes=1"))
	for step, name := range whole.started[:slices.Index(whole.started, "Judge")] {
		t.Run(name, func(t *testing.T) {
			l := newLiveLab(t)
			l.onStart = func(string) {
				if len(l.started) == step+1 {
					l.CancelWorkflow()
				}
			}
			if err := l.run("params.probes=1"); !temporal.IsCanceledError(err) {
				t.Errorf("got %v after %v", err, l.started)
			}
		})
	}
}

func TestATrialContinuesAsNewAfterAnyTurn(t *testing.T) {
	l := newLiveLab(t)
	job := l.submit()
	run := runner.Run{Experiment: job.ID, ID: "run"}
	var carried any = map[string]any{"trial": runner.LiveTrial{Run: run}}
	for executions := 1; ; executions++ {
		l.SetContinueAsNewSuggested(true)
		l.ExecuteWorkflow("LiveTrial", carried)
		next, continues := errors.AsType[*workflow.ContinueAsNewError](l.GetWorkflowError())
		if !continues {
			if l.must(l.GetWorkflowError()); executions != 6 {
				t.Errorf("five turns took %d executions", executions)
			}
			break
		}
		carried = nil
		l.must(converter.GetDefaultDataConverter().FromPayloads(next.Input, &carried))
		l.startEnv()
	}
	l.must(l.runner.ExportFinished(t.Context(), run, l.folder))
	l.wantColumn("schedule", "step", "pause probe pause probe resize run")
}

func TestAMembersTrialKeepsToOneKindOfFlavor(t *testing.T) {
	start := func(t *testing.T, sets ...string) *liveLab {
		l := newLiveLab(t)
		l.cloud.AddFlavor("a-throttled", 3, 3, 10, `"quota:cpu_quota": "10000"`)
		l.cloud.AddFlavor("b-throttled", 8, 8, 10, `"quota:cpu_quota": "10000"`)
		l.cloud.AddFlavor("big-disk", 6, 6, 40)
		l.must(l.run(append(sets, "params.openstack.cloud=member", "params.min_size={vcpus: 1, memory_gb: 1}", "params.start_size={vcpus: 3, memory_gb: 3}",
			"params.phases=[{need: {vcpus: 8, memory_gb: 8}, work_s: 90000}]")...))
		return l
	}
	const upTo6, upTo8 = "params.max_size={vcpus: 6, memory_gb: 6}", "params.max_size={vcpus: 8, memory_gb: 8}"
	l := start(t, upTo6, "params.openstack.allow_disk_growth=true")
	if l.wantColumn("trials", "resizes", "1"); len(l.cloud.Calls("throttled")) > 0 {
		t.Errorf("it used %v", l.cloud.Calls("throttled"))
	}
	wantReason(t, start(t, upTo6).column("trials", "error")[0], "the job's server, for phase-1", "params.openstack.allow_disk_growth")
	wantReason(t, start(t, upTo8).column("trials", "error")[0], "probe 1", "b-throttled", "params.openstack.allow_property_change")
	start(t, upTo8, "params.openstack.allow_property_change=true").wantColumn("trials", "status", "ok")
}

// outputs returns the regular files of each phase's archive in the results folder, as text.
func (l *liveLab) outputs() (phases []string) {
	manifest, err := results.ReadManifest(l.folder)
	l.must(err)
	for _, output := range manifest.Outputs {
		file, err := os.Open(filepath.Join(l.folder, output.File))
		l.must(err)
		archive, text := tar.NewReader(file), output.Phase+":"
		for header, err := archive.Next(); !errors.Is(err, io.EOF); header, err = archive.Next() {
			l.must(err)
			if content, _ := io.ReadAll(archive); len(content) > 0 {
				text += fmt.Sprintf(" %s=%s", header.Name, content)
			}
		}
		l.must(file.Close())
		phases = append(phases, text)
	}
	return phases
}

func TestEachPhasesOutputReachesTheResults(t *testing.T) {
	want := []string{
		"../mesh: out=a wattflow-logs/stdout.txt=meshed",
		"solve: out=ab wattflow-logs/stderr.txt=diverged",
	}
	for exitCode, status := range []string{"ok", "failed"} {
		l := newLiveLab(t)
		l.must(l.run("detail=none", "policies=[best-probe]", "params.probes=1", fmt.Sprintf(`params.phases=[
			{name: ../mesh, command: [sh, -c, "printf a >>out; printf meshed"]},
			{name: solve, command: [sh, -c, "printf b >>out; printf diverged >&2; exit %d"], probe_command: ["true"]}]`, exitCode)))
		if l.wantColumn("trials", "status", status); !slices.Equal(l.outputs(), want) {
			t.Errorf("a trial that is %s left %q", status, l.outputs())
		}
	}
}
