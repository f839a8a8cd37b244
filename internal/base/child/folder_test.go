package child

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSweepTakesOnlyAbandonedFolders(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("TMP", temporary)
	inUse, remove, err := TempFolder("test")
	if err != nil {
		t.Fatal(err)
	}
	defer remove()
	abandoned, beingMade := filepath.Join(temporary, folderPrefix()+"1"), filepath.Join(temporary, folderPrefix()+"2")
	stays := map[string]bool{filepath.Dir(inUse): true, abandoned: false, beingMade: true, filepath.Join(temporary, "wattflow-elsewhere-3"): true}
	for folder := range stays {
		lock, made := filepath.Join(folder, lockName), time.Now().Add(-time.Hour)
		if folder == beingMade {
			made = time.Now().Add(time.Hour)
		}
		if folder != filepath.Dir(inUse) {
			err = errors.Join(os.Mkdir(folder, 0o700), os.WriteFile(lock, nil, 0o600))
		}
		if err := errors.Join(err, os.Chtimes(lock, made, made)); err != nil {
			t.Fatal(err)
		}
	}
	sweep()
	for folder, want := range stays {
		if _, err := os.Stat(folder); (err == nil) != want {
			t.Errorf("%s should stay: %v; got %v", folder, want, err)
		}
	}
}
