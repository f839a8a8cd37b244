// Package slurm reads a Slurm cluster's queue and accounting, and sets jobs' earliest
// starts, through squeue, sacct and scontrol. It asks for named fields as text, since
// Slurm's JSON changes between versions. It was run against Slurm 22.05.8.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/child"
)

// callTimeout is well above the time after which Slurm's programs give up on a dead controller.
const callTimeout = 2 * time.Minute

// Command is one call of one of Slurm's programs.
type Command struct {
	Program string
	Args    []string
	Env     []string // added to the environment
	Stdin   string
}

// Output is what a program printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

// A Runner runs a command to its end. Its error means that it could not.
type Runner func(context.Context, Command) (Output, error)

// Client speaks to one cluster.
type Client struct {
	Run Runner
	Now func() time.Time
	UID int // of the user whom Run acts as
}

// New returns a client that runs the programs on PATH. conf is the path of a
// slurm.conf; if it is empty, the programs find their own.
func New(conf string) *Client {
	return &Client{Run: programs(conf), Now: time.Now, UID: os.Getuid()}
}

// settingPrefixes begin the variables that would filter the programs' output, or send them to another cluster.
var settingPrefixes = []string{"SQUEUE_", "SACCT_", "SCONTROL_", "SLURM_CLUSTERS="}

// programs runs those on PATH, with no shell.
func programs(conf string) Runner {
	return func(ctx context.Context, c Command) (Output, error) {
		cmd := exec.CommandContext(ctx, c.Program, c.Args...)
		cmd.Env = slices.DeleteFunc(child.Environment(), func(entry string) bool {
			return slices.ContainsFunc(settingPrefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
		})
		cmd.Env = append(cmd.Env, c.Env...)
		if conf != "" {
			cmd.Env = append(cmd.Env, "SLURM_CONF="+conf)
		}
		var stdout, stderr bytes.Buffer
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(c.Stdin), &stdout, &stderr, time.Second
		// An update must not outlive the process that recorded it. Linux ties a child's life to its parent's thread.
		child.Bind(cmd)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Run()
		out := Output{Stdout: stdout.String(), Stderr: stderr.String()}
		var exit *exec.ExitError
		switch {
		case ctx.Err() != nil:
			return out, ctx.Err()
		case errors.As(err, &exit):
			out.ExitCode = exit.ExitCode()
		case errors.Is(err, exec.ErrNotFound):
			return out, errors.New("it is not on PATH; run this on a machine with Slurm's commands")
		case err != nil:
			return out, err
		}
		return out, nil
	}
}

// run returns a command's output, whatever its exit code.
func (c *Client) run(ctx context.Context, timeout time.Duration, command Command) (Output, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	command.Env = append(command.Env, "SLURM_TIME_FORMAT=%s")
	out, err := c.Run(ctx, command)
	if err != nil {
		return out, fmt.Errorf("running %s: %w", command.Program, err)
	}
	return out, nil
}

// output returns what a command printed, if it succeeded.
func (c *Client) output(ctx context.Context, command Command) (string, error) {
	out, err := c.run(ctx, callTimeout, command)
	if err == nil && out.ExitCode != 0 {
		err = fmt.Errorf("%s failed with exit code %d: %s", command.Program, out.ExitCode, excerpt(cmp.Or(out.Stderr, out.Stdout)))
	}
	return out.Stdout, err
}

func (c *Client) scontrol(ctx context.Context, args ...string) (string, error) {
	return c.output(ctx, Command{Program: "scontrol", Args: args})
}

// excerpt quotes the beginning of a program's message.
func excerpt(message string) string {
	return fmt.Sprintf("%.300q", strings.Join(strings.Fields(message), " "))
}

// epoch writes a time as Slurm reads it in every time zone.
func epoch(t time.Time) string { return fmt.Sprintf("uts%d", t.Unix()) }
