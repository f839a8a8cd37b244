package store

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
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
	// Revisions has one for each entry, or none if all are 0.
	Revisions []uint32
}

// An entry of size 0 is a receipt: it has the checksum of an output that was not kept.
type entry struct {
	Key      Key
	Size     int64
	Checksum uint32
	Seconds  float32
	Reusable bool
}

type output struct {
	entry
	revision uint32
	data     []byte
}

const (
	trailerSize = 8
	// tailSize is read from a pack's end in the hope that it holds all of the contents.
	tailSize = 32 << 10
	// Small outputs go together at a pack's end, so that an export reads the verdicts
	// without the schedules that came between them.
	smallOutput = 1 << 10
)

// writePack stores outputs, and adds them to the index. It names a pack by its
// time, so that of two outputs of one key and revision the first stands.
func (s *Store) writePack(ctx context.Context, origin Origin, outputs []output) error {
	name := fmt.Sprintf("packs/%016x-%.8s", time.Now().UnixNano(), rand.Text())
	revised := slices.ContainsFunc(outputs, func(o output) bool { return o.revision > 0 })
	if revised {
		name += revisedSuffix
	}
	listed := contents{Origin: origin, Entries: make([]entry, 0, len(outputs))}
	var whole joined
	for _, small := range []bool{false, true} {
		for _, o := range outputs {
			if small != (o.Size < smallOutput) {
				continue
			}
			listed.Entries = append(listed.Entries, o.entry)
			if revised {
				listed.Revisions = append(listed.Revisions, o.revision)
			}
			whole.add(o.data)
		}
	}
	tail := seal(format, codec.Append(nil, &listed, nil))
	whole.add(binary.LittleEndian.AppendUint64(tail, uint64(len(tail))))
	// A reader that can seek lets an upload to S3 be tried again.
	if err := s.backend.put(ctx, name, upload{io.NewSectionReader(&whole, 0, whole.size), whole.size, !revised && expendable(outputs)}); err != nil {
		return s.wrap("write", err)
	}
	s.index.add(name, listed)
	return nil
}

// expendable picks out a batch of small trials, which any later activity computes
// again if it is lost.
func expendable(outputs []output) bool {
	const many, slowSeconds = 100, 1
	return len(outputs) >= many && !slices.ContainsFunc(outputs, func(o output) bool { return o.Seconds >= slowSeconds })
}

// joined reads slices as if they lay end to end.
type joined struct {
	parts [][]byte
	ends  []int64
	size  int64
}

func (j *joined) add(part []byte) {
	j.size += int64(len(part))
	j.parts, j.ends = append(j.parts, part), append(j.ends, j.size)
}

func (j *joined) ReadAt(buffer []byte, offset int64) (n int, err error) {
	for i, _ := slices.BinarySearch(j.ends, offset); n < len(buffer); i++ {
		if i == len(j.parts) {
			return n, io.EOF
		}
		unread := j.ends[i] - offset - int64(n)
		n += copy(buffer[n:], j.parts[i][int64(len(j.parts[i]))-unread:])
	}
	return n, nil
}

func (s *Store) readContents(ctx context.Context, o object) (contents, error) {
	if o.size <= trailerSize {
		return contents{}, ErrAbsent
	}
	tail, err := s.readTail(ctx, o, min(o.size, tailSize))
	if err != nil {
		return contents{}, err
	}
	length := int64(binary.LittleEndian.Uint64(tail[len(tail)-trailerSize:]))
	if length <= 0 || length > o.size-trailerSize {
		return contents{}, ErrAbsent
	}
	if length+trailerSize > int64(len(tail)) {
		if tail, err = s.readTail(ctx, o, length+trailerSize); err != nil {
			return contents{}, err
		}
	}
	sealed := tail[int64(len(tail))-trailerSize-length:][:length]
	payload, err := s.unseal(o.name, sealed)
	if err != nil {
		return contents{}, err
	}
	return decodeContents(sealed[len(magic)], payload)
}

func (s *Store) readTail(ctx context.Context, o object, length int64) ([]byte, error) {
	tail, err := s.backend.read(ctx, o.name, o.size-length, length)
	if err == nil && int64(len(tail)) < length {
		return nil, ErrAbsent
	}
	return tail, s.wrap("read", err)
}

func decodeContents(version byte, payload []byte) (listed contents, err error) {
	if version > 1 {
		err = codec.Decode(payload, &listed)
		return listed, err
	}
	var first struct {
		Origin  Origin
		Entries []entry
	}
	err = codec.Decode(payload, &first)
	return contents{Origin: first.Origin, Entries: first.Entries}, err
}
