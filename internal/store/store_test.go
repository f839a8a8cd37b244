package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// view opens the folder anew, as another process would.
func view(t *testing.T, folder, run string, fresh bool) *View {
	return must(must(Open(t.Context(), folder)).View(t.Context(), Origin{Experiment: "e", Run: run}, fresh))
}

func put(t *testing.T, v *View, reusable bool, outputs ...string) {
	t.Helper()
	for _, output := range outputs {
		if err := v.Put(Key{output[0]}, []byte(output), 1, reusable); err != nil {
			t.Fatal(err)
		}
	}
	if err := v.Flush(); err != nil {
		t.Fatal(err)
	}
}

func got(v *View, keys string) string {
	var outputs []string
	for _, key := range []byte(keys) {
		outputs = append(outputs, string(must(v.Get(Key{key}))))
	}
	return strings.Join(outputs, ",")
}

func TestWhichOutputARunSees(t *testing.T) {
	folder := t.TempDir()
	put(t, view(t, folder, "one", false), true, "a1", "b1")
	put(t, view(t, folder, "one", false), false, "failed")
	put(t, view(t, folder, "two", true), true, "a2", "c2")
	for _, c := range []struct {
		run   string
		fresh bool
		want  string
	}{{"one", false, "a2,b1,c2,failed"}, {"two", true, "a2,,c2,"}, {"three", false, "a2,b1,c2,"}} {
		if outputs := got(view(t, folder, c.run, c.fresh), "abcf"); outputs != c.want {
			t.Errorf("run %s sees %q, want %q", c.run, outputs, c.want)
		}
	}
}

func TestDamageAnywhereInAPackNeverGivesAWrongOutput(t *testing.T) {
	folder := t.TempDir()
	put(t, view(t, folder, "one", false), true, "a-first", "b-first")
	path := must(filepath.Glob(filepath.Join(folder, "packs", "*")))[0]
	whole := must(os.ReadFile(path))
	put(t, view(t, folder, "two", false), true, "a-again")
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			outputs := got(view(t, folder, "three", false), "ab")
			if outputs != "a-again,b-first" && outputs != "a-first," && outputs != "a-again," {
				t.Fatalf("damage at byte %d gave %q", i, outputs)
			}
		}
	}
}

func TestADamagedBlobIsAbsentUntilItIsPutAgain(t *testing.T) {
	folder := t.TempDir()
	s := must(Open(t.Context(), folder))
	hash := must(s.PutBlob(t.Context(), strings.NewReader("content")))
	if err := os.WriteFile(filepath.Join(folder, "blobs", hash), []byte("contest"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Blob(t.Context(), hash); !errors.Is(err, ErrAbsent) {
		t.Errorf("reading it gave %v", err)
	}
	must(s.PutBlob(t.Context(), strings.NewReader("content")))
	if content := string(must(s.Blob(t.Context(), hash))); content != "content" {
		t.Errorf("got %q", content)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "format"), seal(format+1, []byte("x")), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), folder); err == nil || !strings.Contains(err.Error(), "store format 3") {
		t.Errorf("got %v", err)
	}
}

type fullDisk struct{ folder }

func (f fullDisk) put(ctx context.Context, name string, content upload) error {
	content.Reader = io.MultiReader(io.LimitReader(content.Reader, 3), f)
	return f.folder.put(ctx, name, content)
}

func (fullDisk) Read([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAFailedWriteLeavesNothingAndCanBeRepeated(t *testing.T) {
	path := t.TempDir()
	v := view(t, path, "one", false)
	v.store.backend = fullDisk{folder(path)}
	if err := errors.Join(v.Put(Key{'a'}, []byte("a1"), 1, true), v.Flush()); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v", err)
	}
	if left := must(filepath.Glob(filepath.Join(path, "*", "*"))); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	v.store.backend = folder(path)
	put(t, v, true, "b1")
	if outputs := got(view(t, path, "two", false), "ab"); outputs != "a1,b1" {
		t.Errorf("got %q", outputs)
	}
}

func TestOutputsCanBeReadWhileTheirPacksAreWritten(t *testing.T) {
	path := t.TempDir()
	v := view(t, path, "one", false)
	const count = 240
	content := func(i int) []byte {
		return bytes.Repeat([]byte{byte(i), 1, 2}, []int{1, packSize / 90, 500}[i%3]+i)
	}
	check := func(v *View, i int) {
		t.Helper()
		if data := must(v.Get(Key{byte(i)})); !bytes.Equal(data, content(i)) {
			t.Fatalf("output %d came back with %d bytes", i, len(data))
		}
	}
	for i := range count {
		must(0, v.Put(Key{byte(i)}, content(i), 1, true))
		check(v, i)
		check(v, i/2)
	}
	must(0, v.Flush())
	later := view(t, path, "two", false)
	for i := range count {
		check(later, i)
	}
	if len(v.pending)+len(later.store.index.later) > 0 || v.queueSize != 0 {
		t.Errorf("%d outputs are still pending, and %d were stored twice", len(v.pending), len(later.store.index.later))
	}
}

func TestSweepTakesOnlyWhatIsOursAndUnused(t *testing.T) {
	folder := t.TempDir()
	v := view(t, folder, "one", false)
	put(t, v, true, "a1")
	put(t, v, true, "b1")
	used, _ := v.Provenance(Key{'a'})
	foreign := filepath.Join(folder, "tmp", "thesis.tex")
	if err := os.WriteFile(foreign, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	keep := Keep{Packs: map[string]bool{used.Pack: true}, ScratchSince: time.Now().Add(time.Hour)}
	if freed := must(v.store.Sweep(t.Context(), must(v.store.Inventory(t.Context())), keep, false)); freed.Files != 1 {
		t.Errorf("it freed %+v", freed)
	}
	// The same process looks again, with the removed pack still in its index.
	again := must(v.store.View(t.Context(), Origin{Run: "two"}, false))
	if _, err := os.Stat(foreign); err != nil || again.Has(Key{'b'}) || got(again, "a") != "a1" {
		t.Errorf("after the sweep: %v, and the outputs %q", err, got(again, "ab"))
	}
}

func TestSweepKeepsWhatWasWrittenMeanwhileWhateverTheClock(t *testing.T) {
	folder := t.TempDir()
	s := must(Open(t.Context(), folder))
	submit := func(id string, lag time.Duration) {
		must(0, s.PutRecord(t.Context(), Experiments, id, id))
		must(0, os.Chtimes(filepath.Join(folder, string(Experiments), id), time.Time{}, time.Now().Add(-lag)))
	}
	submit("again-0123456789ab", 2*time.Hour)
	submit("unused-0123456789ab", 2*time.Hour)
	before := must(s.Inventory(t.Context()))
	submit("again-0123456789ab", time.Hour)
	submit("new-0123456789ab", time.Hour)
	must(s.Sweep(t.Context(), before, Keep{}, false))
	if left := strings.Join(must(s.Records(t.Context(), Experiments)), " "); left != "again-0123456789ab new-0123456789ab" {
		t.Errorf("it left %q", left)
	}
}
