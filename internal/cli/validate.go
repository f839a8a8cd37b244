package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/cli/console"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/study"
)

func validateCommand(a *app) *cobra.Command {
	return a.takeSpec(a.addJSONFlag(&cobra.Command{
		Use:   "validate SPEC",
		Short: "Check a spec and read its inputs, with no server",
		RunE: func(command *cobra.Command, args []string) error {
			l, spec, err := a.openSpec(command, args[0])
			if err != nil {
				return err
			}
			checked, err := l.Validate(command.Context(), spec)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(struct {
					Status string `json:"status"`
					lab.Checked
				}{"valid", checked})
			}
			spec = spec.Compared()
			points := fmt.Sprintf("sweep points: %d", spec.Points()/spec.RepeatPoints())
			if len(spec.Repeated()) > 0 {
				points += fmt.Sprintf(", repeat points: %d", spec.RepeatPoints())
			}
			fmt.Fprintf(a.Stdout, "%s is valid: %d trials (%s, policies: %d, seeds: %d)\n", checked.ID, checked.Trials, points, len(spec.Policies), len(spec.Seeds))
			a.printTuning(checked.Tuning)
			return a.printStages("to run", checked.Stages)
		},
	}))
}

func (a *app) printTuning(t *lab.CheckedTuning) {
	if t == nil {
		return
	}
	split := fmt.Sprintf(", on %s; the policies then meet on %s", t.Seen, t.Unseen)
	if t.WhyInSample != "" {
		split = "; its result will be in-sample, since " + t.WhyInSample
	}
	fmt.Fprintln(a.Stdout, console.Printable(fmt.Sprintf("before those, tuning tries up to %d points for %s, with %d trial(s) each%s", t.Budget, t.Metric, t.TrialsPerPoint, split)))
}

func (a *app) printStages(computed string, stages map[study.Kind]runner.Count) error {
	rows := [][]string{{"stage", computed, "cached"}}
	for _, kind := range study.StoredKinds {
		if count := stages[kind]; count != (runner.Count{}) {
			rows = append(rows, []string{string(kind), strconv.Itoa(count.Computed), strconv.Itoa(count.Cached)})
		}
	}
	return a.printTable(rows)
}
