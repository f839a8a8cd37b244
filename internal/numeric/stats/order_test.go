package stats

import (
	"math"
	"slices"
	"testing"
)

func TestOrderBreaksTiesByIndex(t *testing.T) {
	keys := []float64{2, math.Inf(1), 0, 2, math.Copysign(0, -1), math.Inf(1), -1}
	if got, want := Order(len(keys), func(i int) float64 { return keys[i] }), []int{6, 2, 4, 0, 3, 1, 5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
