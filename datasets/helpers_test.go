package datasets_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

var (
	nan  = math.NaN()
	noon = time.Date(2025, time.June, 1, 12, 0, 0, 0, time.UTC)
)

func fileOf(content string) param.File {
	return param.File{Name: "data", Label: "data", Size: int64(len(content)), Bytes: func() ([]byte, error) { return []byte(content), nil }}
}

func mustRead(tb testing.TB, path string) param.File {
	tb.Helper()
	file, err := param.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return file
}

func decode[S any](spec string, files param.Bound) (source S, err error) {
	value, err := param.Parse("spec", []byte(spec))
	if err != nil {
		return source, err
	}
	decoder := param.Decoder{Binder: files}
	decoder.Decode("", value, param.Pos{}, &source)
	return source, decoder.Problems.Err()
}

type source[T any] interface {
	Load(context.Context, int64, func(string)) (T, error)
}

// load reads a file through a source with the given options, as a spec would. It returns the notes as one text.
func load[S source[T], T any](file param.File, options string) (value T, notes string, err error) {
	s, err := decode[S]("{path: data, "+options+"}", param.Bound{"data": {file}})
	if err != nil {
		return value, "", err
	}
	value, err = s.Load(context.Background(), 1, func(note string) { notes += note + "\n" })
	return value, notes, err
}

func generate[S source[T], T any](tb testing.TB, spec string, seed int64) T {
	tb.Helper()
	s, err := decode[S](spec, nil)
	if err != nil {
		tb.Fatal(err)
	}
	value, err := s.Load(tb.Context(), seed, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return value
}

var loaders = map[string]func(param.File, string) (datasets.Series, string, error){
	"": load[datasets.SolarSource], "solar": load[datasets.SolarSource], "load": load[datasets.LoadSource],
	"carbon": load[datasets.CarbonSource], "price": load[datasets.PriceSource],
}

func near(a, b float64) bool {
	return math.Abs(a-b) <= 1e-9*max(math.Abs(a), math.Abs(b)) || math.IsNaN(a) && math.IsNaN(b)
}

func wantSeries(tb testing.TB, got datasets.Series, start time.Time, step time.Duration, values ...float64) {
	tb.Helper()
	if !got.Start.Equal(start) || got.Step != step || !slices.EqualFunc(got.Values, values, near) {
		tb.Errorf("got %v every %v from %v\nwant %v every %v from %v", got.Values, got.Step, got.Start, values, step, start)
	}
}

func wantError(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	if err == nil {
		tb.Fatalf("got no error, want one with %q", parts)
	}
	wantText(tb, err.Error(), parts...)
}

func wantText(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is not in: %s", part, text)
		}
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func kWh(s datasets.Series) float64 { return *datasets.Summarise(s).EnergyKWh }

// rows writes n rows under a header, a step apart.
func rows(header string, start time.Time, step time.Duration, n int, layout string, value func(i int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range n {
		text.WriteString(start.Add(time.Duration(i)*step).Format(layout) + "," + value(i) + "\n")
	}
	return text.String()
}

func always(text string) func(int) string { return func(int) string { return text } }
