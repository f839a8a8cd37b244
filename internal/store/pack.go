package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/codec"
)

// Key identifies a stage's output.
type Key = [16]byte

// Origin says who wrote a pack.
type Origin struct {
	Experiment string
	Run        string
	Worker     string
	Attempt    int
}

// A pack is its outputs end to end, then its sealed contents, then the length of
// those in eight bytes.
type contents struct {
	Origin  Origin
	Entries []entry
}

type entry struct {
	Key      Key
	Size     int64
	Checksum uint32
	Seconds  float32
	Reusable bool
}

const trailerSize = 8

// writePack names a pack by its time, so that of two outputs under one key the
// first stands.
func (s *Store) writePack(ctx context.Context, outputs [][]byte, listed contents) (string, error) {
	name := fmt.Sprintf("packs/%016x-%.8s", time.Now().UnixNano(), rand.Text())
	tail := seal(format, codec.Append(nil, &listed, nil))
	tail = binary.LittleEndian.AppendUint64(tail, uint64(len(tail)))
	// One slice is one write to a file, and lets an upload to S3 be tried again.
	whole := bytes.Join(append(outputs[:len(outputs):len(outputs)], tail), nil)
	return name, s.wrap("write", s.backend.put(ctx, name, bytes.NewReader(whole), int64(len(whole))))
}

func (s *Store) readContents(ctx context.Context, o object) (contents, error) {
	var listed contents
	end := o.size - trailerSize
	if end <= 0 {
		return listed, ErrAbsent
	}
	trailer, err := s.backend.read(ctx, o.name, end, trailerSize)
	if err != nil {
		return listed, s.wrap("read", err)
	}
	if len(trailer) < trailerSize {
		return listed, ErrAbsent
	}
	length := int64(binary.LittleEndian.Uint64(trailer))
	if length <= 0 || length > end {
		return listed, ErrAbsent
	}
	sealed, err := s.backend.read(ctx, o.name, end-length, length)
	if err != nil {
		return listed, s.wrap("read", err)
	}
	payload, err := s.unseal(o.name, sealed)
	if err != nil {
		return listed, err
	}
	return listed, codec.Decode(payload, &listed)
}
