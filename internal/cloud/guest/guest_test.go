//go:build linux

package guest

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/testenv"
)

func shell(script string) cloud.Task {
	return cloud.Task{Work: cloud.Work{Command: []string{"sh", "-c", script}, Limit: time.Minute}, Size: cloud.Size{VCPUs: 2, MemoryGB: 4}}
}

func TestMeasuresAllOfACommandsProcesses(t *testing.T) {
	python := testenv.Program(t, "python3")
	hog := python + ` -c "
import os, sys, time
block = b'x' * (128 << 20)
open(sys.argv[1], 'w')
while time.process_time() < 0.4: pass
while len(os.listdir()) < 2: time.sleep(0.05)
time.sleep(2)"`
	before := testenv.CPUTime()
	usage, err := run(t.Context(), shell(hog+" a & "+hog+" b; wait"), t.TempDir(), io.Discard, io.Discard)
	// Where fresh memory is slow to come by, filling the block alone takes longer than 0.4 s.
	spent := (testenv.CPUTime() - before).Seconds()
	if err != nil || usage.CPUS < 0.8 || usage.CPUS > spent+0.05 || usage.PeakMemoryGB < 0.25 || usage.PeakMemoryGB > 0.3 || usage.WallS < 2 {
		t.Errorf("two processes of 0.4 CPU s and 128 MB gave %+v, %v; the kernel counted %g s", usage, err, spent)
	}
}

func TestLimitStopsAProbeAndFailsARun(t *testing.T) {
	task := shell("sleep 60 & sleep 60")
	task.Limit = 50 * time.Millisecond
	if _, err := run(t.Context(), task, t.TempDir(), io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), "did not end within 50ms") {
		t.Errorf("a run gave %v", err)
	}
	task.Probe = true
	if usage, err := run(t.Context(), task, t.TempDir(), io.Discard, io.Discard); err != nil || usage.WallS > 30 {
		t.Errorf("a probe gave %+v, %v", usage, err)
	}
}

func TestContextMovesThroughTheStore(t *testing.T) {
	t.Setenv("OS_PASSWORD", "example")
	s, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var first bytes.Buffer
	script := []byte("#!/bin/sh\nmkdir empty && echo $WATTFLOW_VCPUS$OS_PASSWORD >bin/out && ln -s bin/out link && mkfifo pipe")
	if err := PackFiles(&first, []param.File{{Label: "bin/go.sh", Bytes: func() ([]byte, error) { return script, nil }}}); err != nil {
		t.Fatal(err)
	}
	blob, err := s.PutBlob(t.Context(), bytes.NewReader(first.Bytes()))
	if err == nil {
		_, blob, err = Perform(t.Context(), s, shell("bin/go.sh"), blob)
	}
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = Perform(t.Context(), s, shell("test ! -e wattflow-logs -a -d empty -a -L link -a -x bin/go.sh && echo $PWD/$(cat link) >&2; exit 3"), blob)
	if _, own := errors.AsType[CommandError](err); !own || !strings.HasSuffix(err.Error(), `exit status 3; the end of its standard error: "2"`) {
		t.Errorf("the second phase gave %v", err)
	}
}

func TestALogKeepsItsStartAndSaysWhatItDropped(t *testing.T) {
	context := t.TempDir()
	logs, err := createLogs(filepath.Join(t.TempDir(), "logs"), 5)
	if err != nil {
		t.Fatal(err)
	}
	_, err = run(t.Context(), shell("printf 12345 >&2; seq 100000"), context, &logs.stdout, &logs.stderr)
	if err := errors.Join(err, logs.moveInto(context)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"stdout.txt": "1\n2\n3\n[wattflow dropped the rest]\n", "stderr.txt": "12345"} {
		if got, err := os.ReadFile(filepath.Join(context, logsFolder, name)); string(got) != want {
			t.Errorf("%s has %q, %v", name, got, err)
		}
	}
}

func TestUserDataIsCloudConfig(t *testing.T) {
	var document struct {
		Files []struct{ Content string } `yaml:"write_files"`
	}
	text := UserData(cloud.Guest{Program: "/opt/my worker", Store: "s3://b/100%\n"}, "lab", "queue-1")
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Files) != 1 {
		t.Fatalf("%v in:\n%s", err, text)
	}
	const want = `ExecStart="/opt/my worker" "--allow-commands" "--namespace=lab" "--task-queue=queue-1" "--store=s3://b/100%%\n"` + "\n"
	if !strings.Contains(document.Files[0].Content, want) {
		t.Errorf("the unit is:\n%s", document.Files[0].Content)
	}
}
