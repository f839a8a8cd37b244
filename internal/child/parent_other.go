//go:build unix && !linux

package child

import "syscall"

// dieWithParent has no help from the kernel here. A program whose worker was
// killed ends when it next reads or writes, on the broken pipe.
func dieWithParent(*syscall.SysProcAttr) {}
