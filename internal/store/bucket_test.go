package store

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/testenv/fakes3"
)

func TestBucketsOfEveryKindWork(t *testing.T) {
	for name, quirks := range map[string]fakes3.Quirks{
		"yet to be created":        {Missing: true},
		"Google Cloud Storage":     {StrictDelete: true},
		"keys limited to a prefix": {Prefix: "lab/"},
	} {
		t.Run(name, func(t *testing.T) {
			location := fakes3.Start(t, quirks).Location
			s := must(Open(t.Context(), location))
			must(0, s.RemoveRecord(t.Context(), Results, "absent"))
			if err := s.Record(t.Context(), Results, "absent", new(int)); !errors.Is(err, ErrAbsent) {
				t.Errorf("an absent record gave %v", err)
			}
			must(s.PutBlob(t.Context(), strings.NewReader("content")))
			put(t, view(t, location, "one", false), true, "a1")
			if outputs := got(view(t, location, "two", false), "ab"); outputs != "a1," {
				t.Errorf("got %q", outputs)
			}
			later := time.Now().Add(time.Hour)
			if freed := must(s.Sweep(t.Context(), must(s.Inventory(t.Context())), Keep{BlobsSince: later}, false)); freed.Files != 2 {
				t.Errorf("it freed %+v", freed)
			}
		})
	}
}

func TestKeysForAnotherPrefixAreDenied(t *testing.T) {
	_, err := Open(t.Context(), fakes3.Start(t, fakes3.Quirks{Prefix: "other/"}).Location)
	if err == nil || !strings.Contains(err.Error(), "AccessDenied") {
		t.Errorf("got %v", err)
	}
}

func TestADownloadThatStallsFails(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "half")
		_ = http.NewResponseController(w).Flush() // the client fails without it
		<-r.Context().Done()
	}))
	defer server.Close()
	defer func(limit time.Duration) { stallLimit = limit }(stallLimit)
	stallLimit = 200 * time.Millisecond
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
	_, err := must(openBucket("s3://bucket?region=here&endpoint="+server.URL)).read(t.Context(), "pack", 0, 100)
	if !errors.Is(err, os.ErrDeadlineExceeded) || !strings.Contains(err.Error(), server.URL) {
		t.Errorf("got %v", err)
	}
}

func TestAMistakeInTheKeysIsNamed(t *testing.T) {
	const good = "[default]\naws_access_key_id = a\naws_secret_access_key = hush\n"
	for _, c := range []struct{ variable, value, file, want string }{
		{"", "", good, ""},
		{"", "", "", "no keys were found"},
		{"", "", "[other]\n", "no keys were found"},
		{"AWS_ACCESS_KEY_ID", "a", good, "AWS_SECRET_ACCESS_KEY is not"},
		{"AWS_SECRET_ACCESS_KEY", "hush", good, "AWS_ACCESS_KEY_ID is not"},
		{"AWS_PROFILE", "lab", good, `section "lab" does not exist`},
		{"AWS_PROFILE", "lab", "[lab]\nregion = here\n", "it has no keys"},
		{"", "", "[default]\naws_access_key_id = a\n", "must both be set"},
		{"", "", "[default]\naws_secret_access_key hush\n", "a line lacks its ="},
		{"", "", "[default]\ncredential_process = /absent/helper get\n", "/absent/helper"},
	} {
		location, folder := fakes3.Start(t, fakes3.Quirks{}).Location, t.TempDir()
		for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_PROFILE"} {
			t.Setenv(name, map[string]string{c.variable: c.value}[name])
		}
		t.Setenv("AWS_CONFIG_FILE", filepath.Join(folder, "config"))
		t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(folder, "credentials"))
		if c.file != "" {
			must(0, os.WriteFile(filepath.Join(folder, "credentials"), []byte(c.file), 0o600))
		}
		_, err := Open(t.Context(), location)
		if (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush")) {
			t.Errorf("with %s=%s and %q: got %v, want %q", c.variable, c.value, c.file, err, c.want)
		}
	}
}

func TestTheCatalogSparesRequestsAndHidesNothing(t *testing.T) {
	const packs = 3 * catalogLag
	bucket := fakes3.Start(t, fakes3.Quirks{})
	writer := view(t, bucket.Location, "one", false)
	for i := range packs {
		put(t, writer, true, string([]byte{byte(i), '!'}))
	}
	view(t, bucket.Location, "two", false)
	put(t, writer, true, "z-after")
	removed, _ := writer.Provenance(Key{'B'})
	must(0, writer.store.backend.remove(t.Context(), removed.Pack))

	before := bucket.Requests.Load()
	reader := view(t, bucket.Location, "three", false)
	if requests := bucket.Requests.Load() - before; requests > 5 {
		t.Errorf("opening %d packs took %d requests", packs, requests)
	}
	reader.Prefetch([]Key{{'A'}, {'B'}, {'z'}})
	before = bucket.Requests.Load()
	if outputs := got(reader, "ABz"); outputs != "A!,,z-after" || reader.Has(Key{'B'}) || bucket.Requests.Load() != before {
		t.Errorf("got %q, with %d more requests", outputs, bucket.Requests.Load()-before)
	}

	must(0, writer.store.backend.put(t.Context(), catalogName, upload{Reader: strings.NewReader("damaged"), size: 7}))
	if outputs := got(view(t, bucket.Location, "four", false), "ABz"); outputs != "A!,,z-after" {
		t.Errorf("with a damaged catalog, got %q", outputs)
	}
}
