package sitespec

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

// Sources stand for the site's series. One that is not given is the zero Ref.
type Sources struct {
	Series  [site.Quantities]study.Ref[datasets.Series]
	Tariffs [site.Quantities]site.Tariff
}

// Inputs returns the series, each as get gives it.
func (s Sources) Inputs(get func(study.Ref[datasets.Series]) datasets.Series) *site.Inputs {
	inputs := new(site.Inputs)
	for q, ref := range s.Series {
		inputs[q] = site.Input{Series: datasets.Series{Constant: true, Values: []float64{0}}, Tariff: s.Tariffs[q], Given: len(s.Tariffs[q]) > 0}
		if ref.Given() {
			inputs[q].Series, inputs[q].Given = get(ref), true
		}
	}
	return inputs
}

// Load returns the series, in a stage that has s among its arguments.
func (s Sources) Load(env *study.Env) *site.Inputs {
	return s.Inputs(func(ref study.Ref[datasets.Series]) datasets.Series { return ref.Get(env) })
}

// Fees are what is added to each price, per kWh.
type Fees [site.Quantities]float64

// AddTo raises the prices by their fees.
func (f Fees) AddTo(inputs *site.Inputs) {
	for q, fee := range f {
		if fee != 0 {
			inputs[q].Values = slices.Clone(inputs[q].Values) // other trials share them
			floats.AddConst(fee, inputs[q].Values)
		}
	}
}

// Given is what a trial's inputs say before any is read.
type Given struct {
	Sources
	Fees Fees
	// Dated marks the series that are given, and are no constant or tariff.
	Dated [site.Quantities]bool
	// Zone is the first that the spec names. If it is empty, a built-in series may have one.
	Zone string

	builtin [site.Quantities]bool
	weather *forecast.WeatherSource
	seed    int64
}

// Given refers to the inputs of a trial. zone is its params.timezone.
func (in Inputs) Given(zone string, seed int64) Given {
	g := Given{Zone: zone, weather: in.Weather, seed: seed}
	add := func(q site.Quantity, isGiven bool, file datasets.SeriesFile, constant *float64, ref study.Ref[datasets.Series]) {
		if isGiven {
			g.Series[q], g.Dated[q], g.builtin[q], g.Zone = ref, constant == nil, file.Path.Builtin != "", cmp.Or(g.Zone, file.Timezone)
		}
	}
	add(site.Solar, in.Solar.Given(), in.Solar.SeriesFile, in.Solar.Constant, study.Input(in.Solar, seed))
	add(site.BaseLoad, in.BaseLoad.Given(), in.BaseLoad.SeriesFile, in.BaseLoad.Constant, study.Input(in.BaseLoad, seed))
	add(site.Intensity, in.Carbon.Given(), in.Carbon.SeriesFile, in.Carbon.Constant, study.Input(in.Carbon, seed))
	for i, price := range []Price{in.Price, in.ExportPrice} {
		add(site.ImportPrice+site.Quantity(i), price.Given(), price.SeriesFile, price.Constant, study.Input(price.PriceSource, seed))
		g.Tariffs[site.ImportPrice+site.Quantity(i)] = price.Tariff
		g.Fees[site.ImportPrice+site.Quantity(i)] = price.Add
	}
	return g
}
