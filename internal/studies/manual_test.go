package studies

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// The study that the manual has its reader write must keep compiling.
func TestTheManualsStudyCompiles(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllSubmatch(page, -1)
	if len(blocks) != 2 {
		t.Fatalf("the page has %d blocks of Go, want the study and its test", len(blocks))
	}
	folder, err := filepath.Abs("nap")
	if err != nil {
		t.Fatal(err)
	}
	// As two plain files, both are compiled, and nothing need be linked.
	overlay := fmt.Sprintf(`{"Replace": {%q: %s, %q: %s}}`,
		filepath.Join(folder, "study.go"), studytest.File(t, "study.go", string(blocks[0][1])),
		filepath.Join(folder, "conform.go"), studytest.File(t, "conform.go", string(blocks[1][1])))
	path, _ := strconv.Unquote(studytest.File(t, "overlay.json", overlay))
	if out, err := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "build", "-overlay", path, "./nap").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
