package series

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/layout"
	"github.com/wattflow/wattflow/datasets/internal/units"
)

// surroundings is what a preamble, a legend or a provider's habits say about a table's units.
type surroundings struct {
	unit  units.Unit            // of columns that state none
	units map[string]units.Unit // by the key of a header
}

var (
	unitLine = regexp.MustCompile(`(?i)(?:^[#/ ]*(?:units?|einheit)\b[:= ]*|\b(?:values|werte|prices|preise) (?:are )?in )([^,;)]+)`)
	// Legends: "GHI. Global irradiation (Wh/m2)", and "Units: time in UTC, electricity in kW".
	legendLine = regexp.MustCompile(`^[#/ ]*(?:\d+\. )?(.+?)(?:\. |  | - | = ).*[(\[]([^()\[\]]+)[)\]]$`)
	namedUnit  = regexp.MustCompile(`(\w+) in ([^\s,;]+)`)

	// The providers' own names, which carry no unit.
	irradianceKeys = cell.Set("ghi dni dhi ebh gti poa poaglobal gh gi gbi gdi gri gbn gdh clearskyghi clearskydni clearskydhi shortwaveradiation")
)

func surroundingsOf(t *layout.Table) surroundings {
	s := surroundings{units: map[string]units.Unit{"pvestimate": units.Bare("kW")}} // Solcast
	for key := range irradianceKeys {
		s.units[key] = units.Bare("W/m2")
	}
	for _, line := range t.Around {
		s.takeLine(line)
	}
	if t.From("PVGIS") {
		s.units["p"] = units.Bare("W")
	}
	return s
}

func (s *surroundings) takeLine(line string) {
	if match := unitLine.FindStringSubmatch(line); match != nil && s.unit.Kind == units.Unknown {
		s.unit = units.Bare(match[1])
	}
	for _, match := range append(namedUnit.FindAllStringSubmatch(line, 100), legendLine.FindStringSubmatch(line)) {
		if match != nil && units.Bare(match[2]).Kind != units.Unknown {
			s.units[cell.Key(match[1])] = units.Bare(match[2])
		}
	}
	name, meaning, _ := strings.Cut(line, ": ")
	if at := strings.LastIndexByte(meaning, '('); at >= 0 {
		meaning = strings.Trim(meaning[at:], "()")
	}
	if unit := units.Bare(meaning); unit.Kind != units.Unknown {
		s.units[cell.Key(name)] = unit
	}
}

// unitOf returns the unit that the file gives a header.
func (s surroundings) unitOf(header string) units.Unit {
	return cmp.Or(units.Parse(header), s.units[cell.Key(header)], s.unit)
}
