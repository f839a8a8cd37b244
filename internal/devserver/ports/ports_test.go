package ports

import (
	"net"
	"testing"
)

func mustTake(t *testing.T, port int) Claim {
	t.Helper()
	claim, err := Take("127.0.0.1", port)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(claim.Release)
	return claim
}

func TestAPortIsNeverGivenTwice(t *testing.T) {
	first := mustTake(t, 0)
	if mustTake(t, first.Port).Port == first.Port {
		t.Error("a port was given again before its server listened")
	}
	server, err := net.Listen("tcp", first.Address)
	if err != nil {
		t.Fatalf("the claim keeps its own server out: %v", err)
	}
	defer server.Close()
	first.Release()
	if mustTake(t, first.Port).Port == first.Port {
		t.Error("a port was given on which a server listens")
	}
}
