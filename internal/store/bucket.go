package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

type bucket struct {
	client       *minio.Client
	name, prefix string
	anonymous    bool
}

// openBucket reads s3://BUCKET/PREFIX, with an optional endpoint and region as a
// query or in the usual AWS variables. It asks nothing about the bucket as a whole,
// which keys that are limited to the prefix may not.
func openBucket(location string) (*bucket, error) {
	parsed, err := url.Parse(location)
	if err != nil || parsed.Host == "" || parsed.User != nil {
		return nil, fmt.Errorf("an S3 store is written s3://BUCKET/PREFIX, with its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	query := parsed.Query()
	address := cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, fmt.Errorf("the S3 endpoint %q is not an http:// or https:// URL", address)
	}
	keys, err := findKeys()
	if err != nil {
		return nil, fmt.Errorf("cannot get the keys of the store %s: %w", location, err)
	}
	transport, err := minio.DefaultTransport(endpoint.Scheme == "https")
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = parallelRequests
	failWhenStalled(transport)
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      cmp.Or(keys, credentials.NewStatic("", "", "", credentials.SignatureAnonymous)),
		Transport:  transport,
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 4,
	})
	if err != nil {
		return nil, fmt.Errorf("the store %s: %w", location, err)
	}
	return &bucket{client, parsed.Host, strings.Trim(parsed.Path, "/"), keys == nil}, nil
}

func (b *bucket) key(name string) string { return path.Join(b.prefix, name) }

func codeOf(err error) string { return minio.ToErrorResponse(err).Code }

// explain adds the endpoint to an error, and what is known of a refusal's cause.
func (b *bucket) explain(err error) error {
	if err == nil {
		return nil
	}
	if b.anonymous && codeOf(err) == minio.AccessDenied {
		err = fmt.Errorf("%w (no keys were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE)", err)
	}
	return fmt.Errorf("bucket %s at %s: %w", b.name, b.client.EndpointURL(), err)
}

var errNoBucket = errors.New("the bucket does not exist")

// create succeeds also if another process makes the bucket at the same moment.
func (b *bucket) create(ctx context.Context) error {
	err := b.client.MakeBucket(ctx, b.name, minio.MakeBucketOptions{})
	if err == nil {
		return nil
	}
	if exists, _ := b.client.BucketExists(ctx, b.name); exists {
		return nil
	}
	return b.explain(fmt.Errorf("it does not exist, and cannot be created: %w", err))
}

func (b *bucket) put(ctx context.Context, name string, content upload) error {
	_, err := b.client.PutObject(ctx, b.name, b.key(name), content.Reader, content.size, minio.PutObjectOptions{})
	return b.explain(err)
}

func (b *bucket) get(ctx context.Context, name string, options minio.GetObjectOptions) (io.ReadCloser, error) {
	reader, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.key(name), options)
	switch code := codeOf(err); {
	case code == minio.NoSuchKey, code == "InvalidRange", code == minio.AccessDenied && b.lacks(ctx, name):
		return nil, fs.ErrNotExist
	case code == minio.NoSuchBucket:
		err = errNoBucket
	}
	return reader, b.explain(err)
}

// lacks asks a listing whether an object is absent. Amazon answers "access denied"
// for an absent one unless the keys may list the whole bucket.
func (b *bucket) lacks(ctx context.Context, name string) bool {
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.key(name)}) {
		if info.Err != nil || info.Key == b.key(name) {
			return false
		}
	}
	return ctx.Err() == nil
}

func (b *bucket) open(ctx context.Context, name string) (io.ReadCloser, error) {
	return b.get(ctx, name, minio.GetObjectOptions{})
}

func (b *bucket) read(ctx context.Context, name string, offset, length int64) ([]byte, error) {
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+length-1); err != nil {
		return nil, err
	}
	reader, err := b.get(ctx, name, options)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	data, err := io.ReadAll(reader)
	return data, b.explain(err)
}

func (b *bucket) list(ctx context.Context, folder string) ([]object, error) {
	var objects []object
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.key(folder) + "/"}) {
		if info.Err != nil {
			return nil, b.explain(info.Err)
		}
		if !strings.HasSuffix(info.Key, "/") {
			objects = append(objects, object{folder + "/" + path.Base(info.Key), info.Size, info.LastModified})
		}
	}
	return objects, ctx.Err()
}

func (b *bucket) remove(ctx context.Context, name string) error {
	err := b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{})
	if codeOf(err) == minio.NoSuchKey {
		return nil // Google Cloud Storage says so, where Amazon reports success
	}
	return b.explain(err)
}
