package feeds

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// energyCharts has day-ahead prices. Tomorrow's are settled once they are published, so they are no forecast.
var energyCharts = provider{
	name: "energy-charts", inputs: []string{"price", "export_price", "series"}, keys: []string{"zone"}, needs: []string{"zone"},
	address: "https://api.energy-charts.info", unit: "EUR/MWh", lowest: -5000, highest: 20000, // several times the auction's limits
	span: days(31), ahead: day, every: 15 * time.Minute, history: dayAheadPrices,
}

func unixText(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }

// dayAheadPrices does not read the reply's unit, which has said "No Unit".
func dayAheadPrices(ctx context.Context, s *session, from, to time.Time) (readings []reading, err error) {
	var reply struct {
		Seconds []int64 `json:"unix_seconds"`
		Price   []*float64
	}
	err = s.get(ctx, "price", url.Values{"bzn": {s.feed.Zone}, "start": {unixText(from)}, "end": {unixText(to)}}, &reply)
	switch {
	case statusOf(err) == http.StatusNotFound: // it has no prices for these days
		return nil, nil
	case err != nil:
		return nil, err
	case len(reply.Seconds) != len(reply.Price):
		return nil, permanent("the reply has %d times, and %d prices", len(reply.Seconds), len(reply.Price))
	}
	for i, at := range reply.Seconds {
		readings = append(readings, reading{At: at, Value: orNaN(reply.Price[i])})
	}
	return readings, nil
}
