package child

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// lockName is the file beside a temporary folder that its owner keeps locked.
const lockName = "lock"

// TempFolder makes an empty folder, named after its purpose. The returned function
// removes it. If this process is killed first, its janitor does; and if both are,
// the next process on this machine that makes one.
func TempFolder(purpose string) (path string, remove func(), err error) {
	sweepOnce()
	outer, err := os.MkdirTemp("", folderPrefix())
	if err == nil {
		outer, err = filepath.Abs(outer)
	}
	if err != nil {
		return "", nil, err
	}
	release := janitor.entrust(leftover{Folder: outer})
	lock := flock.New(filepath.Join(outer, lockName))
	_, _ = lock.TryLock() // where there are no locks, a sweep cannot take it either
	remove = sync.OnceFunc(func() {
		_ = lock.Close() // exiting frees it too
		// Windows refuses while a killed program is still ending; then the janitor keeps it.
		if removeAll(outer) == nil {
			release()
		}
	})
	path = filepath.Join(outer, purpose)
	if err := os.Mkdir(path, 0o700); err != nil {
		remove()
		return "", nil, err
	}
	return path, remove, nil
}

// folderPrefix tells machines apart, since they may share a folder without sharing its locks.
var folderPrefix = sync.OnceValue(func() string {
	host, _ := os.Hostname() // without a name, the locks still tell
	return fmt.Sprintf("wattflow-%08x-", crc32.ChecksumIEEE([]byte(host)))
})

var sweepOnce = sync.OnceFunc(sweep)

// sweep removes the temporary folders whose owners have died.
func sweep() {
	// A younger lock file may be one that its owner is about to lock.
	const youngest = 10 * time.Second
	entries, _ := os.ReadDir(os.TempDir()) // making a folder there reports the error
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix()) {
			continue
		}
		outer := filepath.Join(os.TempDir(), entry.Name())
		lock := flock.New(filepath.Join(outer, lockName), flock.SetFlag(os.O_RDWR))
		if info, err := os.Lstat(lock.Path()); err != nil || !info.Mode().IsRegular() || time.Since(info.ModTime()) < youngest {
			continue
		}
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = errors.Join(lock.Close(), removeAll(outer)) // only tidying
		}
	}
}

// removeAll also removes the folders that a program has made read-only.
func removeAll(path string) error {
	err := os.RemoveAll(path)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700) // removing it reports the error
		}
		return nil
	})
	return errors.Join(root.Close(), os.RemoveAll(path))
}
