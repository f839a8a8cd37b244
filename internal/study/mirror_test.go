package study

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func applied(list []int, edits []Edit) []int {
	for _, edit := range edits {
		var items []int
		for _, item := range edit.Add {
			items = append(items, item.(int))
		}
		list = slices.Replace(list, edit.At, edit.At+edit.Drop, items...)
	}
	return list
}

func TestAMirrorsEditsRebuildItsList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var mirror Mirror[int]
		var list []int
		items, order := map[int]int{}, rapid.IntRange(0, 12)
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				at, item := order.Draw(t, "order"), rapid.Int().Draw(t, "item")
				mirror.Set(at, item)
				items[at] = item
			},
			"delete": func(t *rapid.T) {
				at := order.Draw(t, "order")
				mirror.Delete(at)
				delete(items, at)
			},
			"send": func(t *rapid.T) {
				var want []int
				for _, at := range slices.Sorted(maps.Keys(items)) {
					want = append(want, items[at])
				}
				if list = applied(list, mirror.Edits()); !slices.Equal(list, want) {
					t.Fatalf("got %v, want %v", list, want)
				}
			},
		})
	})
}

func TestAWindowsEditsRebuildItsList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var window Window[int]
		var list []int
		first := 0
		for range 10 {
			first += rapid.IntRange(0, 5).Draw(t, "steps")
			want := rapid.SliceOfN(rapid.IntRange(0, 2), 0, 8).Draw(t, "items")
			if list = applied(list, window.Slide(first, want)); !slices.Equal(list, want) {
				t.Fatalf("got %v, want %v", list, want)
			}
		}
	})
}

func TestAWindowSendsOnlyWhatIsNew(t *testing.T) {
	var window Window[int]
	window.Slide(0, []int{0, 1, 2, 3})
	if edits := window.Slide(1, []int{1, 2, 3, 4}); len(edits) != 2 || len(edits[0].Add)+len(edits[1].Add) != 1 {
		t.Errorf("got %v", edits)
	}
}
