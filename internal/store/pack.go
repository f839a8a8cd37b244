package store

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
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

type output struct {
	entry
	data []byte
}

const (
	trailerSize = 8
	// Small outputs go together at a pack's end, so that an export reads the verdicts
	// without the schedules that came between them.
	smallOutput = 1 << 10
)

// writePack stores outputs, and adds them to the index. It names a pack by its
// time, so that of two outputs under one key the first stands.
func (s *Store) writePack(ctx context.Context, origin Origin, outputs []output) error {
	name := fmt.Sprintf("packs/%016x-%.8s", time.Now().UnixNano(), rand.Text())
	listed := contents{origin, make([]entry, 0, len(outputs))}
	var whole joined
	for _, small := range []bool{false, true} {
		for _, o := range outputs {
			if small == (o.Size < smallOutput) {
				listed.Entries = append(listed.Entries, o.entry)
				whole.add(o.data)
			}
		}
	}
	tail := seal(format, codec.Append(nil, &listed, nil))
	whole.add(binary.LittleEndian.AppendUint64(tail, uint64(len(tail))))
	// A reader that can seek lets an upload to S3 be tried again.
	if err := s.backend.put(ctx, name, upload{io.NewSectionReader(&whole, 0, whole.size), whole.size, expendable(outputs)}); err != nil {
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
