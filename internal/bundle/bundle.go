// Package bundle puts an experiment in one zip file, from which another machine can run it and
// check its tables. A bundle is read in place: none of its names ever becomes a path on that machine.
package bundle

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/wattflow/wattflow/internal/results"
)

const (
	format    = 1
	product   = "wattflow"
	indexFile = "bundle.json"

	maxFileBytes  = 1 << 30
	maxTotalBytes = 8 << 30
	maxFiles      = 200_000
	maxIndexBytes = 64 << 20
)

// resultFiles are kept under results/, so that a rerun can be checked and compared.
var resultFiles = []string{results.ManifestFile, results.SpecFile, "trials.parquet"}

// index is the content of indexFile.
type index struct {
	Product       string `json:"product"`
	FormatVersion int    `json:"format_version"`
	// Files holds what each path, folder or glob of the spec stands for.
	Files map[string][]listing `json:"files"`
}

// listing has the Name and Label of a param.File, and the zip's entry with its content.
type listing struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Entry string `json:"entry"`
}

// Named reports whether a path is that of a bundle.
func Named(path string) bool { return strings.EqualFold(filepath.Ext(path), ".zip") }

// tally holds a bundle to its limits, in writing as in reading.
type tally struct {
	files int
	bytes uint64
}

func (t *tally) add(name string, size uint64) error {
	if size > maxFileBytes {
		return fmt.Errorf("%s has %d bytes, and a bundle's file may have 1 GiB", name, size)
	}
	t.files++
	t.bytes += size
	if t.files > maxFiles || t.bytes > maxTotalBytes {
		return fmt.Errorf("a bundle may hold %d files and 8 GiB, and %s goes past that", maxFiles, name)
	}
	return nil
}
