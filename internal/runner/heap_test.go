package runner

import "testing"

func TestOnlyASmallHeapGetsMoreRoom(t *testing.T) {
	for live, want := range map[uint64]int{0: 500, heapRoom / 10: 500, heapRoom / 2: 200, heapRoom: 100, 100 * heapRoom: 100} {
		if got := gcPercent(live); got != want {
			t.Errorf("a live heap of %d bytes gets GOGC=%d, want %d", live, got, want)
		}
	}
}
