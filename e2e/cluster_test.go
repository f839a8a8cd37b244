//go:build linux

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/durationpb"
	"mvdan.cc/sh/v3/interp"

	"github.com/wattflow/wattflow/e2e/manual"
	"github.com/wattflow/wattflow/internal/testenv"
)

// startPostgres returns the port of a new server. PostgreSQL refuses to run as root.
func (s *site) startPostgres() string {
	s.Helper()
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	initdb := testenv.Program(s, append(debian, "initdb")...)
	data, err := os.MkdirTemp("", "wattflow-postgres-")
	s.must(err)
	s.Cleanup(func() { s.must(os.RemoveAll(data)) })
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		s.must(err)
		id, _ := strconv.Atoi(nobody.Uid)
		s.must(os.Chown(data, id, id))
		attributes.Credential = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
	}
	launch := func(name string, args ...string) *process {
		cmd := exec.Command(filepath.Join(filepath.Dir(initdb), name), append([]string{"-D", data}, args...)...)
		cmd.Dir, cmd.SysProcAttr = data, attributes
		return s.launchCommand(cmd)
	}
	launch("initdb", "-U", "temporal", "--auth", "trust", "--no-sync", "--locale", "C", "--encoding", "UTF8").wait(0)
	port := freePort(s)
	server := launch("postgres", "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
	s.Cleanup(func() { server.signal(os.Interrupt).wait(0) })
	server.await("ready to accept connections")
	return port
}

// startS3 runs SeaweedFS and its door as docker-compose.yml does, on other ports, and
// returns the settings of a store there.
func (s *site) startS3() []string {
	s.Helper()
	file, door, inner := readCompose(s), freePort(s), freePort(s)
	command := file.Services["s3"].Command
	for _, arg := range command {
		if flag, address, _ := strings.Cut(arg, "="); strings.Contains(flag, "ip") && address != "127.0.0.1" {
			s.Fatalf("with %s, other containers could reach ports of SeaweedFS that ask for no keys", arg)
		}
	}
	args := append(command, "-dir=.", "-master.volumeSizeLimitMB=64", "-volume.max=32", "-s3.port="+inner, "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock")
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, "-"+flag+"="+freePort(s))
	}
	s.env = []string{"AWS_ACCESS_KEY_ID=a-key", "AWS_SECRET_ACCESS_KEY=a-secret"}
	server := s.launch(testenv.Program(s, "weed"), args...)
	config := strings.NewReplacer("0.0.0.0:8333", "127.0.0.1:"+door, "127.0.0.1:8334", "127.0.0.1:"+inner).Replace(file.Configs["s3-door"].Content)
	if strings.Count(config, "bind ") != 1 || !strings.Contains(config, "bind 127.0.0.1:"+door+"\n") {
		s.Fatalf("the door has other ports than that of S3:\n%s", config)
	}
	s.write("haproxy.cfg", config)
	proxy := s.launch(testenv.Program(s, "haproxy", "/usr/sbin/haproxy"), "-db", "-f", "haproxy.cfg")
	eventually(s, "S3", func() bool {
		if server.ended() || proxy.ended() {
			s.Fatalf("S3 ended: %s\n%s", server, proxy)
		}
		status, _ := get(s, "http://127.0.0.1:"+door+"/healthz", "")
		return status == http.StatusOK
	})
	return append(s.env, "WATTFLOW_STORE=s3://wattflow/store?endpoint=http://127.0.0.1:"+door)
}

// startCluster runs what docker-compose.yml does but the workers, and returns the
// settings that a starter or a worker needs.
func startCluster(t *testing.T) []string {
	t.Helper()
	settings, s := newSite(t).startS3(), newSite(t)
	port := s.startPostgres()
	address := s.launch(program(t, "internal/devserver/postgres"), port).await(`Temporal: (\S+)\n`)[1]
	namespaces, err := client.NewNamespaceClient(client.Options{HostPort: address, Logger: quiet})
	s.must(err)
	defer namespaces.Close()
	s.must(namespaces.Register(t.Context(), &workflowservice.RegisterNamespaceRequest{
		Namespace: "default", WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	}))
	return append(settings, "WATTFLOW_ADDRESS="+address)
}

// TestCluster kills one of two workers in the middle of a trial, and then tunes on two and follows the manual.
func TestCluster(t *testing.T) {
	t.Parallel()
	settings := startCluster(t)
	startWorker := func() *process {
		machine := newSite(t)
		machine.env = append(slices.Clone(settings), "TMPDIR="+machine.dir)
		worker := machine.launch(program(t, "worker"), "--threads", "1", "--allow-commands")
		worker.await(`"msg":"polling"`)
		return worker
	}
	first := startWorker()
	s := newSite(t)
	s.writeGated()
	s.env = append(s.env, settings...)
	s.write("gated.yaml", strings.NewReplacer("{generate: {per_day: 10}}", "tasks.csv",
		"model: empirical", "model: deepar-paper, hidden: 8, batch_size: 8, batches: 20, samples: 10").Replace(s.read("gated.yaml")))
	tasks := "id,arrival,deadline,work_s,kind\n"
	for i := range 24 {
		tasks += fmt.Sprintf("t%d,2025-06-10T%02d:00:00Z,2025-06-11T00:00:00Z,900,scheduled\n", i, i)
	}
	s.write("tasks.csv", tasks)

	running := s.start("run", "gated.yaml", "--json")
	s.awaitGate()
	startWorker()
	first.kill()
	s.openGate()
	done := running.wait(0).outcome()

	names := column(s, done.Out, "timings", "worker")
	slices.Sort(names)
	equal(t, "workers that finished a stage", len(slices.Compact(names)), 2)
	sameTables(s, done.Out, newSite(t).run(0, "run", s.path("gated.yaml"), "--allow-commands", "--json").outcome().Out)

	equal(t, "listed status", s.run(0, "list", "--json").outcome().Experiments[0].Status, "completed")
	s.run(0, "prune", "--all").says("removed " + done.ID)
	equal(t, "experiments after the prune", len(s.run(0, "list", "--json").outcome().Experiments), 0)

	t.Run("tuning", func(t *testing.T) {
		startWorker()
		shared := newSite(t)
		shared.env = settings
		shared.write("tuning.yaml", tuningSpec)
		tuned := shared.run(0, "run", "tuning.yaml", "--json").outcome()
		sameTables(shared, tuned.Out, newSite(t).run(0, "run", shared.path("tuning.yaml"), "--threads", "1", "--json").outcome().Out)
	})
	t.Run("manual", func(t *testing.T) { followClusterPage(t, settings) })
}

// followClusterPage puts our cluster in the place of the ports that Compose publishes.
func followClusterPage(t *testing.T, settings []string) {
	s, r := newSite(t), manual.NewReader(t, "docs/cluster.md")
	ours := func(name string) string {
		return regexp.MustCompile(name + `=.*?(127\.0\.0\.1:\d+)`).FindStringSubmatch(strings.Join(settings, "\n"))[1]
	}
	for service, address := range map[string]string{"temporal": ours("WATTFLOW_ADDRESS"), "s3": ours("WATTFLOW_STORE")} {
		r.Replace("127.0.0.1:"+readCompose(s).Services[service].Ports[0].Published, address)
		r.Servers = append(r.Servers, address)
	}
	// The cluster has its keys already.
	r.StandIns = map[string]func(context.Context, []string) error{"openssl": func(ctx context.Context, _ []string) error {
		_, err := fmt.Fprintln(interp.HandlerCtx(ctx).Stdout, "a-secret")
		return err
	}}
	r.Replace("WATTFLOW_S3_KEY=wattflow", "WATTFLOW_S3_KEY=a-key")
	r.Added["run examples/solar.yaml"] = []string{"--set", "params.forecast.batches=20"}
	r.Follow()
	equal(t, "trials of the page's run", len(column(s, r.Path("results/solar"), "trials", "trial_id")), 5)
}
