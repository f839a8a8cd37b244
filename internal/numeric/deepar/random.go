package deepar

import "math/rand/v2"

// Each use of randomness has a stream of its own, derived from the seed.
const (
	streamWeights = iota + 1
	streamDropout
	streamPaths
)

// derive hashes a key and an index into a new key, with SplitMix64's output function.
func derive(key, index uint64) uint64 {
	x := key + (index+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func newRandom(seed, stream, index uint64) *rand.Rand {
	key := derive(derive(seed, stream), index)
	return rand.New(rand.NewPCG(key, derive(key, 0)))
}
