package feeds

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxPoints is under Prometheus's limit of 11,000 for a series in one reply.
const maxPoints = 3000

var prometheus = provider{
	name: "prometheus", keys: []string{"query", "resolution"}, needs: []string{"query"},
	authorize: func(c *call, token string) { c.header.Set("Authorization", "Bearer "+token) },
	lowest:    -math.MaxFloat64, highest: math.MaxFloat64, every: time.Minute, history: queryRange,
	span: func(f Feed) time.Duration { return min(maxPoints*f.resolution(), 31*day) },
}

func (f Feed) resolution() time.Duration { return cmp.Or(f.Resolution, 15*time.Minute) }

// queryRange keeps the stamps at which the query was evaluated. It asks for none that is
// still to come, where Prometheus would repeat the last sample.
func queryRange(ctx context.Context, s *session, from, to time.Time) (readings []reading, err error) {
	step := s.feed.resolution()
	last := time.Unix(min(to.Add(-step).Unix(), s.now.Truncate(step).Unix()), 0)
	var reply struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Values [][2]any
			}
		}
	}
	query := url.Values{"query": {s.feed.Query}, "start": {unixText(from)}, "end": {unixText(last)}, "step": {formatNumber(step.Seconds())}}
	if err := s.get(ctx, "api/v1/query_range", query, &reply); err != nil {
		return nil, err
	}
	if len(reply.Data.Result) > maxSeries {
		return nil, tooManySeries()
	}
	for _, series := range reply.Data.Result {
		name := s.redact(seriesName(series.Metric))
		for _, pair := range series.Values {
			seconds, stamped := pair[0].(float64)
			text, _ := pair[1].(string)
			value, err := strconv.ParseFloat(text, 64)
			if !stamped || err != nil {
				return nil, permanent("the reply has a value that is not a time and a number in a string")
			}
			if math.IsInf(value, 0) {
				value = math.NaN()
			}
			readings = append(readings, reading{Series: name, At: int64(math.Round(seconds)), Value: value})
		}
	}
	return readings, nil
}

// seriesName is a series' labels, in order, such as "__name__=power rack=a".
func seriesName(labels map[string]string) string {
	var pairs []string
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, label+"="+labels[label])
	}
	return strings.Join(pairs, " ")
}
