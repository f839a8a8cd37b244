package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/procfs"
)

// lock returns a named lock of the state folder. The system frees it when its
// holder dies, however that happens.
func (l *Lab) lock(name string) *flock.Flock {
	folder := filepath.Join(l.Settings.Home, "locks")
	_ = os.MkdirAll(folder, 0o700) // taking the lock reports the error
	return flock.New(filepath.Join(folder, name+".lock"))
}

// held reports whether some process, this one included, holds a lock.
func (l *Lab) held(name string) bool {
	probe := l.lock(name)
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// take takes a lock if it is free, and writes this process's ID into it.
func take(lock *flock.Flock) (bool, error) {
	taken, err := lock.TryLock()
	if taken {
		_ = os.WriteFile(lock.Path(), []byte(strconv.Itoa(os.Getpid())), 0o600) // only messages need it
	}
	return taken, err
}

// holder returns the ID of the process that last took a lock, or 0.
func (l *Lab) holder(name string) int {
	written, _ := os.ReadFile(l.lock(name).Path())
	pid, _ := strconv.Atoi(string(written))
	return pid
}

// suspension returns an error that names a lock's holder if that is suspended, as
// after Ctrl-Z. Only Linux can tell.
func (l *Lab) suspension(name, role string) error {
	pid := l.holder(name)
	process, err := procfs.NewProc(pid)
	if err != nil {
		return nil
	}
	if stat, err := process.Stat(); err != nil || stat.State != "T" || !l.held(name) {
		return nil
	}
	return fmt.Errorf("process %d, which %s, is suspended; continue it with `fg` or `kill -CONT %[1]d`, or end it with `kill -KILL %[1]d`", pid, role)
}

// outwait returns once a lock's holder is not suspended, or else with the error that names it.
func (l *Lab) outwait(ctx context.Context, name, role string, patience time.Duration) error {
	suspended := l.suspension(name, role)
	if suspended != nil && patience > briefSuspension {
		l.Say("%v; waiting for that", suspended)
	}
	for began := time.Now(); suspended != nil && time.Since(began) < patience; suspended = l.suspension(name, role) {
		if err := pause(ctx, pollEvery); err != nil {
			return err
		}
	}
	return suspended
}

// A command that is only beginning gives up on a suspended process soon. One that is
// following a run says so, and waits as long as it would for a cluster's restart.
const (
	briefSuspension = 2 * time.Second
	longSuspension  = 5 * time.Minute
)
