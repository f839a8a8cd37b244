package feeds

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// maxReplyBytes counts after decompression.
	maxReplyBytes = 32 << 20
	maxRedirects  = 3
	// maxQuoted is how many characters of a server's complaint are passed on.
	maxQuoted = 300
	// defaultPause follows a 429 that does not say how long to wait.
	defaultPause = time.Minute
)

// Error is a fetch that failed. Its text holds no secret, and it wraps nothing that might.
type Error struct {
	Cause string
	// Permanent says that the same request would fail again.
	Permanent bool
	// RetryAfter is how long the server asked to be left alone.
	RetryAfter time.Duration
	status     int
}

func (e *Error) Error() string { return e.Cause }

func permanent(format string, args ...any) *Error {
	return &Error{Cause: fmt.Sprintf(format, args...), Permanent: true}
}

// statusOf returns the HTTP status behind an error, or 0.
func statusOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.status
	}
	return 0
}

// call is what a provider's authorize may add to.
type call struct {
	query  url.Values
	header http.Header
}

// get decodes the JSON at a path under the feed's address, with retries.
func (s *session) get(ctx context.Context, path string, query url.Values, reply any) error {
	c := &call{url.Values{}, http.Header{"Accept": {"application/json"}, "User-Agent": {"wattflow"}}}
	if query != nil {
		c.query = query
	}
	if s.token != "" {
		s.provider.authorize(c, s.token)
	}
	target := s.address.JoinPath(path)
	target.RawQuery, target.User = c.query.Encode(), s.user
	for attempt, backoff := 1, s.Backoff; ; attempt, backoff = attempt+1, 2*backoff {
		failure := s.getOnce(ctx, target, c.header, reply)
		if failure == nil {
			return nil
		}
		wait := max(backoff, failure.RetryAfter)
		if failure.Permanent || attempt >= s.Attempts || wait > s.Timeout || !sleep(ctx, wait) {
			return failure
		}
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

var errRedirected = errors.New("it redirects to another host or in circles, which is not followed")

// sameOrigin refuses a redirect that would take the token elsewhere, in a header or in the Referer.
func sameOrigin(request *http.Request, via []*http.Request) error {
	if first := via[0].URL; len(via) > maxRedirects || request.URL.Scheme != first.Scheme || request.URL.Host != first.Host {
		return errRedirected
	}
	return nil
}

func (s *session) getOnce(ctx context.Context, target *url.URL, header http.Header, reply any) *Error {
	sleep(ctx, s.turnAt(target.Host)) // an ended context fails the request below
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return s.unreachable(err)
	}
	request.Header = header
	response, err := (&http.Client{CheckRedirect: sameOrigin}).Do(request)
	if err != nil {
		return s.unreachable(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return s.unreachable(err)
	case len(body) > maxReplyBytes:
		return permanent("the reply of %s is over the limit of %d MiB", target.Host, maxReplyBytes>>20)
	case response.StatusCode != http.StatusOK || complaintIn(body) != "":
		return s.refused(response, body)
	}
	if err := json.Unmarshal(body, reply); err != nil {
		// A proxy's page or a cut reply may pass, but JSON of another shape will not.
		return &Error{Cause: fmt.Sprintf("the reply of %s is not what %s documents: %s", target.Host, s.feed.Name, s.quote(err.Error())), Permanent: json.Valid(body)}
	}
	return nil
}

func (s *session) unreachable(err error) *Error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold the token
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it did not answer in time")
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &Error{Cause: fmt.Sprintf("cannot read from %s: %s", s.address.Host, s.quote(err.Error())), Permanent: untrusted || errors.Is(err, errRedirected)}
}

func (s *session) refused(response *http.Response, body []byte) *Error {
	status := response.StatusCode
	failure := &Error{Cause: fmt.Sprintf("%s answered %d %s", s.address.Host, status, http.StatusText(status)), status: status}
	failure.Permanent = status < 500 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	// A refusal of credentials may quote a part of them, which redact would not know.
	if complaint := complaintIn(body); complaint != "" && (!denied || len(s.secrets) == 0) {
		failure.Cause += ": " + strconv.Quote(s.quote(complaint))
	}
	switch {
	case denied && s.withheld:
		failure.Cause += fmt.Sprintf("; a spec's url is sent no token, so set %s in its place", Variable(s.feed.Name, "URL"))
	case denied && s.provider.authorize != nil:
		failure.Cause += fmt.Sprintf("; check %s, and what it covers", Variable(s.feed.Name, "TOKEN"))
	case !failure.Permanent:
		failure.RetryAfter = retryAfter(response, s.Now())
	}
	return failure
}

// complaintIn returns the message in any of the services' error replies.
func complaintIn(body []byte) string {
	if !json.Valid(body) {
		return ""
	}
	for _, found := range gjson.GetManyBytes(body, "reason", "error.message", "error", "message", "detail") {
		if found.Type == gjson.String {
			return found.Str
		}
	}
	return ""
}

// quote redacts before it shortens, so that no half of a secret is left.
func (s *session) quote(text string) string { return fmt.Sprintf("%.*s", maxQuoted, s.redact(text)) }

// retryAfter is at most a day, so that one odd header cannot silence a feed for good.
func retryAfter(response *http.Response, now time.Time) (wait time.Duration) {
	text := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
		wait = time.Duration(min(max(seconds, 0), int64(day.Seconds()))) * time.Second
	} else if at, err := http.ParseTime(text); err == nil {
		wait = min(max(at.Sub(now), 0), day)
	} else if response.StatusCode == http.StatusTooManyRequests {
		wait = defaultPause
	}
	return wait
}
