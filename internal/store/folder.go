package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wattflow/wattflow/internal/base/disk"
)

// scratch is where a folder's objects are written before they are moved into place.
const scratch = "tmp"

type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func (f folder) put(_ context.Context, name string, content upload) error {
	if err := errors.Join(os.MkdirAll(f.path(scratch), 0o777), os.MkdirAll(filepath.Dir(f.path(name)), 0o777)); err != nil {
		return err
	}
	if content.expendable {
		return disk.ReplaceLazily(f.path(name), f.path(scratch), content.Reader)
	}
	return disk.Replace(f.path(name), f.path(scratch), content.Reader)
}

func (f folder) open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(f.path(name))
}

func (f folder) read(_ context.Context, name string, offset, length int64) ([]byte, error) {
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, max(0, min(length, info.Size()-offset)))
	n, err := file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

func (f folder) list(_ context.Context, name string) ([]object, error) {
	entries, err := os.ReadDir(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var objects []object
	for _, entry := range entries {
		// An entry that another process has just removed is no error.
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			objects = append(objects, object{name + "/" + entry.Name(), info.Size(), info.ModTime()})
		}
	}
	return objects, err
}

func (f folder) remove(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
