package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/outside"
	"github.com/wattflow/wattflow/internal/study"
)

func trialCommand(a *app) *cobra.Command {
	var policy, messages string
	var seed int64
	command := &cobra.Command{
		Use:   "trial SPEC",
		Short: "Run one trial in the foreground, with no server",
		Long: `Run one trial in the foreground, with no server.

The policy always runs, and a program's standard error is shown as it comes. Stored models
and forecasts are reused. Of a sweep, the first point runs; --set picks another.`,
		RunE: func(command *cobra.Command, args []string) error {
			l, spec, err := a.openSpec(command, args[0])
			if err != nil {
				return err
			}
			if command.Flags().Changed("seed") {
				spec.Seeds = []int64{seed}
			}
			launcher := outside.Launcher{Stderr: a.Stderr}
			if messages != "" {
				file, err := os.Create(messages)
				if err != nil {
					return lab.Wrong(err)
				}
				defer file.Close()
				launcher.Questions = file
			}
			trial, err := l.Trial(command.Context(), spec, policy, launcher)
			if err != nil {
				return err
			}
			return a.printTrial(spec.Study, trial)
		},
	}
	command.Flags().StringVar(&policy, "policy", "", "the policy's `name` in the spec (default: the first)")
	command.Flags().Int64Var(&seed, "seed", 0, "the seed (default: the spec's first)")
	command.Flags().StringVar(&messages, "save-messages", "", "save what the program is sent to a `file`, to replay as its standard input")
	return a.takeSpec(a.addJSONFlag(command))
}

func (a *app) printTrial(s *study.Study, trial lab.Trial) error {
	var failed error
	if trial.Status != study.StatusOK {
		failed = fmt.Errorf("the trial is %s: %s", trial.Status, trial.Error)
	}
	metrics := map[string]any{}
	rows := [][]string{{"trial_id", trial.ID}, {"policy", trial.Policy}, {"seed", fmt.Sprint(trial.Seed)}, {"status", string(trial.Status)}}
	add := func(name string, value float64) {
		text := "null"
		if metrics[name] = nil; !math.IsNaN(value) {
			metrics[name], text = value, strconv.FormatFloat(value, 'g', 10, 64)
		}
		rows = append(rows, []string{name, text})
	}
	for m, value := range trial.Verdict.Metrics {
		add(s.Metrics[m].Name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(trial.Verdict.Own)) {
		add(study.OwnPrefix+name, trial.Verdict.Own[name])
	}
	if a.json {
		return cmp.Or(a.printJSON(struct {
			lab.Trial
			Metrics map[string]any `json:"metrics"`
		}{trial, metrics}), failed)
	}
	return cmp.Or(a.printTable(rows), failed)
}
