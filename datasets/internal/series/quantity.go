package series

import (
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/units"
)

// Quantity is what an input measures.
type Quantity uint8

// The quantities.
const (
	Any Quantity = iota
	Solar
	Load
	Carbon
	Price
)

var quantities = []struct {
	name, unit, examples string
	kinds                []units.Kind
}{
	Any:    {name: "a series", examples: "W, kW, kWh, W/m2, share, g/kWh or EUR/MWh"},
	Solar:  {"solar power", "W", "W, kW, MW, Wh, kWh, W/m2, share or %", []units.Kind{units.Power, units.Irradiance, units.Share}},
	Load:   {"a load", "W", "W, kW, MW, Wh or kWh", []units.Kind{units.Power, units.Share}},
	Carbon: {"carbon intensity", "g/kWh", "g/kWh, kg/kWh, kg/MWh or lb/MWh", []units.Kind{units.Carbon}},
	Price:  {"a price", "/kWh", "EUR/kWh, EUR/MWh or ct/kWh", []units.Kind{units.Price}},
}

// String names the quantity in a sentence.
func (q Quantity) String() string { return quantities[q].name }

// Unit returns the unit in which the quantity comes out.
func (q Quantity) Unit() string { return quantities[q].unit }

// Examples lists units that the quantity may come in.
func (q Quantity) Examples() string { return quantities[q].examples }

// Takes reports whether the quantity can come in a kind of unit.
func (q Quantity) Takes(kind units.Kind) bool {
	return q == Any || slices.Contains(quantities[q].kinds, kind)
}

// UserUnit reads the unit option. For a price, "MWh" means per MWh.
func (q Quantity) UserUnit(text string) units.Unit {
	if unit := units.Bare(text); q != Price || unit.Kind != units.Power {
		return unit
	}
	return units.Bare("/" + text)
}

var (
	solarWords  = cell.Set("solar pv photovoltaic generation generated production produced yield output erzeugung ertrag produktion pvestimate")
	powerWords  = cell.Set("power p pac leistung potencia puissance watts")
	energyWords = cell.Set("energy energie yield ertrag")
	loadWords   = cell.Set("load consumption consumed demand usage verbrauch last consumo consommation")
	// Flows that are neither what the panels make nor what the site uses, and values that were not measured.
	otherFlows  = cell.Set("grid feed feedin import imported export exported battery charge discharge net reactive apparent self wind einspeisung netzbezug bezug")
	unmeasured  = cell.Set("clearsky clear forecast predicted expected capacity limit max min peak nominal rated")
	carbonWords = cell.Set("carbon co2 co2e co2eq intensity emission emissions ci moer aoer")
	priceWords  = cell.Set("price prices tariff preis prix precio rate cost lmp rrp spot")
	planeKeys   = cell.Set("gi gti poa poaglobal")
	planeWords  = cell.Set("poa gti plane tilted")
	levelWords  = cell.Set("ghi global irradiance shortwave globalstrahlung")
	partWords   = cell.Set("beam diffuse direct dni dhi etr etrn")
)

// fit scores a column as the quantity: 0 if it is something else, 1 if nothing speaks for or against it.
func (q Quantity) fit(name string, unit units.Unit) int {
	words := cell.Words(name)
	switch {
	case unit.Kind != units.Unknown && !q.Takes(unit.Kind):
		return 0
	case q == Solar && unit.Kind == units.Irradiance:
		return irradianceFit(cell.Key(name), words)
	case q == Solar:
		return powerFit(words, unit, solarWords, loadWords)
	case q == Load:
		return powerFit(words, unit, loadWords, solarWords)
	case unit.Kind == units.Unknown && !cell.HasAny(words, map[Quantity]map[string]bool{Carbon: carbonWords, Price: priceWords}[q]):
		return 1
	case cell.HasAny(words, unmeasured) || strings.Contains(name, "Sequence 2"): // ENTSO-E's lesser auction
		return 2
	case unit.Kind == units.Unknown:
		return 3
	}
	return 4
}

// The score of a column that is power, but is not said to be the wanted kind.
const somePower = 8

func powerFit(words []string, unit units.Unit, own, opposite map[string]bool) int {
	isPower := unit.Kind == units.Power || cell.HasAny(words, powerWords) || cell.HasAny(words, energyWords)
	switch {
	case cell.HasAny(words, opposite) || cell.HasAny(words, otherFlows):
		return 0
	case cell.HasAny(words, unmeasured) || !isPower && !cell.HasAny(words, own):
		return 1
	case !isPower && len(words) > 2: // such as "Solar Zenith Angle"
		return 2
	}
	score := somePower
	for weight, holds := range []bool{!slices.Contains(words, "dc"), !unit.PerStep && !cell.HasAny(words, energyWords), cell.HasAny(words, own)} {
		if holds {
			score += 1 << weight
		}
	}
	return score
}

// The score of irradiance on the panels' plane.
const onThePlane = 6

func irradianceFit(key string, words []string) int {
	switch {
	case cell.HasAny(words, unmeasured) || cell.HasAny(words, partWords) || key == "ebh" || key == "gbn" || key == "gdh" || key == "irh":
		return 1
	case planeKeys[key] || cell.HasAny(words, planeWords):
		return onThePlane
	case key == "gh" || cell.HasAny(words, levelWords):
		return 5
	}
	return 4
}
