package nowcast

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

var hourly = &site.Site{Step: time.Hour}

func TestSolarLearnsThatAMorningTellsOfItsAfternoon(t *testing.T) {
	random, n := rng.New(1, t.Name()), NewSolar(hourly)
	var days [48]forecast.Ladder
	for hour := range days {
		height := max(0, -math.Cos(float64(hour)*math.Pi/12))
		days[hour] = forecast.NormalLadder(3*height, height)
	}
	var squares, claimed float64
	for date := range 90 {
		weather, foreseen := 0.9*random.NormFloat64(), 0.0
		for hour := range 24 {
			score := weather + 0.3*random.NormFloat64()
			if hour == 14 && date >= 30 {
				squares += (score - foreseen) * (score - foreseen) / 60
			}
			n.Correct(site.SolarSpread{Steps: days[hour:], Issued: date * 24}, days[hour].Value(score), func(i int, _ *forecast.Ladder, mean, deviation float64) {
				if hour == 11 && i == 3 {
					foreseen, claimed = mean, deviation
				}
			})
		}
	}
	// The forecast alone misses by 0.95, and one that knew the weather by 0.3.
	if miss := math.Sqrt(squares); miss > 0.5 || math.Abs(claimed-miss) > 0.15 {
		t.Errorf("three hours ahead it misses by %v, and expects to by %v", miss, claimed)
	}
}

func TestCarbonLearnsFromPricesAndWeekends(t *testing.T) {
	const hours, lead = 24 * 120, 12
	for name, c := range map[string]struct{ wind, weekend float64 }{"prices": {60, 0}, "weekends": {0, 100}} {
		random, wind, truth := rng.New(1, name), 0.0, make([]site.Conditions, hours+48)
		for k := range truth {
			wind = 0.9*wind + 0.44*random.NormFloat64()
			truth[k] = site.Conditions{site.Intensity: 300 - c.wind*wind + random.NormFloat64(), site.ImportPrice: 0.2 - 0.03*wind}
			if k/24%7 >= 5 {
				truth[k][site.Intensity] -= c.weekend
			}
		}
		n, corrected, persisted := NewCarbon(hourly, nil, time.Monday, site.Day), 0.0, 0.0
		for k := range hours {
			ahead := make([]site.Conditions, 48)
			for i := range ahead {
				ahead[i] = site.Conditions{site.Intensity: 300, site.ImportPrice: truth[k+i][site.ImportPrice]}
			}
			n.Correct(ahead, truth[k][site.Intensity])
			if then := truth[k+lead][site.Intensity]; k > hours/2 {
				corrected, persisted = corrected+math.Abs(ahead[lead][site.Intensity]-then), persisted+math.Abs(truth[k][site.Intensity]-then)
			}
		}
		if corrected > 0.6*persisted {
			t.Errorf("with %s, it misses by %.2f of what the present value does", name, corrected/persisted)
		}
	}
}

func TestTheStateDoesNotGrow(t *testing.T) {
	random, carbon, solar := rng.New(1, t.Name()), NewCarbon(hourly, nil, time.Monday, site.Day), NewSolar(hourly)
	spread := site.SolarSpread{Steps: slices.Repeat([]forecast.Ladder{forecast.NormalLadder(3, 1)}, 30)}
	sizeAfter := func(days int) int {
		for range 24 * days {
			carbon.Correct(make([]site.Conditions, 30), 300+random.NormFloat64())
			solar.Correct(spread, 3+random.NormFloat64(), func(int, *forecast.Ladder, float64, float64) {})
		}
		return len(codec.Append(codec.Append(nil, carbon, nil), &solar, nil))
	}
	if early, late := sizeAfter(10), sizeAfter(30); late > early+early/100 {
		t.Errorf("it has %d bytes after 10 days, and %d after 40", early, late)
	}
}

func TestLaterPricesFollowTheLastKnownOnes(t *testing.T) {
	random, level := rng.New(1, t.Name()), 0.0
	prices := make([]site.Conditions, 60*24)
	for k := range prices {
		level = 0.98*level + 0.01*random.NormFloat64()
		prices[k][site.ImportPrice] = level // as often below zero as above
	}
	const start, known = 28 * 24, 24
	p := NewLaterPrices(hourly, site.ImportPrice, prices[:start], time.Monday, site.Day)
	var before, after float64
	for k := start; k < len(prices)-2*known; k++ {
		ahead := make([]site.Conditions, 2*known)
		copy(ahead, prices[k:k+known])
		p.Correct(ahead)
		if !slices.Equal(ahead[:known], prices[k:k+known]) {
			t.Fatal("a known price has changed")
		}
		truth := prices[k+known+3][site.ImportPrice]
		before += math.Abs(truth)
		after += math.Abs(truth - ahead[known+3][site.ImportPrice])
	}
	if after > 0.6*before {
		t.Errorf("the error falls only from %v to %v", before, after)
	}
}
