package sitespec

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

// Objective is "carbon", "cost" or a carbon price, as the user wrote it.
type Objective string

// UnmarshalText accepts carbon, cost, or a price per kg or per tonne.
func (o *Objective) UnmarshalText(text []byte) error {
	*o = Objective(text)
	if _, ok := o.parse(); !ok {
		return fmt.Errorf("expected carbon, cost, or a carbon price such as 0.08 (per kg) or 80/t, found %q", text)
	}
	return nil
}

// MarshalText returns the text that was given.
func (o Objective) MarshalText() ([]byte, error) { return []byte(o), nil }

// Weights returns what a kg and a unit of money add to the objective.
func (o Objective) Weights() site.Weights {
	w, _ := o.parse()
	return w
}

func (o Objective) parse() (site.Weights, bool) {
	switch o {
	case "carbon":
		return site.Weights{Kg: 1}, true
	case "cost":
		return site.Weights{Money: 1}, true
	}
	number, unit, _ := strings.Cut(string(o), "/")
	kg := map[string]float64{"": 1, "kg": 1, "t": 1000}[strings.TrimSpace(unit)]
	price, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return site.Weights{Kg: price / kg, Money: 1}, err == nil && kg > 0 && price >= 0 && price <= 1e9
}

// suspectPerKg is a carbon price so high that it was probably meant per tonne.
const suspectPerKg = 5

// NoteMistakes says so if the series leave nothing to save, or if the carbon price looks mistyped.
func (o Objective) NoteMistakes(series *site.Inputs, demandCharge float64, note site.Noter) {
	switch w := o.Weights(); {
	case w.Money == 0 && !series[site.Intensity].Given:
		note("params.objective is carbon and there is no inputs.carbon, so there is nothing to save; give it, or set the objective to cost")
	case w.Kg == 0 && demandCharge == 0 && !series[site.ImportPrice].Given && !series[site.ExportPrice].Given:
		note("params.objective is cost and there is no inputs.price, so there is nothing to save")
	case w.Money > 0 && w.Kg >= suspectPerKg && !strings.Contains(string(o), "/"):
		note("params.objective is a price of %s per kg of CO2; for a price per tonne, write %[1]s/t", o)
	}
}

// Terms returns the objective's unit, the metric that stands in for it where policies differ in
// theirs, and what it adds up.
func (o Objective) Terms() (unit, plain, meaning string) {
	switch w := o.Weights(); {
	case w.Money == 0:
		return "kg", "emissions_kg", "the CO2 of all the site's imports"
	case w.Kg > 0:
		return study.Currency, "cost", fmt.Sprintf("the site's whole bill, plus its CO2 at %.6g per tonne", 1000*w.Kg)
	}
	return study.Currency, "cost", "the site's whole bill"
}
