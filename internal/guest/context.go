package guest

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/wattflow/wattflow/internal/child"
	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/store"
)

// CommandError is the failure of a task's own command, which a retry would repeat.
type CommandError struct{ error }

// Perform restores a context from its blob to a new folder, and runs a task
// there; so an attempt that was cut short leaves no trace in the next. Unless the
// task is a probe, it returns the blob of the context afterwards.
func Perform(ctx context.Context, s *store.Store, task cloud.Task, blob string) (usage cloud.Usage, after string, err error) {
	scratch, remove, err := child.TempFolder("phase")
	if err != nil {
		return usage, "", err
	}
	defer remove()
	archive, err := os.Create(filepath.Join(scratch, "context.tar"))
	if err != nil {
		return usage, "", err
	}
	defer func() { err = errors.Join(err, archive.Close()) }()
	folder := filepath.Join(scratch, "context")
	if err := errors.Join(os.Mkdir(folder, 0o700), s.CopyBlob(ctx, archive, blob), rewind(archive)); err != nil {
		return usage, "", err
	}
	if err := errors.Join(unpack(archive, folder), archive.Truncate(0), rewind(archive)); err != nil {
		return usage, "", err
	}
	if usage, err = run(ctx, task, folder); err != nil {
		return usage, "", CommandError{err}
	}
	if task.Probe {
		return usage, "", nil
	}
	if err := errors.Join(pack(archive, folder), rewind(archive)); err != nil {
		return usage, "", err
	}
	after, err = s.PutBlob(ctx, archive)
	return usage, after, err
}

func rewind(file *os.File) error {
	_, err := file.Seek(0, io.SeekStart)
	return err
}
