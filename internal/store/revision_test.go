package store

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestWhatAFreshRunChangesStands(t *testing.T) {
	folder := t.TempDir()
	first := view(t, folder, "one", false)
	put(t, first, true, "a1", "b1", "c1")
	used, _ := first.Provenance(Key{'a'})
	superseded := func(known []string) bool {
		return must(must(Open(t.Context(), folder)).Superseded(t.Context(), []string{used.Pack}, known))
	}

	put(t, view(t, folder, "same", true), true, "a1", "d1")
	if _, revised := view(t, folder, "x", false).Revised(Key{'a'}); revised || superseded(nil) {
		t.Error("the same output counted as a change")
	}

	fresh := must(first.store.View(t.Context(), Origin{Run: "changed"}, true))
	put(t, fresh, true, "a2")
	put(t, fresh, false, "b-failed")
	if outputs := got(first, "ab"); outputs != "a1,b1" {
		t.Errorf("a view that was open went on with %q", outputs)
	}
	later := view(t, folder, "two", false)
	if outputs := got(later, "abc"); outputs != "a2,,c1" || !superseded(nil) || superseded(later.RevisedPacks()) {
		t.Errorf("a later run sees %q, and the first is superseded: %v", outputs, superseded(nil))
	}
	put(t, later, true, "b3")
	put(t, view(t, folder, "back", true), true, "a1")
	if outputs := got(view(t, folder, "three", false), "abc"); outputs != "a1,b3,c1" {
		t.Errorf("in the end a run sees %q", outputs)
	}
}

func TestNeitherASweepNorDamageBringsAnOldOutputBack(t *testing.T) {
	folder := t.TempDir()
	first := view(t, folder, "one", false)
	put(t, first, true, "a1")
	old, _ := first.Provenance(Key{'a'})
	fresh := view(t, folder, "two", true)
	put(t, fresh, true, "a2")
	put(t, fresh, true, "b2")
	keep := Keep{Packs: map[string]bool{old.Pack: true}}
	must(first.store.Sweep(t.Context(), must(first.store.Inventory(t.Context())), keep, false))
	if outputs := got(view(t, folder, "three", false), "ab"); outputs != "a2," {
		t.Errorf("after the sweep, got %q", outputs)
	}

	standing, _ := fresh.Provenance(Key{'a'})
	data := must(os.ReadFile(filepath.Join(folder, standing.Pack)))
	data[0] ^= 1
	must(0, os.WriteFile(filepath.Join(folder, standing.Pack), data, 0o600))
	if outputs := got(view(t, folder, "four", false), "a"); outputs != "" {
		t.Errorf("after damage, got %q", outputs)
	}
}

func TestAReceiptIsNoOutputButShowsAChange(t *testing.T) {
	folder, key := t.TempDir(), Key{'a'}
	receipt := func(run string, fresh bool, output string) {
		v := view(t, folder, run, fresh)
		must(0, v.PutReceipt(key, []byte(output), 1))
		must(0, v.Flush())
	}
	want := func(run, state string) {
		t.Helper()
		v := view(t, folder, run, false)
		from, _ := v.Provenance(key)
		_, revised := v.Revised(key)
		if found := fmt.Sprintf("%q of %s, kept %v, revised %v", got(v, "a"), from.Run, v.Has(key), revised); found != state {
			t.Errorf("run %s sees %s, want %s", run, found, state)
		}
	}
	receipt("one", false, "a1")
	receipt("two", false, "a1")
	want("two", `"" of two, kept false, revised false`)
	want("other", `"" of one, kept false, revised false`)
	put(t, view(t, folder, "whole", true), true, "a1")
	receipt("same", true, "a1")
	want("two", `"a1" of whole, kept true, revised false`)
	receipt("changed", true, "a2")
	want("other", `"" of changed, kept false, revised true`)
	put(t, view(t, folder, "later", false), true, "a2")
	want("other", `"a2" of later, kept true, revised true`)
}
