package feeds

import (
	"context"
	"time"
)

// highestCarbon, in g/kWh, is well above that of a grid that burns only lignite.
const highestCarbon = 2000

// carbonIntensity is Great Britain's Carbon Intensity API.
var carbonIntensity = provider{
	name: "carbon-intensity", inputs: []string{"carbon", "series"}, keys: []string{"postcode"},
	address: "https://api.carbonintensity.org.uk", unit: "g/kWh", highest: highestCarbon, every: 15 * time.Minute,
	span: func(f Feed) time.Duration {
		if f.Postcode != "" {
			return 2 * day
		}
		return 13 * day // under the limit of 14
	},
	history: func(ctx context.Context, s *session, from, to time.Time) ([]reading, error) {
		// A region has only forecasts. Those of the past are its estimates.
		readings, err := s.halfHours(ctx, from, to, s.feed.Postcode == "")
		return within(readings, from, s.now.Truncate(30*time.Minute)), err
	},
	forecast: func(ctx context.Context, s *session) ([]reading, error) {
		from := s.now.Truncate(30 * time.Minute)
		return s.halfHours(ctx, from, from.Add(2*day), false)
	},
}

const minuteLayout = "2006-01-02T15:04Z07:00"

// minuteStamp is a time in RFC 3339, which may lack its seconds.
type minuteStamp int64

func (m *minuteStamp) UnmarshalText(text []byte) error {
	at, err := time.Parse(minuteLayout, string(text))
	if err != nil {
		at, err = time.Parse(time.RFC3339, string(text))
	}
	*m = minuteStamp(at.Unix())
	return err
}

type halfHour struct {
	From      minuteStamp
	Intensity struct{ Forecast, Actual *float64 }
}

func (s *session) halfHours(ctx context.Context, from, to time.Time, actual bool) (readings []reading, err error) {
	// From minute 00 or 30, the reply would begin with the half hour that ends then.
	first := from.Add(time.Minute).UTC().Format(minuteLayout)
	var national struct{ Data []halfHour }
	if s.feed.Postcode == "" {
		err = s.get(ctx, "intensity/"+first+"/"+to.UTC().Format(minuteLayout), nil, &national)
	} else {
		var regional struct{ Data struct{ Data []halfHour } }
		err = s.get(ctx, "regional/intensity/"+first+"/fw48h/postcode/"+outwardCode(s.feed.Postcode), nil, &regional)
		national = regional.Data
	}
	for _, row := range national.Data {
		value := row.Intensity.Forecast
		if actual {
			value = row.Intensity.Actual
		}
		readings = append(readings, reading{At: int64(row.From), Value: orNaN(value)})
	}
	return readings, err
}
