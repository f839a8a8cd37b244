package lab

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/wattflow/wattflow/internal/base/disk"
)

// Whoever holds serverLock runs the embedded server, and takes readyLock once
// the endpoint file is its own.
const (
	serverLock = "server"
	readyLock  = "server-ready"
	hostRole   = "runs the embedded server"
)

// ServerOptions configure the embedded server.
type ServerOptions struct {
	Folder           string
	Port, UIPort     int // preferred; a free one is taken otherwise
	Namespace        string
	SearchAttributes []string // of type keyword
	Log              io.Writer
	// KeyFile is the certificate and key that every gRPC port demands. Only the tests'
	// stand-in for a cluster goes without.
	KeyFile string
	UIToken string
}

// Server is a running embedded server.
type Server interface {
	Endpoint() Endpoint
	Stop() error
}

// hostOrJoin returns nil while another process is starting or stopping the server.
func (l *Lab) hostOrJoin() (*Link, error) {
	link, lock := &Link{Namespace: embeddedNamespace}, l.lock(serverLock)
	mine, err := take(lock)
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
	// A state folder that was copied or unpacked may have lost its modes.
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.Chmod(folder, 0o700), l.checkSpace()); err != nil {
		return err
	}
	if err := l.ensureOwnerKey(); err != nil {
		return err
	}
	life := rand.Text()
	token, err := l.uiToken(life)
	if err != nil {
		return err
	}
	server, err := l.StartServer(ServerOptions{
		Folder: folder, Port: l.Settings.Port, UIPort: l.Settings.UIPort, Namespace: embeddedNamespace,
		SearchAttributes: []string{studyAttribute.GetName(), nameAttribute.GetName()}, Log: l.Log,
		KeyFile: l.ownerKeyFile(), UIToken: token,
	})
	if err != nil {
		if full := l.checkRoom(roomToWork); full != nil {
			return fmt.Errorf("cannot start the embedded Temporal server: %w\n%w", err, full)
		}
		return fmt.Errorf("cannot start the embedded Temporal server: %w\nif its database is damaged, delete %s: that loses the workflows' histories, and no stored stage or result", err, folder)
	}
	ready := l.lock(readyLock)
	link.closers = append(link.closers, server.Stop, ready.Close)
	link.Endpoint = server.Endpoint()
	link.Endpoint.Life = life
	published, _ := json.Marshal(link.Endpoint)
	if err := errors.Join(disk.Replace(l.endpointFile(), folder, bytes.NewReader(published)), l.writeClientProfile(link.Endpoint.Address)); err != nil {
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
	if link.hosted() {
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
			if err := errors.Join(l.checkSpace(), l.outwait(ctx, serverLock, hostRole, longSuspension)); err != nil {
				cancel(err)
			}
		}
	}
}

func (l *Lab) checkSpace() error { return l.checkRoom(1 << 20) }

func (l *Lab) checkRoom(size int) error {
	if err := disk.CheckRoom(l.Settings.Home, size); err != nil {
		return fmt.Errorf("the disk of the state folder %s is full (%w); free some space, for instance with `starter prune --all`, and the same command continues",
			l.Settings.Home, err)
	}
	return nil
}
