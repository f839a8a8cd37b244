package series

import (
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/layout"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/datasets/internal/timeline"
)

// group is the records of one series of a long table, or all those of a wide one.
type group struct {
	key     string
	records []int32 // nil for all
	times   timeline.Input
	line    *timeline.Line
}

// groups splits a long table by the column that names its series, and returns
// that column, or -1. A table is long if its times repeat, and stop repeating
// once it is split.
func (r *reader) groups() (int, []*group, error) {
	t := r.table
	if r.SeriesColumn != "" {
		column, err := t.Find("series_column", r.SeriesColumn)
		if err != nil {
			return -1, nil, err
		}
		if groups := r.split(column, sheet.MaxColumns); groups != nil {
			return column, groups, nil
		}
		return -1, nil, t.Sheet.Errorf("column %s names more than the limit of %d series", cell.Quote(t.Name(column)), sheet.MaxColumns)
	}
	best, groups := -1, []*group{{}}
	fewest := repeatsIn(r.times.Stamps.Wall)
	if 10*fewest <= len(t.Rows) { // no more than a clock change or a slip would make
		return best, groups, nil
	}
	fewest /= 2
	for _, column := range r.keyColumns() {
		split, repeats := r.split(column, min(len(t.Rows)/2, sheet.MaxColumns)), 0
		for _, g := range split {
			repeats += repeatsIn(clock.Pick(r.times.Stamps.Wall, g.records))
		}
		if split != nil && (repeats < fewest || best < 0 && repeats == fewest) {
			best, groups, fewest = column, split, repeats
		}
	}
	if best >= 0 {
		r.Note("column %s names the %d series of a long table; series_column changes that", cell.Quote(t.Name(best)), len(groups))
	}
	return best, groups, nil
}

// keyColumns returns some columns that could name series, the likeliest first.
func (r *reader) keyColumns() []int {
	const most = 8
	t, times := r.table, slices.Concat(r.when.Columns(), r.when.Rivals)
	named := t.Where(func(column int) bool { return layout.NamesSeries(t.Header[column]) })
	texts := t.Where(func(column int) bool { return !slices.Contains(named, column) && !isNumeric(t.Sample(column)) })
	all := slices.DeleteFunc(append(named, texts...), func(column int) bool { return slices.Contains(times, column) })
	return all[:min(len(all), most)]
}

// split groups the records by a column, in order of first appearance. It returns nil if there are too many groups.
func (r *reader) split(column, most int) []*group {
	var groups []*group
	byKey, c := map[string]*group{}, r.table.Column(column, nil)
	for record := range c.Len {
		g := byKey[c.At(record)]
		if g == nil {
			if len(groups) == most {
				return nil
			}
			g = &group{key: strings.Clone(c.At(record))}
			byKey[g.key], groups = g, append(groups, g)
		}
		g.records = append(g.records, int32(record))
	}
	return groups
}

func repeatsIn(walls []int64) (repeats int) {
	if !slices.IsSorted(walls) {
		walls = slices.Clone(walls)
		slices.Sort(walls)
	}
	for i := 1; i < len(walls); i++ {
		if walls[i] == walls[i-1] && walls[i] != clock.Missing {
			repeats++
		}
	}
	return repeats
}
