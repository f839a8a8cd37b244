package carbon

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecast"
)

// lookout turns the record and the forecasts into what may be known at a step.
type lookout struct {
	in        *instance
	forecasts [quantities]forecast.Rolling
	quantile  float64
	lead      int // the steps after the present one whose prices are known

	latest  [quantities]*forecast.Forecast
	issued  int                   // the step at which the latest forecasts came
	cached  [quantities][]float64 // their values, from that step on
	ladders []forecast.Ladder     // and the sun's spread
}

func newLookout(in *instance, forecasts [quantities]forecast.Rolling, k knobs) *lookout {
	return &lookout{in: in, forecasts: forecasts, quantile: k.Quantile, lead: max(0, in.stepsTo(k.PriceLead)-1)}
}

// refresh takes up the forecasts that were made by the start of a step.
func (l *lookout) refresh(step int) {
	for q, rolling := range l.forecasts {
		if len(rolling) == 0 {
			continue
		}
		if latest := rolling.Latest(l.in.time(l.in.edge(step))); latest != l.latest[q] {
			l.latest[q], l.issued, l.cached, l.ladders = latest, step, [quantities][]float64{}, nil
		}
	}
}

// expect returns what is expected of n steps from the present one, even of that one.
func (l *lookout) expect(present, n int) []conditions {
	ahead := make([]conditions, n)
	for q := range quantities {
		known := present - 1
		switch {
		case l.in.record.fixed[q]:
			known = present + n
		case q == importPrice || q == exportPrice:
			known = present + l.lead
		}
		for i := range ahead {
			if l.latest[q] != nil {
				ahead[i][q] = l.forecast(q, present+i)
			} else {
				ahead[i][q] = l.typical(q, present+i, known, present)
			}
		}
	}
	return ahead
}

func (l *lookout) forecast(q quantity, step int) float64 {
	level := l.quantile
	if q == intensity {
		level = 1 - level
	}
	for k := l.issued + len(l.cached[q]); k <= step; k++ {
		l.cached[q] = append(l.cached[q], meanOver(l.latest[q], l.in.time(l.in.edge(k)), l.in.step, level)/perUnit[q])
	}
	return l.cached[q][step-l.issued]
}

// sunForecast is the spread of the sun in some steps, by the forecast that came at a step.
type sunForecast struct {
	ladders []forecast.Ladder // nil if the sun is not forecast
	issued  int
}

// sun returns the spread of the sun in n steps from the present one.
func (l *lookout) sun(present, n int) sunForecast {
	if l.latest[solar] == nil {
		return sunForecast{}
	}
	for k := l.issued + len(l.ladders); k < present+n; k++ {
		l.ladders = append(l.ladders, forecast.LadderOf(func(level float64) float64 {
			return meanOver(l.latest[solar], l.in.time(l.in.edge(k)), l.in.step, level) / perUnit[solar]
		}))
	}
	return sunForecast{l.ladders[present-l.issued:][:n], l.issued}
}

// meanOver returns the mean of a forecast's quantile over a stretch of time.
func meanOver(f *forecast.Forecast, from time.Time, length time.Duration, level float64) float64 {
	wanted := span{from.Sub(f.Start), from.Sub(f.Start) + length}
	mean := 0.0
	for at := wanted.Start.Truncate(f.Step); at < wanted.End; at += f.Step {
		mean += max(0, f.Ahead(int(at/f.Step)).Quantile(level)) * (float64(wanted.within(at, at+f.Step)) / float64(length))
	}
	return mean
}

// typical returns a step's value if it is known, or else the mean of its time of
// day over the last seven days that are, or else the present value.
func (l *lookout) typical(q quantity, step, known, present int) float64 {
	r, perDay := &l.in.record, l.in.stepsTo(day)
	if value := r.at(step, q); step <= known && !math.IsNaN(value) {
		return value
	}
	step -= max(1, (step-known+perDay-1)/perDay) * perDay
	sum, days := 0.0, 0.0
	for oldest := present - 9*perDay; step >= oldest && days < 7; step -= perDay {
		if value := r.at(step, q); !math.IsNaN(value) {
			sum, days = sum+value, days+1
		}
	}
	if days == 0 {
		return r.at(present, q)
	}
	return sum / days
}
