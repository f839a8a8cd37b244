package version

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckoutNamesTheCommitAndItsChanges(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("it needs git")
	}
	folder := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	git := func(args ...string) string {
		output, err := exec.Command("git", append([]string{"-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).Output()
		if err != nil {
			t.Fatal(args, err)
		}
		return strings.TrimSpace(string(output))
	}
	want := func(wantCommit string, wantDirty bool) {
		t.Helper()
		if commit, dirty := checkout(folder); commit != wantCommit || dirty != wantDirty {
			t.Errorf("got %q and %v, want %q and %v", commit, dirty, wantCommit, wantDirty)
		}
	}
	git("init")
	want("", false)
	git("commit", "--allow-empty", "-m", "Begin")
	want(git("rev-parse", "HEAD"), false)
	if err := os.WriteFile(filepath.Join(folder, "new.go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	want(git("rev-parse", "HEAD"), true)
}
