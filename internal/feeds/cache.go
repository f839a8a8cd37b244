package feeds

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/base/disk"
)

const (
	// Measurements outlast the longest history that a spec can ask for. They are dropped trimEvery
	// at a time, since a stored model serves only while rows are appended.
	keepMeasured, trimEvery = 1001 * day, 32 * day
	// Every forecast is kept for keepEveryForecast, and then one in each thinnedTo, up to keepForecasts.
	keepEveryForecast, thinnedTo, keepForecasts = 15 * day, 6 * time.Hour, 400 * day
	maxSeries                                   = 100
	maxValues                                   = 2_000_000
)

// reading is one value of a series, which is NaN if the provider has none.
type reading struct {
	Series string // empty for a feed of one series
	At     int64  // Unix seconds
	Value  float64
	// Provisional says that the provider may still revise it.
	Provisional bool
}

// issue is a forecast or a weather run, as it came.
type issue struct {
	Issued   time.Time
	Readings []reading
}

// asked is the last request for a day or a run.
type asked struct {
	At time.Time
	// Complete says that nothing is left to fetch, and Refused that another token might get more.
	Complete, Refused bool
}

// cache is all that is known of one subject at one address. Its fields are the file's format.
type cache struct {
	// Measured holds values by series and stamp, and Days the requests by the day's start.
	Measured map[string]map[int64]float64
	Days     map[int64]asked
	Issues   []issue // oldest first
	// NextForecast is when to ask for one again, and NoForecast why the last request gave none.
	NextForecast time.Time
	NoForecast   string
	// Fetched is when the server last answered with data, and Failure what has gone wrong since.
	Fetched   time.Time
	Failure   string
	NotBefore time.Time
}

// digest names a subject at an address, so that one spec's server cannot fill another's cache.
func (f Feed) digest(address string) string {
	identity, _ := json.Marshal([]any{f.Name, f.Input == weatherInput, address, f.Subject}) // plain data
	return fmt.Sprintf("%.8x", sha256.Sum256(identity))
}

var errDamaged = errors.New("is damaged")

// readCache returns an empty cache along with any error.
func readCache(path string) (*cache, error) {
	empty := func() *cache { return &cache{Measured: map[string]map[int64]float64{}, Days: map[int64]asked{}} }
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return empty(), nil
	} else if err != nil {
		return empty(), err
	}
	c := empty()
	content, sum := data[min(sha256.Size, len(data)):], data[:min(sha256.Size, len(data))]
	if want := sha256.Sum256(content); !bytes.Equal(sum, want[:]) || gob.NewDecoder(bytes.NewReader(content)).Decode(c) != nil {
		return empty(), fmt.Errorf("the cache %s %w", path, errDamaged)
	}
	return c, nil
}

func (c *cache) write(path string) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(c); err != nil {
		return err
	}
	sum := sha256.Sum256(content.Bytes())
	return disk.ReplaceLazily(path, filepath.Dir(path), bytes.NewReader(append(sum[:], content.Bytes()...)))
}

// add keeps a known value where a later reply has none.
func (c *cache) add(readings []reading) error {
	for _, r := range readings {
		if c.Measured[r.Series] == nil {
			if len(c.Measured) >= maxSeries {
				return tooManySeries()
			}
			c.Measured[r.Series] = map[int64]float64{}
		}
		if _, known := c.Measured[r.Series][r.At]; !known || !math.IsNaN(r.Value) {
			c.Measured[r.Series][r.At] = r.Value
		}
	}
	return nil
}

func tooManySeries() error {
	return permanent("the query gives over %d series; join them, as with sum(...)", maxSeries)
}

func (c *cache) addIssue(issued time.Time, readings []reading) {
	c.Issues = append(c.Issues, issue{issued.UTC(), readings})
	slices.SortStableFunc(c.Issues, func(a, b issue) int { return a.Issued.Compare(b.Issued) })
}

func (c *cache) values() (count int) {
	for _, series := range c.Measured {
		count += len(series)
	}
	return count
}

// trim bounds the cache. Weather runs last as long as measurements, since models train on both.
func (c *cache) trim(now time.Time, runs bool) {
	oldest := now.Add(-keepMeasured).Truncate(trimEvery)
	c.dropBefore(oldest)
	maps.DeleteFunc(c.Days, func(start int64, _ asked) bool { return start < oldest.Unix() })
	if c.values() > maxValues { // their days stay marked, or they would be fetched again
		stamps := c.stamps()
		c.dropBefore(time.Unix(stamps[len(stamps)-min(len(stamps), maxValues/len(c.Measured)*9/10)], 0))
	}
	if !runs {
		oldest = now.Add(-keepForecasts)
	}
	c.Issues = slices.DeleteFunc(c.Issues, func(i issue) bool { return i.Issued.Before(oldest) })
	var lastKept time.Time
	c.Issues = slices.DeleteFunc(c.Issues, func(i issue) bool {
		period := i.Issued.Truncate(thinnedTo)
		repeats := period.Equal(lastKept)
		lastKept = period
		return repeats && now.Sub(i.Issued) > keepEveryForecast
	})
}

func (c *cache) dropBefore(oldest time.Time) {
	for name, series := range c.Measured {
		if maps.DeleteFunc(series, func(at int64, _ float64) bool { return at < oldest.Unix() }); len(series) == 0 {
			delete(c.Measured, name)
		}
	}
}

// stamps returns, in order, those from the first known value to the last.
func (c *cache) stamps() []int64 {
	known := map[int64]bool{}
	for _, series := range c.Measured {
		for at, value := range series {
			known[at] = known[at] || !math.IsNaN(value)
		}
	}
	stamps := slices.Sorted(maps.Keys(known))
	for len(stamps) > 0 && !known[stamps[0]] {
		stamps = stamps[1:]
	}
	for len(stamps) > 0 && !known[stamps[len(stamps)-1]] {
		stamps = stamps[:len(stamps)-1]
	}
	return stamps
}
