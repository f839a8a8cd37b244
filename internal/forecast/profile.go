package forecast

import (
	"math"
	"slices"
)

const (
	// envelopeDays is how far back the shape of a day is taken from.
	envelopeDays = 14
	// envelopeLevel is the quantile of a time of day that stands for a clear sky.
	envelopeLevel = 0.9
	// envelopeHours is how far to each side the shape is smoothed.
	envelopeHours = 0.5
	// poolDays and poolHours say which departures make up a time of day's distribution: how far
	// back, and how far to each side.
	poolDays  = 60
	poolHours = 4
	// dimShare is the share of the day's peak below which a time of day counts as night.
	dimShare = 0.02
	// warmUpDays is how many days it takes to make a first profile.
	warmUpDays = 7
)

// recency is the weight of a day with some days after it. It halves within two days, to follow
// the weather, and then falls slowly, so that a rare kind of day is remembered.
func recency(age int) float64 { return 1 / ((float64(age) + 2) * (float64(age) + 30)) }

// hasNights reports whether the last weeks of a series look like solar power: next to nothing
// for at least an eighth of the day.
func hasNights(values []float64, season int) bool {
	values = values[max(0, len(values)-poolDays*season):]
	sizes := make([]float64, season)
	for slot := range sizes {
		if seen := column(values, slot, season, poolDays); len(seen) > 0 {
			slices.Sort(seen)
			sizes[slot] = max(quantile(seen, envelopeLevel), -quantile(seen, 1-envelopeLevel))
		} else {
			sizes[slot] = math.NaN()
		}
	}
	sizes = observed(sizes)
	dim := 0
	for _, size := range sizes {
		if size <= dimShare*slices.Max(sizes) {
			dim++
		}
	}
	seen := observed(values)
	return 8*dim >= len(sizes) && len(seen) > 0 && -slices.Min(seen) <= 0.1*slices.Max(seen)
}

// shape is the usual day, by time of day: a value's departure is (value - base) / span.
// For solar power the base is 0 and the span is the clear sky, or 0 at night. For any other
// series the base is the mean, and the span 1.
type shape struct{ base, span []float64 }

func newShape(past []float64, season int, solar bool) shape {
	usual := make([]float64, season)
	for slot := range usual {
		d := sameTime(past, slot, season, envelopeDays)
		if usual[slot] = d.Mean; solar {
			usual[slot] = d.Quantile(envelopeLevel)
		}
	}
	smooth := smoothed(usual, envelopeHours*float64(season)/24)
	if !solar {
		return shape{smooth, slices.Repeat([]float64{1}, season)}
	}
	dim := max(0, dimShare*slices.Max(smooth))
	for slot := range smooth {
		if usual[slot] <= dim || smooth[slot] <= 0 {
			smooth[slot] = 0
		}
	}
	return shape{make([]float64, season), smooth}
}

// smoothed returns the means of a cycle under a triangle that falls to 0 at reach on each side.
func smoothed(cycle []float64, reach float64) []float64 {
	out := make([]float64, len(cycle))
	for i := range cycle {
		mean := ratio{0, 1}
		for j := 1; float64(j) < reach; j++ {
			weight := 1 - float64(j)/reach
			mean.add(weight*(cycle[modulo(i-j, len(cycle))]+cycle[(i+j)%len(cycle)]-2*cycle[i]), 2*weight)
		}
		out[i] = cycle[i] + mean.value()
	}
	return out
}

// profile is what the weeks before a day say of it: its shape, and the distribution of the
// departures around each hour.
type profile struct {
	shape
	hours []ladder
}

// newProfile takes the departures of the steps before the day, with NaN for night and gaps.
func newProfile(s shape, departures []float64) *profile {
	season := len(s.span)
	p := &profile{s, make([]ladder, min(24, season))}
	reach := max(1, poolHours*float64(season)/24)
	// Every step of a fine series would only repeat its neighbours.
	stride := max(1, season/96)
	var pool []weighted
	for hour := range p.hours {
		pool = pool[:0]
		centre := hour * season / len(p.hours)
		for wide := reach; len(pool) == 0 && wide <= 4*float64(season); wide *= 4 {
			for offset := -int(wide) / stride * stride; float64(offset) < wide; offset += stride {
				pool = appendColumn(pool, departures, centre+offset, season, 1-math.Abs(float64(offset))/wide)
			}
			if !p.litAround(hour) {
				break
			}
		}
		p.hours[hour] = newLadder(pool)
	}
	return p
}

// litAround reports whether any step that draws on an hour's ladder is not night.
func (p *profile) litAround(hour int) bool {
	season, hours := len(p.span), len(p.hours)
	for slot := (hour - 1) * season / hours; slot <= (hour+1)*season/hours; slot++ {
		if p.span[modulo(slot, season)] > 0 {
			return true
		}
	}
	return false
}

func appendColumn(pool []weighted, departures []float64, slot, season int, weight float64) []weighted {
	latest := len(departures) - 1 - modulo(len(departures)-1-slot, season)
	for j, taken := latest, 0; j >= 0 && taken < poolDays && weight > 0; j -= season {
		if !math.IsNaN(departures[j]) {
			pool = append(pool, weighted{departures[j], weight * recency(taken)})
			taken++
		}
	}
	return pool
}

// ladder returns the distribution of the series' value at step i, between those of two hours.
func (p *profile) ladder(i int) (l ladder) {
	season, hours := len(p.span), len(p.hours)
	slot := i % season
	hour, share := slot*hours/season, float64(slot*hours%season)/float64(season)
	before, after := &p.hours[hour], &p.hours[(hour+1)%hours]
	for rung := range l {
		l[rung] = p.base[slot] + p.span[slot]*((1-share)*before[rung]+share*after[rung])
	}
	return l
}

// score returns the normal score of a value at step i, or NaN for none.
func (p *profile) score(i int, y float64) float64 {
	if math.IsNaN(y) || p.night(i) {
		return math.NaN()
	}
	l := p.ladder(i)
	return l.score(y)
}

func (p *profile) night(i int) bool { return p.span[i%len(p.span)] == 0 }

// climate follows a series as it grows, and gives each day the profile of the days before it.
// The first days have too little before them, and share a profile made from themselves.
type climate struct {
	season int
	solar  bool
	// split is a step at which a day begins.
	split int
	// warm is the step up to which the first profile serves.
	warm       int
	departures []float64
	// current serves the day that ends before step until.
	current *profile
	until   int
}

// newClimate starts from a series' training period.
func newClimate(training []float64, season int) *climate {
	c := &climate{season: season, solar: hasNights(training, season), split: len(training)}
	first := max(0, slices.IndexFunc(training, func(y float64) bool { return !math.IsNaN(y) }))
	c.warm = min(first+warmUpDays*season, len(training))
	c.warm += modulo(c.split-c.warm, season)
	c.current, c.until = &profile{shape: newShape(training[:c.warm], season, c.solar)}, c.warm
	c.record(training[:c.warm])
	c.current = newProfile(c.current.shape, c.departures)
	return c
}

// record notes the departures of past from the current shape.
func (c *climate) record(past []float64) {
	for i := len(c.departures); i < len(past); i++ {
		departure := math.NaN()
		if slot := i % c.season; !c.current.night(i) {
			departure = (past[i] - c.current.base[slot]) / c.current.span[slot]
		}
		c.departures = append(c.departures, departure)
	}
}

// advance returns the profile of the step that follows past, which must not shrink.
func (c *climate) advance(past []float64) *profile {
	for len(past) >= c.until {
		c.record(past[:c.until])
		c.current = newProfile(newShape(past[:c.until], c.season, c.solar), c.departures)
		c.until += c.season
	}
	return c.current
}
