//go:build !linux

package child

import "syscall"

// dieWithParent has no help from the kernel here.
func dieWithParent(*syscall.SysProcAttr) {}
