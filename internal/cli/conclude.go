package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
)

// conclude tells how a run ended, and returns the error that sets the exit code.
func (a *app) conclude(ctx context.Context, l *lab.Lab, status lab.Status, err error) error {
	if _, wrong := errors.AsType[lab.WrongInput](err); wrong {
		return err
	}
	if !status.Stored {
		a.console.Finish(status)
	}
	var conclusion report.Conclusion
	var checked *reproduction
	switch {
	case err != nil && ctx.Err() != nil:
		status.State = lab.Interrupted
		a.console.Say("interrupted; the same command continues it, and `starter cancel %s` ends it", status.ID)
	case err != nil:
		status.State, status.Error = lab.Failed, err.Error()
	case status.State == lab.Completed:
		if conclusion, err = a.showResults(l, status); err == nil {
			checked, err = a.checkBundle(status)
		}
		err = errors.Join(err, endingError(status))
	case status.State.Open() && !a.json:
		fmt.Fprintln(a.Stdout, status.ID)
	default:
		err = endingError(status)
	}
	if a.json {
		return cmp.Or(a.printJSON(struct {
			lab.Status
			report.Conclusion
			*reproduction
		}{status, conclusion, checked}), err)
	}
	return err
}

// endingError is nil for a run that is under way, or that ended with every trial ok.
func endingError(status lab.Status) error {
	switch {
	case status.State == lab.Failed:
		return fmt.Errorf("%s failed: %s", status.ID, status.Error)
	case status.State == lab.Cancelled:
		return fmt.Errorf("%s was cancelled; running it again reuses the stages that it stored", status.ID)
	case status.State == lab.Unknown:
		return fmt.Errorf("the server has no run of %s; `starter resume %[1]s` starts one", status.ID)
	case status.Failed > 0:
		return fmt.Errorf("%d of %d trials failed or were infeasible", status.Failed, status.Trials)
	}
	return nil
}

// showResults prints the closing table; with --json, it returns the conclusion instead.
func (a *app) showResults(l *lab.Lab, status lab.Status) (conclusion report.Conclusion, err error) {
	manifest, err := results.ReadManifest(status.Out)
	if err != nil {
		return conclusion, err
	}
	if status.Stored {
		a.console.Say("%s is finished already: this is its stored result (--fresh computes it again)", status.ID)
		l.SayNotes(manifest.Assumptions)
	}
	if a.json {
		conclusion, err = report.Conclude(status.Out)
	} else {
		err = report.WriteText(a.Stdout, status.Out)
	}
	if err != nil {
		return conclusion, err
	}
	l.SayNotes(manifest.Notes)
	if status.Failed > 0 {
		err = a.sayFailures(status.Out, manifest)
	}
	a.console.Say("results: %s", shortPath(status.Out))
	return conclusion, err
}

// sayFailures prints the first few distinct errors of a results folder's trials.
func (a *app) sayFailures(folder string, manifest *results.Manifest) error {
	const limit = 3
	var said []string
	trials, _ := manifest.Table("trials")
	return results.ReadRows(folder, trials, func(row results.Row) error {
		if message := row.Text("error"); message != "" && !slices.Contains(said, message) {
			if said = append(said, message); len(said) > limit {
				a.console.Say("the error column of the trials table has the rest")
				return results.ErrStop
			}
			a.console.Say("%s with seed %s, %s: %s", row.Text("policy"), row.Text("seed"), row.Text("status"), message)
		}
		return nil
	})
}

func shortPath(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
