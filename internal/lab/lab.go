// Package lab is what the starter and the worker do with Temporal: find or embed
// a server, submit experiments, carry them, follow them and fetch their results.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"go.temporal.io/sdk/client"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// Options are what a main package hands to Open.
type Options struct {
	Settings config.Settings
	Studies  study.Registry
	// StartServer embeds a server; it is needed when Settings has no address.
	StartServer func(ServerOptions) (Server, error)
	// Log gets JSON lines; nil means a file in the state folder.
	Log io.Writer
	// Say tells the user something, in one sentence.
	Say     func(format string, args ...any)
	Metrics client.MetricsHandler
}

// Lab is one process's use of a state folder, a store and a server.
type Lab struct {
	Options
	Logger *slog.Logger

	store   *store.Store
	runner  *runner.Runner
	workers workerSet
}

// WrongInput is a mistake in the command line, the spec or an input.
type WrongInput struct{ error }

func (w WrongInput) Unwrap() error { return w.error }

// Wrong marks an error, which may be nil, as WrongInput.
func Wrong(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return WrongInput{err}
}

// Open opens the store. It starts no server.
func Open(ctx context.Context, options Options) (*Lab, error) {
	l := &Lab{Options: options}
	var err error
	if l.Log == nil {
		if l.Log, err = openLog(filepath.Join(l.Settings.Home, "wattflow.log")); err != nil {
			return nil, err
		}
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(l.Settings.LogLevel)); err != nil {
		return nil, Wrong(err)
	}
	l.Logger = slog.New(slog.NewJSONHandler(l.Log, &slog.HandlerOptions{Level: level}))
	if l.Say == nil {
		l.Say = func(format string, args ...any) { l.Logger.Info(fmt.Sprintf(format, args...)) }
	}
	if l.store, err = store.Open(ctx, l.Settings.Store); err != nil {
		if _, unreachable := errors.AsType[*store.Error](err); !unreachable {
			err = Wrong(err)
		}
		return nil, err
	}
	host, _ := os.Hostname()
	l.runner = &runner.Runner{
		Store: l.store, Studies: l.Studies, Worker: fmt.Sprintf("%d@%s", os.Getpid(), host),
		AllowCommands: l.Settings.AllowCommands, Log: l.Logger, Reporter: report.Reporter{},
	}
	return l, nil
}

// openLog keeps one older log. The file stays open for the life of the process.
func openLog(path string) (io.Writer, error) {
	const rotateAt = 16 << 20
	if info, err := os.Stat(path); err == nil && info.Size() > rotateAt {
		_ = os.Rename(path, path+".1") // otherwise the log just grows
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// SayNotes tells the user what was assumed or repaired.
func (l *Lab) SayNotes(notes []string) {
	for _, note := range notes {
		l.Say("note: %s", note)
	}
}

func (l *Lab) embedded() bool { return l.Settings.Address == "" }
