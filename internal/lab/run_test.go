package lab

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/studies/rightsize"
	"github.com/wattflow/wattflow/internal/study"
)

func TestAnEarlierReleasesLiveResultIsNotRunAgain(t *testing.T) {
	const text = `study: rightsize
policies: [adaptive]
params:
  phases: [{name: solve, need: {vcpus: 3, memory_gb: 3}, work_s: 9000}]
  cloud: openstack
  openstack: {image: tiny, network: none}
`
	check := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	ctx, home, studies := t.Context(), t.TempDir(), study.Registry{rightsize.Study}
	l, err := Open(ctx, Options{
		Settings: config.Settings{Home: home, Store: filepath.Join(home, "store"), LogLevel: "info"}, Studies: studies, Log: t.Output(),
		StartServer: func(ServerOptions) (Server, error) { return nil, errors.New("it began another run") },
	})
	check(err)
	spec, err := config.Parse("spec.yaml", []byte(text), nil, &param.Disk{}, studies)
	check(err)
	experiment := runner.NewExperiment(spec)
	check(experiment.Submit(ctx, l.store, spec.Files), (&results.Manifest{ID: experiment.ID}).Write(home))
	manifest, err := os.ReadFile(filepath.Join(home, results.ManifestFile))
	check(err)
	blob, err := l.store.PutBlob(ctx, bytes.NewReader(manifest))
	earlier := runner.Record{Result: runner.Result{Files: map[string]string{results.ManifestFile: blob}}, Closed: true}
	check(err, l.store.PutRecord(ctx, store.Results, experiment.ID, earlier))

	if status, err := l.Run(ctx, spec, RunOptions{Out: t.TempDir()}); err != nil || !status.Stored {
		t.Errorf("the result is stored: %v (%v)", status.Stored, err)
	}
}
