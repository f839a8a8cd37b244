package child

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestTailKeepsWholeLinesOfAnySystem(t *testing.T) {
	tail := Tail{Limit: 16}
	fmt.Fprint(&tail, "the first\r\nsecond\r\n")
	fmt.Fprint(&tail, "end\xff\r\n")
	if got := tail.String(); got != "second\nend" {
		t.Errorf("got %q", got)
	}
}

func TestWithoutFolderSeesThroughALink(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(folder, link); err != nil {
		t.Skip(err)
	}
	message := fmt.Sprintf("%s and %s in %s", filepath.Join(folder, "a.py"), filepath.Join(link, "b.py"), folder)
	if got := WithoutFolder(message, link); got != "a.py and b.py in ." {
		t.Errorf("got %q", got)
	}
}
