package feeds_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
)

func TestMistakesHaveTheirPlace(t *testing.T) {
	for input, want := range map[string]string{
		"carbon: {feed: electricitymaps}":                                      `line 5: inputs.carbon.feed: unknown feed "electricitymaps"; did you mean "electricity-maps"?`,
		"carbon:\n    feed: carbon-intensity\n    postcod: OX1":                `line 7: inputs.carbon: unknown key "postcod" for the feed carbon-intensity; did you mean "postcode"?`,
		"carbon: {feed: carbon-intensity, postcode: ../x}":                     `inputs.carbon.postcode: "../x" is not a British postcode`,
		"carbon: {feed: carbon-intensity, path: a.csv}":                        `unknown key "path"`,
		"carbon: {feed: carbon-intensity, max_gap: long}":                      `line 5: inputs.carbon.max_gap`,
		"carbon: {feed: energy-charts, zone: DE}":                              `cannot supply this input`,
		"carbon: {feed: electricity-maps, latitude: 3}":                        `give either zone, or latitude and longitude`,
		"carbon: {feed: electricity-maps, zone: DE, token: x}":                 `set WATTFLOW_FEED_ELECTRICITY_MAPS_TOKEN`,
		"carbon: {feed: electricity-maps, zone: DE, token_env: HOME}":          `unknown key "token_env"`,
		"solar: {feed: open-meteo, latitude: 1, longitude: 2}":                 `needs "capacity_w"`,
		"solar: {feed: open-meteo, latitude: 91, longitude: 2, capacity_w: 1}": `inputs.solar.latitude: must be at most 90`,
		"price: {feed: prometheus, query: x, url: 'file:///a'}":                `inputs.price.url: expected an address`,
		"price: {feed: prometheus, query: x, url: 'http://a:b@127.0.0.1'}":     `a spec must hold no password`,
		"price: {feed: prometheus, query: x, resolution: 7m}":                  `divide a day`,
		prices + "\nsweep: {inputs.price.zone: [FR, BE]}":                      `line 6: inputs.price.zone: a feed cannot be swept`,
	} {
		_, err := parse(input, feeds.Find(new([]feeds.Feed)))
		contains(t, err, want)
	}
	_, err := parse(prices+"\nsweep: {inputs.price.add: [0.1, 0.2]}", feeds.Find(new([]feeds.Feed)), "inputs.price.zone=FR")
	equal(t, "a sweep over a fee", err, nil)
}

func TestTheSchemaKnowsTheKeys(t *testing.T) {
	text, err := config.Schema(studies, feeds.Schemas)
	if err != nil {
		t.Fatal(err)
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	compiler := jsonschema.NewCompiler()
	equal(t, "error", compiler.AddResource("spec.json", document), nil)
	schema := compiler.MustCompile("spec.json")
	for input, valid := range map[string]bool{
		national: true, maps: true, meter: true, roof: true, "carbon: a.csv": true, "price: {feed: energy-charts, zone: FR, add: 0.1}": true,
		"weather: {feed: open-meteo, latitude: 1, longitude: 2, delay: 6h}": true,
		"carbon: {feed: carbon-intensity, postcod: OX1}":                    false, "carbon: {feed: energy-charts}": false, "tasks: {feed: prometheus}": false,
	} {
		var spec map[string]any
		equal(t, "error", yaml.Unmarshal([]byte("study: carbon\npolicies: planner\ninputs:\n  "+input), &spec), nil)
		equal(t, input, schema.Validate(spec) == nil, valid)
	}
}

// outlook returns the forecast that a live spec gives the file model, if it does.
func (s *site) outlook(input string, sets ...string) string {
	s.Helper()
	f := s.feed(input)
	spec, err := parse(input, feeds.Live([]feeds.Snapshot{s.fetch(f)}), sets...)
	if err != nil {
		s.Fatal(err)
	}
	for name, files := range spec.Files {
		if strings.Contains(name, "forecast") {
			content, _ := files[0].Bytes()
			return string(content)
		}
	}
	return ""
}

func TestAProvidersForecastIsUsedAsOne(t *testing.T) {
	s := newSite(t)
	outlook := s.outlook(maps)
	contains(t, outlook, "2025-10-28T13:00:00Z,2025-10-29T00:00:00Z,407\n")
	contains(t, outlook, "2025-10-28T13:00:00Z,2025-10-29T12:00:00Z,200\n") // past its 12 hours: the day before's truth
	contains(t, s.outlook(roof), ",2025-10-29T12:00:00Z,4000\n")
	contains(t, s.outlook("carbon: {feed: carbon-intensity, history: 5d, step: 1h, scale: 2}"), ",2025-10-29T00:00:00Z,813\n")
	equal(t, "with the user's model", s.outlook(maps, "params.forecast.carbon=empirical"), "")

	s.wait(day)
	contains(t, s.outlook(maps), "2025-10-28T13:00:00Z,2025-10-29T00:00:00Z,407\n") // for the nowcast
	got := s.read(s.feed(maps))
	equal(t, "the truth", got.Series.At(start.Truncate(day).Add(day)), 400)
	for _, issued := range []time.Time{start, s.now()} {
		contains(t, string(got.Forecasts), fmt.Sprintf("%s,%s,", issued.Format(time.RFC3339), issued.Truncate(time.Hour).Format(time.RFC3339)))
	}
	past, _ := s.client.Read(t.Context(), []feeds.Feed{got.Feed}, start.Add(-time.Hour))
	equal(t, "a forecast before the first was issued", past[0].Status.ForecastIssued, time.Time{})

	s.wait(time.Hour)
	s.SetValue(func(q feedstest.Quantity, at time.Time) float64 {
		return feedstest.Usual(q, at) * map[bool]float64{true: -1, false: 1}[q == feedstest.CarbonForecast]
	})
	equal(t, "an impossible forecast", s.outlook(maps), "")
	equal(t, "absurd", s.read(got.Feed).Status.Health.Absurd, true)
}
