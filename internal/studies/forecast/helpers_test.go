package forecast

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

var epoch = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

const tinyNetwork = "layers: 1, hidden: 8, batch_size: 5, samples: 20, learning_rate: 0.01"

func spec(inputs, policies, params string) string {
	return fmt.Sprintf("name: test\nstudy: forecast\ninputs: {%s}\npolicies: [%s]\nparams: {%s, %s}\n", inputs, policies, tinyNetwork, params)
}

// sun is hourly solar power whose clouds never repeat.
func sun(hour int) float64 {
	return math.Round(max(0, 900*math.Sin(float64(hour%24-6)/12*math.Pi)) * (0.7 + 0.3*math.Sin(float64(hour*hour/50))))
}

// writeSeries writes hours of series, with NaN as an empty cell, and returns the path in quotes.
func writeSeries(t *testing.T, hours int, columns map[string]func(hour int) float64) string {
	names := slices.Sorted(maps.Keys(columns))
	var text strings.Builder
	text.WriteString("timestamp," + strings.Join(names, ","))
	for hour := range hours {
		text.WriteString("\n" + stamp(epoch.Add(time.Duration(hour)*time.Hour)))
		for _, name := range names {
			fmt.Fprint(&text, ",", columns[name](hour))
		}
	}
	return studytest.File(t, "data.csv", strings.ReplaceAll(text.String(), "NaN", "")+"\n")
}

func plant(t *testing.T, hours int, f func(int) float64) string {
	return writeSeries(t, hours, map[string]func(int) float64{"roof": f})
}

func until(end int, f func(int) float64) func(int) float64 {
	return func(hour int) float64 {
		if hour >= end {
			return math.NaN()
		}
		return f(hour)
	}
}
