// Package rng derives independent random streams from a seed and a purpose.
package rng

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// New returns the stream of a seed for one purpose, such as "tasks". Streams
// for different purposes are independent, so drawing more from one never
// shifts another.
func New(seed int64, purpose string) *rand.Rand {
	sum := digest(seed, purpose)
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])))
}

// Seed returns a seed for one purpose, for code that keeps its own generator.
func Seed(seed int64, purpose string) uint64 {
	sum := digest(seed, purpose)
	return binary.LittleEndian.Uint64(sum[16:])
}

func digest(seed int64, purpose string) [sha256.Size]byte {
	return sha256.Sum256(append(binary.LittleEndian.AppendUint64(nil, uint64(seed)), purpose...))
}
