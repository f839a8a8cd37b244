package carbon

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

// sources stand for the site's series. One that is not given is the zero Ref.
type sources struct {
	Series  [site.Quantities]study.Ref[datasets.Series]
	Tariffs [site.Quantities]site.Tariff
}

func (s sources) inputs(get func(study.Ref[datasets.Series]) datasets.Series) *site.Inputs {
	inputs := new(site.Inputs)
	for q, ref := range s.Series {
		inputs[q] = site.Input{Series: datasets.Series{Constant: true, Values: []float64{0}}, Tariff: s.Tariffs[q], Given: len(s.Tariffs[q]) > 0}
		if ref.Given() {
			inputs[q].Series, inputs[q].Given = get(ref), true
		}
	}
	return inputs
}

func (s sources) load(env *study.Env) *site.Inputs {
	return s.inputs(func(ref study.Ref[datasets.Series]) datasets.Series { return ref.Get(env) })
}

// fees are what is added to each price, per kWh.
type fees [site.Quantities]float64

func (f fees) addTo(inputs *site.Inputs) {
	for q, fee := range f {
		if fee != 0 {
			inputs[q].Values = slices.Clone(inputs[q].Values) // other trials share them
			floats.AddConst(fee, inputs[q].Values)
		}
	}
}
