package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/wattflow/wattflow/internal/disk"
)

const partialName = ".wattflow-partial"

// destination is a folder that results may be written to.
type destination struct {
	path   string
	exists bool
	ours   []string // the files of the earlier results
	others []string // what the user has put beside them
}

// CheckDestination returns an error unless out is new, empty or a results folder.
func CheckDestination(out string) error {
	_, err := inspect(out)
	return err
}

func inspect(out string) (destination, error) {
	path, err := filepath.Abs(out)
	if err != nil {
		return destination{}, err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	d := destination{path: path}
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return d, nil
	} else if err != nil {
		return d, fmt.Errorf("cannot write results to %s: %w", out, errors.Unwrap(err))
	}
	d.exists = true
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == partialName })
	if len(entries) == 0 {
		return d, nil
	}
	manifest, err := ReadManifest(path)
	if err != nil {
		return d, fmt.Errorf("will not write into %s, which holds other files (%w); choose a new or empty folder with --out", out, err)
	}
	d.ours = []string{ManifestFile, SpecFile, ReportFile}
	for _, table := range manifest.Tables {
		d.ours = append(d.ours, table.File)
	}
	for _, entry := range entries {
		if !slices.Contains(d.ours, entry.Name()) {
			d.others = append(d.others, entry.Name())
		}
	}
	return d, nil
}

// Install has fill write a results folder to the side, and moves that to out, in
// place of earlier results. Other files in out stay. Two installs to one place
// must not overlap.
func Install(out string, fill func(folder string) error) error {
	d, err := inspect(out)
	if err != nil {
		return err
	}
	beside := filepath.Join(filepath.Dir(d.path), "."+filepath.Base(d.path)+partialName)
	side := beside
	if d.exists {
		// Only inside is sure to be on the same file system.
		side = filepath.Join(d.path, partialName)
	}
	discard := func() error {
		return errors.Join(os.RemoveAll(side), os.RemoveAll(beside), os.RemoveAll(beside+"-old"))
	}
	if err = errors.Join(discard(), os.MkdirAll(side, 0o777)); err == nil {
		err = fill(side)
	}
	if err == nil {
		err = d.moveIn(side, beside)
	}
	return errors.Join(err, discard())
}

func (d destination) moveIn(side, beside string) error {
	defer disk.SyncFolder(filepath.Dir(d.path))
	if !d.exists {
		return disk.Rename(side, d.path)
	}
	// A folder with the user's files in it, one that a shell stands in and a mount
	// point must stay where they are.
	if len(d.others) > 0 || d.isWorkingFolder() || os.Rename(side, beside) != nil {
		return d.moveFiles(side)
	}
	if os.Rename(d.path, beside+"-old") != nil {
		return d.moveFiles(beside)
	}
	return disk.Rename(beside, d.path)
}

func (d destination) isWorkingFolder() bool {
	here, hereErr := os.Stat(".")
	there, thereErr := os.Stat(d.path)
	return hereErr == nil && thereErr == nil && os.SameFile(here, there)
}

// moveFiles replaces the files one by one, the manifest last.
func (d destination) moveFiles(side string) error {
	entries, err := os.ReadDir(side)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		if slices.Contains(d.others, entry.Name()) {
			return fmt.Errorf("will not replace %s, which is not part of the earlier results there", filepath.Join(d.path, entry.Name()))
		}
		if entry.Name() != ManifestFile {
			names = append(names, entry.Name())
		}
	}
	for _, name := range d.ours {
		if name != ManifestFile && !slices.Contains(names, name) {
			if err := os.Remove(filepath.Join(d.path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for _, name := range append(names, ManifestFile) {
		if err := disk.Rename(filepath.Join(side, name), filepath.Join(d.path, name)); err != nil {
			return err
		}
	}
	return nil
}
