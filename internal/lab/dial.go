package lab

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	"github.com/wattflow/wattflow/config"
)

const (
	embeddedNamespace = "default"
	resourceHeader    = "temporal-resource-id"
	dialTimeout       = 15 * time.Second
	heartbeatPatience = 15 * time.Second
)

func (l *Lab) clientOptions(address, namespace string) client.Options {
	return client.Options{
		HostPort: address, Namespace: namespace, Identity: l.runner.Worker,
		Logger: log.NewStructuredLogger(l.Logger), MetricsHandler: l.Metrics,
		ConnectionOptions: client.ConnectionOptions{
			GetSystemInfoTimeout: dialTimeout,
			DialOptions:          []grpc.DialOption{grpc.WithChainUnaryInterceptor(waitForHeartbeat, escapeResourceID)},
		},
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

// escapeResourceID lets an ID have any letters. The SDK copies it into a header for routing, where gRPC takes only ASCII.
func escapeResourceID(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if headers, ok := metadata.FromOutgoingContext(ctx); ok {
		for i, id := range headers[resourceHeader] {
			headers[resourceHeader][i] = (&url.URL{Path: id}).EscapedPath()
		}
		ctx = metadata.NewOutgoingContext(ctx, headers)
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

// dialAsOwner connects a link to the state folder's embedded server.
func (l *Lab) dialAsOwner(ctx context.Context, link *Link) (err error) {
	options := l.clientOptions(link.Endpoint.Address, link.Namespace)
	if options.ConnectionOptions.TLS, err = l.ownerTLS(); err == nil {
		link.token, err = l.uiToken(link.Endpoint.Life)
	}
	if err == nil {
		link.Client, err = client.DialContext(ctx, options)
	}
	if errors.Is(err, context.DeadlineExceeded) || serviceerror.ToStatus(err).Code() == codes.DeadlineExceeded {
		return fmt.Errorf("process %d, which %s, does not answer; if it is suspended, continue it or end it", l.holder(serverLock), hostRole)
	} else if err != nil {
		return fmt.Errorf("cannot reach the embedded server at %s: %w", link.Endpoint.Address, err)
	}
	return nil
}

// ownServer returns the endpoint of the state folder's embedded server, if --address names that.
func (l *Lab) ownServer(ctx context.Context) (endpoint Endpoint, own bool, err error) {
	address := strings.Replace(l.Settings.Address, "localhost:", "127.0.0.1:", 1)
	if l.Settings.TLS || !strings.HasPrefix(address, "127.0.0.1:") {
		return endpoint, false, nil
	}
	for l.held(serverLock) {
		if endpoint, ready := l.readyEndpoint(); ready {
			return endpoint, endpoint.Address == address, nil
		}
		if err := cmp.Or(l.outwait(ctx, serverLock, hostRole, briefSuspension), pause(ctx, pollEvery/4)); err != nil {
			return endpoint, false, err
		}
	}
	return endpoint, false, nil
}

func (l *Lab) dialCluster(ctx context.Context) (*Link, error) {
	endpoint, own, err := l.ownServer(ctx)
	if err != nil {
		return nil, err
	}
	link := &Link{Namespace: l.Settings.Namespace, Endpoint: Endpoint{Address: l.Settings.Address, UI: l.Settings.UIURL}}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if own {
		link.Endpoint.UI, link.Endpoint.Life = cmp.Or(link.Endpoint.UI, endpoint.UI), endpoint.Life
		err = l.dialAsOwner(ctx, link)
	} else {
		link.Client, err = l.dialWithSettings(ctx)
	}
	if err != nil {
		return nil, err
	}
	_, err = link.Client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: link.Namespace})
	if serviceerror.ToStatus(err).Code() == codes.NotFound {
		link.Client.Close()
		return nil, l.missingNamespace()
	}
	return link, nil
}

func (l *Lab) dialWithSettings(ctx context.Context) (client.Client, error) {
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
	c, err := client.DialContext(ctx, options)
	if err != nil && !s.TLS {
		err = fmt.Errorf("%w\nif a starter runs that server, give --home its state folder, which holds the key to it", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w", s.Address, err)
	}
	return c, nil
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
