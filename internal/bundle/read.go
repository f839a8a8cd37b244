package bundle

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/disk"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// Bundle is an open zip file.
type Bundle struct {
	Path    string
	archive *zip.ReadCloser
	index   index
}

// Open checks a bundle's index and sizes. The bundle must stay open while its spec is used.
func Open(path string) (*Bundle, error) {
	archive, err := zip.OpenReader(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the bundle %s: %w", path, pathErr.Err)
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a bundle, or was cut short: %w", path, err)
	}
	b := &Bundle{Path: path, archive: archive}
	if err := b.check(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), archive.Close())
	}
	return b, nil
}

// Close closes the zip file.
func (b *Bundle) Close() error { return b.archive.Close() }

func (b *Bundle) check() error {
	for _, entry := range b.archive.File {
		if !filepath.IsLocal(entry.Name) || entry.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("its entry %q is a link, or leads outside the bundle", entry.Name)
		}
	}
	data, err := b.read(indexFile, maxIndexBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it has no %s at its top, so it is not what `starter bundle` writes", indexFile)
	} else if err != nil {
		return err
	}
	err = json.Unmarshal(data, &b.index)
	switch {
	case b.index.Product == product && b.index.FormatVersion > format:
		return fmt.Errorf("it is in bundle format %d, and this wattflow reads up to format %d; upgrade wattflow", b.index.FormatVersion, format)
	case err != nil:
		return fmt.Errorf("its %s is damaged: %w", indexFile, err)
	case b.index.Product != product:
		return fmt.Errorf("its %s is not wattflow's", indexFile)
	}
	var total tally
	for _, pattern := range slices.Sorted(maps.Keys(b.index.Files)) {
		for _, file := range b.index.Files[pattern] {
			if !filepath.IsLocal(file.Label) {
				return fmt.Errorf("its file %q would be put outside its folder", file.Label)
			}
			size, err := b.size(file.Entry)
			if err == nil {
				err = total.add(file.Entry, size)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// size returns what an entry declares, beyond which archive/zip does not read.
func (b *Bundle) size(entry string) (uint64, error) {
	info, err := fs.Stat(b.archive, entry)
	if err != nil {
		return 0, err
	}
	return uint64(info.Size()), nil
}

func (b *Bundle) copy(w io.Writer, entry string, limit uint64) error {
	if size, err := b.size(entry); err != nil {
		return err
	} else if size > limit {
		return fmt.Errorf("%s has %d bytes, and the limit is %d", entry, size, limit)
	}
	file, err := b.archive.Open(entry)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = io.Copy(w, file); err != nil {
		return fmt.Errorf("reading %s: %w", entry, err)
	}
	return nil
}

func (b *Bundle) read(entry string, limit uint64) ([]byte, error) {
	var content bytes.Buffer
	err := b.copy(&content, entry, limit)
	return content.Bytes(), err
}

// Spec returns the bundle's spec with key=value overrides. It names the bundle's files alone,
// except for the paths that the overrides give. A file of those in one of some folders replaces the bundle's.
func (b *Bundle) Spec(folders, sets []string, studies study.Registry) (*config.Spec, error) {
	text, err := b.read(results.SpecFile, param.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.Path, err)
	}
	files, typed, given := param.Bound{}, config.TypedWords(sets), param.Disk{Folders: folders}
	for pattern, listed := range b.index.Files {
		if typed[pattern] && len(folders) > 0 && given.IsFile(pattern) {
			continue
		}
		for _, file := range listed {
			hash := sha256.New()
			if err := b.copy(hash, file.Entry, maxFileBytes); err != nil {
				return nil, fmt.Errorf("%s: %w", b.Path, err)
			}
			size, _ := b.size(file.Entry) // it was just read
			files[pattern] = append(files[pattern], param.File{
				Name: file.Name, Label: file.Label, Hash: hex.EncodeToString(hash.Sum(nil)), Size: int64(size),
				Bytes: func() ([]byte, error) { return b.read(file.Entry, maxFileBytes) },
			})
		}
	}
	return config.Parse(b.Path+"/"+results.SpecFile, text, sets, &param.Disk{Folders: folders, Packed: files, Typed: typed}, studies)
}

// ErrNoResults says that an experiment was bundled before it had finished.
var ErrNoResults = errors.New("it was made before its experiment had finished, and holds no results")

// WriteResults copies the bundle's manifest, spec and trials to an empty folder.
func (b *Bundle) WriteResults(folder string) error {
	if _, err := b.size(path.Join("results", results.ManifestFile)); err != nil {
		return fmt.Errorf("%s: %w", b.Path, ErrNoResults)
	}
	for _, name := range resultFiles {
		limit := map[string]uint64{results.ManifestFile: maxIndexBytes, results.SpecFile: param.MaxBytes}[name]
		err := disk.Create(filepath.Join(folder, name), func(w io.Writer) error {
			return b.copy(w, path.Join("results", name), cmp.Or(limit, maxFileBytes))
		})
		if err != nil {
			return fmt.Errorf("%s: %w", b.Path, err)
		}
	}
	return nil
}
