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
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/wattflow/wattflow/internal/testenv"
)

var record = flag.String("record", "", "record this version's fixtures and histories under a name")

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

func TestRecordFixtures(t *testing.T) {
	if *record == "" {
		t.Skip("it runs only with -record NAME")
	}
	s := newSite(t)
	s.home = s.path("state")
	s.write("quick.yaml", quickSpec)
	s.write("training.yaml", strings.Replace(trainingSpec, "batches: 150", "hidden: 8, batches: 1500", 1))
	s.run(0, "run", "quick.yaml", "--out", "results")
	killed := s.start("run", "training.yaml", "--threads", "1")
	eventually(t, "a checkpoint", func() bool { return s.checkpointedSince(time.Time{}) })
	killed.kill()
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
	c, err := client.Dial(client.Options{HostPort: address, Logger: quiet})
	s.must(err)
	defer c.Close()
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
