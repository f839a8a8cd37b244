//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/durationpb"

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

// startS3 returns the settings of a store on a new SeaweedFS.
func (s *site) startS3() []string {
	s.Helper()
	weed, port := testenv.Program(s, "weed"), freePort(s)
	keys := []string{"AWS_ACCESS_KEY_ID=wattflow", "AWS_SECRET_ACCESS_KEY=wattflow-secret"}
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=32",
		"-s3", "-s3.port=" + port, "-s3.port.iceberg=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, "-"+flag+"="+freePort(s))
	}
	s.env = keys
	server := s.launch(weed, args...)
	eventually(s, "S3", func() bool {
		if server.ended() {
			s.Fatalf("SeaweedFS ended: %s", server)
		}
		status, _ := get(s, "http://127.0.0.1:"+port+"/healthz", "")
		return status == http.StatusOK
	})
	return append(keys, "WATTFLOW_STORE=s3://wattflow/store?endpoint=http://127.0.0.1:"+port)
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

func TestClusterSurvivesTheLossOfAWorker(t *testing.T) {
	settings := startCluster(t)
	var workers []*process
	for range 2 {
		machine := newSite(t)
		machine.env = append(slices.Clone(settings), "TMPDIR="+machine.dir)
		workers = append(workers, machine.launch(program(t, "worker"), "--threads", "1"))
		workers[len(workers)-1].await(`"msg":"polling"`)
	}
	s := newSite(t)
	s.env = settings
	s.write("spec.yaml", strings.Replace(chaosSpec, "{generate: {per_day: 200}}", "tasks.csv", 1)+"seeds: 4\n")
	tasks := "id,arrival,deadline,work_s,kind\n"
	for i := range 1200 {
		tasks += fmt.Sprintf("t%d,2025-06-10T%02d:%02d:00Z,2025-06-11T00:00:00Z,30,scheduled\n", i, i/60, i%60)
	}
	s.write("tasks.csv", tasks)
	running := s.start("run", "spec.yaml", "--json")
	running.await(`train: [2-4]/4`)
	workers[0].kill()
	done := running.wait(0).outcome()

	names := column(s, done.Out, "timings", "worker")
	slices.Sort(names)
	equal(t, "workers that finished a stage", len(slices.Compact(names)), 2)
	laptop := newSite(t)
	sameTables(s, done.Out, laptop.run(0, "run", s.path("spec.yaml"), "--json").outcome().Out)

	equal(t, "listed status", s.run(0, "list", "--json").outcome().Experiments[0].Status, "completed")
	s.run(0, "prune", "--all").says("removed " + done.ID)
	equal(t, "experiments after the prune", len(s.run(0, "list", "--json").outcome().Experiments), 0)
}

func TestComposeFile(t *testing.T) {
	s := newSite(t)
	printed := s.launch(testenv.Program(t, "docker-compose"), "-f", filepath.Join(testenv.Root(), "docker-compose.yml"), "config", "--format", "json")
	var compose struct {
		Services map[string]struct {
			Image, Restart     string
			Build, Healthcheck any
			Ports              []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	s.must(json.Unmarshal([]byte(printed.wait(0).stdout.String()), &compose))
	equal(t, "services", len(compose.Services), 7)
	for name, service := range compose.Services {
		if _, tag, _ := strings.Cut(service.Image, ":"); service.Build == nil && !strings.Contains(tag, ".") {
			t.Errorf("the image of %s is not pinned: %s", name, service.Image)
		}
		if service.Restart == "unless-stopped" && service.Healthcheck == nil {
			t.Errorf("%s has no health check", name)
		}
		for _, port := range service.Ports {
			equal(t, "the address that "+name+" publishes on", port.HostIP, "127.0.0.1")
		}
	}
}
