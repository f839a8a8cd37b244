package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/bundle"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/runner"
)

func bundleCommand(a *app) *cobra.Command {
	var out string
	command := a.onExperiment(&cobra.Command{Use: "bundle ID", Short: "Put an experiment's spec, inputs and programs in a file that `run` takes"},
		func(command *cobra.Command, l *lab.Lab, experiment *runner.Experiment) error {
			bundled, err := l.Bundle(command.Context(), experiment, cmp.Or(out, experiment.ID+".zip"))
			if err != nil {
				return err
			}
			a.console.Say("bundle: %s, with the spec and %d file(s)", shortPath(bundled.Out), bundled.Files)
			if !bundled.Finished {
				a.console.Say("%s has not finished, so a run of the bundle has no tables to check its own against", bundled.ID)
			}
			if len(bundled.Needs) > 0 {
				a.console.Say("whoever runs it needs %s on the PATH, with the packages that the programs use", strings.Join(bundled.Needs, " and "))
			}
			if a.json {
				return a.printJSON(bundled)
			}
			return nil
		})
	command.Flags().StringVar(&out, "out", "", "the zip `file` (default: ID.zip)")
	return command
}

// refuseActions keeps a spec that the user may never have read from doing more than a simulation,
// even through a serve or a cluster that would allow it.
func refuseActions(spec *config.Spec) error {
	switch {
	case slices.ContainsFunc(spec.Policies, config.Policy.IsProgram):
		return errors.New("the bundle has programs, which would run with a worker's rights; add --allow-commands if you trust it")
	case runner.ActsOnCloud(spec):
		return errors.New("the bundle would start servers on your OpenStack cloud; add --allow-commands if you trust it")
	}
	return nil
}

// reproduction is what the run of a bundle adds to --json.
type reproduction struct {
	Reproduced      bool     `json:"reproduced"`
	DifferingTables []string `json:"differing_tables"`
}

// checkBundle says whether a run gave the tables of the bundle that it came from. It returns nil for any other run.
func (a *app) checkBundle(status lab.Status) (*reproduction, error) {
	if a.bundle == nil {
		return nil, nil
	}
	comparison, err := lab.CheckAgainst(a.bundle, status.Out)
	if errors.Is(err, bundle.ErrNoResults) {
		a.console.Say("not checked: %v", err)
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("checking the tables against the bundle's: %w", err)
	}
	if len(comparison.DifferingTables) == 0 {
		reused := ""
		if slices.ContainsFunc(slices.Collect(maps.Values(status.Stages)), func(count runner.Count) bool { return count.Cached > 0 }) {
			reused = ", though it reused stages from this machine's store (--fresh computes them again)"
		}
		a.console.Say("reproduced: every table has the same rows as the bundle's%s", reused)
	} else {
		a.console.Say("not reproduced: these tables differ from the bundle's: %s; `starter compare %s %s` shows what changed",
			strings.Join(comparison.DifferingTables, ", "), a.bundle.Path, shortPath(status.Out))
	}
	return &reproduction{len(comparison.DifferingTables) == 0, comparison.DifferingTables}, nil
}
