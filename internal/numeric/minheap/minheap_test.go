package minheap

import (
	"cmp"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func TestEntriesLeaveByKeyAndThenByTie(t *testing.T) {
	random := rng.New(1, "heap")
	var h Heap
	var held []Entry
	pop := func() {
		slices.SortFunc(held, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Tie, b.Tie)) })
		top := h[0]
		if got := h.Pop(); got != held[0] || top != got {
			t.Fatalf("%v was on top and %v left, want %v", top, got, held[0])
		}
		held = held[1:]
	}
	for item, tie := range random.Perm(1000) {
		e := Entry{float64(random.IntN(20) - 10), int32(tie), int32(item)}
		h.Push(e)
		if held = append(held, e); random.IntN(3) == 0 {
			pop()
		}
	}
	for len(held) > 0 {
		pop()
	}
	if len(h) > 0 {
		t.Errorf("%v are left", h)
	}
}
