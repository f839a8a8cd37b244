package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/internal/studies"
)

func steerCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "steer",
		Short: "Defer a real Slurm cluster's flexible jobs",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(steerRunCommand(a), steerStatusCommand(a),
		steerModeCommand(a, "pause", steer.Paused, "Release the deferred jobs, and defer none"),
		steerModeCommand(a, "resume", steer.Running, "End a pause"),
		steerModeCommand(a, "stop", steer.Stopped, "Release the deferred jobs, and end"),
		steerReportCommand(a))
	return command
}

func steerRunCommand(a *app) *cobra.Command {
	var flags steer.Flags
	options := lab.SteerOptions{Show: a.cycleShower()}
	command := &cobra.Command{
		Use:   "run SPEC",
		Short: "Start or continue a controller",
		RunE: func(command *cobra.Command, args []string) error {
			flags.Sets = a.sets
			order, err := steer.NewOrder(args[0], flags, studies.All)
			if err != nil {
				return lab.Wrong(err)
			}
			l, err := a.openLab(command)
			if err != nil {
				return err
			}
			monitor, err := lab.StartMonitor(command.Context(), l.Settings.Listen)
			if err != nil {
				return err
			}
			defer monitor.Close()
			if l.Metrics, options.Ready = monitor.Metrics, monitor.Ready; monitor.Address != "" {
				a.console.Say("metrics: http://%s/metrics", monitor.Address)
			}
			status, err := l.Steer(command.Context(), order, options)
			if status.ID == "" || err != nil && command.Context().Err() == nil {
				return err
			}
			if err != nil && status.Act && len(status.Deferred) > 0 {
				a.console.Say("%d deferred job(s) start by themselves; `starter steer pause %s` releases them now", len(status.Deferred), status.Name)
			}
			if a.json {
				return cmp.Or(err, a.printJSON(status))
			}
			return err
		},
	}
	command.Flags().BoolVar(&flags.Act, "act", false, "defer jobs (default: only record the decisions)")
	command.Flags().DurationVar(&flags.Every, "every", 5*time.Minute, "the time between cycles")
	command.Flags().StringVar(&flags.Policy, "policy", "", "the policy's `name` in the spec (default: the last that defers)")
	command.Flags().BoolVar(&options.Detach, "detach", false, "leave the controller to a serve or a worker")
	config.AddFlag(command.Flags(), "listen")
	return a.takeSpec(a.addJSONFlag(command))
}

// cycleShower prints the first cycle, and then those that changed something.
func (a *app) cycleShower() func(steer.Outcome) {
	var last steer.Outcome
	return func(outcome steer.Outcome) {
		if last.Cycle == 0 || outcome.Moved > 0 || outcome.Mode != last.Mode || outcome.Act != last.Act || outcome.Trouble != last.Trouble {
			a.console.Say("%s %s", clockTime(outcome.At), outcome.Summary)
			if outcome.Trouble != "" && outcome.Trouble != last.Trouble {
				a.console.Say("warning: %s", outcome.Trouble)
			}
		}
		if last.Cycle == 0 {
			for _, note := range outcome.Notes {
				a.console.Say("note: %s", note)
			}
		}
		last = outcome
	}
}

// onController makes a command take one controller's name.
func (a *app) onController(command *cobra.Command, run func(*cobra.Command, *lab.Lab, *steer.Controller) error) *cobra.Command {
	command.Args = oneArgument("a controller's name")
	command.ValidArgsFunction = func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		settings, _ := config.LoadSettings(command.Flags()) // completion has nowhere to report
		return steer.Names(settings.Home), cobra.ShellCompDirectiveNoFileComp
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		l, err := a.openLab(command)
		if err != nil {
			return err
		}
		c, err := l.FindController(args[0])
		if err != nil {
			return err
		}
		return run(command, l, c)
	}
	return a.addJSONFlag(command)
}

func steerModeCommand(a *app, verb string, mode steer.Mode, short string) *cobra.Command {
	return a.onController(&cobra.Command{Use: verb + " NAME", Short: short}, func(command *cobra.Command, l *lab.Lab, c *steer.Controller) error {
		status, released, err := l.SetMode(command.Context(), c, mode)
		if status.ID == "" {
			return err
		}
		if status.State == lab.Interrupted {
			a.console.Say(uncarried)
		}
		if a.json {
			result := struct {
				lab.Steering
				Released int    `json:"released"`
				Error    string `json:"error,omitempty"`
			}{Steering: status, Released: released}
			if err != nil {
				result.Error = err.Error()
			}
			return cmp.Or(a.printJSON(result), err)
		}
		if mode == steer.Running {
			fmt.Fprintf(a.Stdout, "%s is resumed\n", c.Name)
		} else {
			fmt.Fprintf(a.Stdout, "%s is %s; %d job(s) were released\n", c.Name, status.State, released)
		}
		return err
	})
}
