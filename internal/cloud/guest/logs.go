package guest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	// logsFolder has a phase's standard output and error in its archive. No command sees it.
	logsFolder = "wattflow-logs"
	// longestLog keeps a talkative command from filling the server's disk.
	longestLog = 256 << 20
)

// logs are the files that a command's standard output and error go to.
type logs struct {
	folder         string
	stdout, stderr logFile
}

func createLogs(folder string, limit int) (*logs, error) {
	if err := os.Mkdir(folder, 0o755); err != nil {
		return nil, err
	}
	stdout, err := os.Create(filepath.Join(folder, "stdout.txt"))
	if err != nil {
		return nil, err
	}
	stderr, err := os.Create(filepath.Join(folder, "stderr.txt"))
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	return &logs{folder, logFile{stdout, limit}, logFile{stderr, limit}}, nil
}

// moveInto closes the logs, and makes them part of a context.
func (l *logs) moveInto(context string) error {
	target := filepath.Join(context, logsFolder)
	return errors.Join(l.stdout.file.Close(), l.stderr.file.Close(), os.RemoveAll(target), os.Rename(l.folder, target))
}

// logFile keeps the start of a stream.
type logFile struct {
	file *os.File
	room int // negative once something was dropped
}

// Write reports no error, since that would break the command's pipe and so end the phase.
func (f *logFile) Write(data []byte) (int, error) {
	if f.room < 0 {
		return len(data), nil
	}
	written, _ := f.file.Write(data[:min(len(data), f.room)])
	if f.room -= written; written < len(data) {
		f.room = -1
		fmt.Fprintln(f.file, "\n[wattflow dropped the rest]")
	}
	return len(data), nil
}
