package milp

import "syscall"

// dieWithParent has the kernel kill a solver whose worker was killed. A process
// group of its own keeps a terminal's Ctrl-C from looking like a solver's crash.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
