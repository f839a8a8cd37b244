package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// format is the version of the layout and of every sealed object. Format 1 had no revisions.
const format = 2

const magic = "wattflow"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// seal puts the format's version before a payload, and a checksum after.
func seal(version byte, payload []byte) []byte {
	data := append(append([]byte(magic), version), payload...)
	return binary.LittleEndian.AppendUint32(data, checksum(data))
}

// unseal checks the checksum first, so that damage never passes for a newer format.
func (s *Store) unseal(name string, data []byte) ([]byte, error) {
	end := len(data) - crc32.Size
	if end <= len(magic) || !bytes.HasPrefix(data, []byte(magic)) || checksum(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, ErrAbsent
	}
	if version := data[len(magic)]; version > format {
		return nil, fmt.Errorf("the store %s holds %s in store format %d, and this wattflow reads up to format %d; upgrade wattflow",
			s.location, name, version, format)
	}
	return data[len(magic)+1 : end], nil
}

func (s *Store) putSealed(ctx context.Context, name string, payload []byte) error {
	data := seal(format, payload)
	return s.wrap("write", s.backend.put(ctx, name, upload{Reader: bytes.NewReader(data), size: int64(len(data))}))
}

func (s *Store) getSealed(ctx context.Context, name string) ([]byte, error) {
	reader, err := s.backend.open(ctx, name)
	if err != nil {
		return nil, s.wrap("read", err)
	}
	defer reader.Close()
	data, err := io.ReadAll(reader)
	if err != nil {
		return nil, s.wrap("read", err)
	}
	return s.unseal(name, data)
}

func ignoreAbsent(err error) error {
	if errors.Is(err, ErrAbsent) {
		return nil
	}
	return err
}
