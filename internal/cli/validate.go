package cli

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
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
			spec, checked, err := a.validate(command, args[0])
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
			fmt.Fprintf(a.Stdout, "%s is valid: %d trials (%s, policies: %d, seeds: %d)\n", cmp.Or(checked.ID, spec.Name), checked.Trials, points, len(spec.Policies), len(spec.Seeds))
			if checked.ID == "" {
				return nil
			}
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

// validate calls no feed. While one is not saved, it reads no input, and the experiment has no ID.
func (a *app) validate(command *cobra.Command, path string) (*config.Spec, lab.Checked, error) {
	l, spec, found, err := a.openUnfetched(command, path)
	if err != nil {
		return nil, lab.Checked{}, err
	}
	if err := checkScorable(found); err != nil { // a plan can still be made
		l.SayNotes([]string{err.Error()})
	}
	if missing := unsaved(found, path); len(missing) > 0 {
		notes := []string{fmt.Sprintf("no input was read, since inputs.%s is a feed that is not saved yet; `starter fetch` saves it", missing[0].Input)}
		l.SayNotes(notes)
		return spec, lab.Checked{Trials: spec.Compared().Trials(), Stages: map[study.Kind]runner.Count{}, Assumptions: notes}, nil
	}
	if len(found) > 0 {
		if spec, err = withSavedFeeds(l, spec, found); err != nil {
			return nil, lab.Checked{}, err
		}
	}
	checked, err := l.Validate(command.Context(), spec)
	return spec, checked, err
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
