package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/batch/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	_ "modernc.org/sqlite"

	"github.com/wattflow/wattflow/internal/testenv"
)

// ownerTLS is how a client that can read the state folder connects to its server.
func (s *site) ownerTLS() *tls.Config {
	s.Helper()
	key, err := os.ReadFile(filepath.Join(s.home, "temporal", "owner.pem"))
	s.must(err)
	pair, err := tls.X509KeyPair(key, key)
	s.must(err)
	trusted := x509.NewCertPool()
	trusted.AddCert(pair.Leaf)
	return &tls.Config{RootCAs: trusted, Certificates: []tls.Certificate{pair}}
}

func (s *site) dial(address string) client.Client {
	s.Helper()
	c, err := client.Dial(client.Options{HostPort: address, Logger: quiet, ConnectionOptions: client.ConnectionOptions{TLS: s.ownerTLS()}})
	s.must(err)
	s.Cleanup(c.Close)
	return c
}

// answers reports whether a gRPC port takes a call.
func answers(t *testing.T, address string, with credentials.TransportCredentials) bool {
	t.Helper()
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(with))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err = grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	return status.Code(err) != codes.Unavailable
}

func TestEveryPortRefusesAllButTheOwner(t *testing.T) {
	t.Parallel()
	s, stranger := newSite(t), newSite(t)
	serve := s.start("serve")
	ui, err := url.Parse(serve.await(`Web UI: (\S+)\n`)[1])
	s.must(err)
	stranger.serve()
	anotherKey, noKey := stranger.ownerTLS(), s.ownerTLS()
	anotherKey.RootCAs, noKey.Certificates = noKey.RootCAs, nil

	var ports []string
	for _, ends := range socketsOf(t, serve.cmd.Process.Pid) {
		host, hex, _ := strings.Cut(ends[0], ":")
		if host != "0100007F" || !strings.HasPrefix(ends[1], "0100007F:") && ends[1] != "00000000:0000" {
			t.Errorf("a socket is not on loopback: %v", ends)
		}
		if port, _ := strconv.ParseInt(hex, 16, 32); ends[1] == "00000000:0000" && strconv.Itoa(int(port)) != ui.Port() {
			ports = append(ports, strconv.Itoa(int(port)))
		}
	}
	equal(t, "gRPC ports", len(ports), 3)
	for _, port := range ports {
		address := "127.0.0.1:" + port
		equal(t, address+" answers its owner", answers(t, address, credentials.NewTLS(s.ownerTLS())), true)
		equal(t, address+" answers without TLS", answers(t, address, insecure.NewCredentials()), false)
		equal(t, address+" answers without a key", answers(t, address, credentials.NewTLS(noKey)), false)
		equal(t, address+" answers another key", answers(t, address, credentials.NewTLS(anotherKey)), false)
	}
	address := serve.await(`Temporal: (\S+)\n`)[1]
	stranger.launch(program(t, "worker"), "--address", address).wait(1).says("give --home its state folder")
	stranger.launch(program(t, "worker"), "--address", address, "--home", s.home).await(`"msg":"polling"`)

	for _, page := range []string{"/", "/api/v1/namespaces", "/api/v1/settings", "/health", "/render", "/?token=", "/?token=guess"} {
		code, _ := get(t, "http://"+ui.Host+page, "")
		equal(t, page+" without the token", code, http.StatusUnauthorized)
	}
	for host, want := range map[string]int{"": 200, "localhost:9000": 200, "lab.example:8233": 403, "127.0.0.1.example": 403} {
		code, _ := get(t, "http://"+ui.Host+"/api/v1/namespaces?"+ui.RawQuery, host)
		equal(t, "the API as "+host, code, want)
	}
	jar, _ := cookiejar.New(nil)
	for _, page := range []string{ui.String(), "http://" + ui.Host + "/api/v1/namespaces"} {
		response, err := (&http.Client{Jar: jar}).Get(page)
		s.must(err)
		s.must(response.Body.Close())
		equal(t, page+" in a browser", response.StatusCode, http.StatusOK)
	}
	if strings.Count(serve.stderr.String(), "\n") != 3 {
		t.Errorf("serve printed more than its addresses: %s", serve)
	}

	serve.kill()
	_, restarted := s.serve()
	code, _ := get(t, strings.Split(restarted, "?")[0]+"?"+ui.RawQuery, "")
	equal(t, "the token of the server's last life", code, http.StatusUnauthorized)
}

func TestTemporalsOwnCLIConnects(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	temporal := testenv.Program(t, "temporal")
	s.serve()
	s.env = []string{"TEMPORAL_CONFIG_FILE=" + filepath.Join(s.home, "temporal", "client.toml")}
	s.launch(temporal, "operator", "namespace", "describe", "--namespace", "default").wait(0).says("Registered")
}

func TestBatchActionsAreNotOffered(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	address, ui := s.serve()
	_, settings := get(t, strings.Replace(ui, "/?", "/api/v1/settings?", 1), "")
	equal(t, "the Web UI hides them", strings.Contains(settings, `"BatchActionsDisabled":true`), true)
	_, err := s.dial(address).WorkflowService().StartBatchOperation(t.Context(), &workflowservice.StartBatchOperationRequest{
		Namespace: client.DefaultNamespace, JobId: "all", Reason: "tidying", VisibilityQuery: "ExecutionStatus = 'Running'",
		Operation: &workflowservice.StartBatchOperationRequest_CancellationOperation{CancellationOperation: &batch.BatchOperationCancellation{}},
	})
	if err == nil || !strings.Contains(err.Error(), "disabled") {
		t.Errorf("starting a batch gave %v", err)
	}
}

func TestADatabaseOfAnotherSchemaIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	serve := s.start("serve")
	serve.await("Web UI")
	serve.kill()
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.Join(s.home, "temporal", "temporal.db")}).EscapedPath())
	s.must(err)
	_, err = db.Exec("ALTER TABLE executions_visibility ADD COLUMN of_a_later_version BIGINT")
	s.must(err)
	s.must(db.Close())
	s.run(1, "serve").says(`temporal\.db: its table executions_visibility is not as`)
}

func TestOnlyRecordedWorkReachesTheCloud(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("spec.yaml", "study: grid\ninputs: {resources: builtin:paper-grid, jobs: {generate: {count: 5}}}\npolicies: [mct]\n")
	address, _ := s.serve()
	experiment := s.run(0, "run", "spec.yaml", "--json").outcome().ID
	temporal, request := s.dial(address), map[string]any{"server": "db", "size": map[string]int{"vcpus": 4}, "timeout_ns": time.Minute}
	start := func(id, queue string) client.WorkflowRun {
		run, err := temporal.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: id, TaskQueue: queue, Memo: map[string]any{"request": request}}, "Resize", request)
		s.must(err)
		return run
	}
	unrecorded := start("x", "wattflow:x")
	for id, queue := range map[string]string{"y": "wattflow", experiment: "wattflow:" + experiment} {
		if err := start(id, queue).Get(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "records no work on a cloud") {
			t.Errorf("a resize on the queue %s gave %v", queue, err)
		}
	}
	// The serve has by now adopted a workflow that began after this one.
	described, err := temporal.DescribeWorkflowExecution(t.Context(), unrecorded.GetID(), "")
	s.must(err)
	equal(t, "events of the workflow that nobody recorded", described.GetWorkflowExecutionInfo().GetHistoryLength(), 2)
}
