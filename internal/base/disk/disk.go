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
	err := replace(path, scratch, content, (*os.File).Sync)
	if err == nil {
		SyncFolder(filepath.Dir(path))
	}
	return err
}

// ReplaceLazily is Replace with no wait for the disk, unless that falls behind. The
// file outlasts any crash of the process, but a power cut soon after may lose or damage it.
func ReplaceLazily(path, scratch string, content io.Reader) error {
	if err := replace(path, scratch, content, func(*os.File) error { return nil }); err != nil {
		return err
	}
	// Left to itself, the system would write gigabytes at once, and stall every other writer.
	syncing <- struct{}{}
	go func() {
		defer func() { <-syncing }()
		if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			_ = errors.Join(file.Sync(), file.Close()) // the caller's checksum finds any damage
		}
	}()
	return nil
}

// syncing has an item for each file that is still on its way to the disk.
var syncing = make(chan struct{}, 4)

func replace(path, scratch string, content io.Reader, finish func(*os.File) error) error {
	temporary := filepath.Join(scratch, TemporaryPrefix+rand.Text())
	err := create(temporary, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}, finish)
	if err == nil {
		err = Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // the first error is the one to report
	}
	return err
}

// Create makes a new file, and returns once what write wrote is on the disk.
func Create(path string, write func(io.Writer) error) error {
	return create(path, write, (*os.File).Sync)
}

func create(path string, write func(io.Writer) error, finish func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = finish(file)
	}
	return errors.Join(err, file.Close())
}

// CheckRoom returns an error, for which IsFull is true, if a folder cannot take a file
// of some size. It writes one, since a quota does not show in a disk's free space.
func CheckRoom(folder string, size int) error {
	probe := filepath.Join(folder, "space.probe")
	err := os.WriteFile(probe, make([]byte, size), 0o600)
	_ = os.Remove(probe) // the next probe writes over it
	if IsFull(err) {
		return errors.Unwrap(err)
	}
	return nil
}

// SyncFolder makes a rename last through a power cut, where the system can.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync() // Windows cannot
		_ = folder.Close()
	}
}
