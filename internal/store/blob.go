package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
)

// PutBlob stores content under its SHA-256, which it returns. It rewrites a
// copy that is already there only if that is damaged.
func (s *Store) PutBlob(ctx context.Context, content io.ReadSeeker) (string, error) {
	hasher := sha256.New()
	size, err := io.Copy(hasher, content)
	if err != nil {
		return "", err
	}
	hash := hex.EncodeToString(hasher.Sum(nil))
	if err := s.CopyBlob(ctx, io.Discard, hash); !errors.Is(err, ErrAbsent) {
		return hash, err
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	return hash, s.wrap("write", s.backend.put(ctx, "blobs/"+hash, upload{Reader: content, size: size}))
}

// CopyBlob writes a blob to w. If it returns ErrAbsent, what w got is not to be used.
func (s *Store) CopyBlob(ctx context.Context, w io.Writer, hash string) error {
	reader, err := s.backend.open(ctx, "blobs/"+hash)
	if err != nil {
		return s.wrap("read", err)
	}
	defer reader.Close()
	hasher := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, hasher), storeReader{s, reader}); err != nil {
		return err
	}
	if hex.EncodeToString(hasher.Sum(nil)) != hash {
		return ErrAbsent
	}
	return nil
}

// Blob returns a blob's content, or ErrAbsent.
func (s *Store) Blob(ctx context.Context, hash string) ([]byte, error) {
	var content bytes.Buffer
	if err := s.CopyBlob(ctx, &content, hash); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}

// storeReader tells the store's errors apart from those of a copy's destination.
type storeReader struct {
	store  *Store
	reader io.Reader
}

func (r storeReader) Read(buffer []byte) (int, error) {
	n, err := r.reader.Read(buffer)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, r.store.wrap("read", err)
}
