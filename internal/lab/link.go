package lab

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/wattflow/wattflow/internal/disk"
)

const (
	pollEvery = 200 * time.Millisecond
	// Whoever holds serverLock runs the embedded server, and takes readyLock once
	// the endpoint file is its own.
	serverLock = "server"
	readyLock  = "server-ready"
)

// ServerOptions configure the embedded server.
type ServerOptions struct {
	Folder           string
	Port, UIPort     int // preferred; a free one is taken otherwise
	Namespace        string
	SearchAttributes []string // of type keyword
	Log              io.Writer
}

// Server is a running embedded server.
type Server interface {
	Endpoint() Endpoint
	Stop() error
}

// Endpoint is where a server listens.
type Endpoint struct {
	Address string `json:"address"`
	UI      string `json:"ui"`
	// Life differs from one start of the embedded server to the next.
	Life string `json:"life"`
}

// Link is a connection to a server.
type Link struct {
	Client    client.Client
	Namespace string
	Endpoint  Endpoint

	closers []func() error // of the embedded server, when this process runs it
}

// URL returns a workflow's page in the Web UI, or nothing if that is not known.
func (k *Link) URL(id string) string {
	if k.Endpoint.UI == "" {
		return ""
	}
	return fmt.Sprintf("%s/namespaces/%s/workflows/%s", strings.TrimRight(k.Endpoint.UI, "/"), url.PathEscape(k.Namespace), url.PathEscape(id))
}

func (k *Link) close() (err error) {
	if k.Client != nil {
		k.Client.Close()
	}
	for _, closer := range slices.Backward(k.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

var errServerLost = errors.New("the process that ran the embedded server has ended")

// WithServer calls use with a link to the server at --address, or else to the
// state folder's embedded server, which it starts unless another process has. If
// that process ends, use is cancelled and called again with a new link.
func (l *Lab) WithServer(ctx context.Context, use func(context.Context, *Link) error) error {
	for {
		link, err := l.connect(ctx)
		if err != nil {
			return err
		}
		linked, cancel := context.WithCancelCause(ctx)
		if l.embedded() {
			go l.monitor(linked, link, cancel)
		}
		if err = use(linked, link); err != nil && linked.Err() != nil {
			err = context.Cause(linked)
		} else if err != nil && l.embedded() && l.lost(link) {
			err = errServerLost
		} else if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing && !l.embedded() {
			err = l.missingNamespace() // the check at dialling may have been refused or cut off
		}
		cancel(nil)
		if closeErr := link.close(); closeErr != nil {
			l.Logger.Warn("stopping the embedded server", "error", closeErr)
		}
		if !errors.Is(err, errServerLost) {
			return err
		}
		l.Say("%v; taking over", err)
	}
}

func (l *Lab) connect(ctx context.Context) (*Link, error) {
	if !l.embedded() {
		return l.dialCluster(ctx)
	}
	for {
		link, err := l.hostOrJoin()
		if err != nil {
			return nil, err
		}
		if link != nil {
			link.Client, err = client.DialContext(ctx, l.clientOptions(link.Endpoint.Address, link.Namespace))
			if err == nil {
				return link, nil
			}
			if !l.lost(link) {
				return nil, errors.Join(fmt.Errorf("cannot reach the embedded server at %s: %w", link.Endpoint.Address, err), link.close())
			}
		}
		if err := pause(ctx, pollEvery/4); err != nil {
			return nil, err
		}
	}
}

// hostOrJoin returns nil while another process is starting or stopping the server.
func (l *Lab) hostOrJoin() (*Link, error) {
	link, lock := &Link{Namespace: embeddedNamespace}, l.lock(serverLock)
	mine, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the state folder: %w", err)
	}
	if !mine {
		var ready bool
		if link.Endpoint, ready = l.readyEndpoint(); !ready {
			return nil, nil
		}
		return link, nil
	}
	link.closers = append(link.closers, lock.Close)
	if err := l.host(link); err != nil {
		return nil, errors.Join(err, link.close())
	}
	return link, nil
}

func (l *Lab) serverFolder() string { return filepath.Join(l.Settings.Home, "temporal") }
func (l *Lab) endpointFile() string { return filepath.Join(l.Settings.Home, "server.json") }

func (l *Lab) host(link *Link) error {
	folder := l.serverFolder()
	if err := errors.Join(os.MkdirAll(folder, 0o700), l.checkSpace()); err != nil {
		return err
	}
	server, err := l.StartServer(ServerOptions{
		Folder: folder, Port: l.Settings.Port, UIPort: l.Settings.UIPort, Namespace: embeddedNamespace,
		SearchAttributes: []string{studyAttribute.GetName(), nameAttribute.GetName()}, Log: l.Log,
	})
	if err != nil {
		return fmt.Errorf("cannot start the embedded Temporal server: %w\nif its database is damaged, delete %s: that loses the workflows' histories, and no stored stage or result", err, folder)
	}
	ready := l.lock(readyLock)
	link.closers = append(link.closers, server.Stop, ready.Close)
	link.Endpoint = server.Endpoint()
	link.Endpoint.Life = rand.Text()
	published, _ := json.Marshal(link.Endpoint)
	if err := disk.Replace(l.endpointFile(), folder, bytes.NewReader(published)); err != nil {
		return err
	}
	return ready.Lock()
}

func (l *Lab) readyEndpoint() (endpoint Endpoint, ready bool) {
	if !l.held(readyLock) {
		return endpoint, false
	}
	published, err := os.ReadFile(l.endpointFile())
	return endpoint, err == nil && json.Unmarshal(published, &endpoint) == nil
}

func (l *Lab) lost(link *Link) bool {
	if link.closers != nil {
		return false
	}
	endpoint, ready := l.readyEndpoint()
	return !ready || endpoint != link.Endpoint
}

// monitor cancels the use of an embedded server that has gone, or that cannot
// write: on a full disk the server retries for ever and says nothing.
func (l *Lab) monitor(ctx context.Context, link *Link, cancel context.CancelCauseFunc) {
	const ticksPerSpaceCheck = 10
	for tick := 1; pause(ctx, pollEvery) == nil; tick++ {
		if l.lost(link) {
			cancel(errServerLost)
			link.Client.Close() // or stopping the worker would wait on its calls
		} else if tick%ticksPerSpaceCheck == 0 {
			if err := l.checkSpace(); err != nil {
				cancel(err)
			}
		}
	}
}

func (l *Lab) checkSpace() error {
	const needed = 1 << 20
	probe := filepath.Join(l.Settings.Home, "space.probe")
	err := os.WriteFile(probe, make([]byte, needed), 0o600)
	_ = os.Remove(probe) // the next probe writes over it
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk of the state folder %s is full (%w); free some space, for instance with `starter prune`, and the same command continues",
			l.Settings.Home, errors.Unwrap(err))
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
