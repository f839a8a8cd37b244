package e2e

import (
	"fmt"
	"syscall"
	"testing"
)

func TestASuspendedOwnerIsNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.writeGated()
	serve := s.start("serve")
	serve.await("Web UI")
	carrier := s.start("run", "gated.yaml")
	s.awaitGate()
	watch := s.start("watch", "gated")
	watch.await("schedule")

	carrier.signal(syscall.SIGSTOP)
	watch.await(fmt.Sprintf("process %d, which carries gated-.*, is suspended", carrier.cmd.Process.Pid))
	carrier.signal(syscall.SIGCONT)

	serve.signal(syscall.SIGSTOP)
	named := fmt.Sprintf("process %d, which runs the embedded server, is suspended", serve.cmd.Process.Pid)
	carrier.await(named)
	s.run(1, "list").says(named)
	serve.signal(syscall.SIGCONT)
	s.openGate()
	carrier.wait(0)
}
