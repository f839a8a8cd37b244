package param

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

const builtinPrefix = "builtin:"

// File is a parameter that names one file, or built-in data as builtin:NAME.
// Only its content joins a stage's key, so no result may depend on Name.
type File struct {
	Name    string // the path as the user wrote it, for messages
	Builtin string // NAME, for builtin:NAME; there is then nothing to read
	Label   string // the base name, or the path inside a folder that was named
	Hash    string // SHA-256 of the content, in hexadecimal
	Size    int64
	// Bytes reads the content. Pass its error on with %w: it may be one to retry.
	Bytes func() ([]byte, error)
}

// Given reports whether the spec named a file.
func (f File) Given() bool { return f.Name != "" }

// AppendKey appends what identifies the file in a stage's key.
func (f File) AppendKey(key []byte) []byte {
	return appendText(appendText(key, f.Builtin), f.Hash)
}

// Files is a parameter that names a file, a folder, a glob or a list of those.
// Labels join a stage's key with the content, so results may use them as names.
type Files struct {
	Items []File
	typed *Value
}

// Given reports whether the spec named any file.
func (fs Files) Given() bool { return len(fs.Items) > 0 }

// AppendKey appends what identifies the files in a stage's key.
func (fs Files) AppendKey(key []byte) []byte {
	key = binary.AppendUvarint(key, uint64(len(fs.Items)))
	for _, file := range fs.Items {
		key = appendText(file.AppendKey(key), file.Label)
	}
	return key
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

// Binder finds the files that a path, a folder or a glob stands for: on disk
// when a spec is submitted, and in the store on a worker.
type Binder interface {
	Bind(pattern string) ([]File, error)
	// IsFile reports whether a path names one regular file.
	IsFile(path string) bool
}

// Bound is a Binder of patterns that were found earlier.
type Bound map[string][]File

// Bind returns the files that the pattern stood for.
func (b Bound) Bind(pattern string) ([]File, error) {
	if files, ok := b[pattern]; ok {
		return files, nil
	}
	return nil, fmt.Errorf("%q was not submitted with the spec", pattern)
}

// IsFile reports whether the path stood for one file of its own name.
func (b Bound) IsFile(path string) bool {
	return len(b[path]) == 1 && b[path][0].Label == filepath.Base(path)
}

func (f *File) bind(v *Value, binder Binder) error {
	files, err := bindOne(v, binder)
	if err != nil {
		return err
	}
	if len(files) != 1 {
		return fmt.Errorf("%q stands for %d files, and one is needed", v.Text, len(files))
	}
	*f = files[0]
	f.Name = v.Text
	return nil
}

func (fs *Files) bind(v *Value, binder Binder) error {
	patterns := []*Value{v}
	if v.Kind == List {
		patterns = v.Items
	}
	if len(patterns) == 0 {
		return errors.New("the list names no file")
	}
	*fs = Files{typed: v}
	var problems []error
	for _, pattern := range patterns {
		files, err := bindOne(pattern, binder)
		fs.Items = append(fs.Items, files...)
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func bindOne(v *Value, binder Binder) ([]File, error) {
	if v.Kind == Null || v.Kind >= List || v.Text == "" {
		return nil, fmt.Errorf("expected the path of a file, found %s", v.noun())
	}
	if name, ok := strings.CutPrefix(v.Text, builtinPrefix); ok && name != "" {
		return []File{{Name: v.Text, Builtin: name, Label: name}}, nil
	}
	if binder == nil {
		return nil, fmt.Errorf("no file can be named here, found %s", v.noun())
	}
	return binder.Bind(v.Text)
}
