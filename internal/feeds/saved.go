package feeds

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wattflow/wattflow/internal/base/disk"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// SavedPath is where, from a spec's folder, a feed is saved for experiments. An experiment reads that
// file and not the cache, which moves on, so the same command gives the same results or continues the same run.
// The name depends on the spec alone, so the folder can go to another machine.
func (f Feed) SavedPath() string {
	return fmt.Sprintf("feeds/%s-%.8s.csv", f.Input, f.digest(fmt.Sprintln(f.URL, f.History, f.Column)))
}

// IsSaved reports whether a spec's folder has the feed's file.
func (f Feed) IsSaved(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, f.SavedPath()))
	return err == nil
}

// Save writes a snapshot's table into a spec's folder, and the provider's forecasts beside it.
func (s Snapshot) Save(folder string) error {
	path := filepath.Join(folder, s.Feed.SavedPath())
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil && s.Forecasts != nil {
		err = disk.Replace(strings.TrimSuffix(path, ".csv")+"-forecasts.csv", filepath.Dir(path), bytes.NewReader(s.Forecasts))
	}
	if err == nil {
		err = disk.Replace(path, filepath.Dir(path), bytes.NewReader(s.Table))
	}
	if err != nil {
		return fmt.Errorf("cannot save inputs.%s beside the spec: %w", s.Feed.Input, err)
	}
	return nil
}

// Saved is a config.Rewrite that has each feed's saved file stand for it.
func Saved(root *param.Value, s *study.Study, _ *param.Disk) (*param.Value, error) {
	return replace(root, s, func(f Feed) (string, error) { return f.SavedPath(), nil })
}

// CheckScorable refuses to have a provider's model stand for the truth, unless the spec allows it.
func (f Feed) CheckScorable() error {
	if f.estimated() && !f.Estimates {
		return fmt.Errorf("inputs.%s: %s has no measurements of this, so a run would be scored on its estimates; "+
			"give measured values, or add `estimates: true` to the input", f.Input, f.Name)
	}
	return nil
}
