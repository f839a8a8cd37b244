package feeds

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Status is how a feed stands.
type Status struct {
	Input string `json:"input"`
	Feed  string `json:"feed"`
	// Fetched is when values last came, and Failure why the last fetch failed, if it did.
	Fetched time.Time `json:"fetched,omitzero"`
	Failure string    `json:"failure,omitempty"`
	// ForecastIssued is that of the provider's forecast, if there is one fit to use.
	ForecastIssued time.Time `json:"forecast_issued,omitzero"`
	// Estimated says that the past values come from the provider's model, and not from measurements.
	Estimated bool     `json:"estimated,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	Health    Health   `json:"health"`
}

// Snapshot is a feed's cache at one time, as ordinary files.
type Snapshot struct {
	Feed   Feed
	Status Status
	// Table is the input as CSV, or nil if the cache is empty.
	Table []byte
	// Series is what the intake makes of Table. It is empty for weather, and for several series.
	Series datasets.Series
	// Forecasts has the provider's forecasts as they were issued, in the columns of the file model, or is nil.
	Forecasts []byte
	// outlook is the forecast to decide on, or nil.
	outlook []byte
}

func (s *Snapshot) notef(format string, args ...any) {
	s.Status.Notes = append(s.Status.Notes, fmt.Sprintf("inputs.%s: ", s.Feed.Input)+fmt.Sprintf(format, args...))
}

// Read returns the feeds' caches, judged as at a time; the zero time is the present. It calls
// nothing. A cache that is empty or unreadable is no error, and its Status says so.
func (c *Client) Read(ctx context.Context, feeds []Feed, at time.Time) ([]Snapshot, error) {
	if at.IsZero() {
		at = c.Now()
	}
	snapshots := make([]Snapshot, len(feeds))
	for i, f := range feeds {
		snapshots[i] = Snapshot{Feed: f, Status: Status{Input: f.Input, Feed: f.Name, Estimated: f.estimated()}}
		s, err := c.open(f)
		if err == nil {
			s.now = at
			s.cache, err = readCache(s.path)
		}
		if status := &snapshots[i].Status; err != nil {
			status.Failure, status.Health = err.Error(), Health{Stale: true, Problem: err.Error()}
		} else {
			s.fill(ctx, &snapshots[i])
		}
	}
	return snapshots, ctx.Err()
}

func (s *session) fill(ctx context.Context, out *Snapshot) {
	status := &out.Status
	status.Fetched, status.Failure = s.cache.Fetched.UTC(), s.cache.Failure
	if s.feed.Input == weatherInput {
		out.Table, status.Health = s.runsTable()
	} else if out.Table = s.measuredTable(out); out.Table != nil {
		status.Health = s.judge(ctx, out)
		s.addForecasts(out)
	}
	switch {
	case out.Table == nil:
		status.Health = Health{Stale: true, Problem: cmp.Or(status.Failure, "nothing has been fetched yet")}
		return
	case status.Failure != "":
		out.notef("%s failed, so the cache of %s ago stands in: %s", s.feed.Name, inWords(s.Now().Sub(status.Fetched)), status.Failure)
	}
	if status.Estimated {
		out.notef("the past values are the estimates of %s, which has no measurements of it", s.feed.Name)
	}
}

func stampText(at int64) string { return time.Unix(at, 0).UTC().Format(time.RFC3339) }

func csvOf(records [][]string) []byte {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(records) // a buffer takes it all
	return text.Bytes()
}

// measuredTable has a column for each series. An impossible value goes to the intake while it is
// recent. After that it is missing, since nobody can edit a cache, and it would spoil the feed for good.
func (s *session) measuredTable(out *Snapshot) []byte {
	names, stamps := slices.Sorted(maps.Keys(s.cache.Measured)), s.cache.stamps()
	if len(stamps) == 0 {
		return nil
	}
	records, dropped := [][]string{append([]string{"timestamp"}, names...)}, 0
	if len(names) == 1 && (names[0] == "" || s.feed.Column == "") {
		records[0][1] = s.feed.Input
	}
	for _, at := range stamps {
		record := []string{stampText(at)}
		for _, name := range names {
			value, found := s.cache.Measured[name][at]
			if !found {
				value = math.NaN()
			} else if !math.IsNaN(value) && !s.provider.possible(value) && at < s.now.Add(-judged).Unix() {
				value, dropped = math.NaN(), dropped+1
			}
			record = append(record, formatNumber(value))
		}
		records = append(records, record)
	}
	if dropped > 0 {
		out.notef("%d impossible value(s) of earlier days are taken as missing", dropped)
	}
	return csvOf(records)
}

// runsTable is stale once a daily run is later than the feed's MaxAge.
func (s *session) runsTable() ([]byte, Health) {
	if len(s.cache.Issues) == 0 {
		return nil, Health{}
	}
	variables := s.feed.variables()
	records := [][]string{append([]string{"issued", "timestamp"}, variables...)}
	var health Health
	for _, run := range s.cache.Issues {
		issued := stampText(run.Issued.Unix())
		for i, r := range run.Readings {
			if i == 0 || r.At != run.Readings[i-1].At {
				records = append(records, append([]string{issued, stampText(r.At)}, make([]string, len(variables))...))
			}
			records[len(records)-1][2+slices.Index(variables, r.Series)] = formatNumber(r.Value)
		}
		if !run.Issued.After(s.now) {
			health.Newest = run.Issued
		}
	}
	if s.now.Sub(health.Newest) > day+runDelay+s.feed.MaxAge {
		health.Stale, health.Problem = true, "it has no recent run"
	}
	return csvOf(records), health
}

func memoryFile(name string, content []byte) param.File {
	return param.File{
		Name: name, Label: name, Hash: fmt.Sprintf("%x", sha256.Sum256(content)), Size: int64(len(content)),
		Bytes: func() ([]byte, error) { return content, nil },
	}
}

func (f Feed) fileName() string { return f.Input + " from " + f.Name }

// judge reads the table as the study will. What the intake refuses is absurd.
func (s *session) judge(ctx context.Context, out *Snapshot) Health {
	file := datasets.SeriesFile{Path: memoryFile(s.feed.fileName(), out.Table), Column: s.feed.Column, SeriesOptions: s.feed.Intake}
	var err error
	switch s.feed.Input {
	case "solar":
		out.Series, err = datasets.SolarSource{SeriesFile: file}.Load(ctx, 0, nil)
	case "base_load":
		out.Series, err = datasets.LoadSource{SeriesFile: file}.Load(ctx, 0, nil)
	case "carbon":
		out.Series, err = datasets.CarbonSource{SeriesFile: file}.Load(ctx, 0, nil)
	case "price", "export_price":
		out.Series, err = datasets.PriceSource{SeriesFile: file}.Load(ctx, 0, nil)
	default:
		var all []datasets.Series
		if all, err = (datasets.ManySource{Path: param.Files{Items: []param.File{file.Path}}, SeriesOptions: file.SeriesOptions}).Load(ctx, 0, nil); err == nil {
			return Check(slices.MaxFunc(all, func(a, b datasets.Series) int { return a.End().Compare(b.End()) }), s.now, s.feed.MaxAge)
		}
	}
	if err != nil {
		return Health{Absurd: true, Problem: err.Error()}
	}
	health := Check(out.Series, s.now, s.feed.MaxAge)
	for at, value := range s.cache.Measured[""] {
		if health.OK() && at >= s.now.Add(-judged).Unix() && at < s.now.Add(longestForecast).Unix() && !math.IsNaN(value) && !s.provider.possible(value) {
			health.Absurd, health.Problem = true, fmt.Sprintf("it has a value outside %g to %g %s", s.provider.lowest, s.provider.highest, s.provider.unit)
		}
	}
	return health
}
