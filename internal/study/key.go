package study

import (
	"bytes"
	"crypto/sha256"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/wattflow/wattflow/internal/base/codec"
)

// Key identifies a stage's output by everything that it depends on.
type Key = [16]byte

func hash(data []byte) Key {
	sum := sha256.Sum256(data)
	return Key(sum[:len(Key{})])
}

// pad is scratch space for encoding, reused so that a small trial allocates little.
type pad struct {
	data  []byte
	needs []*Node
	// hashed remembers recent keys, since neighbouring trials share most of their stages.
	hashed [256]struct {
		data []byte
		key  Key
	}
}

var pads = sync.Pool{New: func() any { return new(pad) }}

// keyOf returns the key of *args under a stage's prefix, and the nodes that they refer to.
func keyOf(prefix Key, args any) (Key, []*Node) {
	p := pads.Get().(*pad)
	defer pads.Put(p)
	p.needs = p.needs[:0]
	p.data = codec.Append(append(p.data[:0], prefix[:]...), args, p.noteNeed)
	return p.hash(), slices.Clone(p.needs)
}

func (p *pad) noteNeed(part codec.Keyer) {
	if ref, ok := part.(interface{ target() *Node }); ok && ref.target() != nil {
		p.needs = append(p.needs, ref.target())
	}
}

func (p *pad) hash() Key {
	const longest = 1024
	if len(p.data) > longest {
		return hash(p.data)
	}
	slot := &p.hashed[maphash.Bytes(slotSeed, p.data)%uint64(len(p.hashed))]
	if !bytes.Equal(slot.data, p.data) {
		slot.data, slot.key = append(slot.data[:0], p.data...), hash(p.data)
	}
	return slot.key
}

var slotSeed = maphash.MakeSeed()
