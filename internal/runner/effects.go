package runner

import (
	"fmt"
	"hash/maphash"
	"math"

	"github.com/wattflow/wattflow/config"
)

// effects finds the swept or repeated keys that changed no figure, in memory that does not grow
// with the sweep. Along an axis, it adds the hash of the first point's figures once for each later
// point, and takes away the hash of each of those: the balance is zero if all were equal.
type effects struct {
	spec     *config.Spec
	seed     maphash.Seed
	figures  uint64 // the hash of the present point's, so far
	balances []uint64
}

func newEffects(spec *config.Spec) *effects {
	return &effects{spec: spec, seed: maphash.MakeSeed(), balances: make([]uint64, len(spec.Axes))}
}

func (e *effects) addTrial(metrics []float64) {
	const prime = 0x100000001b3
	e.figures = maphash.Comparable(e.seed, e.figures)
	for _, value := range metrics {
		e.figures = (e.figures ^ e.figures>>32 ^ math.Float64bits(value)) * prime
	}
}

func (e *effects) endPoint(point int) {
	stride := e.spec.Points()
	for a, axis := range e.spec.Axes {
		stride /= axis.Size()
		position := point / stride % axis.Size()
		hash := maphash.Comparable(e.seed, [2]uint64{e.figures, uint64(point - position*stride)})
		if position == 0 {
			e.balances[a] += hash * uint64(axis.Size()-1)
		} else {
			e.balances[a] -= hash
		}
	}
	e.figures = 0
}

// notes leaves out the keys that no stage reads, which validation has named.
func (e *effects) notes() (notes []string) {
	for a, axis := range e.spec.Axes {
		if e.balances[a] == 0 && axis.Size() > 1 && e.spec.IsRead(a) {
			notes = append(notes, fmt.Sprintf("%s had no effect: its %d values gave equal figures in every trial", axis.Key, axis.Size()))
		}
	}
	return notes
}
