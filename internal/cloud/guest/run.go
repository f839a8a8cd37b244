// Package guest is what happens inside a server: starting its worker, running
// and measuring a job's commands, and packing the folder that they work in.
package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/cloud"
)

const (
	// Sampling starts quickly, for short commands, and slows to this.
	slowestSampling = 500 * time.Millisecond
	// tailBytes of a failed command's standard error go into its error.
	tailBytes = 1000
)

// run runs a task in a folder, with no shell and without the worker's
// credentials, and measures its process group. It needs Linux's /proc.
func run(ctx context.Context, task cloud.Task, folder string, stdout, stderr io.Writer) (cloud.Usage, error) {
	if len(task.Command) == 0 {
		return cloud.Usage{}, errors.New("there is no command")
	}
	meter, err := newMeter()
	if err != nil {
		return cloud.Usage{}, err
	}
	tail := child.Tail{Limit: tailBytes}
	cmd := exec.Command(task.Command[0], task.Command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, stdout, io.MultiWriter(&tail, stderr)
	started := time.Now()
	process, err := child.Start(cmd, variables(task)...)
	if err != nil {
		return cloud.Usage{}, fmt.Errorf("cannot start the command: %w", err)
	}
	stopped := watch(ctx, process, task.Limit, func() { meter.sample(cmd.Process.Pid) })
	err = process.Wait()
	usage := meter.usage(time.Since(started), cmd.ProcessState)
	switch {
	case ctx.Err() != nil:
		return usage, context.Cause(ctx)
	case stopped && !task.Probe:
		return usage, fmt.Errorf("%s did not end within %v", task.Command[0], task.Limit)
	case stopped || err == nil || errors.Is(err, exec.ErrWaitDelay):
		return usage, nil
	}
	said := child.WithoutFolder(tail.String(), folder)
	return usage, fmt.Errorf("%s ended with %w; the end of its standard error: %q", task.Command[0], err, said)
}

func variables(t cloud.Task) []string {
	variables := []string{fmt.Sprint("WATTFLOW_VCPUS=", t.Size.VCPUs), fmt.Sprint("WATTFLOW_MEMORY_GB=", t.Size.MemoryGB)}
	if t.Probe {
		variables = append(variables, "WATTFLOW_PROBE=1")
	}
	return variables
}

// watch samples a process until it ends, and reports whether it had to be stopped.
func watch(ctx context.Context, process *child.Process, limit time.Duration, sample func()) (stopped bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for gap := 10 * time.Millisecond; ; gap = min(gap+gap/4, slowestSampling) {
		select {
		case <-process.Ended():
			return false
		case <-time.After(gap):
			sample()
		case <-ctx.Done():
			sample()
			process.Kill()
			return true
		}
	}
}
