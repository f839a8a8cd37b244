package forecast

import (
	"math"
	"slices"
	"time"
)

// The regressions read a row of features for each origin and step ahead: first those of the
// series' own past and of the calendar, then those of each variable. A feature that cannot be
// known is NaN.

const (
	// monthDays is how far back the features look.
	monthDays = 28
	// skyFloor, as a share of the day's peak, is added to the clear sky, so that dawn's shares stay moderate.
	skyFloor = 0.05
	// brightShare is the share of the day's peak from which a step says something of the clouds.
	brightShare = 0.1
)

// Scaling is how one series and its variables are put to the regressions.
type Scaling struct {
	// Log takes log(y + Shift) of a series that was never negative, so that effects multiply.
	Log   bool
	Shift float64
	// Variables has one for each covariate, each weather variable, and each regional mean.
	Variables []VariableScaling
}

// VariableScaling standardises a variable.
type VariableScaling struct {
	// Sunlike marks radiation, which is read as a share of its recent highest. Root takes the
	// square root of a skewed amount, such as rain.
	Sunlike, Root bool
	Mean, Spread  float64
}

func (s VariableScaling) apply(values []float64) []float64 {
	scaled := make([]float64, len(values))
	for i, x := range values {
		if s.Root {
			x = math.Sqrt(max(0, x))
		}
		scaled[i] = (x - s.Mean) / s.Spread
	}
	return scaled
}

func newVariableScaling(training []float64, season int, solar bool) VariableScaling {
	seen := observed(training)
	if isConstant(seen) {
		return VariableScaling{Spread: math.NaN()}
	}
	mean, spread := meanAndSpread(seen)
	s := VariableScaling{Mean: mean, Spread: spread}
	switch {
	case solar && hasNights(training, season):
		s.Sunlike, s.Mean = true, 0
	case slices.Min(seen) >= 0 && spread > mean:
		s.Root = true
		s.Mean, s.Spread = meanAndSpread(VariableScaling{Root: true, Spread: 1}.apply(seen))
	}
	return s
}

// inputs holds a target's variables: its covariates, its weather, and the region's.
type inputs struct {
	Target
	archives []*archive
	history  [][]float64
}

func newInputs(t Target, regional bool) inputs {
	in := inputs{Target: t}
	for _, c := range t.Covariates {
		in.history = append(in.history, c.Values)
	}
	if w := t.Weather; w != nil {
		for _, runs := range [][]Run{w.Runs, w.Region}[:1+int(indicator(regional))] {
			a := newArchive(t, runs, len(w.Variables))
			in.archives, in.history = append(in.archives, a), append(in.history, a.history...)
		}
	}
	return in
}

func (in inputs) ahead(origin, steps int) (all [][]float64) {
	for _, c := range in.Covariates {
		all = append(all, head(c.Values[min(origin, len(c.Values)):], steps))
	}
	for _, a := range in.archives {
		all = append(all, a.ahead(origin, steps)...)
	}
	return all
}

func (in inputs) scaling(solar bool) Scaling {
	training := in.Training()
	seen := observed(training)
	_, spread := meanAndSpread(seen)
	s := Scaling{Log: slices.Min(seen) >= 0, Shift: spread / 2}
	for _, values := range in.history {
		s.Variables = append(s.Variables, newVariableScaling(head(values, len(training)), in.season(), solar))
	}
	return s
}

// describer makes the features of one series of a group.
type describer struct {
	inputs
	layout  *Layout
	scaling Scaling
	// member is the series' place in its group.
	member int
	// scaled is the history of each of the layout's variables.
	scaled [][]float64
}

func newDescriber(in inputs, l *Layout, member int) *describer {
	d := &describer{inputs: in, layout: l, scaling: l.Series[member], member: member}
	for _, v := range l.Variables {
		d.scaled = append(d.scaled, d.scaling.Variables[v].apply(in.history[v]))
	}
	return d
}

// scene is what an origin knows.
type scene struct {
	*describer
	origin int
	// own appends the features of the series' past for step k from the origin, and each of
	// variables those of a variable.
	own       func(row []float64, k int) []float64
	variables []func(row []float64, k int) []float64
	// foreseen counts, for each step, the weather variables that have a value.
	foreseen []int
	// Solar power is a share of sky, the recent clear sky of each time of day, which is 0 at
	// night. Any other series is a difference from level.
	sky         []float64
	peak, level float64
}

// scene returns nil if the last weeks say nothing.
func (d *describer) scene(past []float64, steps int) *scene {
	s := &scene{describer: d, origin: len(past), foreseen: make([]int, steps)}
	month := make([]float64, monthDays*d.season())
	for j := range month {
		month[j] = at(past, len(past)-len(month)+j)
	}
	describe := s.describeLevel
	if d.layout.Solar {
		describe = s.describeSun
	}
	variable := describe(month)
	if variable == nil {
		return nil
	}
	ahead := d.ahead(s.origin, steps)
	for i, v := range d.layout.Variables {
		scaling := d.scaling.Variables[v]
		values := scaling.apply(ahead[v])
		s.variables = append(s.variables, variable(d.scaled[i], values, scaling.Sunlike && d.layout.Series[0].Variables[v].Sunlike))
		for k, x := range values {
			s.foreseen[k] += int(indicator(i >= d.layout.Covariates && !math.IsNaN(x)))
		}
	}
	return s
}

// blind reports whether at least half of the weather is missing at step k, which is then forecast with none.
func (s *scene) blind(k int) bool {
	weather := len(s.layout.Variables) - s.layout.Covariates
	return weather > 0 && 2*s.foreseen[k] <= weather
}

// dark reports whether the sun has not shone at the time of day of step k for weeks.
func (s *scene) dark(k int) bool { return s.layout.Solar && s.sky[k%len(s.sky)] == 0 }

// weight is how much an error of one unit of the encoded value matters at step k.
func (s *scene) weight(k int) float64 {
	if s.layout.Solar {
		return s.sky[k%len(s.sky)] / s.peak
	}
	return 1
}

func (s *scene) transform(y float64) float64 {
	if s.scaling.Log {
		return math.Log(max(0, y)/s.scaling.Shift + 1)
	}
	return y / s.scaling.Shift
}

// encode returns what the regressions predict of a value at step k, and decode is its inverse.
func (s *scene) encode(k int, y float64) float64 {
	if s.layout.Solar {
		return min(y/s.sky[k%len(s.sky)], maxClearness)
	}
	return s.transform(y) - s.level
}

func (s *scene) decode(k int, x float64) float64 {
	switch {
	case s.layout.Solar:
		return x * s.sky[k%len(s.sky)]
	case s.scaling.Log:
		return math.Expm1(x+s.level) * s.scaling.Shift
	}
	return (x + s.level) * s.scaling.Shift
}

// features returns the row of step k, in the space of row, and how many precede the weather's.
func (s *scene) features(row []float64, k int) (_ []float64, plain int) {
	seconds, hours := s.Time(s.origin+k).Unix(), s.hours(k)
	row = append(s.own(row[:0], k), math.Exp(-hours/3), math.Exp(-hours/24), hours)
	periods := []time.Duration{day, day / 2, 8766 * time.Hour}
	for _, period := range periods[:2+int(indicator(s.layout.Yearly))] {
		sin, cos := math.Sincos(2 * math.Pi * math.Mod(float64(seconds)/period.Seconds(), 1))
		row = append(row, sin, cos)
	}
	for weekday := range 7 * int(indicator(s.layout.Weekly)) {
		row = append(row, indicator(modulo(int(seconds/86400), 7) == weekday))
	}
	for member := 1; member < len(s.layout.Series); member++ {
		row = append(row, indicator(member == s.member))
	}
	for _, variable := range s.variables[:s.layout.Covariates] {
		row = variable(row, k)
	}
	plain = len(row)
	for _, variable := range s.variables[s.layout.Covariates:] {
		row = variable(row, k)
	}
	return row, plain
}

func (s *scene) hours(steps int) float64 { return float64(steps) * s.Step.Hours() }

// variableDescriber takes a variable's scaled history and its steps from the origin on.
type variableDescriber func(history, ahead []float64, sunlike bool) func(row []float64, k int) []float64

// firstKnown returns the first value that is not NaN, if there is one.
func firstKnown(values ...float64) float64 {
	return values[max(0, slices.IndexFunc(values, func(x float64) bool { return !math.IsNaN(x) }))]
}

// describeLevel describes a series with no nights by its departures from the last day's mean,
// and the weather by its change since that day.
func (s *scene) describeLevel(values []float64) variableDescriber {
	season, hour, now := s.season(), s.Steps(time.Hour), len(values)
	for j, y := range values {
		values[j] = s.transform(y)
	}
	weekMean, monthMean := meanOf(values, now-7*season, now), meanOf(values, 0, now)
	s.level = firstKnown(meanOf(values, now-season, now), weekMean, monthMean)
	if math.IsNaN(s.level) {
		return nil
	}
	week, _ := byTimeOfDay(values, now, season, 7)
	month, _ := byTimeOfDay(values, now, season, monthDays)
	// departures are the last day's, from the week's mean of each time of day.
	departures := make([]float64, season)
	for k := range departures {
		departures[k] = values[now-season+k] - week[k]
	}
	seen := len(trimmed(departures))
	latest, lastHours := at(departures, seen-1), meanOf(departures, seen-6*hour, seen)
	trend := latest - meanOf(departures, seen-2*hour, seen-hour)
	last := week[season-1] + latest - s.level
	var lastWeekday float64 // how the last day's weekday usually departs
	for weeks := 1; weeks < monthDays/7; weeks++ {
		lastWeekday += meanOf(values, now-(7*weeks+1)*season, now-7*weeks*season) - monthMean
	}
	s.own = func(row []float64, k int) []float64 {
		slot, since := k%season, s.hours(k+season-seen)
		var weekday ratio
		for j := k % (7 * season); j < now; j += 7 * season {
			if !math.IsNaN(values[j]) {
				weekday.add(values[j]-month[slot], 1)
			}
		}
		return append(row, last, latest, trend, lastHours, latest*math.Exp(-since/4), latest*math.Exp(-since/24), trend*math.Exp(-since/4),
			values[now-season+slot]-s.level, values[now-2*season+slot]-s.level, week[slot]-s.level, month[slot]-s.level,
			weekMean-s.level, monthMean-s.level, weekday.value(), lastWeekday)
	}
	return func(history, ahead []float64, _ bool) func([]float64, int) []float64 {
		// both is the last day, and then the steps ahead.
		both := make([]float64, season, season+len(ahead))
		var squares ratio
		for k := range both {
			both[k] = at(history, s.origin-season+k)
			if !math.IsNaN(both[k]) {
				squares.add(both[k]*both[k], 1)
			}
		}
		both = append(both, ahead...)
		usual, _ := byTimeOfDay(history, s.origin, season, 7)
		lastDay, lastWeek := meanOf(both, 0, season), meanOf(usual, 0, season)
		return func(row []float64, k int) []float64 {
			i, slot := season+k, k%season
			x, before := both[i], both[slot]
			return append(row, x, x-before, x-both[season-1], x-usual[slot], meanOf(both, i-3*hour, i+3*hour+1)-lastDay,
				meanOf(both, i-season+1, i+1)-lastDay, lastDay-lastWeek, x*x-squares.value(), x*x-before*before)
		}
	}
}

// clearSky returns the highest of each time of day in the weeks before an origin, raised by skyFloor, and the day's peak.
func clearSky(values []float64, origin, season int) (sky []float64, peak float64) {
	_, sky = byTimeOfDay(values, origin, season, monthDays)
	peak = slices.Max(append(observed(sky), 0))
	for k := range sky {
		sky[k] += skyFloor * peak
	}
	return sky, peak
}

// describeSun describes solar power, and radiation, as shares of their recent clear sky.
func (s *scene) describeSun(values []float64) variableDescriber {
	season, hour, now := s.season(), s.Steps(time.Hour), len(values)
	s.sky, s.peak = clearSky(values, now, season)
	if s.peak == 0 {
		return nil
	}
	week, weekHigh := byTimeOfDay(values, now, season, 7)
	month, _ := byTimeOfDay(values, now, season, monthDays)
	// shares are those of the last day's bright steps.
	shares := make([]float64, season)
	for k, sky := range s.sky {
		shares[k] = min(values[now-season+k]/sky, maxClearness)
		if !(sky > (skyFloor+brightShare)*s.peak) {
			shares[k] = math.NaN()
		}
		if !(sky > skyFloor*s.peak) {
			s.sky[k] = 0
		}
	}
	seen, usualSky := len(trimmed(shares)), meanOf(s.sky, 0, season)
	weekShare, yesterday := meanOf(week, 0, season)/usualSky, meanOf(values, now-season, now)/usualSky
	latest := at(shares, seen-1) - at(month, seen-1)/at(s.sky, seen-1)
	lastHour, lastHours := meanOf(shares, seen-hour, seen), meanOf(shares, seen-3*hour, seen)
	fading := func(k int, hours float64) float64 { return math.Exp(-s.hours(k+season-seen) / hours) }
	s.own = func(row []float64, k int) []float64 {
		slot := k % season
		sky := s.sky[slot]
		return append(row, sky/s.peak, skyFloor*s.peak/sky, (s.sky[(slot+hour)%season]-s.sky[modulo(slot-hour, season)])/s.peak,
			weekHigh[slot]/sky, week[slot]/sky, month[slot]/sky, min(values[now-season+slot]/sky, maxClearness), weekShare, yesterday,
			latest, lastHour, lastHours, fading(k, 3), latest*fading(k, 1), latest*fading(k, 4))
	}
	return func(history, ahead []float64, sunlike bool) func([]float64, int) []float64 {
		raw, miss := ahead, math.NaN()
		if sunlike {
			sky, _ := clearSky(history, s.origin, season)
			ahead = make([]float64, len(raw))
			for k, x := range raw {
				ahead[k] = min(x/sky[k%season], maxClearness)
			}
			// How far the last bright step departed from what the weather said of it.
			miss = at(shares, seen-1) - at(history, s.origin-season+seen-1)/at(sky, seen-1)
		}
		// Every series of a group needs as many features as the first.
		long := s.layout.Series[0].Variables[s.layout.Variables[len(s.variables)]].Sunlike
		return func(row []float64, k int) []float64 {
			x := ahead[k]
			row = append(row, x, firstKnown(at(ahead, k-hour), x), firstKnown(at(ahead, k+hour), x), meanOf(ahead, k-3*hour, k+3*hour+1))
			if long {
				row = append(row, raw[k], miss*fading(k, 3))
			}
			return row
		}
	}
}
