//go:build !linux

package milp

import "syscall"

// dieWithParent has no help from the kernel here. A solver whose worker was
// killed ends at its next line of log, on the broken pipe, or at its node limit.
func dieWithParent() *syscall.SysProcAttr { return nil }
