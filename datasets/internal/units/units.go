// Package units reads units of power, energy, irradiance, carbon intensity and price.
package units

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

// Kind is what a unit measures.
type Kind uint8

// The kinds, each with the unit that a factor of 1 stands for.
const (
	Unknown    Kind = iota
	Power           // W
	Irradiance      // W/m²
	Share           // of the panels' capacity
	Carbon          // g/kWh
	Price           // per kWh
	Other           // a unit of something else, such as volts
)

// Unit is a unit of a column.
type Unit struct {
	Kind   Kind
	Factor float64
	// PerStep marks an amount of energy, which is power once divided by its step's hours.
	PerStep bool
	Name    string
}

var (
	watts = map[string]float64{"w": 1, "watt": 1, "watts": 1, "wac": 1, "wdc": 1, "kw": 1e3, "kwac": 1e3, "kilowatt": 1e3, "kilowatts": 1e3, "mw": 1e6, "megawatts": 1e6, "gw": 1e9}
	hours = map[string]float64{"wh": 1, "kwh": 1e3, "mwh": 1e6, "gwh": 1e9, "j": 1 / 3600.0, "kj": 1 / 3.6, "mj": 1e3 / 3.6}
	peaks = map[string]float64{"wp": 1, "kwp": 1e3, "mwp": 1e6}
	grams = map[string]float64{
		"g": 1, "gram": 1, "grams": 1, "kg": 1e3, "t": 1e6, "tonne": 1e6, "tonnes": 1e6, "lb": 453.59237, "lbs": 453.59237, "pounds": 453.59237,
	}
	cents      = cell.Set("c ct cts cent cents ¢ p pence rp rappen öre øre ore eurocent eurocents ect ceur snt centime centimes centavo centavos céntimos centesimi paise gbx usc gr grosz groszy haléř fillér")
	currencies = cell.Set("$ € £ ¥ ₹ eur euro euros usd gbp chf aud cad nzd sek nok dkk pln czk huf ron bgn jpy cny inr brl zar mxn try kr krw twd sgd hkd zł kč")
	priceWords = cell.Set("price prices tariff preis prix precio")
	shares     = map[string]float64{"%": 0.01, "percent": 0.01, "percentage": 0.01, "pct": 0.01, "share": 1, "fraction": 1, "pu": 1}
	others     = cell.Set("v kv a ma hz c f k degc °c celsius deg degree degrees pa hpa mbar lx kva va var kvar kvarh kb mb gb gib mib mm cm m km s min kg t tco2 kgco2 gco2")
	fillers    = cell.Set("per co2 co2e co2eq eq e 2 of in inc incl including ex exc excl excluding vat tax mwst inkl exkl moms ttc")
)

// Parse finds the unit in a header such as "Yield (kWh)" or "carbon_g_per_kwh".
func Parse(header string) Unit {
	if scaled.MatchString(header) {
		return Unit{}
	}
	if !numbered.MatchString(header) {
		header = rating.ReplaceAllString(header, "$1")
	}
	unit, _ := parse(header)
	return unit
}

var (
	// "Roof 9.8 kW" gives the plant's size, and not the unit of its readings.
	rating = regexp.MustCompile(`(?i)(^|[\s(\[])\d+(?:[.,]\d+)? ?[km]?w(?:ac|dc)?\b`)
	// "10^3 kWh" and "MWh/a" are not the unit that they name, so the user is asked.
	scaled = regexp.MustCompile(`(?i)10\^|\b[x×] ?10+\b|万|\b(?:thousand|million)s? (?:of )?[kmg]?w|wh ?/ ?(?:a|yr|year)\b`)
	// "Inverter 2 kW" does give their unit.
	numbered = regexp.MustCompile(`(?i)^[^(\[]*\b(?:inverter|string|phase|meter|mppt|channel) \d [km]?w$`)
)

// Bare reads a text that is nothing but a unit, such as "kW" or "EUR/MWh".
func Bare(text string) Unit {
	unit, extra := parse("(" + text + ")")
	if extra > 0 {
		return Unit{}
	}
	return unit
}

// parse also counts the words that are no part of the unit.
func parse(header string) (unit Unit, extra int) {
	words := unitWords(header)
	for at := len(words) - 1; at >= 0; at-- {
		word := words[at]
		lone := len(word) == 1 && at < len(words)-1 && !isArea(words[at+1:]) && peaks[words[at+1]] == 0
		if watts[word]+hours[word] == 0 || lone && !strings.Contains(header, "(W)") && !strings.Contains(header, "[W]") || word == "j" && len(words) == 1 {
			continue
		}
		unit, used := around(header, words, at)
		return unit, len(words) - used
	}
	if len(words) == 0 {
		return Unit{}, 0
	}
	last := words[len(words)-1]
	switch bracketed := strings.HasSuffix(header, ")") || strings.HasSuffix(header, "]"); {
	case shares[last] > 0:
		return Unit{Kind: Share, Factor: shares[last], Name: last}, len(words) - 1
	case strings.Contains(cell.Key(header), "capacityfactor"):
		return Unit{Kind: Share, Factor: 1, Name: "share"}, len(words) - 2
	case others[last] && bracketed:
		inside := header[strings.LastIndexAny(header, "([")+1 : len(header)-1]
		return Unit{Kind: Other, Factor: 1, Name: inside}, len(words) - len(cell.Words(inside))
	}
	return Unit{}, len(words)
}

// spacer sets units apart from the words that they may be joined to, as in "PowerkW".
var spacer = strings.NewReplacer("kWh", " kwh ", "MWh", " mwh ", "kWp", " kwp ", "kW", " kw ", "GBp", " pence ",
	"watt hours", "wh", "watt_hours", "wh", "Watt-hours", "wh", "(M W", "(MW", "[M W", "[MW")

func unitWords(header string) []string {
	var words []string
	for _, word := range cell.Words(spacer.Replace(header)) {
		if mass, _, ok := strings.Cut(word, "co2"); ok && grams[mass] > 0 {
			word = mass
		}
		if last := len(words) - 1; last >= 0 && words[last] == "k" && (word == "w" || word == "wh") {
			words[last] += word
		} else if !fillers[word] || word == "2" && len(words) > 0 && words[len(words)-1] == "m" {
			words = append(words, word)
		}
	}
	return words
}

func isArea(words []string) bool {
	return len(words) > 0 && (words[0] == "m2" || words[0] == "sqm" || len(words) > 1 && words[0] == "m" && words[1] == "2")
}

// around reads the unit whose word of power or energy is words[at], and counts its words.
func around(header string, words []string, at int) (Unit, int) {
	word, before, after := words[at], "", words[at+1:]
	if at > 0 {
		before = words[at-1]
	}
	unit := Unit{Kind: Power, Factor: watts[word] + hours[word], PerStep: hours[word] > 0, Name: spell(word)}
	if milli := "m" + unit.Name[1:]; (word == "mw" || word == "mwh") && strings.Contains(header, milli) {
		unit.Factor, unit.Name = 1e-3, milli
	}
	perKWh := 1e3 / unit.Factor
	switch {
	case isArea(after):
		unit.Kind, unit.Name = Irradiance, unit.Name+"/m2"
		if after[0] == "m" {
			return unit, 3
		}
		return unit, 2
	case len(after) > 0 && peaks[after[0]] > 0:
		unit.Kind, unit.Factor, unit.Name = Share, unit.Factor/peaks[after[0]], unit.Name+"/"+spell(after[0])
		return unit, 2
	case unit.PerStep && slices.Equal(after, []string{"h"}):
		unit.PerStep, unit.Name = false, unit.Name+"/h"
		return unit, 2
	case !unit.PerStep:
		return unit, 1
	}
	// "Inverter C (kWh)" is no price in cents: a short word needs a sign of division, or of its quantity.
	divided := strings.Contains(header, "/") || slices.Contains(cell.Words(header), "per")
	priced := cell.HasAny(words, priceWords)
	switch {
	case grams[before] > 0 && (divided || len(before) > 1 || strings.Contains(cell.Key(header), "co2") || slices.Contains(words, "carbon")):
		return Unit{Kind: Carbon, Factor: grams[before] * perKWh, Name: before + "/" + unit.Name}, 2
	case cents[before] && (divided || priced || len(before) > 1):
		return Unit{Kind: Price, Factor: perKWh / 100, Name: before + "/" + unit.Name}, 2
	case (currencies[before] || priced) && centsOf.MatchString(header):
		return Unit{Kind: Price, Factor: perKWh / 100, Name: "ct/" + unit.Name}, 3
	case currencies[before]:
		return Unit{Kind: Price, Factor: perKWh, Name: strings.ToUpper(before) + "/" + unit.Name}, 2
	case priced || at == 0 && divided && len(after) == 0:
		return Unit{Kind: Price, Factor: perKWh, Name: "per " + unit.Name}, 1
	}
	return unit, 1
}

// centsOf finds hundredths that stand apart from the energy, and tells "c€/kWh" from "Zone C (€/kWh)".
var centsOf = regexp.MustCompile(`\b(?:c|(?i:cts?)) ?(?:\p{Sc}|EUR|USD)|(?i:(?:\b|_)(?:(?:euro)?cents?|centimes?|centavos?|céntimos|centesimi|rappen|paise|pence|öre|øre)(?:\b|_))`)

// IsHundredth reports whether a text names a hundredth of a currency.
func IsHundredth(text string) bool { return cents[cell.Key(text)] }

// Ratio returns how many of one unit make another of the same kind, or 0.
func Ratio(one, other string) float64 {
	if a, b := Bare(one), Bare(other); a.Kind == b.Kind && a.PerStep == b.PerStep && a.Kind != Unknown && a.Kind != Other && a.Kind != Price {
		return b.Factor / a.Factor
	}
	return 0
}

func spell(word string) string {
	if len(word) > 3 {
		return word
	}
	return strings.NewReplacer("w", "W", "m", "M", "g", "G", "j", "J").Replace(word)
}
