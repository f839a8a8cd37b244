// Package devserver runs the real Temporal server and its Web UI inside this
// process, on loopback. It is the only package that imports them: every binary
// that does takes half a minute to link.
package devserver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/wattflow/wattflow/internal/devserver/ports"
	"github.com/wattflow/wattflow/internal/lab"
)

const (
	loopback = "127.0.0.1"
	// clusterName is written to the database, which no other name can open again.
	clusterName = "active"
)

// The system worker is left out: nothing here needs it, and it slows the stop tenfold.
var services = []string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}

type server struct {
	temporal temporal.Server
	ui       *http.Server
	endpoint lab.Endpoint
}

// Start starts the server on its SQLite database. The caller holds the folder's lock.
func Start(options lab.ServerOptions) (lab.Server, error) {
	database, err := openDatabase(options)
	if err != nil {
		return nil, err
	}
	return StartOn(database, database, options)
}

// StartOn starts the server on databases whose schemas are set up.
func StartOn(history, visibility *config.SQL, options lab.ServerOptions) (lab.Server, error) {
	uiListener, err := listen(options.UIPort)
	if err != nil {
		return nil, err
	}
	persistence := config.Persistence{
		DefaultStore: "history", VisibilityStore: "visibility", NumHistoryShards: 1,
		DataStores: map[string]config.DataStore{"history": {SQL: history}, "visibility": {SQL: visibility}},
	}
	s := &server{endpoint: lab.Endpoint{UI: "http://" + uiListener.Addr().String()}}
	if s.temporal, s.endpoint.Address, err = startTemporal(persistence, options); err != nil {
		return nil, errors.Join(err, uiListener.Close())
	}
	if s.ui, err = serveUI(uiListener, s.endpoint.Address, options); err != nil {
		return nil, errors.Join(err, uiListener.Close(), s.temporal.Stop())
	}
	return s, nil
}

func (s *server) Endpoint() lab.Endpoint { return s.endpoint }

func (s *server) Stop() error { return errors.Join(s.ui.Close(), s.temporal.Stop()) }

func listen(port int) (net.Listener, error) {
	claim, err := ports.Take(loopback, port)
	if err != nil {
		return nil, err
	}
	defer claim.Release()
	return net.Listen("tcp", claim.Address)
}

func startTemporal(persistence config.Persistence, options lab.ServerOptions) (temporal.Server, string, error) {
	port := options.Port
	hosts, listeners := map[primitives.ServiceName]static.Hosts{}, map[string]config.Service{}
	var address string // of the first service, the frontend
	for _, service := range slices.Concat(services, []string{string(primitives.WorkerService)}) {
		// The server exits the process if a port is busy, and binds it only seconds from now.
		claim, err := ports.Take(loopback, port)
		if err != nil {
			return nil, "", err
		}
		defer claim.Release()
		address, port = cmp.Or(address, claim.Address), 0
		hosts[primitives.ServiceName(service)] = static.SingleLocalHost(claim.Address)
		listeners[service] = config.Service{RPC: config.RPC{GRPCPort: claim.Port, BindOnIP: loopback}}
	}
	started, err := temporal.NewServer(
		temporal.WithConfig(serverConfig(persistence, address, listeners, mutualTLS(options.KeyFile))),
		temporal.ForServices(services),
		temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(dynamicconfig.StaticClient{
			dynamicconfig.EnableServerVersionCheck.Key():    false,
			dynamicconfig.TransferProcessorMaxPollRPS.Key(): 500,
			// Without the system worker, batches and schedules would be accepted and never run.
			dynamicconfig.FrontendEnableBatcher.Key():   false,
			dynamicconfig.FrontendEnableSchedules.Key(): false,
			// Attributes that were just added must be usable at once.
			dynamicconfig.ForceSearchAttributesCacheRefreshOnRead.Key(): true,
			// The default spreads each task queue over four, for a cluster.
			dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
			dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		}),
		temporal.WithLogger(logger(options.Log)),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
	)
	if err == nil {
		err = started.Start()
	}
	return started, address, err
}

// mutualTLS makes every port, the internal ones too, present one certificate and demand it.
func mutualTLS(keyFile string) config.RootTLS {
	if keyFile == "" {
		return config.RootTLS{}
	}
	group := config.GroupTLS{
		Server: config.ServerTLS{CertFile: keyFile, KeyFile: keyFile, ClientCAFiles: []string{keyFile}, RequireClientAuth: true},
		Client: config.ClientTLS{RootCAFiles: []string{keyFile}, ServerName: loopback},
	}
	return config.RootTLS{Internode: group, Frontend: group}
}

func serverConfig(persistence config.Persistence, address string, listeners map[string]config.Service, tls config.RootTLS) *config.Config {
	disabled := config.ArchivalNamespaceDefaults{
		History:    config.HistoryArchivalNamespaceDefaults{State: "disabled"},
		Visibility: config.VisibilityArchivalNamespaceDefaults{State: "disabled"},
	}
	return &config.Config{
		Global:      config.Global{Membership: config.Membership{MaxJoinDuration: 30 * time.Second, BroadcastAddress: loopback}, TLS: tls},
		Persistence: persistence,
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		Services:            listeners,
		PublicClient:        config.PublicClient{HostPort: address},
		NamespaceDefaults:   config.NamespaceDefaults{Archival: disabled},
	}
}

func logger(file io.Writer) log.Logger {
	core := zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(file), zapcore.WarnLevel)
	// On a full disk zap would complain of each line that it cannot write, and the lab says so once.
	return log.NewZapLogger(zap.New(core, zap.WithFatalHook(sayAndExit{}), zap.ErrorOutput(zapcore.AddSync(io.Discard))))
}

// sayAndExit keeps the reason for the server's exit from going only to its log.
type sayAndExit struct{}

func (sayAndExit) OnWrite(entry *zapcore.CheckedEntry, _ []zapcore.Field) {
	fmt.Fprintf(os.Stderr, "error: the embedded Temporal server stopped: %s; the state folder's wattflow.log has more, and the same command continues the run\n", entry.Message)
	os.Exit(1)
}
