package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
)

// A fixture is a zip of a state folder and a results folder. The state folder has
// a finished experiment with its trained models, and one that was killed in training.
func TestEarlierVersionsFoldersOpen(t *testing.T) {
	t.Parallel()
	fixtures, err := filepath.Glob(filepath.Join("testdata", "*.zip"))
	if err != nil || len(fixtures) == 0 {
		t.Fatalf("found no fixtures (%v)", err)
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			s := newSite(t)
			archive, err := zip.OpenReader(fixture)
			s.must(err)
			defer archive.Close()
			s.must(os.CopyFS(s.dir, archive))
			s.home = s.path("state")

			var states []string
			for _, experiment := range s.run(0, "list", "--json").outcome().Experiments {
				states = append(states, experiment.Status)
			}
			equal(t, "experiments", strings.Join(states, " "), "interrupted completed")
			s.run(0, "results", "quick", "--out", "fetched")
			sameTables(s, s.path("results"), s.path("fetched"))
			s.run(0, "report", "results", "--format", "markdown").says("predictive")

			resampled := s.run(0, "run", filepath.Join("results", "spec.yaml"), "--set", "params.forecast.samples=11", "--out", "results", "--json").outcome()
			equal(t, "new forecasts from the stored models", strings.Join(strings.Fields(resampled.counts())[:2], " "), "0+2 2+0")
			equal(t, "the killed run", s.run(0, "resume", "--out", "resumed", "--json").says("continuing").outcome().counts(), "1+0 1+0 2+0 2+0")
		})
	}
}

// The first release's records name no edition.
func TestAnEarlierReleasesResultIsJudgedAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("old.yaml", "study: rightsize\npolicies: [static, adaptive]\n")
	id := s.run(0, "run", "old.yaml", "--json").outcome().ID
	shelves, err := store.Open(t.Context(), filepath.Join(s.home, "store"))
	s.must(err)
	var record runner.Record
	s.must(shelves.Record(t.Context(), store.Results, id, &record))
	record.Edition = 0
	s.must(shelves.PutRecord(t.Context(), store.Results, id, record))

	again := s.run(0, "run", "old.yaml", "--json").says("writing it again from the stored stages").outcome()
	equal(t, "the ID", again.ID, id)
	equal(t, "the stages", again.counts(), "0+0 0+0 0+2 0+2")
	equal(t, "served from the store at first", again.Stored, false)
	equal(t, "served from the store afterwards", s.run(0, "run", "old.yaml", "--json").outcome().Stored, true)
}
