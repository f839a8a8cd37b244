package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

var portsTaken atomic.Int64

// freePort stays below the ports that the system gives to outgoing connections.
func freePort(tb testing.TB) string {
	tb.Helper()
	const first, count = 10000, 7000
	for range count {
		port := strconv.Itoa(first + (100*os.Getpid()+int(portsTaken.Add(1)))%count)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
	tb.Fatal("no port is free")
	return ""
}

// serve starts the embedded server, and returns its address and its Web UI's.
func (s *site) serve() (address, ui string) {
	s.Helper()
	match := s.start("serve").await(`Temporal: (\S+)\nWeb UI: (\S+)\n`)
	return match[1], match[2]
}

// get fetches a page, under another Host header if one is given.
func get(tb testing.TB, address, host string) (status int, body string) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, address, nil)
	if err != nil {
		tb.Fatal(err)
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

// socketsOf returns both ends of each of a process's sockets, as Linux prints them.
func socketsOf(t *testing.T, pid int) (sockets [][2]string) {
	t.Helper()
	process := "/proc/" + strconv.Itoa(pid)
	descriptors, err := os.ReadDir(process + "/fd")
	if err != nil {
		t.Skip("this system has no /proc to list sockets")
	}
	owned := map[string]bool{}
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(process + "/fd/" + descriptor.Name())
		owned[target] = true
	}
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		data, _ := os.ReadFile(process + "/net/" + table)
		for line := range strings.Lines(string(data)) {
			if fields := strings.Fields(line); len(fields) > 9 && owned["socket:["+fields[9]+"]"] {
				sockets = append(sockets, [2]string{fields[1], fields[2]})
			}
		}
	}
	return sockets
}

// gateway stands for a cluster's front door: TLS, a client certificate and an API
// key, to which it denies gRPC's health check, as Temporal Cloud does. It writes the
// PEM files that a client needs, and returns its address.
func (s *site) gateway(apiKey string) string {
	s.Helper()
	behind := newSite(s.TB)
	temporal, _ := behind.serve()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: temporal})
	proxy.Transport, proxy.FlushInterval = &http.Transport{TLSClientConfig: behind.ownerTLS(), ForceAttemptHTTP2: true}, -1
	// gRPC sends an error as headers that end the stream, which a proxy that flushes
	// them early turns into a reply with no status. As trailers it always arrives.
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.Header.Get("Grpc-Status") != "" {
			response.Trailer = http.Header{}
			for _, name := range []string{"Grpc-Status", "Grpc-Message", "Grpc-Status-Details-Bin"} {
				if values := response.Header.Values(name); values != nil {
					response.Trailer[name] = values
					response.Header.Del(name)
				}
			}
		}
		return nil
	}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+apiKey || strings.HasPrefix(r.URL.Path, "/grpc.health.") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	server.EnableHTTP2, server.TLS = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	s.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	s.must(err)
	s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return server.Listener.Addr().String()
}

func TestWorkerBehindTLSAndAnAPIKey(t *testing.T) {
	t.Parallel()
	const apiKey = "open-sesame"
	s := newSite(t)
	s.write("quick.yaml", quickSpec)
	s.env = []string{
		"WATTFLOW_ADDRESS=" + s.gateway(apiKey), "WATTFLOW_TASK_QUEUE=secure",
		"WATTFLOW_TLS_CA=cert.pem", "WATTFLOW_TLS_CERT=cert.pem", "WATTFLOW_TLS_KEY=key.pem", "WATTFLOW_API_KEY=" + apiKey,
	}
	s.launch(program(t, "worker"), "--api-key", "wrong").wait(1).says("cannot reach Temporal")
	s.run(2, "run", "quick.yaml", "--namespace", "absent").says(`no namespace "absent"`)
	waiting := s.start("run", "quick.yaml", "--json")
	waiting.await("no worker is polling")

	worker := s.launch(program(t, "worker"), "--listen", "127.0.0.1:0", "--log-level", "debug")
	monitor := "http://" + worker.await(`"msg":"polling".*"listen":"([^"]+)"`)[1]
	equal(t, "status", waiting.wait(0).outcome().Status, "completed")
	// A worker rightly calls itself unwell while Temporal takes over two seconds to answer.
	eventually(t, "good health", func() bool {
		status, _ := get(t, monitor+"/healthz", "")
		return status == http.StatusOK
	})
	eventually(t, "the metrics of training", func() bool {
		_, metrics := get(t, monitor+"/metrics", "")
		return strings.Contains(metrics, `temporal_activity_execution_latency_seconds_count{activity_type="Train"`)
	})

	s.run(1, "run", "quick.yaml", "--set", "seeds=1", "--store", "elsewhere").says("cannot see the starter's store")
	if worker.signal(syscall.SIGTERM).wait(0).says("draining"); strings.Contains(worker.stderr.String(), apiKey) {
		t.Error("the API key is in the worker's log")
	}
}
