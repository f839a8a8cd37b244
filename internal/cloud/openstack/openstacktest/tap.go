package openstacktest

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Tap stands between wattflow and a cloud. It records what passes, and lets a
// test act at the moment of a request.
type Tap struct {
	AuthURL string

	addresses *strings.Replacer
	mutex     sync.Mutex
	calls     []Call
	tokens    []string
	issued    time.Time
	hook      func(Call) Reaction
}

// Call is a request, with the status of the cloud's answer.
type Call struct {
	// Line is the method, the path and, for Nova, the body.
	Line   string
	Status int
}

// Has reports whether the call's line has every one of some words.
func (c Call) Has(words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(c.Line, word) })
}

// Reaction replaces the cloud's answer. The zero value passes it on.
type Reaction struct {
	Drop   bool // close the connection
	Status int
	Body   string
}

func newTap(t *testing.T, services []string) *Tap {
	tap := new(Tap)
	var pairs []string
	var fronts []*httptest.Server
	for _, service := range services {
		front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { tap.forward(service, w, r) }))
		t.Cleanup(front.Close)
		pairs, fronts = append(pairs, service, "http://"+front.Listener.Addr().String()), append(fronts, front)
	}
	tap.AuthURL, tap.addresses = pairs[1]+"/v3", strings.NewReplacer(pairs...)
	for _, front := range fronts {
		front.Start()
	}
	return tap
}

// Intercept sets a function that sees each call twice: with status 0 before the
// cloud does, and again before its answer goes back.
func (t *Tap) Intercept(hook func(Call) Reaction) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.hook = hook
}

// Calls returns the calls that reached the cloud, and have all of some words.
func (t *Tap) Calls(words ...string) []Call {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(t.calls), func(c Call) bool { return !c.Has(words...) })
}

// Tokens returns the tokens that the cloud has given.
func (t *Tap) Tokens() []string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.Clone(t.tokens)
}

func (t *Tap) lastToken() time.Time {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.issued
}

func (t *Tap) forward(service string, w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	call := Call{Line: r.Method + " " + r.URL.RequestURI()}
	if strings.HasPrefix(r.URL.Path, "/v2.1") {
		call.Line += " " + string(body)
	}
	if t.react(w, call) {
		return
	}
	// The cloud carries on with a request whose sender has died.
	request, _ := http.NewRequestWithContext(context.WithoutCancel(r.Context()), r.Method, service+r.URL.RequestURI(), bytes.NewReader(body))
	request.Header = r.Header.Clone()
	request.Header.Del("Accept-Encoding")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	call.Status = response.StatusCode
	t.record(call, response.Header.Get("X-Subject-Token"))
	if t.react(w, call) {
		return
	}
	maps.Copy(w.Header(), response.Header)
	w.Header().Del("Content-Length")
	w.WriteHeader(response.StatusCode)
	_, _ = t.addresses.WriteString(w, string(answer))
}

func (t *Tap) record(call Call, token string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.calls = append(t.calls, call); token != "" {
		t.tokens, t.issued = append(t.tokens, token), time.Now()
	}
}

func (t *Tap) react(w http.ResponseWriter, call Call) (answered bool) {
	t.mutex.Lock()
	hook := t.hook
	t.mutex.Unlock()
	if hook == nil {
		return false
	}
	reaction := hook(call)
	if reaction.Drop {
		panic(http.ErrAbortHandler)
	}
	if reaction.Status != 0 {
		http.Error(w, reaction.Body, reaction.Status)
	}
	return reaction.Status != 0
}
