package store

import (
	"context"
	"encoding/json"
	"path"
)

// Shelf is a kind of record.
type Shelf string

// The kinds of record.
const (
	Experiments Shelf = "experiments"
	Runs        Shelf = "runs"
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
