// Package outside runs a policy that is a program in any language, and talks
// with it in JSON lines. docs/own-policies.md describes the protocol.
package outside

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	protocol       = 1
	maxAnswerBytes = 256 << 20
)

// Launcher starts programs.
type Launcher struct {
	// Questions, if set, gets a copy of every line sent. Given to the program as
	// its standard input, that copy replays the trial.
	Questions io.Writer
	// Stderr, if set, gets a copy of the program's standard error.
	Stderr io.Writer
}

type hello struct {
	Type     string          `json:"type"`
	Protocol int             `json:"protocol"`
	Study    string          `json:"study"`
	Seed     int64           `json:"seed"`
	Options  json.RawMessage `json:"options"`
}

type conversation struct {
	*process
	ctx          context.Context
	answers      *bufio.Scanner
	timeout      time.Duration
	questions    io.Writer
	broken       error
	removeFolder func()
	wantsEdits   bool
	own          study.Reported
}

// Start copies a program's files to a new folder, starts it there with no
// shell, and greets it.
func (l Launcher) Start(ctx context.Context, program *study.Program) (study.Conversation, error) {
	folder, remove, err := child.TempFolder("policy")
	if err != nil {
		return nil, err
	}
	if err := unpack(program, folder); err != nil {
		remove()
		return nil, err
	}
	running, err := start(program.Command, folder, l.Stderr)
	if err != nil {
		remove()
		return nil, err
	}
	c := &conversation{process: running, ctx: ctx, timeout: program.Timeout, questions: l.Questions, removeFolder: remove, own: study.Reported{}}
	c.answers = bufio.NewScanner(running.stdout)
	c.answers.Buffer(nil, maxAnswerBytes)
	var greeting struct {
		Protocol int  `json:"protocol"`
		Edits    bool `json:"edits"`
	}
	err = c.exchange("hello", hello{"hello", protocol, program.Study, program.Seed, json.RawMessage(program.Options)}, &greeting)
	if err == nil && greeting.Protocol != protocol {
		err = c.abandon(fmt.Errorf("the program speaks protocol %d, and this wattflow speaks %d", greeting.Protocol, protocol))
	}
	if err != nil {
		_ = c.Close() // err already says what went wrong
		return nil, err
	}
	c.wantsEdits = greeting.Edits
	return c, nil
}

func (c *conversation) WantsEdits() bool { return c.wantsEdits }

func unpack(program *study.Program, folder string) error {
	for _, file := range program.Files.Items {
		path := filepath.Join(folder, filepath.FromSlash(file.Label))
		data, err := file.Bytes()
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), writeProgram(path, data))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeProgram keeps other trials from forking meanwhile. Their children would hold the
// file open for writing, and Linux refuses to run such a file: https://go.dev/issue/22315.
func writeProgram(path string, data []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, data, 0o700)
}

func (c *conversation) Ask(kind string, question, answer any) error {
	return c.exchange(kind, struct {
		Type string `json:"type"`
		Data any    `json:"data"`
	}{kind, question}, answer)
}

func (c *conversation) exchange(kind string, message, answer any) error {
	if c.broken != nil {
		return c.broken
	}
	line, err := json.Marshal(message)
	if err != nil {
		return fmt.Errorf("encoding the question %q: %w", kind, err)
	}
	line = append(line, '\n')
	if c.questions != nil {
		if _, err := c.questions.Write(line); err != nil {
			return fmt.Errorf("saving the messages: %w", err)
		}
	}
	reply, err := c.roundTrip(kind, line)
	if err == nil {
		if reply, err = c.takeOwn(reply); err != nil {
			err = fmt.Errorf("in the program's answer to %q, %w", kind, err)
		}
	}
	if err == nil {
		err = decodeAnswer(kind, reply, answer)
	}
	if err != nil {
		return c.abandon(err)
	}
	return nil
}

func (c *conversation) roundTrip(kind string, line []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(c.ctx, c.timeout)
	defer cancel()
	defer context.AfterFunc(ctx, c.kill)()
	defer child.Await(ctx, "a policy's program", c.timeout)()
	// Writing goes on beside reading, as a program may print before it reads.
	// A failed write shows as the end of the program's output.
	written := make(chan struct{})
	go func() {
		defer close(written)
		_, _ = c.stdin.Write(line)
	}()
	answered := c.answers.Scan()
	if answered && json.Valid(c.answers.Bytes()) {
		<-written
	}
	switch {
	case c.ctx.Err() != nil:
		return nil, c.ctx.Err()
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the program gave no answer to %q within its timeout of %s (does it flush its output?)", kind, c.timeout)
	case answered:
		return c.answers.Bytes(), nil
	case errors.Is(c.answers.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("the program's answer to %q is longer than %d MiB", kind, maxAnswerBytes>>20)
	}
	return nil, fmt.Errorf("the program ended (%s) before it answered %q", c.end(), kind)
}

func decodeAnswer(kind string, line []byte, answer any) error {
	if !json.Valid(line) || bytes.Equal(bytes.TrimSpace(line), []byte("null")) {
		return fmt.Errorf("the program printed %.200q, which is not a JSON answer to %q; standard output is for answers, so log to standard error", line, kind)
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(answer)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("the field %q cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	if err != nil {
		return fmt.Errorf("the program's answer to %q, %.200s, does not fit: %w", kind, line, err)
	}
	return nil
}

// abandon ends the program, and adds its last words to the error.
func (c *conversation) abandon(err error) error {
	c.kill()
	c.end()
	if words := c.lastWords(); words != "" {
		err = fmt.Errorf("%w; its standard error ended with:\n%s", err, words)
	}
	c.broken = err
	return err
}

// Close lets the program end. How it ends no longer matters: its answers stand.
func (c *conversation) Close() error {
	c.end()
	c.kill()
	c.removeFolder()
	return nil
}
