package report

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/wattflow/wattflow/internal/study"
)

// axis is the range of a panel along one direction, and how it is marked.
type axis struct {
	label string
	extent
	kind study.Type
	// names, if set, stand at 0, 1, 2 and so on.
	names []string
	// marks, if set, are the values that get a tick.
	marks         []float64
	log, reversed bool
}

// axisOf returns the empty axis of a column.
func axisOf(c *column) axis {
	if c.Type == study.TypeTime {
		return axis{label: "time (UTC)", kind: c.Type}
	}
	return axis{label: axisLabel(c.Name), kind: c.Type}
}

func namedAxis(label string, names []string) axis {
	return axis{label: label, names: names, extent: extent{-0.5, float64(len(names)) - 0.5, true}}
}

// roomy leaves some room beyond the data at both ends.
func (a axis) roomy() axis {
	if a.log {
		factor := math.Pow(a.high/a.low, 0.04)
		a.low, a.high = a.low/factor, a.high*factor
		return a
	}
	room := 0.04 * (a.high - a.low)
	a.low, a.high = a.low-room, a.high+room
	return a
}

// apply sets up an axis of the library, which has some length for its labels.
func (a axis) apply(to *plot.Axis, length vg.Length, vertical bool) {
	if size := max(math.Abs(a.low), math.Abs(a.high)); a.high-a.low <= tieTolerance*size {
		room := cmp.Or(0.1*size, 1)
		if a.kind == study.TypeTime {
			room = time.Hour.Seconds()
		}
		a.low, a.high = a.low-room, a.high+room
	}
	to.Min, to.Max, to.Padding = a.low, a.high, 0
	to.Label.Text, to.Label.TextStyle.Font, to.Label.TextStyle.Color, to.Label.Padding = a.label, bodyFont, ink, 4
	to.Tick.Label.Font, to.Tick.Label.Color, to.Tick.Length = smallFont, ink, 3
	to.Color, to.Tick.Color = slate, slate
	to.Label.TextStyle.Handler, to.Tick.Label.Handler = anchored{plot.DefaultTextHandler}, anchored{plot.DefaultTextHandler}
	to.Tick.Marker = plot.ConstantTicks(a.ticks(length, vertical))
	if a.log {
		to.Scale = plot.LogScale{}
	} else if a.reversed {
		to.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	}
}

func (a axis) ticks(length vg.Length, vertical bool) []plot.Tick {
	most := int(length / 55)
	if vertical {
		most = int(length / 20)
	}
	switch {
	case a.names != nil:
		return a.nameTicks(length, vertical)
	case a.marks != nil:
		return labelled(a.marks, func(x float64) string { return strconv.FormatFloat(x, 'g', 6, 64) })
	case a.log:
		var decades []float64
		for e, step := math.Ceil(math.Log10(a.low)), math.Ceil(math.Log10(a.high/a.low)/6); e <= math.Log10(a.high); e += step {
			decades = append(decades, math.Pow10(int(e)))
		}
		return labelled(decades, exact)
	case a.kind == study.TypeTime:
		return a.timeTicks(most)
	}
	return a.numberTicks(max(most, 3))
}

func labelled(values []float64, label func(float64) string) []plot.Tick {
	ticks := make([]plot.Tick, len(values))
	for i, x := range values {
		ticks[i] = plot.Tick{Value: x, Label: label(x)}
	}
	return ticks
}

func (a axis) multiples(step float64) []float64 {
	var values []float64
	for i := math.Ceil(a.low / step); i*step <= a.high && len(values) < 50; i++ {
		values = append(values, i*step)
	}
	return values
}

// numberTicks steps by 1, 2 or 5 times a power of ten. The library's own ticks are
// too few to read a value from, and mix their formats.
func (a axis) numberTicks(most int) []plot.Tick {
	least := (a.high - a.low) / float64(most)
	if a.kind == study.TypeInt {
		least = max(least, 1)
	}
	power := int(math.Floor(math.Log10(least)))
	step := math.Pow10(power)
	for _, factor := range []float64{1, 2, 5, 10} {
		if step = factor * math.Pow10(power); step >= least {
			break
		}
	}
	d := digits(max(0, -math.Floor(math.Log10(step)+1e-9)))
	if digitsFor(a.low, a.high) == scientific || step < solverNoise {
		d = scientific
	}
	return labelled(a.multiples(step), d.format)
}

func (a axis) timeTicks(most int) []plot.Tick {
	const minute, hour, day = 60, 3600, 86400
	step := math.Ceil((a.high-a.low)/float64(most)/day) * day
	for _, candidate := range []float64{12 * hour, 6 * hour, 3 * hour, hour, 15 * minute, 5 * minute, minute} {
		if candidate*float64(most) >= a.high-a.low {
			step = candidate
		}
	}
	values := a.multiples(step)
	return labelled(values, func(x float64) string {
		switch when := time.Unix(int64(x), 0).UTC(); {
		case math.Mod(x, day) != 0 && a.high-a.low < day && x == values[0]:
			return when.Format("2 Jan 15:04")
		case math.Mod(x, day) != 0:
			return when.Format("15:04")
		case x-values[0] < max(step, day) || step > 60*day:
			return when.Format("2 Jan 2006")
		default:
			return when.Format("2 Jan")
		}
	})
}

// nameTicks labels as many of the names as have room, and shortens long ones.
func (a axis) nameTicks(length vg.Length, vertical bool) []plot.Tick {
	const letterWidth = 5
	room, letters := vg.Length(42), 22
	if vertical {
		room = 8
	}
	every := int(math.Ceil(float64(room) * float64(len(a.names)) / float64(length)))
	if !vertical {
		letters = int(float64(length) * float64(every) / float64(len(a.names)) / letterWidth)
	}
	var ticks []plot.Tick
	for i := 0; i < len(a.names); i += every {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: shortened(a.names[i], max(letters, 5))})
	}
	return ticks
}
