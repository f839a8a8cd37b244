// Package fakes3 is one S3 bucket in memory, with the latency and the quirks of
// hosted services that a local SeaweedFS lacks. It checks no signature.
package fakes3

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Quirks say how a bucket behaves.
type Quirks struct {
	// Missing is a bucket that has yet to be created.
	Missing bool
	// Prefix, if set, is all that the keys may touch or list. As on Amazon, reading an
	// absent object is then denied too.
	Prefix string
	// StrictDelete answers 404 to deleting an absent object, as Google Cloud Storage does.
	StrictDelete bool
}

// Bucket is a running server.
type Bucket struct {
	// Location is the store's URL.
	Location string
	Requests atomic.Int64
	// Latency is a time.Duration that every request takes.
	Latency atomic.Int64

	mu      sync.Mutex
	quirks  Quirks
	objects map[string]object
}

type object struct {
	data     []byte
	modified time.Time
}

// Start starts a bucket on loopback, and sets keys for it in the environment.
func Start(tb testing.TB, quirks Quirks) *Bucket {
	b := &Bucket{quirks: quirks, objects: map[string]object{}}
	server := httptest.NewServer(b)
	tb.Cleanup(server.Close)
	tb.Setenv("AWS_ACCESS_KEY_ID", "test")
	tb.Setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
	b.Location = "s3://bucket/lab?endpoint=" + server.URL
	return b
}

func (b *Bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.Requests.Add(1)
	time.Sleep(time.Duration(b.Latency.Load()))
	var body io.Reader = r.Body
	if r.Header.Get("X-Amz-Decoded-Content-Length") != "" {
		body = httputil.NewChunkedReader(body)
	}
	data, err := io.ReadAll(body)
	b.mu.Lock()
	defer b.mu.Unlock()
	key := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/bucket"), "/")
	query := r.URL.Query()
	found, exists := b.objects[key]
	switch {
	case err != nil:
		refuse(w, http.StatusBadRequest, "IncompleteBody")
	case r.Header.Get("Authorization") == "" || !strings.HasPrefix(key+query.Get("prefix"), b.quirks.Prefix):
		refuse(w, http.StatusForbidden, "AccessDenied")
	case key == "" && r.Method == http.MethodPut:
		b.quirks.Missing = false
	case b.quirks.Missing:
		refuse(w, http.StatusNotFound, "NoSuchBucket")
	case query.Has("location"):
		fmt.Fprint(w, "<LocationConstraint/>")
	case key == "":
		b.list(w, query.Get("prefix"), query.Get("continuation-token"))
	case r.Method == http.MethodPut:
		b.objects[key] = object{data, time.Now()}
	case r.Method == http.MethodDelete && (exists || !b.quirks.StrictDelete):
		delete(b.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case !exists && r.Method == http.MethodGet && b.quirks.Prefix != "":
		refuse(w, http.StatusForbidden, "AccessDenied")
	case !exists:
		refuse(w, http.StatusNotFound, "NoSuchKey")
	default:
		http.ServeContent(w, r, "", found.modified, bytes.NewReader(found.data))
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%[1]s</Message></Error>", code)
}

func (b *Bucket) list(w io.Writer, prefix, after string) {
	const pageSize = 1000
	type item struct {
		Key          string
		Size         int
		LastModified time.Time
	}
	var page struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		IsTruncated           bool
		NextContinuationToken string
		Contents              []item
	}
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		if !strings.HasPrefix(key, prefix) || key <= after {
			continue
		}
		if page.IsTruncated = len(page.Contents) == pageSize; page.IsTruncated {
			break
		}
		page.Contents = append(page.Contents, item{key, len(b.objects[key].data), b.objects[key].modified})
		page.NextContinuationToken = key
	}
	_ = xml.NewEncoder(w).Encode(page) // the client reports a page that is cut short
}
