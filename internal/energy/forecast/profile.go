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
	// maxClearness keeps the first sun after weeks of snow from standing for a hundred clear skies.
	maxClearness = 2
	// warmUpDays is how many days it takes to make a first profile.
	warmUpDays = 7
)

// recency is the weight of a day with some days after it. It halves within two days, to follow
// the weather, and then falls slowly, so that a rare kind of day is remembered.
func recency(age int) float64 { return 1 / ((float64(age) + 2) * (float64(age) + 30)) }

// hasNights reports whether the last weeks of a series look like solar power: hardly ever
// negative, and next to nothing, or not recorded, for at least an eighth of the day.
func hasNights(values []float64, season int) bool {
	values = trimmed(values)
	values = values[max(0, len(values)-poolDays*season):]
	if seen := observed(values); len(seen) == 0 || -slices.Min(seen) > 0.1*slices.Max(seen) {
		return false
	}
	highs := make([]float64, season)
	for slot := range highs {
		if seen := column(values, slot, season, poolDays); len(seen) > 0 {
			highs[slot] = summarize(seen).Quantile(envelopeLevel)
		}
	}
	dim := dimShare * slices.Max(highs)
	lit := slices.DeleteFunc(highs, func(high float64) bool { return high <= dim })
	return 8*len(lit) <= 7*season
}

// shape is the usual day, by time of day: a value's departure is (value - base) / span.
// For solar power the base is 0 and the span is the clear sky, or 0 at night. For any other
// series the base is the mean, and the span 1.
type shape struct{ base, span []float64 }

func newShape(past []float64, season int, solar bool) shape {
	usual := make([]float64, season)
	for slot := range usual {
		d := sameTime(past, slot, season, envelopeDays)
		usual[slot] = d.Mean
		if solar {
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
	hours []Ladder
}

// newProfile takes the departures of the steps before the day, with NaN for night and gaps.
func newProfile(s shape, departures []float64, solar bool) *profile {
	season := len(s.span)
	p := &profile{s, make([]Ladder, min(24, season))}
	reach := max(1, poolHours*season/24)
	// Every step of a fine series would only repeat its neighbours.
	stride := max(1, season/96)
	var pool []weighted
	for hour := range p.hours {
		pool = pool[:0]
		for offset := (1 - reach) / stride * stride; offset < reach; offset += stride {
			nearness := 1 - math.Abs(float64(offset))/float64(reach)
			pool = appendColumn(pool, departures, hour*season/len(p.hours)+offset, season, nearness)
		}
		switch {
		case len(pool) > 0:
			p.hours[hour] = weightedLadder(pool)
		case solar:
			// With no sun on record, every clearness is as likely as another.
			p.hours[hour] = rungLevels
		}
	}
	return p
}

// appendColumn appends the latest departures at a time of day. Gaps do not age the days before them.
func appendColumn(pool []weighted, departures []float64, slot, season int, weight float64) []weighted {
	oldest := max(0, len(departures)-2*poolDays*season)
	for j, age := latestAt(slot, len(departures), season), 0; j >= oldest && age < poolDays; j -= season {
		if !math.IsNaN(departures[j]) {
			pool = append(pool, weighted{departures[j], weight * recency(age)})
			age++
		}
	}
	return pool
}

// ladder returns the distribution of the series' value at step i, between those of two hours.
func (p *profile) ladder(i int) (l Ladder) {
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
	return l.Score(y)
}

func (p *profile) night(i int) bool { return p.span[i%len(p.span)] == 0 }

// climate follows a series as it grows, and gives each day the profile of the days before it.
// The first days have too little before them, and share a profile made from themselves.
type climate struct {
	season int
	solar  bool
	// departures has one for each step before the current day.
	departures []float64
	// current serves the day that ends before step until.
	current *profile
	until   int
}

// newClimate starts from a series' training period, at whose end a day begins.
func newClimate(training []float64, season int) *climate {
	c := &climate{season: season, solar: hasNights(training, season)}
	first := max(0, slices.IndexFunc(training, func(y float64) bool { return !math.IsNaN(y) }))
	warm := min(first+warmUpDays*season, len(training))
	warm += modulo(len(training)-warm, season)
	c.current, c.until = &profile{shape: newShape(training[:warm], season, c.solar)}, warm
	c.record(training[:warm])
	c.current = newProfile(c.current.shape, c.departures, c.solar)
	return c
}

// record notes the departures of past from the current shape.
func (c *climate) record(past []float64) {
	for i := len(c.departures); i < len(past); i++ {
		departure := math.NaN()
		if slot := i % c.season; !c.current.night(i) {
			departure = (past[i] - c.current.base[slot]) / c.current.span[slot]
		}
		if c.solar {
			departure = min(departure, maxClearness)
		}
		c.departures = append(c.departures, departure)
	}
}

// advance moves on to the day of the step that follows past, which must not shrink.
func (c *climate) advance(past []float64) {
	if len(past) < c.until {
		return
	}
	// The days that are passed over need only their shape.
	for ; len(past) >= c.until; c.until += c.season {
		c.record(past[:c.until])
		c.current = &profile{shape: newShape(past[:c.until], c.season, c.solar)}
	}
	c.current = newProfile(c.current.shape, c.departures, c.solar)
}
