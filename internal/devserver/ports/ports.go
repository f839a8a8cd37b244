// Package ports chooses loopback ports for servers that may start at the same moment.
package ports

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

// Claim is a TCP port that was free, and that no other Claim gets, in any process.
// It holds the UDP port of the same number, which leaves the TCP port to a server
// that must bind it itself.
type Claim struct {
	Port    int
	Address string

	held net.PacketConn
}

// Take claims the preferred port, or else a free one. It does not leave the choice
// to the system, whose ports also go to outgoing connections, which heed no claim.
func Take(host string, port int) (claim Claim, err error) {
	const first, count, tries = 20000, 12000, 100
	for range tries {
		if port != 0 {
			if claim, err = take(host, port); err == nil {
				break
			}
		}
		port = first + rand.IntN(count)
	}
	return claim, err
}

func take(host string, port int) (Claim, error) {
	address := net.JoinHostPort(host, strconv.Itoa(port))
	held, err := net.ListenPacket("udp", address)
	if err != nil {
		return Claim{}, err
	}
	probe, err := net.Listen("tcp", address)
	if err == nil {
		err = probe.Close()
	}
	if err != nil {
		return Claim{}, errors.Join(err, held.Close())
	}
	return Claim{port, address, held}, nil
}

// Release ends the claim, which is needless once the server listens.
func (c Claim) Release() { _ = c.held.Close() }
