// Package feeds reads live series and forecasts from web services.
//
// A Client fetches what a Feed's cache lacks. A Snapshot of that cache stands in the spec as an
// ordinary file, so the intake reads it like any other, and no study or stage key knows of feeds.
package feeds

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

const day = 24 * time.Hour

// Feed is an input that a service supplies. It holds no secret, so it may go in a history.
type Feed struct {
	// Input is its key under inputs.
	Input string `json:"input"`
	Options
	// Column and Intake say how the series is read, as for a file.
	Column string                 `json:"column,omitempty"`
	Intake datasets.SeriesOptions `json:"intake"`
}

// Options are the keys of a feed. Each provider takes some of those in Subject.
type Options struct {
	Name      string        `json:"feed" param:"feed,required" oneof:"open-meteo|carbon-intensity|electricity-maps|energy-charts|prometheus" doc:"the service"`
	URL       string        `json:"url,omitempty" param:"url" unset:"the service's own" doc:"another address, which is sent no token"`
	History   time.Duration `json:"history" param:"history" default:"60d" min:"1h" max:"1000d" doc:"how far back to fetch"`
	MaxAge    time.Duration `json:"max_age" param:"max_age" default:"6h" min:"1m" doc:"age from which the feed is stale"`
	Estimates bool          `json:"estimates,omitempty" param:"estimates" doc:"lets a run be scored on the provider's estimates, where it has no measurements"`
	Subject   `param:",inline"`
}

// Subject is what a service is asked about.
type Subject struct {
	Latitude   *float64      `json:"latitude,omitempty" param:"latitude" min:"-90" max:"90" unit:"degrees" doc:"north is positive"`
	Longitude  *float64      `json:"longitude,omitempty" param:"longitude" min:"-180" max:"180" unit:"degrees" doc:"east is positive"`
	Tilt       float64       `json:"tilt,omitempty" param:"tilt" min:"0" max:"90" unit:"degrees" unset:"level" doc:"slope of the panels"`
	Azimuth    float64       `json:"azimuth,omitempty" param:"azimuth" min:"-180" max:"180" unit:"degrees" unset:"0" doc:"where the panels face: 0 is south, -90 east, 90 west and 180 north"`
	Model      string        `json:"model,omitempty" param:"model" unset:"ecmwf_ifs" doc:"the weather model"`
	Variables  []string      `json:"variables,omitempty" param:"variables,single" unset:"radiation, cloud cover, temperature and wind" doc:"Open-Meteo's hourly variables"`
	Postcode   string        `json:"postcode,omitempty" param:"postcode" unset:"all of Great Britain" doc:"a postcode, of which only the outward part is sent"`
	Zone       string        `json:"zone,omitempty" param:"zone" doc:"the provider's zone, such as DE or DE-LU"`
	Query      string        `json:"query,omitempty" param:"query" doc:"a PromQL expression"`
	Resolution time.Duration `json:"resolution,omitempty" param:"resolution" min:"1m" max:"24h" unset:"15m" doc:"time between the query's values"`
}

// provider is one kind of data that a service has.
type provider struct {
	name string
	// inputs are those that it can supply; nil is any series.
	inputs []string
	// keys are those of Subject that it takes, and needs those that must be given.
	keys, needs []string
	// address and keyedAddress are the defaults without a token, and with one if that differs.
	address, keyedAddress string
	// authorize puts a token in a request. It is nil if the service has none.
	authorize func(c *call, token string)
	// unit is that of the values, if the provider states it, and lowest and highest are their physical limits.
	unit            string
	lowest, highest float64
	// history fetches [from, to), which is whole days of UTC, and no more than span.
	history func(ctx context.Context, s *session, from, to time.Time) ([]reading, error)
	span    func(Feed) time.Duration
	// reach is how far back history goes, if not all the way, and ahead how far into the future.
	reach, ahead time.Duration
	// forecast is nil if the provider has none.
	forecast func(ctx context.Context, s *session) ([]reading, error)
	// every is the least time between two requests for the same thing.
	every time.Duration
}

var providers = []*provider{&openMeteoSolar, &openMeteoRuns, &carbonIntensity, &electricityMaps, &energyCharts, &prometheus}

const weatherInput = "weather"

func (p *provider) supplies(input string) bool {
	return slices.Contains(p.inputs, input) || p.inputs == nil && input != weatherInput
}

func providerOf(name, input string) *provider {
	for _, p := range providers {
		if p.name == name && p.supplies(input) {
			return p
		}
	}
	return nil
}

func (f Feed) provider() (*provider, error) {
	if p := providerOf(f.Name, f.Input); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("the feed %s does not supply inputs.%s", f.Name, f.Input)
}

func days(n int) func(Feed) time.Duration {
	return func(Feed) time.Duration { return time.Duration(n) * day }
}

// estimated reports whether the feed's past values come from a model, and not from measurements.
func (f Feed) estimated() bool {
	return f.Postcode != "" || f.Name == openMeteo && f.Input != weatherInput
}

// postcodePattern takes a British postcode, with or without its inward part.
var postcodePattern = regexp.MustCompile(`^([A-Z]{1,2}[0-9][A-Z0-9]?) *([0-9][A-Z]{2})?$`)

// outwardCode returns the first half of a postcode, or nothing if it is not one.
func outwardCode(postcode string) string {
	if match := postcodePattern.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(postcode))); match != nil {
		return match[1]
	}
	return ""
}

// Validate implements param.Validator.
func (o Options) Validate() error {
	var problems []error
	if o.URL != "" {
		if address, err := parseAddress(o.URL); err != nil {
			problems = append(problems, param.Errorf("url", "%v", err))
		} else if address.User != nil {
			problems = append(problems, param.Errorf("url", "a spec must hold no password; put the address in %s", Variable(o.Name, "URL")))
		}
	}
	if o.Postcode != "" && outwardCode(o.Postcode) == "" {
		problems = append(problems, param.Errorf("postcode", "%q is not a British postcode, such as OX1", o.Postcode))
	}
	if o.Resolution > 0 && (day%o.Resolution != 0 || o.Resolution%time.Second != 0) {
		problems = append(problems, param.Errorf("resolution", "must be whole seconds that divide a day, such as 5m"))
	}
	if placed := o.Latitude != nil; o.Name == electricityMaps.name && (placed != (o.Longitude != nil) || placed == (o.Zone != "")) {
		problems = append(problems, errors.New("give either zone, or latitude and longitude"))
	}
	return errors.Join(problems...)
}

// parseAddress never quotes the text, which may hold a password.
func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.RawQuery != "" || address.Fragment != "" {
		return nil, errors.New("expected an address such as https://host:9090, with no query")
	}
	return address, nil
}

// Variable returns the name of the environment variable with a feed's URL or TOKEN.
func Variable(feed, what string) string {
	return "WATTFLOW_FEED_" + strings.ToUpper(strings.ReplaceAll(feed, "-", "_")) + "_" + what
}

// Names returns the names of the feeds.
func Names() (names []string) {
	for _, p := range providers {
		names = append(names, p.name)
	}
	return slices.Compact(names)
}
