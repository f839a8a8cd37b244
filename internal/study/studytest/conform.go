package studytest

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

var update = flag.Bool("update", false, "rewrite testdata/golden.txt")

const goldenPath = "testdata/golden.txt"

// stageRun is a line of the golden file: a stage with its key, and a digest of its output.
type stageRun struct{ stage, digest string }

func newStageRun(node *study.Node, output []byte) stageRun {
	return stageRun{
		fmt.Sprintf("%s v%d %x", node.Stage.Name, node.Stage.Version, node.Key),
		fmt.Sprintf("%.8x", sha256.Sum256(output)),
	}
}

// Conform checks what the runner counts on from every study, on a small spec
// that should use every stage and policy: the example is valid; the outputs do
// not depend on the threads; and no stage's output has changed while its key
// stayed, which would serve users stale results.
func Conform(t *testing.T, s *study.Study, spec string) {
	t.Helper()
	example, err := config.Parse("example.yaml", []byte(s.Example), nil, &param.Disk{}, study.Registry{s})
	if err == nil {
		_, err = example.ReadInputs(t.Context(), new(study.Memo), study.FindTools())
	}
	if err != nil {
		t.Errorf("the example is not valid: %v", err)
	}
	one := Complete(t, s, spec)
	three, err := Try(t.Context(), s, spec, 3)
	if err != nil || !slices.Equal(one.stages, three.stages) {
		t.Fatalf("a second run, on three threads, gave other outputs (%v):\n%v\n%v", err, one.stages, three.stages)
	}
	t.Run("golden", func(t *testing.T) { compareGolden(t, one.stages) })
}

func compareGolden(t *testing.T, stages []stageRun) {
	if runtime.GOARCH != "amd64" || !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		t.Skip("the golden digests are those of amd64 with AVX2 and FMA")
	}
	recorded, err := os.ReadFile(goldenPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	var now strings.Builder
	for _, run := range stages {
		line := run.stage + " " + run.digest + "\n"
		now.WriteString(line)
		if strings.Contains(string(recorded), run.stage) && !strings.Contains(string(recorded), line) {
			t.Fatalf("%s gives another output under the same key: raise its version, or that of the stage that changed", run.stage)
		}
	}
	switch {
	case *update:
		if err := errors.Join(os.MkdirAll(filepath.Dir(goldenPath), 0o755), os.WriteFile(goldenPath, []byte(now.String()), 0o644)); err != nil {
			t.Fatal(err)
		}
	case now.String() != string(recorded):
		t.Errorf("the stages' keys differ from those in %s; if that is meant, run the test with -update", goldenPath)
	}
}
