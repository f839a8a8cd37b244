// Package child keeps the programs that a worker starts, and their temporary folders,
// from outliving it, and keeps its credentials from them.
package child

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// pipeGrace is how long a program's leftover children may hold its output open.
const pipeGrace = 500 * time.Millisecond

var secretPrefixes = []string{"WATTFLOW_API_KEY=", "WATTFLOW_FEED_", "AWS_", "MINIO_", "OS_"}

// Environment returns this process's environment without the credentials of
// Temporal, the feeds, the store and OpenStack.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc(secretPrefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
}

// Process is a started program.
type Process struct {
	kill  func()
	ended chan struct{}
	err   error
}

// Bind gives a command, before it starts, a process group of its own, so that
// Ctrl-C does not reach it as a crash. On Linux it also dies with this process,
// though its children do not.
func Bind(cmd *exec.Cmd) {
	cmd.SysProcAttr = ownGroup()
	dieWithParent(cmd.SysProcAttr)
}

// Start starts a command in a process group of its own, with Environment and some
// more variables. It ends with this process, and so do its descendants. When the
// program ends, so does whatever it left running, after the command's WaitDelay or
// else pipeGrace.
func Start(cmd *exec.Cmd, variables ...string) (*Process, error) {
	cmd.Env, cmd.WaitDelay = append(Environment(), variables...), cmp.Or(cmd.WaitDelay, pipeGrace)
	if janitor.ready() {
		// The janitor finds the descendants through the program, which must not die first.
		cmd.SysProcAttr = ownGroup()
	} else {
		Bind(cmd)
	}
	p, started := &Process{ended: make(chan struct{})}, make(chan error)
	go func() {
		// Linux ties a child's life to the thread that started it, not to the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		p.kill = sync.OnceFunc(killer(cmd.Process))
		started <- nil
		p.err = cmd.Wait()
		p.kill()
		close(p.ended)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Kill ends the program and its children, unless they have ended.
func (p *Process) Kill() { p.kill() }

// Ended is closed once Wait would not block.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// Wait waits for the program, and returns what the command's Wait did.
func (p *Process) Wait() error {
	<-p.ended
	return p.err
}
