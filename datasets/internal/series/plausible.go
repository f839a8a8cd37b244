package series

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/layout"
)

// asIs is the value of the option readings that takes odd values as true.
const asIs = "as-is"

// codes are what loggers write for "no value": nines, and the ends of a
// register's range, which a gain may have moved by some decimal places.
var codes = func() map[float32]bool {
	set := map[float32]bool{-999: true, -9999: true, -99999: true, -9900: true, -999.9: true, -9999.9: true, 9999: true, 9999.9: true, 99999: true, 999999: true, 65534: true}
	for _, end := range []float64{1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << 63, 1 << 64} {
		for gain := 1.0; gain <= 1000; gain *= 10 {
			set[float32(end/gain)], set[float32((end-1)/gain)], set[float32(-end/gain)] = true, true, true
		}
	}
	return set
}()

// fillValue is the least of what weather formats write for "no value". The largest float32 is one too.
const fillValue = 1e20

// DropCodes takes out the codes that lie well outside the range of the other readings, or just outside it if they
// recur, and says so. Of an unbounded quantity, such as bytes, only negative ones are codes.
func DropCodes(name string, values []float64, unbounded bool, note layout.Note) {
	low, high, count, example := 0.0, 0.0, 0, 0.0
	if unbounded {
		high = math.Inf(1)
	}
	seen := map[float64]int{}
	for _, value := range values {
		if outside := value < low || value > high; outside && (codes[float32(value)] || math.Abs(value) >= fillValue) {
			seen[value]++
		} else if outside {
			low, high = min(low, value), max(high, value)
		}
	}
	for i, value := range values {
		if (value < 1.05*low || value > 1.05*high) && (seen[value] >= 3 || value < 1.5*low || value > 1.5*high) {
			values[i], count, example = math.NaN(), count+1, value
		}
	}
	if count > 0 {
		note("%s has %s such as %.10g, read as missing", cell.Quote(name), cell.Count(count, "placeholder"), example)
	}
}

// checkSpikes refuses a peak that dwarfs nearly all other readings.
func (r *reader) checkSpikes(v *readings, out Series) error {
	const dirtiest = 5000 // g/kWh, which is several times lignite's
	ratio := 1e5
	if out.Solar || r.Quantity == Carbon { // these have a ceiling that ordinary days come near
		ratio = 100
	} else if r.Quantity != Any {
		ratio = 1000
	}
	const standbyWatts = 100 // any multiple of a standby's draw, or of the sun on snow, may be true
	peak := peakOf(v.values)
	if out.Unit == "W" && peak <= ratio*standbyWatts {
		return nil
	}
	rest, tall, atPeak, small := 0.0, 0, 0, 0
	for _, value := range v.values {
		switch size := math.Abs(value); {
		case size == peak:
			atPeak++
		case size > peak/ratio:
			tall++
		case value > 0:
			small, rest = small+1, max(rest, size)
		}
	}
	reason := fmt.Sprintf("where most readings are %.6g or less", rest)
	if r.Quantity == Carbon && peak > dirtiest && r.Readings != asIs {
		reason = "which no grid emits, so check unit"
	} else if r.Readings == asIs || small == 0 || 5*(atPeak+tall) > small && (tall > 0 || peak < min(1e5, 100*ratio)*rest) {
		return nil
	}
	reason += "; leave the cell empty if it is a fault"
	if r.Readings != "counter" {
		reason += ", or set readings: as-is"
	}
	return v.errorf(slices.IndexFunc(v.values, func(value float64) bool { return math.Abs(value) == peak }), "gives %.6g %s, %s", peak, cmp.Or(out.Unit, "units"), reason)
}

// drop makes the readings missing that are faulty for a reason, and counts them.
func (r *reader) drop(c candidate, v *readings, reason string, faulty func(i int) bool) (count int) {
	first := 0
	for i := len(v.values) - 1; i >= 0; i-- {
		if faulty(i) {
			v.values[i], first, count = math.NaN(), i, count+1
		}
	}
	if count > 0 {
		r.Note("%s has %s read as missing, the first at %s: %s", cell.Quote(c.name), cell.Count(count, "value"), c.group.times.Column.At(int(v.line.Records[first])), reason)
	}
	return count
}

// slightShare is the part of the peak that an idle inverter may show, either way.
const slightShare = 0.05

// checkSigns turns an idle inverter's slightly negative readings to zero, and refuses what is more than slight.
func (r *reader) checkSigns(c candidate, v *readings, out Series) error {
	const slightWatts = 50
	lowest, count, slight := 0.0, 0, 0.0
	for _, value := range v.values {
		if value < 0 {
			lowest, count = min(lowest, value), count+1
		} else if slightShare*value > slight {
			slight = slightShare * value
		}
	}
	if out.Unit == "W" {
		slight = cmp.Or(slight, slightWatts)
	}
	switch tooLow := -lowest > slight || r.Quantity == Carbon; {
	case count == 0 || r.Quantity == Price || r.Quantity == Any && (tooLow || !out.Solar):
		return nil
	case tooLow:
		return v.errorf(slices.Index(v.values, lowest), "is too far below zero for %s; leave the cell empty if it is a fault, or set scale: -1 if the file counts the other way", r.Quantity)
	}
	r.Note("%s has %s, down to %.4g %s, read as zero", cell.Quote(c.name), cell.Count(count, "slightly negative reading"), lowest, cmp.Or(out.Unit, "of its unit"))
	for i, value := range v.values {
		v.values[i] = max(value, 0)
	}
	return nil
}

// checkDaylight keeps the sun from shining at night: power that holds for half a day cannot say
// when it came, and neither can an amount of energy that is the only one of its day.
func (r *reader) checkDaylight(c candidate, v *readings, amounts bool) error {
	slight, sunny, starts := slightShare*peakOf(v.values), 0, v.line.Starts
	alone := func(i, way int) bool {
		for i, from := i+way, starts[i]; i >= 0 && i < len(starts) && int64(way)*(starts[i]-from) < 20*clock.Hour; i += way {
			if v.values[i] > 0 {
				return false
			}
		}
		return true
	}
	amounts = amounts && len(starts) > 0 && starts[len(starts)-1]-starts[0] > clock.Day
	dropped := r.drop(c, v, "one value for 12 hours or more cannot say when the sun shone", func(i int) bool {
		if v.values[i] > slight {
			sunny++
		}
		return v.values[i] > slight && (v.line.Lengths[i] >= 12*clock.Hour || amounts && alone(i, 1) && alone(i, -1))
	})
	if 2*dropped > sunny {
		return r.table.Sheet.Errorf("%s has two values a day or fewer, which cannot say when the sun shone; export it in steps of an hour or less", cell.Quote(c.name))
	}
	return nil
}

// dropUnpublished takes out whole days of exact zeros, which downloads have
// for days that are not yet published. A grid's carbon may truly be zero for
// days, so there only the file's end counts. Days of nothing but zeros are meant.
func (r *reader) dropUnpublished(c candidate, v *readings) error {
	const shortestDay = 23 * clock.Hour
	line, unpublished := v.line, make([]bool, len(v.values))
	for first, end := 0, 0; first < len(v.values); first = end + 1 {
		for end = first; end < len(v.values) && v.values[end] == 0; {
			end++
		}
		lasts := func(least int64) bool { return line.Starts[end-1]+line.Lengths[end-1]-line.Starts[first] >= least }
		for i := first; i < end && lasts(shortestDay) && (r.Quantity == Price || end == len(v.values)) && (end-first < len(v.values) || !lasts(2*clock.Day)); i++ {
			unpublished[i] = true
		}
	}
	const reason = "a whole day of exact zeros stands for one that is not yet published; readings: as-is keeps them"
	if r.drop(c, v, reason, func(i int) bool { return unpublished[i] }) == len(v.values) {
		return r.table.Sheet.Errorf("%s holds only zeros, and %s", cell.Quote(c.name), reason)
	}
	return nil
}

// noteAbsentPeaks finds rows that are absent at high power, which no night explains.
func (r *reader) noteAbsentPeaks(c candidate, v *readings) {
	high, line := peakOf(v.values)/2, v.line
	for i := 1; i < len(v.values); i++ {
		if min(v.values[i-1], v.values[i]) > high && line.Starts[i] > line.Starts[i-1]+line.Lengths[i-1] {
			r.Note("%s has no rows between high readings, as before %s, and is read as zero there; if it has a row only when the value changes, set absent_rows: hold",
				cell.Quote(c.name), c.group.times.Column.At(int(line.Records[i])))
			return
		}
	}
}
