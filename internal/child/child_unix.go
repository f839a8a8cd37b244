//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// Bind gives a command, before it starts, a process group of its own, so that
// Ctrl-C does not reach it as a crash. On Linux it also dies with this process.
func Bind(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

func killer(leader *os.Process) func() {
	group := -leader.Pid
	return func() { _ = syscall.Kill(group, syscall.SIGKILL) } // they may have ended already
}
