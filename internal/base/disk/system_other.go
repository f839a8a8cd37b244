//go:build !windows

package disk

import (
	"errors"
	"os"
	"syscall"
)

// IsFull reports whether a write failed for want of space.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// Rename is os.Rename.
func Rename(from, to string) error { return os.Rename(from, to) }
