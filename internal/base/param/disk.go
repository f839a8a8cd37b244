package param

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Disk binds patterns to the files on this machine.
type Disk struct {
	// Folders are tried in order for a relative pattern.
	Folders []string
	// Typed patterns come from the command line, where a shell completes a path from
	// the working folder; so that is tried last.
	Typed map[string]bool
	// Packed, unless nil, holds the files that came with the spec. It stands in for the
	// folders, so that no pattern but a typed one reaches this machine's files.
	Packed Bound
	// Bound holds every pattern that was found, with its files.
	Bound Bound
}

// Bind returns the files of a path, a folder (with those below it) or a glob,
// in the order of their names. In a folder or a glob, hidden files are left out.
func (d *Disk) Bind(pattern string) ([]File, error) {
	if files, ok := d.Bound[pattern]; ok {
		return files, nil
	}
	files, err := d.find(pattern)
	if err != nil {
		return nil, err
	}
	if d.Bound == nil {
		d.Bound = Bound{}
	}
	d.Bound[pattern] = files
	return files, nil
}

func (d *Disk) find(pattern string) ([]File, error) {
	if files := d.Packed[pattern]; len(files) > 0 {
		return files, nil
	}
	folders := d.foldersFor(pattern)
	if len(folders) == 0 {
		return nil, fmt.Errorf("%q is not among the files that came with the spec", pattern)
	}
	for _, folder := range folders {
		if files, err := findFiles(folder, pattern); err != nil || len(files) > 0 {
			return files, err
		}
	}
	return nil, fmt.Errorf("found no file at %q%s", pattern, nearbyName(filepath.Join(folders[0], pattern)))
}

// IsFile reports whether a path names one regular file.
func (d *Disk) IsFile(path string) bool { return d.Packed.IsFile(path) || d.Locate(path) != "" }

// Locate returns the absolute path of a regular file, or nothing.
func (d *Disk) Locate(path string) string {
	for _, folder := range d.foldersFor(path) {
		if info, err := os.Stat(filepath.Join(folder, path)); err == nil && info.Mode().IsRegular() {
			located, _ := filepath.Abs(filepath.Join(folder, path))
			return located
		}
	}
	return ""
}

func (d *Disk) foldersFor(pattern string) []string {
	if d.Packed != nil && !d.Typed[pattern] {
		return nil
	}
	if filepath.IsAbs(pattern) || len(d.Folders) == 0 {
		return []string{""}
	}
	if d.Typed[pattern] {
		return slices.Concat(d.Folders, []string{"."})
	}
	return d.Folders
}

// ReadFile returns the one file at a path.
func ReadFile(path string) (File, error) {
	var file File
	err := file.bind(Text(path), &Disk{})
	return file, err
}

func findFiles(folder, pattern string) ([]File, error) {
	// A spec saved on Windows may separate folders with backslashes.
	for _, literal := range []string{pattern, strings.ReplaceAll(pattern, `\`, "/")} {
		if _, err := os.Stat(filepath.Join(folder, literal)); err == nil {
			return filesAt(filepath.Join(folder, literal), literal)
		}
	}
	matches, err := filepath.Glob(filepath.Join(globEscaper.Replace(folder), pattern))
	if err != nil {
		return nil, fmt.Errorf("%q is neither a file nor a valid glob", pattern)
	}
	var files []File
	for _, match := range matches {
		if hidden(filepath.Base(match)) {
			continue
		}
		name, err := filepath.Rel(folder, match)
		if err != nil || folder == "" {
			name = match
		}
		found, err := filesAt(match, name)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// hidden also covers what Office and Windows leave beside a user's files.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") ||
		name == "Thumbs.db" || name == "desktop.ini" || name == "__pycache__"
}

func filesAt(path, name string) ([]File, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		file, err := hashFile(path, name, filepath.Base(path))
		return []File{file}, err
	}
	var files []File
	err := fs.WalkDir(os.DirFS(path), ".", func(inside string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		case inside != "." && hidden(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || hidden(entry.Name()):
			return nil
		}
		file, err := hashFile(filepath.Join(path, inside), filepath.Join(name, inside), inside)
		files = append(files, file)
		return err
	})
	return files, err
}

func hashFile(path, name, label string) (File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s is not a regular file", name)
	}
	reader, err := os.Open(path)
	if err != nil {
		return File{}, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
	}
	defer reader.Close()
	hasher := sha256.New()
	size, err := io.Copy(hasher, reader)
	if err != nil {
		return File{}, fmt.Errorf("cannot read %s: %w", name, err)
	}
	hash := hex.EncodeToString(hasher.Sum(nil))
	read := func() ([]byte, error) {
		data, err := os.ReadFile(path)
		if sum := sha256.Sum256(data); err == nil && hex.EncodeToString(sum[:]) != hash {
			return nil, fmt.Errorf("%s changed while it was being read; run the command again", name)
		}
		return data, err
	}
	return File{Name: filepath.ToSlash(name), Label: label, Hash: hash, Size: size, Bytes: read}, nil
}

func nearbyName(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if hint := Suggest(filepath.Base(path), names); strings.HasPrefix(hint, "did") {
		return "; " + hint
	}
	return " (looked in " + filepath.Dir(path) + ")"
}
