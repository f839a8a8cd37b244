package bundle

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/disk"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/results"
)

// CheckTarget refuses a path at which a bundle would not be known as one, or would replace another kind of file.
func CheckTarget(path string) error {
	if !Named(path) {
		return fmt.Errorf("a bundle's name ends in .zip, found %q", path)
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	earlier, err := Open(path)
	if err != nil {
		return fmt.Errorf("%s exists and is not a bundle, so it is not replaced; give another --out", path)
	}
	return earlier.Close()
}

// Write saves a spec with its files, and from a results folder, unless that is "", what a rerun is
// checked against. The same experiment gives the same bytes.
func Write(path string, spec *config.Spec, resultsFolder string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	content, sink := io.Pipe()
	defer content.Close()
	go func() { sink.CloseWithError(write(sink, spec, resultsFolder)) }()
	return disk.Replace(path, filepath.Dir(path), content)
}

func write(sink io.Writer, spec *config.Spec, resultsFolder string) error {
	w := &writer{archive: zip.NewWriter(sink), entries: map[string]string{}, taken: map[string]bool{}}
	listed := index{Product: product, FormatVersion: format, Files: map[string][]listing{}}
	for _, pattern := range slices.Sorted(maps.Keys(spec.Files)) {
		for _, file := range spec.Files[pattern] {
			entry, err := w.addInput(file)
			if err != nil {
				return err
			}
			listed.Files[pattern] = append(listed.Files[pattern], listing{file.Name, file.Label, entry})
		}
	}
	text, err := json.MarshalIndent(listed, "", "  ")
	if err = errors.Join(err, w.add(indexFile, text), w.add(results.SpecFile, spec.Resolved)); err != nil {
		return err
	}
	for _, name := range resultFiles {
		if resultsFolder == "" {
			break
		}
		data, err := os.ReadFile(filepath.Join(resultsFolder, name))
		if err == nil {
			err = errors.Join(new(tally).add(name, uint64(len(data))), w.add(path.Join("results", name), data))
		}
		if err != nil {
			return err
		}
	}
	return w.archive.Close()
}

type writer struct {
	archive *zip.Writer
	total   tally
	entries map[string]string // by a file's name and hash
	taken   map[string]bool   // in lower case, as some file systems see them
}

// addInput keeps a file's own path where that is relative and free, for people who unzip the bundle.
func (w *writer) addInput(file param.File) (entry string, err error) {
	if err := w.total.add(file.Name, uint64(file.Size)); err != nil {
		return "", err
	}
	if entry, stored := w.entries[file.Name+file.Hash]; stored {
		return entry, nil
	}
	entry = path.Join("files", file.Name)
	if !filepath.IsLocal(file.Name) || !plainName(entry) || w.taken[strings.ToLower(entry)] {
		if entry = path.Join("others", fmt.Sprint(len(w.entries)+1), path.Base(file.Label)); !plainName(entry) {
			entry = path.Dir(entry)
		}
	}
	w.entries[file.Name+file.Hash], w.taken[strings.ToLower(entry)] = entry, true
	data, err := file.Bytes()
	if err != nil {
		return "", err
	}
	return entry, w.add(entry, data)
}

// plainName reports whether a name means the same on every system.
func plainName(name string) bool { return fs.ValidPath(name) && !strings.ContainsAny(name, `\:`) }

func (w *writer) add(name string, data []byte) error {
	// The zip format has no earlier date, and the present one would change the bytes.
	entry, err := w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 2, 0, 0, 0, 0, time.UTC)})
	if err == nil {
		_, err = entry.Write(data)
	}
	return err
}
