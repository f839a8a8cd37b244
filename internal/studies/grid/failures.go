package grid

import "github.com/wattflow/wattflow/internal/numeric/rng"

// failureModel decides which attempts fail. The zero value fails none.
type failureModel struct {
	Failures bool
	Key      uint64
}

func newFailureModel(failures bool, seed int64) failureModel {
	if !failures {
		return failureModel{}
	}
	return failureModel{true, rng.Seed(seed, "grid failures")}
}

// draw says whether a job's attempt (its first is 0) fails on a resource, and
// after what share of its run time. It is a hash and not a stream, so that every
// policy that makes the same attempt gets the same outcome (common random numbers).
func (l failureModel) draw(j *job, r *resource, attempt int32) (share float64, fails bool) {
	if !l.Failures {
		return 1, false
	}
	bits := mix(mix(l.Key+uint64(j.row)<<32+uint64(r.row)) + uint64(attempt))
	if unit(bits) < r.reliability {
		return 1, false
	}
	return unit(mix(bits)), true
}

// mix is a step of SplitMix64 (Steele, Lea and Flood, 2014).
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func unit(bits uint64) float64 { return float64(bits>>11) * 0x1p-53 }
