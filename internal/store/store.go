// Package store keeps what experiments need and make, in a folder or on S3:
//
//	format             the version of this layout
//	blobs/HASH         inputs and results files, by their SHA-256
//	packs/NAME         outputs of stages, many to a file, with an index of keys
//	catalog            a copy of those indexes, which may lag
//	checkpoints/KEY    the state of a stage that is under way
//	experiments/ID     what was submitted
//	runs/NAME          a run that has begun and has not finished
//	results/ID         what a finished run left
//
// Every object appears whole or not at all, and carries a checksum. One that is
// damaged counts as absent.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wattflow/wattflow/internal/base/disk"
)

// ErrAbsent says that an object is missing or damaged.
var ErrAbsent = errors.New("missing or damaged")

type object struct {
	name     string
	size     int64
	modified time.Time
}

// upload is the content of an object.
type upload struct {
	io.Reader
	size int64
	// expendable content is cheaper to make again after a power cut than to wait for the disk.
	expendable bool
}

// backend reports a missing object as fs.ErrNotExist.
type backend interface {
	put(ctx context.Context, name string, content upload) error
	open(ctx context.Context, name string) (io.ReadCloser, error)
	// read returns fewer bytes than asked for only at the object's end.
	read(ctx context.Context, name string, offset, length int64) ([]byte, error)
	list(ctx context.Context, folder string) ([]object, error)
	remove(ctx context.Context, name string) error
}

// parallelRequests hides a bucket's latency, and stays far below what one may be asked.
const parallelRequests = 64

// inParallel calls request for each of 0 to count-1, and returns the first error.
func inParallel(ctx context.Context, count int, request func(ctx context.Context, i int) error) error {
	group, requests := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i := 0; i < count && requests.Err() == nil; i++ {
		group.Go(func() error { return request(requests, i) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// Store is safe for many goroutines, and for many processes.
type Store struct {
	location string
	backend  backend
	index    index
}

// Open opens the store in a folder or at an s3:// URL, and creates it if need be.
func Open(ctx context.Context, location string) (*Store, error) {
	s := &Store{location: location, backend: folder(location)}
	if scheme, _, isURL := strings.Cut(location, "://"); isURL {
		if scheme != "s3" {
			return nil, fmt.Errorf("the store %s is neither a folder nor an s3:// URL", location)
		}
		bucket, err := openBucket(location)
		if err != nil {
			return nil, err
		}
		s.backend = bucket
	}
	_, err := s.getSealed(ctx, "format")
	if bucket, ok := s.backend.(*bucket); ok && errors.Is(err, errNoBucket) {
		err = cmp.Or(s.wrap("reach", bucket.create(ctx)), ErrAbsent)
	}
	if errors.Is(err, ErrAbsent) {
		err = s.putSealed(ctx, "format", []byte("wattflow store"))
	}
	return s, err
}

func (s *Store) String() string { return s.location }

// Error is a failure to reach, read or write the store. Trying again may help.
type Error struct {
	location, action string
	cause            error
}

func (e *Error) Error() string {
	message := fmt.Sprintf("cannot %s the store %s: %v", e.action, e.location, e.cause)
	if disk.IsFull(e.cause) {
		message += "; `starter prune --all` frees it"
	}
	return message
}

func (e *Error) Unwrap() error { return e.cause }

// Transient tells a stage's runner that the fault is not the stage's own.
func (e *Error) Transient() {}

func (s *Store) wrap(action string, err error) error {
	switch {
	case err == nil:
		return nil
	case action == "read" && errors.Is(err, fs.ErrNotExist):
		return ErrAbsent
	}
	// A temporary file's name would make each failure look like a new one.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{s.location, action, err}
}
