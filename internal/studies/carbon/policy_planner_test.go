package carbon

import (
	"math"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func hourlySite() setting {
	s := &site{nodes: 10, nodeKW: 1, weights: weights{kg: 1}, step: time.Hour, battery: battery{kwh: 4, kw: 4, oneWay: 0.95}}
	return setting{site: s, knobs: param.Defaults[knobs](), weekday: time.Monday}
}

// sunnyBoard has a surplus of 4 kW now, as much as the battery holds, a larger one in an hour, and then a night.
func sunnyBoard(later suns) *board {
	b := &board{site: hourlySite().site, cells: make([]cell, 4)}
	b.expect([]conditions{{solar: 4, intensity: 300}, {solar: 8, intensity: 300}, {baseLoad: 9, intensity: 300}, {intensity: 300}}, []suns{{}, later})
	return b
}

func TestTheBatteryTakesASureSurplusBeforeALikelyOne(t *testing.T) {
	b := sunnyBoard(suns{1, 6, 8, 9, 10})
	new(batteryPlanner).plan(b, 3, 0)
	if kw := b.cells[0].battery; kw < 3 {
		t.Errorf("it charges at %v kW, and counts on a sun that may give 1", kw)
	}
}

func TestATaskMayTakeTheSunThatTheBatteryCanDoWithout(t *testing.T) {
	b := sunnyBoard(suns{1, 6, 8, 9, 10})
	new(batteryPlanner).plan(b, 3, 0)
	// Without it, the battery would fill in the next hour, from the grid in one case of five.
	if price := b.costOf([]piece{{0, time.Hour}}, 3); price > 0.3/5 {
		t.Errorf("a kWh costs %v kg, and the grid's costs 0.3", price)
	}
}

// flatBoard has one price, and in its third hour a sun that is not expected to pass the load.
func flatBoard() *board {
	b := &newPlanner(hourlySite()).(*planner).board
	b.cells = make([]cell, 4)
	night := conditions{baseLoad: 2, intensity: 300}
	b.expect([]conditions{night, night, {solar: 1.9, baseLoad: 2, intensity: 300}, night}, nil)
	return b
}

func TestAtAFlatPriceTheBatteryMakesRoomAtOnce(t *testing.T) {
	b := flatBoard()
	new(batteryPlanner).plan(b, len(b.cells), 3)
	near(t, "the battery's power", b.cells[0].battery, -2)
}

func TestAtAFlatPriceATaskWaitsForTheSun(t *testing.T) {
	pieces, _ := flatBoard().cheapestPieces(nil, claim{span{0, 4 * time.Hour}, time.Hour, 1})
	if len(pieces) != 1 || pieces[0].step != 2 {
		t.Errorf("it runs in %v", pieces)
	}
}

func TestTheSunGuideLearnsThatAMorningTellsOfItsAfternoon(t *testing.T) {
	random, g := rng.New(1, t.Name()), newSunGuide(hourlySite())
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
			g.correct(sunForecast{days[hour:], date * 24}, days[hour].Value(score), func(i int, _ *forecast.Ladder, mean, deviation float64) {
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

func TestTheCarbonGuideLearnsFromPricesAndWeekends(t *testing.T) {
	const hours, lead = 24 * 120, 12
	for name, c := range map[string]struct{ wind, weekend float64 }{"prices": {60, 0}, "weekends": {0, 100}} {
		random, wind, truth := rng.New(1, name), 0.0, make([]conditions, hours+48)
		for k := range truth {
			wind = 0.9*wind + 0.44*random.NormFloat64()
			truth[k] = conditions{intensity: 300 - c.wind*wind + random.NormFloat64(), importPrice: 0.2 - 0.03*wind}
			if k/24%7 >= 5 {
				truth[k][intensity] -= c.weekend
			}
		}
		g, guided, persisted := newCarbonGuide(hourlySite()), 0.0, 0.0
		for k := range hours {
			ahead := make([]conditions, 48)
			for i := range ahead {
				ahead[i] = conditions{intensity: 300, importPrice: truth[k+i][importPrice]}
			}
			g.correct(ahead, truth[k][intensity])
			if then := truth[k+lead][intensity]; k > hours/2 {
				guided, persisted = guided+math.Abs(ahead[lead][intensity]-then), persisted+math.Abs(truth[k][intensity]-then)
			}
		}
		if guided > 0.6*persisted {
			t.Errorf("with %s, it misses by %.2f of what the present value does", name, guided/persisted)
		}
	}
}
