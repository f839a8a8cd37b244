package lab

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

const pollEvery = 200 * time.Millisecond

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

	token   string         // of the embedded server's Web UI
	closers []func() error // of the embedded server, when this process runs it
}

// TokenParameter is the query parameter in which a link gives the Web UI its token.
const TokenParameter = "token"

// UI returns the link that opens the Web UI.
func (k *Link) UI() string { return k.page("/") }

// url returns a workflow's page in the Web UI, or nothing if that is not known.
func (k *Link) url(id string) string {
	return k.page(fmt.Sprintf("/namespaces/%s/workflows/%s", url.PathEscape(k.Namespace), url.PathEscape(id)))
}

func (k *Link) page(path string) string {
	if k.Endpoint.UI == "" {
		return ""
	}
	if k.token != "" {
		path += "?" + TokenParameter + "=" + k.token
	}
	return strings.TrimRight(k.Endpoint.UI, "/") + path
}

// hosted reports whether this process runs the server.
func (k *Link) hosted() bool { return k.closers != nil }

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

// withServer calls use with a link to the server at --address, or else to the
// state folder's embedded server, which it starts unless another process has. If
// that process ends, use is cancelled and called again with a new link.
func (l *Lab) withServer(ctx context.Context, use func(context.Context, *Link) error) error {
	for takingOver := false; ; takingOver = true {
		link, err := l.connect(ctx)
		if err != nil {
			return err
		}
		if takingOver {
			l.Say("%v; taking over, with the Web UI at %s", errServerLost, link.UI())
		}
		linked, cancel := context.WithCancelCause(ctx)
		if l.embedded() {
			go l.monitor(linked, link, cancel)
		}
		if err = use(linked, link); err != nil && linked.Err() != nil {
			err = context.Cause(linked)
		} else if err != nil && l.embedded() && l.lost(link) {
			err = errServerLost
		} else if suspended := l.suspension(serverLock, hostRole); err != nil && l.embedded() && suspended != nil {
			err = suspended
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
	}
}

func (l *Lab) connect(ctx context.Context) (*Link, error) {
	if !l.embedded() {
		return l.dialCluster(ctx)
	}
	for {
		if err := l.outwait(ctx, serverLock, hostRole, briefSuspension); err != nil {
			return nil, err
		}
		link, err := l.hostOrJoin()
		if err != nil {
			return nil, err
		}
		if link != nil {
			if err = l.dialAsOwner(ctx, link); err == nil {
				return link, nil
			}
			if !l.lost(link) {
				return nil, errors.Join(err, link.close())
			}
		}
		if err := pause(ctx, pollEvery/4); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
