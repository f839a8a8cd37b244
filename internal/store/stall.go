package store

import (
	"context"
	"net"
	"net/http"
	"time"
)

// stallLimit is how long a transfer may make no progress. A limit on the whole transfer would cut off a large one.
var stallLimit = 2 * time.Minute

// failWhenStalled ends a request whose body stops moving. The transport's own limits cover only the headers.
func failWhenStalled(transport *http.Transport) {
	dial, limit := transport.DialContext, stallLimit
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return deadlineConn{conn, limit}, nil
	}
}

// deadlineConn moves both deadlines on every call, since the transport is already waiting to read while it uploads.
type deadlineConn struct {
	net.Conn
	limit time.Duration
}

func (c deadlineConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c deadlineConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
