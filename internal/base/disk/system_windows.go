package disk

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// IsFull reports whether a write failed for want of space.
func IsFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

// Rename is os.Rename, tried for two seconds: Windows refuses while a reader, such as
// another process of ours or a virus scanner, has either file open.
func Rename(from, to string) error {
	for wait := time.Millisecond; ; wait *= 2 {
		err := os.Rename(from, to)
		if wait > 2*time.Second || !errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return err
		}
		time.Sleep(wait)
	}
}
