package sheet

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tidwall/gjson"
)

// record is a row: an object, an array or, under an index, a scalar.
type record struct {
	line  int
	index string
	raw   string
}

func (r record) value() node { return node{gjson.Parse(r.raw)} }

// recordsOf yields the items of a list under the given index, or of an object under their keys.
func recordsOf(n node, index []string) iter.Seq[record] {
	return func(yield func(record) bool) {
		line := 0
		for key, value := range n.items {
			if line++; line <= len(index) {
				key = index[line-1]
			}
			if !yield(record{line, key, value.Raw}) {
				return
			}
		}
	}
}

// flatten calls take with each scalar of an object. Nested names are joined by dots.
func flatten(prefix string, n node, take func(name, text string)) {
	for key, value := range n.items {
		if value.IsObject() {
			flatten(prefix+key+".", value, take)
		} else if value.isScalar() {
			take(prefix+key, value.text())
		}
	}
}

// add makes a sheet of records. Their keys join the header, and if a later
// record than the first brings a new one, it starts over with them all.
func (f *tableFinder) add(path []string, noun string, header []string, records iter.Seq[record]) (err error) {
	var row []string
	places := map[string]int{}
	for place, name := range header {
		places[name] = place
	}
	take := func(name, text string) {
		place, known := places[name]
		if !known {
			place = len(header)
			places[name], header, row = place, append(header, name), append(row, "")
		}
		row[place] = text
	}
	b, written := New(f.ctx, "", noun), -1
	for r := range records {
		value := r.value()
		if row = append(row[:0], make([]string, len(header))...); value.IsArray() {
			row = append([]string{r.index}[:min(len(r.index), 1)], value.texts()...)
		} else if r.index != "" {
			take("", r.index)
		}
		if value.IsObject() {
			flatten("", value, take)
		} else if value.isScalar() {
			take("value", value.text())
		}
		if written < 0 {
			b.Reserve(f.lines+1, (f.lines+1)*len(header), min(f.size, f.lines*len(r.raw)))
			written, err = len(header), b.AddRow(0, header...)
		}
		if err = cmp.Or(err, b.AddRow(r.line, row...)); err != nil {
			return err
		}
	}
	if written >= 0 && written < len(header) {
		return f.add(path, noun, header, records)
	}
	f.keep(path, b, header != nil)
	return nil
}

func (f *tableFinder) keep(path []string, b *Builder, headed bool) {
	s := b.Sheet()
	s.Name, s.Headed = nameOf(path), headed
	f.sheets = append(f.sheets, s)
}

// columnsOf reads an object whose members are columns: arrays of one length, or objects
// under one index, as pandas writes by default. Each column begins with its name.
func columnsOf(n node) (columns [][]string) {
	index := []string{""}
	for name, member := range n.items {
		key, first := member.first()
		if !first.Exists() || !first.isScalar() || member.IsObject() && !isIndex(key) {
			continue
		}
		keys, column := []string{""}, []string{name}
		for key, value := range member.items {
			if column = append(column, value.text()); member.IsObject() {
				keys = append(keys, key)
			}
		}
		if columns == nil && member.IsObject() {
			index, columns = keys, [][]string{keys}
		}
		if columns != nil && (len(column) != len(columns[0]) || !slices.Equal(keys, index)) {
			return nil
		}
		columns = append(columns, column)
	}
	if len(columns) < 2 {
		return nil
	}
	return columns
}

func (f *tableFinder) addColumns(path []string, columns [][]string) (err error) {
	b := New(f.ctx, "", "record")
	for row := 0; row < len(columns[0]) && err == nil; row++ {
		for _, column := range columns {
			b.Add(column[row])
		}
		err = b.endRow(row)
	}
	f.keep(path, b, true)
	return err
}
