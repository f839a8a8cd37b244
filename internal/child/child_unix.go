//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// Bind gives a command, before it starts, a process group of its own: Ctrl-C
// then does not reach it as a crash, and Kill reaches its children. On Linux it
// also dies with this process.
func Bind(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

// Kill ends a started command and its children.
func Kill(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // they may have ended already
}
