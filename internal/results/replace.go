package results

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ReplacedFolder, inside a results folder, holds the results that were there before.
const ReplacedFolder = ".replaced"

// occupant is what a destination holds.
type occupant struct {
	path     string
	manifest *Manifest // nil if there are no results
	ours     []string  // the files of those results
	others   []string  // what the user has put beside them
}

func (d *destination) inspect() (occupant, error) {
	o := occupant{path: d.path}
	names, err := namesIn(d.path)
	if err != nil {
		return o, refuse("cannot write results to %s: %w", d.path, errors.Unwrap(err))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == workFolder || name == ReplacedFolder })
	if len(names) == 0 {
		return o, nil
	}
	if o.manifest, err = ReadManifest(d.path); err != nil {
		return o, refuse("will not write into %s, which holds other files (%w); choose a new or empty folder with --out", d.path, err)
	}
	listed := o.manifest.files()
	for _, name := range manifestFirst(names) {
		if slices.Contains(listed, name) {
			o.ours = append(o.ours, name)
		} else {
			o.others = append(o.others, name)
		}
	}
	return o, nil
}

// files names all that belongs to the results.
func (m *Manifest) files() []string {
	names := []string{ManifestFile, SpecFile, ReportFile}
	for _, table := range m.Tables {
		names = append(append(names, table.File), table.Copies...)
	}
	for _, output := range m.Outputs {
		names = append(names, output.File)
	}
	return names
}

// checkReplacement refuses the finished part of a run in place of anything but a smaller part of it.
func (o occupant) checkReplacement(incoming *Manifest) error {
	if o.manifest == nil || incoming.Finished == incoming.Trials || o.manifest.ID == incoming.ID && o.manifest.Finished <= incoming.Finished {
		return nil
	}
	return refuse("%s holds %d finished trials of %s, and only %d of the %d trials of %s are finished now; choose another folder with --out",
		o.path, o.manifest.Finished, o.manifest.ID, incoming.Finished, incoming.Trials, incoming.ID)
}

// formatsOf returns the formats in which the folder has an experiment's tables.
func (o occupant) formatsOf(id string) (formats []string) {
	if o.manifest == nil || o.manifest.ID != id {
		return nil
	}
	for _, name := range o.ours {
		formats = append(formats, strings.TrimPrefix(filepath.Ext(name), "."))
	}
	return slices.DeleteFunc(formats, func(format string) bool { return !slices.Contains(Formats, format) })
}

// listMoves decides what becomes of the earlier results, to make room for those in side.
func (o occupant) listMoves(side string, incoming *Manifest) (moves, error) {
	names, err := namesIn(side)
	if err != nil || o.manifest == nil {
		return moves{}, err
	}
	for _, name := range names {
		if slices.Contains(o.others, name) {
			return moves{}, refuse("will not replace %s, which is not part of the earlier results there", filepath.Join(o.path, name))
		}
	}
	if o.manifest.ID != incoming.ID || slices.ContainsFunc(o.ours, func(name string) bool { return o.wouldLose(name, side) }) {
		return moves{o.ours, o.newKeepName()}, nil
	}
	// A file that is replaced in one rename is never missing for a reader.
	return moves{Outgoing: slices.DeleteFunc(slices.Clone(o.ours), func(name string) bool {
		info, err := os.Lstat(filepath.Join(side, name))
		return err == nil && !info.IsDir()
	})}, nil
}

// wouldLose reports whether a file holds anything that the same experiment's results in
// side do not. Timings and an unfinished part are meant to be overtaken, unless they were edited.
func (o occupant) wouldLose(name, side string) bool {
	path := filepath.Join(o.path, name)
	timings := strings.HasPrefix(name, TimingsSchema().Name+".")
	if name == ManifestFile || timings || name != SpecFile && o.manifest.Finished < o.manifest.Trials {
		file, fileErr := os.Lstat(path)
		manifest, manifestErr := os.Lstat(filepath.Join(o.path, ManifestFile))
		if fileErr == nil && manifestErr == nil && !file.ModTime().After(manifest.ModTime()) {
			return false
		}
	}
	before, beforeErr := digest(path)
	after, afterErr := digest(filepath.Join(side, name))
	return beforeErr != nil || afterErr != nil || before != after
}

// digest hashes a file, or a folder with all that is in it.
func digest(root string) (string, error) {
	hasher := sha256.New()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.Copy(hasher, file)
		fmt.Fprintf(hasher, "%q %d", strings.TrimPrefix(path, root), size)
		return err
	})
	return string(hasher.Sum(nil)), err
}

// newKeepName sorts by time, and shows whose results it holds.
func (o occupant) newKeepName() string {
	base := time.Now().UTC().Format("20060102T150405Z") + "-" + filepath.Base(o.manifest.ID)
	name := base
	for n := 2; exists(filepath.Join(o.path, ReplacedFolder, name)); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
