package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/study"
)

func fetchCommand(a *app) *cobra.Command {
	return a.takeSpec(a.addJSONFlag(&cobra.Command{
		Use:   "fetch SPEC",
		Short: "Save a spec's feeds beside it",
		RunE: func(command *cobra.Command, args []string) error {
			l, _, found, err := a.openUnfetched(command, args[0])
			if err != nil {
				return err
			}
			if len(found) == 0 {
				return lab.Wrong(fmt.Errorf("%s has no input such as {feed: NAME}", args[0]))
			}
			snapshots, err := a.saveFeeds(command.Context(), l, found, filepath.Dir(args[0]))
			if err != nil || !a.json {
				return err
			}
			type savedFeed struct {
				Path string `json:"path"`
				feeds.Status
			}
			var saved []savedFeed
			for _, s := range snapshots {
				saved = append(saved, savedFeed{filepath.Join(filepath.Dir(args[0]), s.Feed.SavedPath()), s.Status})
			}
			return a.printJSON(map[string]any{"status": "fetched", "feeds": saved})
		},
	}))
}

// openUnfetched checks a spec, and lists its feeds. If it has any, the spec cannot be run yet.
func (a *app) openUnfetched(command *cobra.Command, path string, more ...config.Rewrite) (l *lab.Lab, spec *config.Spec, found []feeds.Feed, err error) {
	spec, err = a.loadSpec(path, append(more, feeds.Find(&found))...)
	if err != nil {
		return nil, nil, nil, lab.Wrong(err)
	}
	l, err = a.openLab(command)
	return l, spec, found, err
}

// openSpec opens a spec for an experiment, and first saves any feed that is not saved beside it.
func (a *app) openSpec(command *cobra.Command, path string) (*lab.Lab, *config.Spec, error) {
	l, spec, found, err := a.openUnfetched(command, path)
	if err != nil || len(found) == 0 {
		return l, spec, err
	}
	if err := checkScorable(found); err != nil {
		return nil, nil, lab.Wrong(err)
	}
	if _, err := a.saveFeeds(command.Context(), l, unsaved(found, path), filepath.Dir(path)); err != nil {
		return nil, nil, err
	}
	spec, err = withSavedFeeds(l, spec, found)
	return l, spec, err
}

func checkScorable(found []feeds.Feed) (err error) {
	for _, f := range found {
		err = errors.Join(err, f.CheckScorable())
	}
	return err
}

func unsaved(found []feeds.Feed, specPath string) []feeds.Feed {
	return slices.DeleteFunc(slices.Clone(found), func(f feeds.Feed) bool { return f.IsSaved(filepath.Dir(specPath)) })
}

func withSavedFeeds(l *lab.Lab, spec *config.Spec, found []feeds.Feed) (*config.Spec, error) {
	for _, f := range found {
		l.SayNotes([]string{fmt.Sprintf("inputs.%s is %s as it was saved in %s; `starter fetch` brings that up to date", f.Input, f.Name, f.SavedPath())})
	}
	spec, err := spec.Reload(feeds.Saved)
	return spec, lab.Wrong(err)
}

// fetchFeeds fetches every feed, and returns the caches as at a time, and what failed.
// A failure that only the user can mend is a lab.WrongInput.
func fetchFeeds(ctx context.Context, l *lab.Lab, found []feeds.Feed, at time.Time) (snapshots []feeds.Snapshot, failures []error, err error) {
	client := feeds.NewClient(l.Settings.Home)
	for _, f := range found {
		err := client.Fetch(ctx, f)
		if failure, ok := errors.AsType[*feeds.Error](err); ok && failure.Permanent {
			err = lab.Wrong(err)
		}
		failures = append(failures, err)
	}
	snapshots, err = client.Read(ctx, found, at)
	return snapshots, failures, err
}

// saveFeeds saves no feed whose fetch failed, since a part of the data would give other results.
func (a *app) saveFeeds(ctx context.Context, l *lab.Lab, found []feeds.Feed, folder string) ([]feeds.Snapshot, error) {
	snapshots, failures, err := fetchFeeds(ctx, l, found, time.Time{})
	if err != nil {
		return nil, err
	}
	for i, s := range snapshots {
		if failures[i] == nil && s.Table == nil {
			failures[i] = fmt.Errorf("inputs.%s: %s", s.Feed.Input, s.Status.Health.Problem)
		}
		if failures[i] == nil {
			failures[i] = s.Save(folder)
		}
		if failures[i] != nil {
			continue
		}
		a.console.Say("saved inputs.%s in %s", s.Feed.Input, filepath.Join(folder, s.Feed.SavedPath()))
		if !s.Status.Health.OK() {
			l.SayNotes([]string{fmt.Sprintf("inputs.%s: %s", s.Feed.Input, s.Status.Health.Problem)})
		}
	}
	return snapshots, errors.Join(failures...)
}

// withLiveFeeds returns a spec on its feeds as they stand at a time, or now if that is zero, with notes.
// A feed that fails falls back on its cache.
func withLiveFeeds(ctx context.Context, l *lab.Lab, spec *config.Spec, found []feeds.Feed, at time.Time) (*config.Spec, []string, error) {
	for i := range found {
		if !at.IsZero() {
			found[i].History += max(0, time.Since(at))
		}
	}
	snapshots, failures, err := fetchFeeds(ctx, l, found, at)
	var notes []string
	for i, s := range snapshots {
		problem := fmt.Errorf("inputs.%s: %s: %s", s.Feed.Input, s.Feed.Name, s.Status.Health.Problem)
		switch notes = append(notes, s.Status.Notes...); {
		case s.Table == nil:
			err = errors.Join(err, cmp.Or(failures[i], problem))
		case s.Status.Health.Absurd:
			err = errors.Join(err, lab.Wrong(problem))
		case s.Status.Health.Stale: // params.max_age says what is too old for a plan
			notes = append(notes, problem.Error())
		}
	}
	if l.SayNotes(notes); err != nil {
		return nil, nil, err
	}
	spec, err = spec.Reload(feeds.Live(snapshots))
	return spec, notes, lab.Wrong(err)
}

// findZone is a config.Rewrite that only reads the site's zone, which --now needs before any input is read.
func findZone(zone **time.Location) config.Rewrite {
	return func(root *param.Value, _ *study.Study, _ *param.Disk) (*param.Value, error) {
		name := root.Get("params").Get("timezone")
		for _, input := range []string{"solar", "base_load", "carbon", "price", "export_price", "tasks"} {
			name = cmp.Or(name, root.Get("inputs").Get(input).Get("timezone"))
		}
		*zone = time.UTC
		if found, err := datasets.LoadZone(cmp.Or(name, param.Text("")).Text); err == nil { // the study reports a wrong one
			*zone = found
		}
		return root, nil
	}
}
