package series

import (
	"cmp"
	"math"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/units"
)

// standardSun is the irradiance, in W/m², at which a panel gives its rated power.
const standardSun = 1000

// convert brings the readings to the project's unit, in place.
func (r *reader) convert(c candidate, v *readings) (Series, error) {
	for i := range v.values {
		v.values[i] = cell.Scale(v.values[i], r.Scale)
	}
	unit, err := r.unitOf(c, v)
	if err != nil {
		return Series{}, err
	}
	out, factor, err := r.target(c, v, unit)
	if err != nil {
		return Series{}, err
	}
	switch {
	case unit.PerStep && r.Readings == "counter":
		r.difference(c, v, out.Solar)
	case unit.PerStep && r.Readings == "" && looksLikeCounter(v, c.name):
		return out, r.table.Sheet.Errorf("%s hardly ever falls, like a meter's running total; set readings: counter, or readings: per-step if each value is one step's energy", cell.Quote(c.name))
	case r.Readings == "counter" && r.Quantity != Any:
		return out, r.table.Sheet.Errorf("%s is in %s, and readings: counter needs energy; set unit to Wh, kWh or MWh", cell.Quote(c.name), unit.Name)
	}
	for i, value := range v.values {
		own := factor
		if unit.PerStep {
			own *= float64(clock.Hour) / float64(v.line.Lengths[i])
		}
		if v.values[i] = cell.Scale(value, own); math.Abs(v.values[i]) > 1e100 {
			return out, v.errorf(i, "is too large")
		}
	}
	if err := cmp.Or(r.checkSpikes(v, out), r.checkSigns(c, v, out)); err != nil {
		return out, err
	}
	if (r.Quantity == Price || r.Quantity == Carbon) && r.Readings != asIs {
		err = r.dropUnpublished(c, v)
	} else if r.Quantity == Solar {
		err = r.checkDaylight(c, v, unit.PerStep && r.Readings != asIs)
	}
	return out, err
}

func (r *reader) unitOf(c candidate, v *readings) (units.Unit, error) {
	stated := c.unit
	if inCells := units.Bare(v.unit); inCells.Kind != units.Unknown {
		stated = inCells
	} else if r.Quantity == Price && units.IsHundredth(v.unit) {
		stated = units.Unit{}
	}
	unit := stated
	if r.Unit != "" && !v.mixed {
		if unit = r.Quantity.UserUnit(r.Unit); stated.Kind != units.Unknown && (stated.Factor != unit.Factor || stated.Kind != unit.Kind || stated.PerStep != unit.PerStep) {
			r.Note("%s is read in %s, as unit says, although the file says %s", cell.Quote(c.name), unit.Name, stated.Name)
		}
	} else if r.Quantity == Price && unit.Kind == units.Power && unit.PerStep && cell.HasAny(cell.Words(c.name), priceWords) {
		unit = r.Quantity.UserUnit(unit.Name)
	}
	switch {
	case unit.Kind == units.Unknown:
		return r.guessUnit(c, v)
	case r.Quantity == Price && r.Unit == "" && unit.Name == "per kWh" && peakOf(v.values) > dearest:
		return unit, r.table.Sheet.Errorf("%s names no currency, and its values (up to %.6g) may be cents; set unit to ct/kWh, or to /kWh", cell.Quote(c.name), peakOf(v.values))
	case !r.Quantity.Takes(unit.Kind):
		return unit, r.table.Sheet.Errorf("%s is in %s, which is not a unit of %s; choose another column, or set unit to %s",
			cell.Quote(c.name), unit.Name, r.Quantity, r.Quantity.Examples())
	}
	return unit, nil
}

// dearest is the highest price per kWh that is taken for whole units of a currency that is not named.
const dearest = 2

var (
	// pvlibPower is the names that pvlib and NREL's PVDAQ give to watts. Under any
	// other, one plant's watts cannot be told from another's kilowatts.
	pvlibPower = cell.Set("ac_power dc_power")
	// inPounds finds the signs of carbon intensity that usually comes in lb/MWh, as WattTime's does.
	inPounds = regexp.MustCompile(`(?i)(?:\b|_)(?:[ma]oer|marginal|point_time|lbs?)(?:\b|_)`)
)

// guessUnit takes the project's own unit, and says so, where the values would be odd in any other.
func (r *reader) guessUnit(c candidate, v *readings) (units.Unit, error) {
	peak, name := peakOf(v.values), ""
	clues := slices.Concat([]string{filepath.Base(r.table.Sheet.File), c.name, r.times.Column.Header}, r.table.Around)
	switch q := r.Quantity; {
	case r.CapacityW > 0 && v.unit == "" && peak <= 1.2:
		name = "share"
	case q == Any:
		r.Note("values that state no unit are left as they are; unit converts them")
		return units.Unit{Factor: 1, Name: v.unit}, nil
	case r.CapacityW > 0 || v.unit != "" && q != Price:
	case (q == Solar || q == Load) && (peak == 0 || peak >= 200 && pvlibPower[c.header]):
		name = "W"
	case q == Carbon && (peak >= 5 || peak == 0) && peak <= 1300 && !slices.ContainsFunc(clues, inPounds.MatchString):
		name = "g/kWh"
	case q == Price && peak <= dearest && !slices.ContainsFunc(cell.Words(c.name), units.IsHundredth):
		name = "per kWh"
	}
	if name == "" {
		return units.Unit{}, r.table.Sheet.Errorf("%s states no unit, and its values (up to %.6g) do not settle it; set unit to %s", cell.Quote(c.name), peak, r.Quantity.Examples())
	}
	r.Note("%s states no unit, and is read as %s (its peak is %.6g); unit changes that", cell.Quote(c.name), name, peak)
	return units.Bare(name), nil
}

func peakOf(values []float64) (peak float64) {
	for _, value := range values {
		if math.Abs(value) > peak {
			peak = math.Abs(value)
		}
	}
	return peak
}

// target returns the unit that a series comes out in, and the factor that takes it there.
func (r *reader) target(c candidate, v *readings, unit units.Unit) (Series, float64, error) {
	words := cell.Words(c.name + " " + c.header)
	out := Series{FileUnit: unit.Name, Solar: r.Quantity == Solar || r.Quantity == Any &&
		(unit.Kind == units.Irradiance || (unit.Kind == units.Power || unit.Kind == units.Unknown) && powerFit(words, unit, solarWords, loadWords) >= somePower)}
	sized := unit.Kind == units.Irradiance || unit.Kind == units.Share && (r.Quantity != Any || unit.Factor >= 1 || r.Unit != "")
	switch {
	case sized && r.CapacityW > 0:
		if out.Unit = "W"; unit.Kind == units.Irradiance {
			r.Note("%s is irradiance, and is read as panels that give %g W at %d W/m2, with no losses", cell.Quote(c.name), r.CapacityW, standardSun)
			return out, unit.Factor * r.CapacityW / standardSun, nil
		}
		if peak := peakOf(v.values) * unit.Factor; peak > 1.5 && !unit.PerStep {
			return out, 0, r.table.Sheet.Errorf("%s reaches %.4g times the capacity, so it is no share; check unit, which may be %%", cell.Quote(c.name), peak)
		}
		return out, unit.Factor * r.CapacityW, nil
	case sized && r.Quantity != Any:
		return out, 0, r.table.Sheet.Errorf("%s is in %s, which gives power only with the size of the panels; set capacity_w, in watts", cell.Quote(c.name), unit.Name)
	case r.CapacityW > 0 && r.Quantity != Any:
		r.Note("capacity_w has no effect, since %s is already power; scale multiplies it", cell.Quote(c.name))
	}
	switch out.Unit = map[units.Kind]string{units.Power: "W", units.Irradiance: "W/m2", units.Carbon: "g/kWh", units.Price: "/kWh"}[unit.Kind]; {
	case out.Unit != "":
		return out, unit.Factor, nil
	case unit.PerStep:
		out.Unit = "share"
		return out, unit.Factor, nil
	}
	out.Unit = unit.Name
	return out, 1, nil
}
