package store

import (
	"cmp"
	"context"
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
}

// openBucket reads s3://BUCKET/PREFIX, with an optional endpoint and region as a
// query or in the usual AWS variables. Credentials come from those variables or
// the AWS credentials file, and never from a cloud's metadata service.
func openBucket(ctx context.Context, location string) (*bucket, error) {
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
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}),
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 4,
	})
	if err != nil {
		return nil, fmt.Errorf("the store %s: %w", location, err)
	}
	exists, err := client.BucketExists(ctx, parsed.Host)
	if err == nil && !exists {
		// Another process may make it at the same moment.
		if err = client.MakeBucket(ctx, parsed.Host, minio.MakeBucketOptions{}); err != nil {
			if exists, _ = client.BucketExists(ctx, parsed.Host); exists {
				err = nil
			}
		}
	}
	if err != nil {
		return nil, &Error{location, "reach", fmt.Errorf("bucket %s at %s: %w", parsed.Host, address, err)}
	}
	return &bucket{client, parsed.Host, strings.Trim(parsed.Path, "/")}, nil
}

func (b *bucket) key(name string) string { return path.Join(b.prefix, name) }

func (b *bucket) put(ctx context.Context, name string, content upload) error {
	_, err := b.client.PutObject(ctx, b.name, b.key(name), content.Reader, content.size, minio.PutObjectOptions{})
	return err
}

func (b *bucket) get(ctx context.Context, name string, options minio.GetObjectOptions) (io.ReadCloser, error) {
	reader, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.key(name), options)
	if code := minio.ToErrorResponse(err).Code; code == "NoSuchKey" || code == "InvalidRange" {
		return nil, fs.ErrNotExist
	}
	return reader, err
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
	return io.ReadAll(reader)
}

func (b *bucket) list(ctx context.Context, folder string) ([]object, error) {
	var objects []object
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.key(folder) + "/"}) {
		if info.Err != nil {
			return nil, info.Err
		}
		if !strings.HasSuffix(info.Key, "/") {
			objects = append(objects, object{folder + "/" + path.Base(info.Key), info.Size, info.LastModified})
		}
	}
	return objects, ctx.Err()
}

func (b *bucket) remove(ctx context.Context, name string) error {
	return b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{})
}
