package milp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/child"
)

// logPatience is long, since the log holds the bound: a busy machine that is slow
// to read its end must not change the answer.
const logPatience = 30 * time.Second

// keptLogBytes holds the summary at a log's end many times over.
const keptLogBytes = 1 << 20

// run returns timeout if the program has not ended within its limit.
func (s *Solver) run(ctx context.Context, timeout *TimeoutError, folder string, args ...string) (log string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout.limit, timeout)
	defer cancel()
	defer child.Await(ctx, "the solver "+timeout.solver, timeout.limit)()
	output := child.Tail{Limit: keptLogBytes}
	command := exec.Command(s.path, args...)
	command.Dir, command.Stdout, command.Stderr = folder, &output, &output
	command.WaitDelay = logPatience
	process, err := child.Start(command, "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "LC_ALL=C")
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	if err = process.Wait(); ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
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
