// Command worker computes experiments' stages for a Temporal cluster, until it is
// stopped. On SIGTERM it takes no more work, and lets what is running finish or
// save a checkpoint.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/version"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/studies"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	parsed := false
	command := &cobra.Command{
		Use:           "worker",
		Short:         "Compute wattflow's stages for a Temporal server (default: 127.0.0.1:7233)",
		Version:       version.Current().String(),
		Args:          cobra.NoArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(command *cobra.Command, _ []string) error {
			parsed = true
			settings, err := config.LoadSettings(command.Flags())
			if err != nil {
				return lab.Wrong(err)
			}
			settings.Address = cmp.Or(settings.Address, "127.0.0.1:7233")
			return work(ctx, settings)
		},
	}
	config.AddFlags(command.Flags(), "port", "ui-port", "ui-url")
	if err := command.Execute(); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		if _, wrong := errors.AsType[lab.WrongInput](err); wrong || !parsed {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

func work(ctx context.Context, settings config.Settings) error {
	monitor, err := lab.StartMonitor(ctx, settings.Listen)
	if err != nil {
		return err
	}
	defer monitor.Close()
	l, err := lab.Open(ctx, lab.Options{Settings: settings, Studies: studies.All, Log: os.Stderr, Metrics: monitor.Metrics})
	if err != nil {
		return err
	}
	return l.Work(ctx, func(link *lab.Link) {
		monitor.Ready(link)
		l.Logger.Info("polling", "address", settings.Address, "namespace", settings.Namespace, "task_queue", settings.TaskQueue,
			"store", settings.Store, "threads", settings.Threads, "listen", monitor.Address, "version", version.Current().Version)
	})
}
