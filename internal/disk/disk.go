// Package disk writes files so that a crash leaves them whole or not at all.
package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// TemporaryPrefix begins the name of a file that Replace has not yet moved into place.
const TemporaryPrefix = "partial-"

// Replace writes content to a file in the scratch folder, which must be on the
// same file system, and moves that to path once it is on the disk.
func Replace(path, scratch string, content io.Reader) error {
	temporary := filepath.Join(scratch, TemporaryPrefix+rand.Text())
	err := Create(temporary, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
	if err == nil {
		err = Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // the first error is the one to report
		return err
	}
	SyncFolder(filepath.Dir(path))
	return nil
}

// Create makes a new file, and returns once what write wrote is on the disk.
func Create(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// SyncFolder makes a rename last through a power cut, where the system can.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync() // Windows cannot
		_ = folder.Close()
	}
}
