package feeds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	// A day is open, and asked for often, until settling after its end. If it is still incomplete
	// then, it is asked for every recheck up to giveUp after its end, since outages are filled in later.
	settling, recheck, giveUp = 3 * time.Hour, 6 * time.Hour, 7 * day
	// fetchLimit ends one Fetch. What it got by then is kept, and the next goes on from there.
	fetchLimit = 150 * time.Second
)

// Client fetches feeds into a folder of caches, and reads them. Processes may share the folder.
type Client struct {
	Folder string
	Now    func() time.Time
	// Attempts counts those at one request, and Backoff is the first wait between them, which doubles.
	Attempts int
	Backoff  time.Duration
	// Timeout limits one request, and the wait before one.
	Timeout time.Duration
	// Pace is the least time between two requests to a host other than this one.
	Pace time.Duration

	turns *sync.Map // the *turn of each host
}

// NewClient returns a client whose caches are in a state folder.
func NewClient(home string) *Client {
	const pace = 125 * time.Millisecond // Open-Meteo allows 600 calls a minute
	return &Client{Folder: filepath.Join(home, "feeds"), Now: time.Now, Attempts: 3, Backoff: time.Second, Timeout: 30 * time.Second, Pace: pace, turns: new(sync.Map)}
}

type turn struct {
	sync.Mutex
	at time.Time
}

// turnAt books a request to a host, and returns how long it must wait.
func (c *Client) turnAt(host string) time.Duration {
	if name, _, _ := net.SplitHostPort(host); net.ParseIP(name).IsLoopback() {
		return 0
	}
	booked, _ := c.turns.LoadOrStore(host, new(turn))
	t := booked.(*turn)
	t.Lock()
	defer t.Unlock()
	wait := max(0, time.Until(t.at))
	t.at = time.Now().Add(wait + c.Pace)
	return wait
}

// session is one use of a feed's cache.
type session struct {
	*Client
	endpoint
	feed     Feed
	provider *provider
	path     string
	cache    *cache
	now      time.Time
	// called says that a request was made, so the cache has changed.
	called bool
	// pastRefused says that the token does not cover earlier days.
	pastRefused bool
}

func (c *Client) open(f Feed) (*session, error) {
	p, err := f.provider()
	if err != nil {
		return nil, err
	}
	e, err := endpointOf(f, p)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(c.Folder, f.Name+"-"+f.digest(e.address.String())+".v1")
	return &session{Client: c, endpoint: e, feed: f, provider: p, path: path, now: c.Now()}, nil
}

// Fetch adds to a feed's cache what it lacks, and makes no request if nothing is due. Its error
// is an *Error, or the context's. The cache then keeps what did come, and the cause.
func (c *Client) Fetch(ctx context.Context, f Feed) error {
	s, err := c.open(f)
	if err != nil {
		return permanent("inputs.%s: %v", f.Input, err)
	}
	limited, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	if err = s.updateCache(limited); err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Cause: err.Error()}
	}
	failure.Cause = fmt.Sprintf("inputs.%s: %s: %s", f.Input, f.Name, failure.Cause)
	return failure
}

func (s *session) updateCache(ctx context.Context) error {
	if err := os.MkdirAll(s.Folder, 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock its cache: %w", err)
	}
	defer lock.Close()
	var err error
	if s.cache, err = readCache(s.path); errors.Is(err, errDamaged) {
		err = os.Rename(s.path, s.path+".damaged") // its old forecasts cannot be fetched again
	}
	if err != nil {
		return err
	}
	if s.now = s.Now(); s.now.Before(s.cache.NotBefore) {
		return &Error{Cause: s.cache.Failure, RetryAfter: s.cache.NotBefore.Sub(s.now)}
	}
	if err = s.fetchDue(ctx); !s.called {
		return err
	}
	s.cache.Failure = ""
	if failure, failed := errors.AsType[*Error](err); failed {
		s.cache.Failure = failure.Cause
		if failure.RetryAfter > 0 {
			s.cache.NotBefore = s.Now().Add(failure.RetryAfter)
		}
	}
	s.cache.trim(s.now, s.feed.Input == weatherInput)
	return cmp.Or(err, s.cache.write(s.path))
}

// fetchDue goes from the present backwards, so that an interrupted fetch has what matters most.
func (s *session) fetchDue(ctx context.Context) error {
	if s.feed.Input == weatherInput {
		return s.fetchRuns(ctx)
	}
	forecastErr := s.fetchForecast(ctx)
	if failure, failed := errors.AsType[*Error](forecastErr); failed && failure.RetryAfter > 0 {
		return failure
	}
	for _, span := range s.dueSpans() {
		s.called = true
		readings, err := s.provider.history(ctx, s, span[0], span[1])
		if err != nil {
			return err
		}
		if err := s.record(span[0], span[1], readings); err != nil {
			return err
		}
	}
	if len(s.cache.stamps()) == 0 {
		clear(s.cache.Days) // the user may mend the server, and try again at once
		return permanent("%s has no values for the last %.0f day(s); check what the feed asks for", s.address.Host, math.Ceil(s.feed.History.Hours()/24))
	}
	return forecastErr
}

// noForecastError is a provider's refusal that leaves its measurements usable.
type noForecastError struct{ error }

func (s *session) fetchForecast(ctx context.Context) error {
	if s.provider.forecast == nil || s.now.Before(s.cache.NextForecast) && s.cache.NextForecast.Sub(s.now) <= recheck {
		return nil
	}
	s.called = true
	readings, err := s.provider.forecast(ctx, s)
	if refusal, ok := errors.AsType[noForecastError](err); ok {
		if s.cache.NoForecast = refusal.Error(); !s.cache.Fetched.IsZero() { // or else the token may be wrong
			s.cache.NextForecast = s.now.Add(recheck)
		}
		return nil
	} else if err != nil {
		return err
	}
	s.cache.NextForecast, s.cache.NoForecast = s.now.Add(s.provider.every), ""
	readings = within(readings, s.now.Truncate(time.Hour), s.now.Add(longestForecast))
	if readings = slices.DeleteFunc(readings, func(r reading) bool { return math.IsNaN(r.Value) }); len(readings) == 0 {
		s.cache.NoForecast = "its forecast is empty"
		return nil
	}
	s.cache.addIssue(s.now, readings)
	return nil
}

// within returns the readings of [from, to), in order.
func within(readings []reading, from, to time.Time) []reading {
	readings = slices.DeleteFunc(readings, func(r reading) bool { return r.At < from.Unix() || r.At >= to.Unix() })
	slices.SortStableFunc(readings, func(a, b reading) int { return cmp.Or(cmp.Compare(a.At, b.At), strings.Compare(a.Series, b.Series)) })
	return readings
}

// dueDays returns the starts of the days to ask for, newest first. They reach back to the first
// that was ever asked for, so that a long stop leaves no hole.
func (s *session) dueDays(newest time.Time) (due []time.Time) {
	back := s.feed.History
	for start := range s.cache.Days {
		back = max(back, s.now.Sub(time.Unix(start, 0)))
	}
	back = min(back, cmp.Or(s.provider.reach, keepMeasured-day))
	for start := newest.UTC().Truncate(day); start.Add(day).After(s.now.Add(-back)); start = start.Add(-day) {
		last, end := s.cache.Days[start.Unix()], start.Add(day)
		since := s.now.Sub(last.At).Abs() // a clock that was set back must not stop the feed
		open, awaited := last.At.Before(end.Add(settling)), last.At.Before(end.Add(giveUp)) || last.Refused
		if !last.Complete && (open && since >= s.provider.every || awaited && since >= recheck) {
			due = append(due, start)
		}
	}
	return due
}

// dueSpans joins the due days into ranges of the length that the provider allows.
func (s *session) dueSpans() (spans [][2]time.Time) {
	for _, start := range s.dueDays(s.now.Add(s.provider.ahead)) {
		if last := len(spans) - 1; last >= 0 && spans[last][0].Equal(start.Add(day)) && spans[last][1].Sub(start) <= s.provider.span(s.feed) {
			spans[last][0] = start
		} else {
			spans = append(spans, [2]time.Time{start, start.Add(day)})
		}
	}
	return spans
}

// record keeps the readings of some days, and marks those that need not be asked for again.
func (s *session) record(from, to time.Time, readings []reading) error {
	readings = within(readings, from, to)
	if err := s.cache.add(readings); err != nil {
		return err
	}
	if len(readings) > 0 {
		s.cache.Fetched = s.now
	}
	for start := from; start.Before(to); start = start.Add(day) {
		count, _ := slices.BinarySearchFunc(readings, start.Add(day).Unix(), func(r reading, end int64) int { return cmp.Compare(r.At, end) })
		s.cache.Days[start.Unix()] = asked{At: s.now, Complete: s.fillsDay(readings[:count]), Refused: s.pastRefused}
		readings = readings[count:]
	}
	if s.cache.values() > maxValues {
		s.cache.trim(s.now, false)
	}
	return nil
}

// fillsDay reports whether a day's readings are all there, final and possible. A day of zeros may be unpublished.
func (s *session) fillsDay(readings []reading) bool {
	step, stamps, zeros := int64(math.MaxInt32), int64(0), true
	for i, r := range readings {
		if r.Provisional || !s.provider.possible(r.Value) {
			return false
		}
		zeros = zeros && r.Value == 0
		if i == 0 {
			stamps++
		} else if gap := r.At - readings[i-1].At; gap > 0 {
			step, stamps = min(step, gap), stamps+1
		}
	}
	const fewest = 24 // or else an hourly series with every other value would pass
	return !zeros && stamps >= fewest && stamps*step == int64(day.Seconds())
}

// possible is false for NaN.
func (p *provider) possible(value float64) bool { return value >= p.lowest && value <= p.highest }
