// Package feedstest serves all the feeds on loopback, with the forms, limits and traps that their documents give.
package feedstest

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/feeds"
)

// Quantity is what a Server has a value of.
type Quantity string

// The quantities, in the providers' units.
const (
	Irradiance     Quantity = "W/m2"
	Carbon         Quantity = "g/kWh"
	CarbonForecast Quantity = "forecast g/kWh"
	Price          Quantity = "EUR/MWh"
	Meter          Quantity = "W"
)

// Usual is a Server's value for the step that begins at a time. Every day is the same, with the sun's peak, the
// least carbon and the lowest price at noon UTC. The forecast of carbon is 7 g/kWh above the truth.
func Usual(q Quantity, start time.Time) float64 {
	noon := math.Cos((start.Sub(start.Truncate(day)).Hours() - 12) / 12 * math.Pi)
	return math.Round(map[Quantity]float64{
		Irradiance: max(0, 800*noon), Carbon: 300 - 100*noon, CarbonForecast: 307 - 100*noon, Price: 90 - 60*noon, Meter: 3000 + 500*noon,
	}[q])
}

// Server is a mock of every feed.
type Server struct {
	URL string

	mutex     sync.Mutex
	now       func() time.Time
	value     func(Quantity, time.Time) float64
	intercept func(http.ResponseWriter, *http.Request) bool
	requests  []*http.Request
}

// Start starts a Server that lasts as long as the test.
func Start(t testing.TB) *Server {
	s, mux := &Server{now: time.Now, value: Usual}, http.NewServeMux()
	for pattern, answer := range routes {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mutex.Lock()
			asked := request{r, s.now().UTC(), s.value}
			s.mutex.Unlock()
			status, reply := answer(asked)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(reply) // the client may have left
		})
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		s.requests = append(s.requests, r.Clone(r.Context()))
		intercept := s.intercept
		s.mutex.Unlock()
		if intercept == nil || !intercept(w, r) {
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// New starts a Server, and points this process's feeds at it.
func New(t testing.TB) *Server {
	s := Start(t)
	for _, entry := range s.Env() {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return s
}

// Env returns the variables that point a process's feeds at the server, with no token.
func (s *Server) Env() (env []string) {
	for _, name := range feeds.Names() {
		env = append(env, feeds.Variable(name, "URL")+"="+s.URL, feeds.Variable(name, "TOKEN")+"=")
	}
	return env
}

// SetNow gives the server a clock.
func (s *Server) SetNow(now func() time.Time) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.now = now
}

// SetValue replaces Usual. NaN is served as a provider serves a missing value.
func (s *Server) SetValue(value func(q Quantity, start time.Time) float64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.value = value
}

// Intercept shows each request to a function, which returns true if it has answered. Nil ends that.
func (s *Server) Intercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.intercept = intercept
}

// Requests returns those that came since it was last called.
func (s *Server) Requests() []*http.Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// Offline returns the variables that give every feed an address that is refused before any
// request, so that a test's process cannot reach a real service.
func Offline() []string { return (&Server{URL: "offline"}).Env() }
