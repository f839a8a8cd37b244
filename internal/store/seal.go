package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
)

// format is the version of the layout and of every sealed object.
const format = 1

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
	return s.wrap("write", s.backend.put(ctx, name, bytes.NewReader(data), int64(len(data))))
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

// Shelf is a kind of record.
type Shelf string

// The kinds of record.
const (
	Experiments Shelf = "experiments"
	Results     Shelf = "results"
)

// PutRecord stores a value as JSON, in place of any earlier one of that name.
func (s *Store) PutRecord(ctx context.Context, shelf Shelf, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.putSealed(ctx, path.Join(string(shelf), name), data)
}

// Record reads a record into *value, or returns ErrAbsent.
func (s *Store) Record(ctx context.Context, shelf Shelf, name string, value any) error {
	if name != path.Base(name) || name == "." || name == ".." {
		return ErrAbsent
	}
	data, err := s.getSealed(ctx, path.Join(string(shelf), name))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// Records returns the names of the records on a shelf.
func (s *Store) Records(ctx context.Context, shelf Shelf) ([]string, error) {
	objects, err := s.backend.list(ctx, string(shelf))
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = path.Base(o.name)
	}
	return names, s.wrap("list", err)
}

// RemoveRecord removes a record, if it is there.
func (s *Store) RemoveRecord(ctx context.Context, shelf Shelf, name string) error {
	return s.wrap("write", s.backend.remove(ctx, path.Join(string(shelf), name)))
}

func ignoreAbsent(err error) error {
	if errors.Is(err, ErrAbsent) {
		return nil
	}
	return err
}
