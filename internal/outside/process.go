package outside

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/wattflow/wattflow/internal/base/child"
)

const (
	// grace is how long a program has to exit once its input is closed.
	grace         = 2 * time.Second
	keptLastBytes = 4000
)

type process struct {
	cmd    *exec.Cmd
	child  *child.Process
	stdin  io.WriteCloser
	stdout *os.File
	stderr child.Tail
}

func start(command []string, folder string, stderr io.Writer) (*process, error) {
	p := &process{cmd: exec.Command(command[0], command[1:]...), stderr: child.Tail{Limit: keptLastBytes}}
	variables, err := lendPackage(folder)
	if err != nil {
		return nil, err
	}
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOut.Close()
	p.stdout, p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = stdout, folder, childOut, &p.stderr
	if stderr != nil {
		p.cmd.Stderr = io.MultiWriter(&p.stderr, stderr)
	}
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		p.child, err = child.Start(p.cmd, variables...)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the program: %s", child.WithoutFolder(err.Error(), folder)), stdout.Close())
	}
	return p, nil
}

func (p *process) kill() {
	p.child.Kill()
	_ = p.stdout.Close() // wakes a reader; a second close is harmless
}

// end closes the program's input, waits for it to exit, and says how it did.
func (p *process) end() string {
	_ = p.stdin.Close() // a second close is harmless
	defer time.AfterFunc(grace, p.kill).Stop()
	<-p.child.Ended()
	return p.cmd.ProcessState.String()
}

func (p *process) lastWords() string {
	return child.WithoutFolder(child.WithoutFolder(p.stderr.String(), p.cmd.Dir), filepath.Dir(p.cmd.Dir))
}
