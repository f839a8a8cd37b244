package child

import (
	"os/exec"
	"syscall"
)

// Bind gives a command, before it starts, a process group of its own, so that
// Ctrl-C does not reach it as a crash.
func Bind(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Kill ends a started command.
func Kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // it may have ended already
}
