package stats

import "slices"

// Order returns the indices 0 to n − 1 by rising key, with the lower index first
// on a tie. It calls key once for each index. No key may be NaN.
func Order[I int | int32](n int, key func(I) float64) []I {
	type keyed struct {
		key   float64
		index I
	}
	pairs := make([]keyed, n)
	for i := range pairs {
		pairs[i] = keyed{key(I(i)), I(i)}
	}
	slices.SortFunc(pairs, func(a, b keyed) int {
		switch {
		case a.key < b.key:
			return -1
		case a.key > b.key:
			return 1
		}
		return int(a.index - b.index)
	})
	order := make([]I, n)
	for i, pair := range pairs {
		order[i] = pair.index
	}
	return order
}
