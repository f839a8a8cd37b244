package datasets

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/layout"
	"github.com/wattflow/wattflow/datasets/internal/series"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/base/param"
)

// ReadTable reads the declared columns of a table in any container and layout
// that the package knows. Other columns are ignored. Errors name the file, the
// place and the cause; assumptions go to note, which may be nil.
func ReadTable(ctx context.Context, file param.File, options TableOptions, columns []Column, note func(string)) (*Table, error) {
	r, err := findTable(ctx, sheet.Open, file, options, columns, note)
	if err != nil {
		return nil, err
	}
	return r.read(ctx, columns)
}

type opener = func(context.Context, param.File) ([]*sheet.Sheet, error)

func findTable(ctx context.Context, open opener, file param.File, options TableOptions, columns []Column, note func(string)) (*tableReader, error) {
	sheets, err := open(ctx, file)
	if err != nil {
		return nil, err
	}
	wants, err := wantsOf(columns, options.Columns)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	r := &tableReader{options: options, say: Noter(file, note)}
	r.found, err = layout.Choose(sheets, options.Sheet, r.say, func(s *sheet.Sheet) (*layout.Table, error) {
		return layout.Declared(s, wants, options.Columns)
	})
	if err != nil {
		return nil, err
	}
	r.decimals = r.found.Decimals(options.Decimal, r.say)
	r.matches, err = r.found.Match(wants, options.Columns)
	return r, err
}

// durationUnits may end a duration's header. A clock's pattern needs no factor.
var durationUnits = func() map[string]float64 {
	all := map[string]float64{"hhmmss": 1, "hmmss": 1, "hhmm": 1, "hmm": 1, "mmss": 1}
	maps.Copy(all, cell.TimeUnits)
	return all
}()

func wantsOf(columns []Column, mapping map[string]string) ([]layout.Want, error) {
	wants, names := make([]layout.Want, len(columns)), []string{}
	for i, c := range columns {
		w := layout.Want{
			Names: append([]string{c.Name}, c.Synonyms...), Units: c.Units,
			Text: c.Type == Text || c.Type == Bool, Time: c.Type == Time, Required: c.Required, Rest: c.Rest, Yields: c.Yields,
		}
		switch c.Type {
		case Duration:
			w.Names, w.Units = slices.Insert(w.Names, 1, strings.TrimSuffix(c.Name, "_s")), durationUnits
		case Time:
			w.Names = append(w.Names, c.Name+" date", c.Name+" time")
		}
		if wants[i] = w; !c.Rest {
			names = append(names, c.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(mapping)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("columns has the key %q, which is no column of this input; %s", name, param.Suggest(name, names))
		}
	}
	return wants, nil
}

type tableReader struct {
	options  TableOptions
	say      func(string, ...any)
	found    *layout.Table
	matches  []layout.Match
	decimals cell.Decimals
	whens    map[int]layout.When // by the column of the match
}

func (r *tableReader) read(ctx context.Context, columns []Column) (*Table, error) {
	namer, rows := r.found.Sheet.Namer(), r.found.Rows
	t := &Table{
		file: r.found.Sheet.File, rows: len(rows), columns: map[string]any{},
		place: func(row int) string { return namer(int(rows[row])) },
	}
	columns, matches := r.withRest(t, columns)
	for i, c := range columns {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if c.Rest || matches[i].Column < 0 {
			continue
		}
		cells := r.cells(c, matches[i].Column)
		if t.Has(c.Name) {
			return nil, r.found.Sheet.Errorf("two columns are named %s; rename one", cell.Quote(c.Name))
		}
		if matches[i].BySynonym() {
			r.say("column %s is read as %s", cell.Quote(cells.Header), c.Name)
		}
		var err error
		if t.columns[c.Name], err = r.column(c, matches[i], cells); err != nil {
			return nil, err
		}
		for row := 0; c.Required && !c.Sparse && row < t.rows; row++ {
			if t.Missing(c.Name, row) {
				return nil, t.Errorf(row, "column %s has no value, and one is needed", cell.Quote(cells.Header))
			}
		}
	}
	return t, nil
}

// withRest declares the columns that a Rest declaration stands for, or else says which are ignored.
func (r *tableReader) withRest(t *Table, columns []Column) ([]Column, []layout.Match) {
	taken := make([]bool, len(r.found.Header))
	r.whens = map[int]layout.When{}
	for i, m := range r.matches {
		if m.Column < 0 {
			continue
		}
		if taken[m.Column] = true; columns[i].Type == Time {
			r.whens[m.Column] = r.found.WhenOf(m, r.matches)
			for _, column := range r.whens[m.Column].Columns() {
				taken[column] = true
			}
		}
	}
	rest := slices.IndexFunc(columns, func(c Column) bool { return c.Rest })
	columns, matches := slices.Clip(columns), slices.Clip(r.matches)
	var ignored []string
	for column := range taken {
		switch name := r.found.Name(column); {
		case taken[column] || r.found.IsIndex(column):
		case rest < 0 || columns[rest].Type == Number && onlyWords(r.cells(columns[rest], column), len(r.whens) > 0):
			ignored = append(ignored, name)
		default:
			c := columns[rest]
			c.Name, c.Rest, c.measured = strings.Clone(name), false, len(r.whens) > 0
			columns, matches, t.rest = append(columns, c), append(matches, layout.Match{Column: column, Factor: 1}), append(t.rest, c.Name)
		}
	}
	if ignored != nil {
		r.say("ignored %s: %s", cell.Count(len(ignored), "column"), cell.List(ignored))
	}
	return columns, matches
}

func (r *tableReader) cells(c Column, column int) cell.Column {
	cells := r.found.Column(column, nil)
	if c.Blanks == nil && c.rewrite == nil {
		return cells
	}
	return cells.Rewritten(func(text string) string {
		if slices.ContainsFunc(c.Blanks, func(blank string) bool { return strings.EqualFold(blank, text) }) {
			return ""
		} else if c.rewrite != nil {
			return c.rewrite(text)
		}
		return text
	})
}

// onlyWords reports whether a column holds something, and nothing that may be meant as a number.
// In a table over time, a cell with a colon is one more time, such as a forecast's lead.
func onlyWords(cells cell.Column, timed bool) bool {
	return cells.First() >= 0 && cells.Find(func(text string) bool {
		return (cell.IsDigit(text[0]) || cell.IsAmount(text)) && (!timed || !strings.Contains(text, ":"))
	}) < 0
}

func (r *tableReader) column(c Column, m layout.Match, cells cell.Column) (any, error) {
	switch c.Type {
	case Number:
		return r.numbers(c, m, cells)
	case Duration:
		return cell.Durations(cells, m.Factor, r.decimals)
	case Time:
		return r.times(m, cells)
	case Bool:
		return cell.Bools(cells)
	}
	texts := make([]string, cells.Len)
	for row := range texts {
		texts[row] = strings.Clone(cells.At(row)) // which outlives the sheet's text
	}
	return texts, nil
}

func (r *tableReader) numbers(c Column, m layout.Match, cells cell.Column) ([]float64, error) {
	values, unit, err := cell.Numbers(cells, r.decimals)
	if err != nil {
		return nil, err
	}
	factor := m.Factor
	if own, known := c.Units[strings.ToLower(unit)]; known {
		factor = own
	} else if unit != "" && !strings.Contains(cells.Header, unit) && !slices.Contains([]string{"$", "€", "£"}, unit) {
		return nil, cells.Errorf(cells.First(), "has a unit that %s does not take; write the number alone", c.Name)
	}
	for row := range values {
		values[row] = cell.Scale(values[row], factor)
	}
	if c.measured {
		series.DropCodes(c.Name, values, false, r.say)
	}
	return values, nil
}

func (r *tableReader) times(m layout.Match, cells cell.Column) ([]time.Time, error) {
	reader := clock.Reader{Order: r.options.DateOrder, Zone: r.options.Timezone, Note: r.say}
	for _, column := range slices.Sorted(maps.Keys(r.whens)) {
		if column != m.Column {
			reader.Others = append(reader.Others, r.found.Column(r.whens[column].Columns()[0], nil))
		}
	}
	when := r.whens[m.Column]
	read := reader.Read
	if len(when.Columns()) > 1 {
		cells, read = r.found.TimeColumn(when, nil), func(cell.Column) (clock.Stamps, error) { return r.found.Stamps(when, reader) }
	}
	stamps, err := read(cells)
	if err != nil {
		return nil, err
	}
	zone, _, err := reader.ZoneOf(stamps, cells, r.found.Zone())
	if err != nil {
		return nil, err
	}
	placed := stamps.Place(zone, 0, false)
	if placed.Skipped != nil {
		return nil, cells.Errorf(placed.Skipped[0], "does not exist in %s, whose clocks skip it; if the file's clock has no summer time, set timezone: %s",
			zone, clock.Standard(zone, time.UnixMicro(stamps.Wall[placed.Skipped[0]]).UTC().Year()))
	}
	if placed.Repeated > 0 {
		r.say("column %s has %s in the hour that %s repeats, read as its first pass unless the rows' order shows the second",
			cell.Quote(cells.Header), cell.Count(placed.Repeated, "stamp"), zone)
	}
	times := make([]time.Time, cells.Len)
	for row, instant := range placed.Instants {
		if instant != clock.Missing {
			times[row] = time.UnixMicro(instant).UTC()
		}
	}
	return times, nil
}
