package results

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// All that an install needs while it is under way lies in workFolder, inside the
// results folder: only there is it sure of the same file system and the same
// privacy, and of being seen from every state folder.
const (
	workFolder  = ".wattflow-partial"
	guardFile   = "lock"
	claimPrefix = "claim-"
)

// Refusal says that a folder is not to be written to.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// Say tells the user something, in one sentence.
type Say func(format string, args ...any)

// destination is a folder that results go to.
type destination struct {
	path    string
	say     Say
	created []string // the folders that had to be made for it, the innermost first
}

func newDestination(out string, say Say) (*destination, error) {
	path, err := filepath.Abs(out)
	d := &destination{path: path, say: say}
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		d.created = append(d.created, path)
	}
	return d, err
}

func (d *destination) work(name string) string { return filepath.Join(d.path, workFolder, name) }

// Claim reserves a folder for an experiment's results, until release is called or
// the process ends. The folder must be new, empty or a results folder, and not be
// reserved for another experiment. With no ID, Claim only checks the former.
func Claim(ctx context.Context, out, id string, say Say) (release func(), err error) {
	d, err := newDestination(out, say)
	if err != nil {
		return nil, err
	}
	return d.claim(ctx, id)
}

func (d *destination) claim(ctx context.Context, id string) (release func(), err error) {
	claim := newLock(d.work(claimPrefix + id))
	release = func() {
		_ = claim.Close() // exiting frees it too
		d.tidy()
	}
	err = d.guarded(ctx, func() error {
		if err := d.finishMoving(); err != nil {
			return err
		}
		if _, err := d.inspect(); err != nil || id == "" {
			return err
		}
		for _, other := range d.claimants() {
			if other != id {
				return refuse("a run of %s is about to write its results to %s; choose another folder with --out", other, d.path)
			}
		}
		if _, err := claim.TryRLock(); !lacksLocks(err) {
			return err
		}
		return nil
	})
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// newLock opens its file for writing, without which NFS refuses an exclusive lock.
func newLock(path string) *flock.Flock {
	return flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
}

// lacksLocks reports a file system without locks, as some clusters have. Results may still go there.
func lacksLocks(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK)
}

// claimants returns the experiments for which a living process has reserved the folder.
func (d *destination) claimants() (ids []string) {
	entries, _ := os.ReadDir(d.work("")) // the guard's lock has shown that it can be read
	for _, entry := range entries {
		if id, isClaim := strings.CutPrefix(entry.Name(), claimPrefix); isClaim {
			probe := newLock(d.work(entry.Name()))
			if free, err := probe.TryLock(); err == nil && !free {
				ids = append(ids, id)
			}
			_ = probe.Close() // exiting frees it too
		}
	}
	return ids
}

// guarded runs an action while no other process acts on the folder.
func (d *destination) guarded(ctx context.Context, action func() error) error {
	const retryEvery, longWait = 20 * time.Millisecond, 5 * time.Second
	for ctx.Err() == nil {
		// The first try may fail because another process is tidying up.
		if err := os.MkdirAll(d.work(""), 0o777); err != nil && os.MkdirAll(d.work(""), 0o777) != nil {
			return refuse("cannot write results to %s: %w", d.path, errors.Unwrap(err))
		}
		guard := newLock(d.work(guardFile))
		notice := time.AfterFunc(longWait, func() {
			d.say("waiting for another process that is writing to %s; if that is suspended, continue it or end it", d.path)
		})
		_, err := guard.TryLockContext(ctx, retryEvery)
		notice.Stop()
		if lacksLocks(err) || err == nil && stillNamed(guard) {
			return errors.Join(action(), guard.Close())
		}
		// The process before this one may have tidied the lock away.
		if err := errors.Join(err, guard.Close()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return ctx.Err()
}

func stillNamed(lock *flock.Flock) bool {
	held, heldErr := lock.Stat()
	named, namedErr := os.Stat(lock.Path())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// tidy removes the work folder unless it is still needed, and then the folders that
// were made for results that never came. What it cannot remove, a later call does.
func (d *destination) tidy() {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = d.guarded(ctx, func() error {
		if len(d.claimants()) > 0 || exists(d.work(incomingFolder)) {
			return nil
		}
		entries, err := os.ReadDir(d.work(""))
		for _, entry := range entries {
			if entry.Name() != guardFile {
				err = errors.Join(err, os.RemoveAll(d.work(entry.Name())))
			}
		}
		return errors.Join(err, os.Remove(d.work(guardFile)))
	})
	if runtime.GOOS == "windows" {
		_ = os.Remove(d.work(guardFile)) // it removes no file that is open
	}
	for _, folder := range append([]string{d.work("")}, d.created...) {
		_ = os.Remove(folder) // only if it is empty
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
