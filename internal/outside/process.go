package outside

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/wattflow/wattflow/internal/child"
)

const (
	// grace is how long a program has to exit once its input is closed.
	grace         = 2 * time.Second
	keptLastBytes = 4000
)

type process struct {
	cmd    *exec.Cmd
	folder string
	stdin  io.WriteCloser
	stdout *os.File
	stderr tail
	exited chan struct{}
}

func start(command []string, folder string, stderr io.Writer) (*process, error) {
	p := &process{cmd: exec.Command(command[0], command[1:]...), folder: folder, exited: make(chan struct{})}
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOut.Close()
	p.stdout, p.cmd.Stdout, p.cmd.Stderr = stdout, childOut, &p.stderr
	if stderr != nil {
		p.cmd.Stderr = io.MultiWriter(&p.stderr, stderr)
	}
	p.cmd.Dir, p.cmd.WaitDelay = folder, grace/4
	// A fixed hash seed keeps the order of Python's sets the same from run to run.
	p.cmd.Env = append(child.Environment(), "PYTHONUNBUFFERED=1", "PYTHONHASHSEED=0", "PYTHONUTF8=1")
	child.Bind(p.cmd)
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the program: %s", p.scrub(err.Error())), stdout.Close())
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // the exit status is read from ProcessState
		// Whatever it left running would hold its output open.
		child.Kill(p.cmd)
	}()
	return p, nil
}

func (p *process) kill() {
	select {
	case <-p.exited:
	default:
		child.Kill(p.cmd)
	}
	_ = p.stdout.Close() // wakes a reader; a second close is harmless
}

// end closes the program's input, waits for it to exit, and says how it did.
func (p *process) end() string {
	_ = p.stdin.Close() // a second close is harmless
	defer time.AfterFunc(grace, p.kill).Stop()
	<-p.exited
	return p.cmd.ProcessState.String()
}

func (p *process) lastWords() string {
	return p.scrub(strings.TrimSpace(strings.ToValidUTF8(p.stderr.String(), "")))
}

// scrub takes the temporary folder out of a message, which must be the same in every run.
func (p *process) scrub(text string) string {
	if resolved, err := filepath.EvalSymlinks(p.folder); err == nil {
		text = strings.ReplaceAll(text, resolved+string(filepath.Separator), "")
	}
	return strings.NewReplacer(p.folder+string(filepath.Separator), "", p.folder, ".").Replace(text)
}

// tail keeps the last whole lines written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, data...); len(t.data) > keptLastBytes {
		t.data, t.cut = t.data[len(t.data)-keptLastBytes:], true
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, rest, found := strings.Cut(string(t.data), "\n"); t.cut && found && rest != "" {
		return rest
	}
	return string(t.data)
}
