//go:build unix

package e2e

import (
	"archive/zip"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/wattflow/wattflow/internal/testenv"
)

var record = flag.String("record", "", "record this version's fixtures and histories under a name")

func TestRecordFixtures(t *testing.T) {
	if *record == "" {
		t.Skip("it runs only with -record NAME")
	}
	s := newSite(t)
	s.home = s.path("state")
	s.write("quick.yaml", quickSpec)
	s.write("training.yaml", trainingSpec)
	s.run(0, "run", "quick.yaml", "--out", "results")
	s.killInTraining("training.yaml")
	// The server's key, and the killed run's claim on its folder, are of this machine.
	for _, name := range []string{"state/temporal/owner.pem", "state/temporal/client.toml", "results/training"} {
		s.must(os.RemoveAll(s.path(name)))
	}
	s.must(os.MkdirAll("testdata", 0o755))
	s.must(zipFolders(filepath.Join("testdata", *record+".zip"), s.dir, "results", "state/store", "state/temporal"))

	address, _ := s.serve()
	s.run(0, "watch", "training")
	s.write("long.yaml", strings.Replace(smallTrials, "name: small", "name: sweep", 1)+"seeds: 300\n")
	s.run(0, "run", "long.yaml")
	s.writeGated()
	gated := s.start("run", "gated.yaml")
	s.awaitGate()
	s.run(0, "cancel", "gated")
	gated.wait(1)
	s.saveHistories(address, *record)
}

func zipFolders(path, root string, folders ...string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	archive := zip.NewWriter(file)
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name, folder+"/") }) {
			return err
		}
		content, err := os.Open(filepath.Join(root, name))
		if err != nil {
			return err
		}
		defer content.Close()
		w, err := archive.Create(name)
		if err == nil {
			_, err = io.Copy(w, content)
		}
		return err
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// saveHistories writes the history of every workflow on a server to workflows/testdata.
func (s *site) saveHistories(address, prefix string) {
	c := s.dial(address)
	listed, err := c.ListWorkflow(s.Context(), &workflowservice.ListWorkflowExecutionsRequest{})
	s.must(err)
	folder := filepath.Join(testenv.Root(), "workflows", "testdata")
	s.must(os.MkdirAll(folder, 0o755))
	for _, info := range listed.GetExecutions() {
		id, whole := info.GetExecution().GetWorkflowId(), new(history.History)
		for events := c.GetWorkflowHistory(s.Context(), id, info.GetExecution().GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			s.must(err)
			whole.Events = append(whole.Events, event)
		}
		data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(whole)
		s.must(err)
		s.must(os.WriteFile(filepath.Join(folder, prefix+"-"+strings.NewReplacer("/", "-", ":", "-").Replace(id)+".json"), data, 0o644))
	}
}
