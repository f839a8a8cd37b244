package lab

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/uber-go/tally/v4"
	reporting "github.com/uber-go/tally/v4/prometheus"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdktally "go.temporal.io/sdk/contrib/tally"
)

// Monitor serves /healthz and /metrics. Without an address it does nothing.
type Monitor struct {
	Address string
	Metrics client.MetricsHandler
	link    atomic.Pointer[Link]
	closers []io.Closer
}

// StartMonitor listens at an address. The process counts as draining once working ends.
func StartMonitor(working context.Context, address string) (*Monitor, error) {
	if address == "" {
		return &Monitor{}, nil
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, Wrong(fmt.Errorf("listen takes host:port, such as 127.0.0.1:9090: %w", err))
	}
	if host == "" {
		host = "127.0.0.1" // other machines get in only when an address says so
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reporter := reporting.NewReporter(reporting.Options{
		Registerer: registry, Gatherer: registry, DefaultTimerType: reporting.HistogramTimerType,
		// By default, a metric that comes with other labels than before is a panic.
		OnRegisterError: func(error) {},
	})
	scope, reportLoop := tally.NewRootScope(tally.ScopeOptions{
		CachedReporter: reporter, Separator: reporting.DefaultSeparator, SanitizeOptions: &sdktally.PrometheusSanitizeOptions,
	}, time.Second)
	m := &Monitor{Address: listener.Addr().String(), Metrics: sdktally.NewMetricsHandler(sdktally.NewPrometheusNamingScope(scope))}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", reporter.HTTPHandler())
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if trouble := m.trouble(working, r.Context()); trouble != "" {
			http.Error(w, trouble, http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	m.closers = []io.Closer{server, reportLoop}
	go func() { _ = server.Serve(listener) }() // it ends when Close closes it
	return m, nil
}

func (m *Monitor) trouble(working, request context.Context) string {
	link := m.link.Load()
	switch {
	case working.Err() != nil:
		return "draining"
	case link == nil:
		return "starting"
	}
	request, cancel := context.WithTimeout(request, 2*time.Second)
	defer cancel()
	// Temporal Cloud refuses gRPC's health check to an API key. Every client makes this call when it connects.
	if _, err := link.Client.WorkflowService().GetSystemInfo(request, &workflowservice.GetSystemInfoRequest{}); err != nil {
		return "cannot reach Temporal"
	}
	return ""
}

// Ready says that the process is at work over a link.
func (m *Monitor) Ready(link *Link) { m.link.Store(link) }

// Close stops listening.
func (m *Monitor) Close() {
	for _, closer := range m.closers {
		_ = closer.Close() // the process is ending
	}
}
