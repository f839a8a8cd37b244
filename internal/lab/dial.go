package lab

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/wattflow/wattflow/config"
)

const (
	embeddedNamespace = "default"
	dialTimeout       = 15 * time.Second
	heartbeatPatience = 15 * time.Second
)

func (l *Lab) clientOptions(address, namespace string) client.Options {
	return client.Options{
		HostPort: address, Namespace: namespace, Identity: l.runner.Worker,
		Logger: log.NewStructuredLogger(l.Logger), MetricsHandler: l.Metrics,
		ConnectionOptions: client.ConnectionOptions{DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(waitForHeartbeat)}},
	}
}

// waitForHeartbeat gives a slow server time. The SDK allows a heartbeat only as long as
// the pause between two, and then cancels its activity.
func waitForHeartbeat(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method == workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), heartbeatPatience)
		defer cancel()
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

func (l *Lab) dialCluster(ctx context.Context) (*Link, error) {
	s := l.Settings
	options := l.clientOptions(s.Address, s.Namespace)
	if options.ConnectionOptions.TLSDisabled = !s.TLS; s.TLS {
		var err error
		if options.ConnectionOptions.TLS, err = tlsConfig(s); err != nil {
			return nil, Wrong(err)
		}
	}
	if s.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(s.APIKey)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w", s.Address, err)
	}
	_, err = c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: s.Namespace})
	if serviceerror.ToStatus(err).Code() == codes.NotFound {
		c.Close()
		return nil, l.missingNamespace()
	}
	return &Link{Client: c, Namespace: s.Namespace, Endpoint: Endpoint{Address: s.Address, UI: s.UIURL}}, nil
}

func (l *Lab) missingNamespace() error {
	return Wrong(fmt.Errorf("the server at %s has no namespace %q; create it, or choose another with --namespace", l.Settings.Address, l.Settings.Namespace))
}

func tlsConfig(s config.Settings) (*tls.Config, error) {
	settings := &tls.Config{ServerName: s.TLSServerName, MinVersion: tls.VersionTLS12}
	if s.TLSCA != "" {
		authorities, err := os.ReadFile(s.TLSCA)
		if err != nil {
			return nil, fmt.Errorf("tls-ca: %w", err)
		}
		if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("tls-ca: %s holds no PEM certificate", s.TLSCA)
		}
	}
	if s.TLSCert != "" {
		pair, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("tls-cert %s with tls-key %s: %w", s.TLSCert, s.TLSKey, err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}
