package guest

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/store"
)

// CommandError is the failure of a task's own command, which a retry would repeat.
type CommandError struct{ error }

// Perform restores a context from its blob to a new folder, and runs a task
// there; so an attempt that was cut short leaves no trace in the next. Unless the
// task is a probe, it returns the blob of the context afterwards, with the command's
// logs in it, even if the command failed.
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
	if err := errors.Join(unpack(archive, folder), os.RemoveAll(filepath.Join(folder, logsFolder)), archive.Truncate(0), rewind(archive)); err != nil {
		return usage, "", err
	}
	if task.Probe {
		if usage, err = run(ctx, task, folder, io.Discard, io.Discard); err != nil {
			err = CommandError{err}
		}
		return usage, "", err
	}
	logs, err := createLogs(filepath.Join(scratch, logsFolder), longestLog)
	if err != nil {
		return usage, "", err
	}
	usage, failure := run(ctx, task, folder, &logs.stdout, &logs.stderr)
	if err = errors.Join(logs.moveInto(folder), ctx.Err()); err == nil {
		after, err = save(ctx, s, folder, archive)
	}
	if failure != nil {
		return usage, after, CommandError{errors.Join(failure, err)}
	}
	return usage, after, err
}

// save stores a folder, by way of an empty file.
func save(ctx context.Context, s *store.Store, folder string, archive *os.File) (blob string, err error) {
	if err := errors.Join(pack(archive, folder), rewind(archive)); err != nil {
		return "", err
	}
	if blob, err = s.PutBlob(ctx, archive); err != nil {
		return "", err
	}
	return blob, nil
}

func rewind(file *os.File) error {
	_, err := file.Seek(0, io.SeekStart)
	return err
}
