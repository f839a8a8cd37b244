package datasets_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/codec"
)

func TestGeneratedSunFollowsLatitudeAndSeason(t *testing.T) {
	sunnyHours := func(options string) (hours float64) {
		for _, watts := range generate[datasets.SolarSource](t, "generate: {days: 1, step: 1m, "+options+"}", 1).Values {
			hours += min(1, math.Ceil(watts)) / 60
		}
		return hours
	}
	// The length of a day is 2/15 acos(−tan latitude tan declination) hours.
	for options, want := range map[string]float64{
		"latitude: 0, start: 2025-06-21": 12, "latitude: 50, start: 2025-06-21": 16.1, "latitude: -50, start: 2025-06-21": 7.9,
		"latitude: 80, start: 2025-06-21": 24, "latitude: 80, start: 2025-12-21": 0,
	} {
		if got := sunnyHours(options); math.Abs(got-want) > 0.25 {
			t.Errorf("%s: got %.2f hours of sun, want %v", options, got, want)
		}
	}
}

func TestGeneratedCloudsPersist(t *testing.T) {
	const spec = "generate: {days: 700, step: 1h, cloudiness: %v}"
	clear, cloudy := generate[datasets.SolarSource](t, fmt.Sprintf(spec, 0), 1), generate[datasets.SolarSource](t, fmt.Sprintf(spec, 0.4), 1)
	var noons []float64
	for i := 12; i < clear.Len(); i += 24 {
		noons = append(noons, cloudy.Values[i]/clear.Values[i])
	}
	if next := stat.Correlation(noons[1:], noons[:len(noons)-1], nil); next < 0.2 || slices.Max(noons) > 1 || slices.Min(noons) < 0.2 {
		t.Errorf("a day's clearness is from %v to %v, and its correlation with the next is %v", slices.Min(noons), slices.Max(noons), next)
	}
}

func TestSeedsGiveDistinctAndRepeatableData(t *testing.T) {
	for name, draw := range map[string]func(int64) any{
		"solar":  func(seed int64) any { return generate[datasets.SolarSource](t, "generate: {days: 2}", seed) },
		"plants": func(seed int64) any { return generate[datasets.ManySource](t, "generate: {days: 2, count: 2}", seed) },
		"carbon": func(seed int64) any { return generate[datasets.CarbonSource](t, "generate: {days: 2}", seed) },
		"price":  func(seed int64) any { return generate[datasets.PriceSource](t, "generate: {days: 2}", seed) },
		"tasks": func(seed int64) any {
			return generate[datasets.TaskSource](t, "generate: edge", seed).Between(noon, noon.Add(time.Hour), nil)
		},
	} {
		if !reflect.DeepEqual(draw(1), draw(1)) || reflect.DeepEqual(draw(1), draw(2)) {
			t.Errorf("%s is not a function of the seed", name)
		}
	}
}

func TestGeneratedTasks(t *testing.T) {
	berlin := zoneOf(t, "Europe/Berlin")
	day := time.Date(2025, 10, 26, 0, 0, 0, 0, berlin)
	for _, profile := range []string{"ml", "edge"} {
		tasks := generate[datasets.TaskSource](t, "generate: {profile: "+profile+", sensitive: 0.1}", 1)
		week := tasks.Between(day.AddDate(0, 0, -3), day.AddDate(0, 0, 4), berlin)
		one := tasks.Between(day, day.AddDate(0, 0, 1), berlin)
		if len(week) != 7*1374 || !reflect.DeepEqual(one, week[3*1374:4*1374]) {
			t.Fatalf("%s: a day's tasks depend on the period", profile)
		}
		var kinds [3]int
		for i, task := range one {
			kinds[task.Kind]++
			if window := task.Deadline.Sub(task.Arrival).Seconds(); window < task.WorkS-1e-6 || i > 0 && task.Arrival.Before(one[i-1].Arrival) {
				t.Fatalf("%s: %v is out of order, or cannot be done", profile, task)
			}
		}
		if kinds != [3]int{511, 137, 726} {
			t.Errorf("%s: got the kinds %v", profile, kinds)
		}
	}
}

func TestShortFormsAndMisplacedOptions(t *testing.T) {
	price := generate[datasets.PriceSource](t, "-0.05", 1)
	wantSeries(t, price.Resample(noon, time.Hour, 2), noon, time.Hour, -0.05, -0.05)
	if sun := generate[datasets.SiteSolarSource](t, "500", 1); sun.At(noon) != 500 {
		t.Errorf("got %v", sun)
	}
	for spec, want := range map[string]string{
		"{constant: 5, unit: kW}":                  "does not apply to a constant",
		"{generate: {}, capacity_w: 5}":            "inside generate",
		"{generate: {}, path: builtin:greensboro}": "only one",
		"{generate: {start: tomorrow}}":            "expected a date",
		"{generate: {days: 36600, step: 1s}}":      "limit",
	} {
		_, err := decode[datasets.SiteSolarSource](spec, nil)
		wantError(t, err, want)
	}
}

func TestEveryBuiltInLoads(t *testing.T) {
	for _, entry := range datasets.Catalogue() {
		if entry.Parameters == nil {
			if s := generate[datasets.ManySource](t, entry.Name, 1)[0]; s.Missing() > 0 || s.Len() < 8760 || !(s.At(noon) > 0) {
				t.Errorf("%s has %d steps, %d missing", entry.Name, s.Len(), s.Missing())
			}
		}
	}
	source, err := decode[datasets.CarbonSource]("builtin:greensboro", nil)
	must(t, err)
	_, err = source.Load(t.Context(), 1, nil)
	wantError(t, err, "builtin:synthetic-carbon")
}

func TestLoadedValuesCanBeStored(t *testing.T) {
	type inputs struct {
		Sun   datasets.Series
		Tasks datasets.Tasks
	}
	want := inputs{generate[datasets.SolarSource](t, "builtin:greensboro", 1), generate[datasets.TaskSource](t, "generate: ml", 1)}
	var got inputs
	if must(t, codec.Decode(codec.Append(nil, &want, nil), &got)); !reflect.DeepEqual(got, want) {
		t.Error("the values changed")
	}
}

// Stored stages are keyed by generatorVersion, so other data from the same spec needs a new one.
func TestChangedDataHasANewVersion(t *testing.T) {
	digest := sha256.New()
	for _, s := range []datasets.Series{
		generate[datasets.SolarSource](t, "builtin:greensboro", 1), generate[datasets.SolarSource](t, "generate: {days: 2}", 1),
		generate[datasets.CarbonSource](t, "generate: {days: 2}", 1), generate[datasets.PriceSource](t, "generate: {days: 2}", 1),
	} {
		fmt.Fprintf(digest, "%v %.3f", s.Start, s.Values)
	}
	for _, profile := range []string{"ml", "edge"} {
		fmt.Fprint(digest, generate[datasets.TaskSource](t, "generate: "+profile, 1).Between(noon, noon.Add(time.Hour), nil))
	}
	if got, want := fmt.Sprintf("%d %x", datasets.VersionOf(), digest.Sum(nil)[:6]), "1 6e7bbf34282a"; got != want {
		t.Errorf("got %s, want %s: raise generatorVersion, then update this test", got, want)
	}
}
