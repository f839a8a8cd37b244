// Package steer runs a policy of the cluster study on a real Slurm, one cycle at a time. It
// knows nothing of Temporal.
//
// A controller keeps all that it knows in a folder of the state folder:
//
//	order.json     what `starter steer run` was last given
//	mode.json      whether it should run, pause or stop
//	state.json     the ledger of deferred jobs, the policy's state and the forecasts in force
//	outcome.json   the last cycle
//	journal/       decisions, forecasts and measured values, appended to a file for each month
//	models/        the trained forecasting models
//
// So only a process that can read that state folder carries the controller.
package steer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/wattflow/wattflow/internal/base/disk"
)

// format is the version of the files in a controller's folder.
const format = 1

const (
	orderFile   = "order.json"
	modeFile    = "mode.json"
	stateFile   = "state.json"
	outcomeFile = "outcome.json"
)

func root(home string) string { return filepath.Join(home, "steering") }

// Names returns the names of a state folder's controllers.
func Names(home string) []string {
	entries, _ := os.ReadDir(root(home)) // there may be none yet
	var names []string
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(root(home), entry.Name(), orderFile)); err == nil {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Folder returns the folder that holds all that the controller has stored.
func (c *Controller) Folder() string { return filepath.Join(root(c.Home), c.Name) }

func (c *Controller) path(name ...string) string {
	return filepath.Join(c.Folder(), filepath.Join(name...))
}

// versioned is the form of every JSON file in the folder.
type versioned[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

// errDamaged marks a file that is there, and cannot be read as what it should be.
var errDamaged = errors.New("is damaged")

// read leaves *value as it is if there is no such file.
func read(path string, value any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	file := versioned[any]{Value: value}
	err = json.Unmarshal(data, &file)
	if file.Format > format {
		return fmt.Errorf("%s is in format %d, and this wattflow reads up to format %d; upgrade wattflow", path, file.Format, format)
	} else if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return fmt.Errorf("%s %w: %w", path, errDamaged, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// write returns once the file is on the disk.
func (c *Controller) write(path string, value any) error {
	data, err := json.Marshal(versioned[any]{format, value})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return disk.Replace(path, c.Folder(), bytes.NewReader(data))
}

// lockPatience outlasts a cycle whose Slurm commands all time out.
const lockPatience = 2 * time.Minute

// lock keeps other processes from changing the state, until unlock is called.
func (c *Controller) lock(ctx context.Context) (unlock func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(c.path("cycle.lock"))
	if _, err := lock.TryLockContext(waiting, 20*time.Millisecond); err != nil {
		if ctx.Err() == nil && waiting.Err() != nil {
			err = fmt.Errorf("another process has been in a cycle of %s for %s; if it is suspended, continue it or end it", c.Name, lockPatience)
		}
		return nil, err
	}
	c.removeLeftovers()
	return func() { _ = lock.Close() }, nil // exiting frees it too
}

// removeLeftovers removes what kills have left of files that were being written.
func (c *Controller) removeLeftovers() {
	entries, _ := os.ReadDir(c.Folder()) // a later cycle tries again
	for _, entry := range entries {
		partial, _ := filepath.Match(disk.TemporaryPrefix+"*", entry.Name())
		if info, err := entry.Info(); partial && err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(c.path(entry.Name()))
		}
	}
}
