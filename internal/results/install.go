package results

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/base/disk"
)

// An install fills fillingFolder, writes movesFile, and renames the former to
// incomingFolder. A kill before that rename has changed nothing, and the next
// claim finishes what a kill after it left undone. Once the earlier results are
// out, movesFile becomes movedFile.
const (
	fillingFolder  = "filling"
	incomingFolder = "incoming"
	movesFile      = "moves.json"
	movedFile      = "moved.json"
)

// moves says what becomes of the earlier results.
type moves struct {
	// Outgoing files go to the folder KeepIn or, if there is none, are deleted.
	Outgoing []string `json:"outgoing"`
	KeepIn   string   `json:"keep_in"`
}

// Install has fill write an experiment's results to the side, as Parquet, and moves them
// into out with their tables in a format. The folder itself stays, with the user's other
// files. If earlier results there would lose anything, they are kept, and it says where.
func Install(ctx context.Context, out, id, format string, say Say, fill func(folder string) error) error {
	d, err := newDestination(out, say)
	if err != nil {
		return err
	}
	release, err := d.claim(ctx, id)
	if err != nil {
		return err
	}
	defer release()
	return d.guarded(ctx, func() error {
		if err := d.finishMoving(); err != nil {
			return err
		}
		if err := d.prepare(format, fill); err != nil {
			return errors.Join(err, os.RemoveAll(d.work(fillingFolder)))
		}
		return d.finishMoving()
	})
}

// prepare does all that comes before the first change to the earlier results.
func (d *destination) prepare(format string, fill func(folder string) error) error {
	side := d.work(fillingFolder)
	if err := errors.Join(os.RemoveAll(side), os.Mkdir(side, 0o777)); err != nil {
		return err
	}
	if err := fill(side); err != nil {
		return err
	}
	manifest, err := ReadManifest(side)
	if err != nil {
		return err
	}
	earlier, err := d.inspect()
	if err != nil {
		return err
	}
	if err := earlier.checkReplacement(manifest); err != nil {
		return err
	}
	if err := Convert(side, append(earlier.formatsOf(manifest.ID), format)...); err != nil {
		return err
	}
	planned, err := earlier.listMoves(side, manifest)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(planned)
	if err := errors.Join(dateManifest(side), disk.Replace(d.work(movesFile), d.work(""), bytes.NewReader(encoded))); err != nil {
		return err
	}
	return disk.Rename(side, d.work(incomingFolder))
}

// dateManifest gives the manifest the time of the newest file, so that any newer one was edited.
func dateManifest(folder string) error {
	entries, err := os.ReadDir(folder)
	var newest time.Time
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
	}
	_ = os.Chtimes(filepath.Join(folder, ManifestFile), time.Time{}, newest) // otherwise more is kept than need be
	return err
}

// finishMoving moves the earlier results out and the incoming ones in, from wherever
// that has got to. The manifest is the first to go and the last to come.
func (d *destination) finishMoving() error {
	incoming := d.work(incomingFolder)
	names, err := namesIn(incoming)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if exists(d.work(movesFile)) {
		if err := d.moveOut(); err != nil {
			return err
		}
	}
	if done, err := d.readMoves(movedFile); err == nil && done.KeepIn != "" {
		d.say("the results that were in the folder are kept in %s", d.keptFolder(done))
	}
	for _, name := range slices.Backward(manifestFirst(names)) {
		if err := disk.Rename(filepath.Join(incoming, name), filepath.Join(d.path, name)); err != nil {
			return err
		}
	}
	disk.SyncFolder(d.path)
	return os.Remove(incoming)
}

func (d *destination) readMoves(name string) (planned moves, err error) {
	encoded, err := os.ReadFile(d.work(name))
	if err := errors.Join(err, json.Unmarshal(encoded, &planned)); err != nil {
		return planned, fmt.Errorf("reading %s: %w", d.work(name), err)
	}
	return planned, nil
}

func (d *destination) keptFolder(planned moves) string {
	return filepath.Join(d.path, ReplacedFolder, filepath.Base(planned.KeepIn))
}

func (d *destination) moveOut() error {
	planned, err := d.readMoves(movesFile)
	if err != nil {
		return err
	}
	kept := d.keptFolder(planned)
	if planned.KeepIn != "" {
		if err := os.MkdirAll(kept, 0o777); err != nil {
			return err
		}
	}
	for _, name := range planned.Outgoing {
		path := filepath.Join(d.path, name)
		switch {
		case name != filepath.Base(name) || !filepath.IsLocal(name) || name == ".":
			err = fmt.Errorf("%s names the file %q, which is not in the folder", d.work(movesFile), name)
		case planned.KeepIn == "":
			err = os.RemoveAll(path)
		case exists(path):
			err = disk.Rename(path, filepath.Join(kept, name))
		}
		if err != nil {
			return err
		}
	}
	disk.SyncFolder(kept)
	defer disk.SyncFolder(d.work(""))
	return disk.Rename(d.work(movesFile), d.work(movedFile))
}

func namesIn(folder string) (names []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func manifestFirst(names []string) []string {
	if i := slices.Index(names, ManifestFile); i > 0 {
		return slices.Concat(names[i:i+1], names[:i], names[i+1:])
	}
	return names
}
