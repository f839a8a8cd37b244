package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"
)

// The first release submitted this run with --detach. Its series is a file, whose reader has a new version since.
func TestAnUnfinishedRunWithOlderStagesIsResumedFromTheStoreAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	archive, err := zip.OpenReader(filepath.Join("testdata", "outdated", "v1.zip"))
	s.must(err)
	defer archive.Close()
	s.must(os.CopyFS(s.dir, archive))
	s.home = s.path("state")

	serving := s.start("serve")
	serving.await("logged-26cb9166efed have other versions now, so it waits for `starter resume`")
	s.run(0, "list").says("interrupted")
	resumed := s.run(0, "resume", "--out", "resumed", "--json").says("continues under a new ID").outcome()
	equal(t, "the run", resumed.Status, "completed")
	equal(t, "its trials", resumed.Trials, 2)
	s.run(0, "resume").says("no experiment is unfinished")
	again := s.run(0, "resume", "logged-26cb9166efed", "--out", "resumed", "--json").outcome()
	equal(t, "what the old ID leads to", again.ID, resumed.ID)
	equal(t, "that it is stored", again.Stored, true)
}
