package series

import (
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/layout"
	"github.com/wattflow/wattflow/datasets/internal/units"
)

// candidate is a series that the table offers.
type candidate struct {
	name    string
	header  string
	columns []int // whose sum it is
	group   *group
	unit    units.Unit
	numeric bool // its cells are mostly numbers
	aside   bool // an index or a part of the date, which is taken only by name
}

func (r *reader) choose() ([]candidate, error) {
	all, err := r.candidates()
	if err != nil {
		return nil, err
	}
	if len(r.Columns) == 0 {
		return r.narrow(all, slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !c.numeric || c.aside }), false)
	}
	var chosen []candidate
	for _, name := range r.Columns {
		matching := named(all, name)
		if matching == nil {
			return nil, r.table.Sheet.Errorf("column names %s, and the file has no such series; %s", cell.Quote(name), layout.Suggest(name, namesOf(all)))
		}
		if matching, err = r.narrow(all, matching, true); err != nil {
			return nil, err
		}
		chosen = append(chosen, matching...)
	}
	return chosen, nil
}

func (r *reader) candidates() ([]candidate, error) {
	t := r.table
	key, groups, err := r.groups()
	if err != nil {
		return nil, err
	}
	var columns []candidate
	values, unitColumn := 0, slices.IndexFunc(t.Header, func(header string) bool { return unitKeys[cell.Key(header)] })
	for column := range t.Header {
		if column == key || slices.Contains(r.when.Columns(), column) {
			continue
		}
		sample := t.Sample(column)
		c := candidate{
			header: t.Name(column), columns: []int{column}, unit: r.context.unitOf(t.Header[column]),
			numeric: isNumeric(sample), aside: r.onlyLabels(column, sample),
		}
		if columns = append(columns, c); c.numeric && !c.aside {
			values++
		}
	}
	var all []candidate
	for _, g := range groups {
		for _, c := range columns {
			if len(groups) > 1 && !c.numeric && values > 0 {
				continue
			}
			if c.name, c.group = c.header, g; key >= 0 && values == 1 && c.numeric && !c.aside {
				c.name = g.key
			} else if key >= 0 {
				c.name = g.key + "/" + c.header
			}
			if c.unit.Kind == units.Unknown && c.numeric {
				if c.unit, err = r.unitInRows(g, unitColumn); err != nil {
					return nil, err
				}
			}
			all = append(all, c)
		}
	}
	return all, nil
}

var (
	unitKeys  = cell.Set("unit units uom einheit unitofmeasurement")
	labelKeys = cell.Set("id table flag source status quality lat lon latitude longitude")
)

// onlyLabels reports whether a column numbers, dates or flags the rows, rather than measuring something.
func (r *reader) onlyLabels(column int, sample []string) bool {
	header := r.table.Header[column]
	words := append([]string{""}, cell.Words(header)...)
	serialNumber := layout.NamesSeries(header) && len(slices.Compact(slices.Clone(sample))) == 1 && sample[0] != "0"
	return r.table.IsIndex(column) || layout.IsCalendar(header) || slices.Contains(r.when.Rivals, column) || labelKeys[words[len(words)-1]] || serialNumber
}

func isNumeric(sample []string) bool { return layout.Mostly(sample, cell.IsAmount) }

// unitInRows returns the unit that a series' name gives, or a column of units, which must not change.
func (r *reader) unitInRows(g *group, column int) (units.Unit, error) {
	if column < 0 {
		return units.Parse(g.key), nil
	}
	c := r.table.Column(column, g.records)
	unit := c.At(max(c.First(), 0))
	if other := c.Find(func(text string) bool { return text != unit }); other >= 0 {
		return units.Unit{}, c.Errorf(other, "differs from the series' first unit, %s", cell.Quote(unit))
	}
	return units.Bare(unit), nil
}

// Electricity Maps has written both.
var synonyms = strings.NewReplacer(" life cycle ", " lca ", " lifecycle ", " lca ")

// named returns the candidates that a user means by a name: their own, their
// header, their series in a long table, or else some words of theirs, such as "LCA".
func named(all []candidate, name string) []candidate {
	key := cell.Key(name)
	spaced := func(text string) string { return synonyms.Replace(" " + strings.Join(cell.Words(text), " ") + " ") }
	for _, means := range []func(candidate) bool{
		func(c candidate) bool { return c.name == name },
		func(c candidate) bool { return c.header == name || c.group.key == name && c.numeric && !c.aside },
		func(c candidate) bool { return key != "" && (cell.Key(c.name) == key || cell.Key(c.header) == key) },
		func(c candidate) bool { return c.numeric && !c.aside && strings.Contains(spaced(c.name), spaced(name)) },
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !means(c) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

func namesOf(candidates []candidate) (names []string) {
	for _, c := range candidates {
		names = append(names, c.name)
	}
	return names
}

// narrow returns the one of the offered series that fits the quantity best, or all of them for Any.
func (r *reader) narrow(all, offered []candidate, byName bool) ([]candidate, error) {
	blanks := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return c.numeric || c.aside || byName })
	switch {
	case len(all) == 1:
		return all, nil // if it holds no numbers, reading it says so
	case len(offered) == 0:
		return nil, r.table.Sheet.Errorf("found no column of values beside the time among %s; column can name one", cell.List(r.table.Header))
	case r.Quantity == Any && len(blanks) > 0:
		r.Note("left out %s, for holding no numbers", cell.List(namesOf(blanks)))
	}
	if r.Quantity == Any {
		return offered, nil
	}
	best, top := r.fittest(offered)
	blank, blankScore := r.fittest(blanks)
	switch sum, summed := planeSum(offered); {
	case blankScore > max(top, 1) && blank[0].unit.Kind != units.Unknown:
		return blank[:1], nil // the right column is empty or faulty, and no other may stand in for it
	case summed && r.Quantity == Solar && top < onThePlane:
		r.Note("the irradiance on the panels is the sum of its beam, diffuse and reflected parts")
		return []candidate{sum}, nil
	case len(offered) == 1:
		return offered, nil
	case top <= 1:
		best = offered
	}
	if len(best) > 1 {
		return nil, r.table.Sheet.Errorf("several series could be %s; set column to one of %s", r.Quantity, cell.List(namesOf(best)))
	}
	r.Note("of %d series, %s is read as %s; column changes that", len(offered), cell.Quote(best[0].name), r.Quantity)
	return best, nil
}

func (r *reader) fittest(offered []candidate) (best []candidate, top int) {
	for _, c := range offered {
		if score := r.Quantity.fit(c.group.key+" "+c.header, c.unit); score > top {
			best, top = []candidate{c}, score
		} else if score == top {
			best = append(best, c)
		}
	}
	return best, top
}

// planeSum joins the three parts of irradiance that PVGIS gives when asked for components.
func planeSum(offered []candidate) (candidate, bool) {
	var sum candidate
	var columns []int
	for _, c := range offered {
		if key := cell.Key(c.name); key == "gbi" || key == "gdi" || key == "gri" {
			sum, columns = c, append(columns, c.columns...)
		}
	}
	sum.name, sum.header, sum.columns = "G(i)", "G(i)", columns
	return sum, len(columns) == 3
}
