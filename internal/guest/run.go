// Package guest is what happens inside a server: starting its worker, running
// and measuring a job's commands, and packing the folder that they work in.
package guest

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/child"
	"github.com/wattflow/wattflow/internal/cloud"
)

const (
	// Sampling starts quickly, for short commands, and slows to this.
	slowestSampling = 500 * time.Millisecond
	// tailBytes of a failed command's standard error go into its error.
	tailBytes = 1000
)

// Run runs a task in a folder, with no shell and without the worker's
// credentials, and measures its process group. It needs Linux's /proc.
func Run(ctx context.Context, task cloud.Task, folder string) (cloud.Usage, error) {
	if len(task.Command) == 0 {
		return cloud.Usage{}, errors.New("there is no command")
	}
	meter, err := newMeter()
	if err != nil {
		return cloud.Usage{}, err
	}
	var stderr tail
	cmd := exec.Command(task.Command[0], task.Command[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = folder, &stderr, append(child.Environment(), variables(task)...)
	// A process left in the background must not keep Wait reading.
	cmd.WaitDelay = time.Second
	child.Bind(cmd)
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return cloud.Usage{}, fmt.Errorf("cannot start the command: %w", err)
	}
	stopped, err := watch(ctx, cmd, task.Limit, meter)
	usage := meter.usage(time.Since(started), cmd.ProcessState)
	switch {
	case ctx.Err() != nil:
		return usage, context.Cause(ctx)
	case stopped && !task.Probe:
		return usage, fmt.Errorf("%s did not end within %v", task.Command[0], task.Limit)
	case stopped || err == nil || errors.Is(err, exec.ErrWaitDelay):
		return usage, nil
	}
	said := strings.ReplaceAll(strings.TrimSpace(strings.ToValidUTF8(string(stderr), "")), folder, ".")
	return usage, fmt.Errorf("%s ended with %w; the end of its standard error: %q", task.Command[0], err, said)
}

func variables(t cloud.Task) []string {
	variables := []string{fmt.Sprint("WATTFLOW_VCPUS=", t.Size.VCPUs), fmt.Sprint("WATTFLOW_MEMORY_GB=", t.Size.MemoryGB)}
	if t.Probe {
		variables = append(variables, "WATTFLOW_PROBE=1")
	}
	return variables
}

// watch samples a command until it ends, and reports whether it had to be stopped.
func watch(ctx context.Context, cmd *exec.Cmd, limit time.Duration, m *meter) (stopped bool, err error) {
	defer child.Kill(cmd)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for gap := 10 * time.Millisecond; ; gap = min(gap+gap/4, slowestSampling) {
		select {
		case err := <-ended:
			return false, err
		case <-time.After(gap):
			m.sample(cmd.Process.Pid)
		case <-ctx.Done():
			m.sample(cmd.Process.Pid)
			child.Kill(cmd)
			return true, <-ended
		}
	}
}

// tail keeps the last bytes written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-tailBytes):]
	return len(p), nil
}
