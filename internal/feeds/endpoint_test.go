package feeds_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
)

// A URL and JSON each escape some of the token, but not its mark.
const mark, token = "s3cr3t", "s3cr3t/+&<=s3cr3t"

func (s *site) setTokens() {
	for _, name := range feeds.Names() {
		s.Setenv(feeds.Variable(name, "TOKEN"), token)
	}
}

func sent(requests []*http.Request) (text string) {
	for _, r := range requests {
		text += fmt.Sprintln(r.URL, r.Header)
	}
	return text
}

// keepsSecret fetches a feed, and looks for the token in all that comes of it.
func (s *site) keepsSecret(f feeds.Feed) {
	s.Helper()
	err := s.client.Fetch(s.Context(), f)
	got := s.read(f)
	encoded, _ := json.Marshal([]any{f, got.Status})
	all := fmt.Sprintf("%v %#v %s %s %s", err, err, encoded, got.Table, got.Forecasts)
	paths, _ := filepath.Glob(filepath.Join(s.client.Folder, "*"))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		all += path + string(content)
	}
	if at := strings.Index(all, mark); at >= 0 {
		s.Errorf("the token is in %.400q", all[max(0, at-200):])
	}
}

func TestATokenReachesOnlyItsServer(t *testing.T) {
	echo := func(status int, reply func(echoed string) any) func(http.ResponseWriter, *http.Request) bool {
		return func(w http.ResponseWriter, r *http.Request) bool {
			w.WriteHeader(status)
			return json.NewEncoder(w).Encode(reply(r.URL.String()+r.FormValue("apikey")+r.Header.Get("auth-token")+r.Header.Get("Authorization"))) == nil
		}
	}
	type object = map[string]any
	elsewhere := feedstest.Start(t)
	for name, intercept := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"success":     nil,
		"in an error": echo(400, func(e string) any { return object{"error": e} }),
		"at the cut":  echo(400, func(string) any { return object{"error": strings.Repeat(".", 292) + token} }),
		"in part":     echo(401, func(string) any { return object{"error": "wrong token " + token[:8] + "..."} }),
		"in a page":   echo(500, func(e string) any { return e }),
		"in a stamp":  echo(200, func(string) any { return object{"data": []object{{"datetime": token}}} }),
		"in a label": echo(200, func(e string) any {
			return object{"data": object{"result": []object{{"metric": object{"a": e[len(e)-len(token):]}, "values": [][]any{{start.Unix() - 420, "1"}}}}}}
		}),
		"hanging up": func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
		"a redirect": func(w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, elsewhere.URL+r.URL.String(), http.StatusFound)
			return true
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.setTokens()
			s.Intercept(intercept)
			for _, input := range []string{strings.Replace(roof, "120d", "2d", 1), maps, meter} {
				s.keepsSecret(s.feed(input))
				contains(t, sent(s.Requests()), mark)
			}
		})
	}
	equal(t, "requests to the other host", len(elsewhere.Requests()), 0)
}

func TestAPasswordInTheAddressIsASecret(t *testing.T) {
	s := newSite(t)
	t.Setenv("WATTFLOW_FEED_PROMETHEUS_URL", strings.Replace(s.URL, "//", "//ops:"+mark+"@", 1))
	s.answer(http.StatusBadRequest, `{"error": "ops:`+mark+`"}`)
	s.keepsSecret(s.feed(meter))
	_, password, _ := s.Requests()[0].BasicAuth()
	equal(t, "password", password, mark)

	closed := httptest.NewServer(nil)
	closed.Close()
	for _, address := range []string{closed.URL, "http://127.0.0.1:port"} {
		t.Setenv("WATTFLOW_FEED_PROMETHEUS_URL", strings.Replace(address, "//", "//ops:"+mark+"@", 1))
		s.keepsSecret(s.feed(meter))
	}
}

func TestASpecCannotSendATokenToItsOwnAddress(t *testing.T) {
	s, theirs := newSite(t), feedstest.Start(t)
	s.setTokens()
	t.Setenv("OTHER", mark)
	theirs.SetNow(s.now)
	for _, input := range []string{roof, maps, meter} {
		s.fetch(s.feed(strings.Replace(input, "}", ", url: '"+theirs.URL+"'}", 1)))
		equal(t, "our cache of "+input, len(s.read(s.feed(input)).Table), 0)
	}
	s.fetch(s.feed("base_load: {feed: prometheus, query: '$OTHER ${OTHER}', history: 1d, url: '" + theirs.URL + "'}"))
	if all := sent(theirs.Requests()); all == "" || strings.Contains(all, mark) {
		t.Errorf("their server got %q", all)
	}
	s.fetch(s.feed(strings.Replace(meter, "}", ", url: '"+s.URL+"/'}", 1)))
	contains(t, sent(s.Requests()), mark) // the environment names this address too
	equal(t, "a policy's program sees a token", strings.Contains(strings.Join(child.Environment(), " "), token), false)
}
