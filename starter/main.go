// Command starter runs and manages wattflow experiments.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/wattflow/wattflow/internal/cli"
	"github.com/wattflow/wattflow/internal/devserver"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once, which is as safe as any crash.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Program{Stdout: os.Stdout, Stderr: os.Stderr, StartServer: devserver.Start}.Run(ctx, os.Args[1:]))
}
