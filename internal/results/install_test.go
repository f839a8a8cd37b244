package results

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// outcome stands for the results of a run of two trials.
type outcome struct {
	id       string
	finished int
	watts    float64
}

func (o outcome) fill(folder string) error {
	if err := fillWith(slices.Repeat([]sampleRow{{Watts: o.watts}}, o.finished)...)(folder); err != nil {
		return err
	}
	manifest, err := ReadManifest(folder)
	if err != nil {
		return err
	}
	manifest.ID, manifest.Trials, manifest.Finished = o.id, 2, o.finished
	return errors.Join(manifest.Write(folder), os.WriteFile(filepath.Join(folder, SpecFile), []byte("name: "+o.id), 0o600))
}

func (o outcome) install(t *testing.T, out, format string) (kept string) {
	t.Helper()
	check(t, Install(t.Context(), out, o.id, format, func(format string, args ...any) {
		kept = strings.TrimPrefix(fmt.Sprintf(format, args...), "the results that were in the folder are kept in ")
	}, o.fill))
	return kept
}

func (o outcome) wantRefusal(t *testing.T, out, format, want string) {
	t.Helper()
	err := Install(t.Context(), out, o.id, format, t.Logf, o.fill)
	if _, refused := errors.AsType[Refusal](err); !refused || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func wantFiles(t *testing.T, folder, want string) {
	t.Helper()
	if names, err := namesIn(folder); strings.Join(names, " ") != want {
		t.Errorf("%s has %v (%v), want %s", folder, names, err, want)
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if text, err := os.ReadFile(path); string(text) != want {
		t.Errorf("%s holds %q (%v), want %q", path, text, err, want)
	}
}

const plainFolder = "manifest.json power.parquet spec.yaml"

func TestAFailedInstallChangesNothing(t *testing.T) {
	parent := t.TempDir()
	out := filepath.Join(parent, "results", "out")
	fail := func() {
		t.Helper()
		cause := errors.New("cut short")
		broken := func(folder string) error { return errors.Join(outcome{"b", 2, 1}.fill(folder), cause) }
		if err := Install(t.Context(), out, "b", "csv", t.Logf, broken); !errors.Is(err, cause) {
			t.Errorf("got %v", err)
		}
	}
	fail()
	wantFiles(t, parent, "")
	outcome{"a", 2, 1}.install(t, out, "parquet")
	fail()
	wantFiles(t, out, plainFolder)
	wantText(t, filepath.Join(out, SpecFile), "name: a")
}

func TestTheUsersFilesAndTheFoldersModeStay(t *testing.T) {
	out, a := filepath.Join(t.TempDir(), "out"), outcome{"a", 2, 1}
	check(t, os.Mkdir(out, 0o700))
	a.install(t, out, "parquet")
	outcome{"b", 2, 1}.install(t, out, "parquet")
	if info, err := os.Stat(out); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is now %v (%v)", info.Mode(), err)
	}
	check(t, os.WriteFile(filepath.Join(out, "power.csv"), []byte("mine"), 0o600))
	a.install(t, out, "parquet")
	a.wantRefusal(t, out, "csv", "not part of the earlier results")
	check(t, os.WriteFile(filepath.Join(out, ManifestFile), []byte(`{"name": "a web app"}`), 0o600))
	a.wantRefusal(t, out, "parquet", "holds other files")
	wantFiles(t, out, ".replaced manifest.json power.csv power.parquet spec.yaml")
	wantText(t, filepath.Join(out, "power.csv"), "mine")
}

func TestResultsAreNeverReplacedByLess(t *testing.T) {
	out, whole := t.TempDir(), outcome{"a", 2, 1}
	outcome{"a", 0, 1}.install(t, out, "parquet")
	outcome{"a", 1, 1}.install(t, out, "parquet")
	outcome{"a", 0, 1}.wantRefusal(t, out, "parquet", "holds 1 finished trials of a")
	outcome{"b", 1, 1}.wantRefusal(t, out, "parquet", "only 1 of the 2 trials of b")
	whole.install(t, out, "csv")
	whole.install(t, out, "parquet")
	wantFiles(t, out, "manifest.json power.csv power.parquet spec.yaml")
	if manifest, err := ReadManifest(out); err != nil || manifest.Tables[0].File != "power.parquet" || manifest.Tables[0].Rows != 2 {
		t.Errorf("the manifest is %+v (%v)", manifest, err)
	}
	wantFiles(t, outcome{"b", 2, 1}.install(t, out, "arrow"), "manifest.json power.csv power.parquet spec.yaml")
	wantFiles(t, out, ".replaced manifest.json power.arrow spec.yaml")
}

func TestWhatWouldBeLostIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		before, after outcome
		edited        string
	}{
		"another experiment":        {outcome{"a", 2, 1}, outcome{"b", 2, 1}, ""},
		"other figures":             {outcome{"a", 2, 1}, outcome{"a", 2, 5}, ""},
		"an edited spec":            {outcome{"a", 2, 1}, outcome{"a", 2, 1}, SpecFile},
		"an edited table of a part": {outcome{"a", 1, 1}, outcome{"a", 2, 1}, "power.csv"},
	} {
		t.Run(name, func(t *testing.T) {
			out, want := t.TempDir(), t.TempDir()
			c.before.install(t, out, "csv")
			if path := filepath.Join(out, c.edited); c.edited != "" {
				check(t, os.WriteFile(path, []byte("# my notes"), 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(time.Minute)))
			}
			before, err := digest(out)
			check(t, err)
			wantDigest(t, c.after.install(t, out, "csv"), before)
			c.after.install(t, want, "csv")
			if kept := c.after.install(t, out, "csv"); kept != "" {
				t.Errorf("the same results were kept again, in %s", kept)
			}
			after, err := digest(want)
			check(t, err, os.RemoveAll(filepath.Join(out, ReplacedFolder)))
			wantDigest(t, out, after)
		})
	}
}

func wantDigest(t *testing.T, folder, want string) {
	t.Helper()
	if got, err := digest(folder); err != nil || got != want {
		t.Errorf("%q has other content than it should (%v)", folder, err)
	}
}

// A kill leaves the first few of an install's moves done.
func TestAKillBetweenAnyTwoMovesIsMadeGood(t *testing.T) {
	for done := range 8 {
		out, b := t.TempDir(), outcome{"b", 2, 7}
		outcome{"a", 2, 1}.install(t, out, "csv")
		before, err := digest(out)
		d := &destination{path: out}
		check(t, err, os.Mkdir(d.work(""), 0o700))
		check(t, d.prepare("parquet", b.fill))
		planned, err := d.readMoves(movesFile)
		kept := d.keptFolder(planned)
		check(t, err, os.MkdirAll(kept, 0o700))
		var steps [][2]string
		for _, name := range []string{ManifestFile, "power.csv", SpecFile} {
			steps = append(steps, [2]string{filepath.Join(out, name), filepath.Join(kept, name)})
		}
		steps = append(steps, [2]string{d.work(movesFile), d.work(movedFile)})
		for _, name := range []string{SpecFile, "power.parquet", ManifestFile} {
			steps = append(steps, [2]string{filepath.Join(d.work(incomingFolder), name), filepath.Join(out, name)})
		}
		for _, step := range steps[:done] {
			check(t, os.Rename(step[0], step[1]))
		}
		if said := b.install(t, out, "parquet"); said != kept {
			t.Errorf("after %d moves it named %q, want %s", done, said, kept)
		}
		wantFiles(t, out, ".replaced "+plainFolder)
		wantFiles(t, filepath.Dir(kept), filepath.Base(kept))
		wantText(t, filepath.Join(out, SpecFile), "name: b")
		wantDigest(t, kept, before)
	}
}

func TestAFolderIsClaimedForOneExperimentAtATime(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	release, err := Claim(t.Context(), out, "a", t.Logf)
	check(t, err)
	outcome{"b", 2, 1}.wantRefusal(t, out, "parquet", "a run of a is about to write")
	var joined sync.WaitGroup
	for range 8 {
		joined.Go(func() {
			if err := Install(t.Context(), out, "a", "parquet", t.Logf, outcome{"a", 2, 1}.fill); err != nil {
				t.Error(err)
			}
		})
	}
	joined.Wait()
	outcome{"b", 2, 1}.wantRefusal(t, out, "parquet", "a run of a is about to write")
	release()
	wantFiles(t, out, plainFolder)
	outcome{"b", 2, 1}.install(t, out, "parquet")
}

func TestALongWaitForAnotherWriterIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &destination{path: t.TempDir()}
		other := newLock(d.work(guardFile))
		check(t, os.Mkdir(d.work(""), 0o700), other.Lock())
		said := make(chan string, 1)
		release, err := Claim(t.Context(), d.path, "a", func(format string, _ ...any) {
			said <- format
			_ = other.Close() // otherwise the test hangs
		})
		check(t, err)
		release()
		if message := <-said; !strings.Contains(message, "suspended") {
			t.Errorf("it said %q", message)
		}
	})
}

// NFS takes an exclusive lock only on such a file: see flock(2).
func TestALocksFileIsOpenForWriting(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	lock := newLock(filepath.Join(t.TempDir(), guardFile))
	check(t, lock.Lock())
	defer lock.Close()
	held, err := lock.Stat()
	check(t, err)
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	if !slices.ContainsFunc(descriptors, func(path string) bool {
		file, fileErr := os.Stat(path)
		link, linkErr := os.Lstat(path)
		return fileErr == nil && linkErr == nil && os.SameFile(file, held) && link.Mode()&0o200 != 0
	}) {
		t.Error("it is open only for reading")
	}
}
