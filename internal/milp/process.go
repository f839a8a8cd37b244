package milp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/wattflow/wattflow/internal/child"
)

func (s *Solver) run(ctx context.Context, folder string, args ...string) (log string, err error) {
	var output strings.Builder
	command := exec.Command(s.path, args...)
	command.Dir, command.Stdout, command.Stderr = folder, &output, &output
	process, err := child.Start(command, "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "LC_ALL=C")
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	err = process.Wait()
	return output.String(), err
}

// failure describes a crash, with the end of the program's output.
func (s *Solver) failure(cause error, folder, log string) error {
	const lastWords = 300
	if folder != "" {
		log = child.WithoutFolder(log, folder)
	}
	lines := strings.Split(strings.TrimSpace(log), "\n")
	last := strings.TrimSpace(lines[len(lines)-1])
	if last == "" {
		return fmt.Errorf("the solver %s failed: %w", s.name, withoutPath(cause))
	}
	return fmt.Errorf("the solver %s failed: %w; its last line was %.*q", s.name, withoutPath(cause), lastWords, last)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
