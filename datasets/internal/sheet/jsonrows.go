package sheet

import (
	"iter"
	"slices"
	"strings"
)

// record is a row: an object, an array or, under an index, a scalar.
type record struct {
	index string
	value node
}

func recordsOf(n node) iter.Seq2[int, record] {
	return func(yield func(int, record) bool) {
		number := 0
		for key, value := range n.items() {
			if number++; !yield(number, record{key, value}) {
				return
			}
		}
	}
}

// fields calls take with each scalar of a record. Nested names are joined by dots.
func (r record) fields(take func(name string, value node)) {
	if r.index != "" {
		take("", node(`"`+strings.ReplaceAll(r.index, `\`, "")+`"`))
	}
	if r.value.isScalar() {
		take("value", r.value)
		return
	}
	flatten("", r.value, take)
}

func flatten(prefix string, n node, take func(string, node)) {
	for key, value := range n.items() {
		if value.isObject() {
			flatten(prefix+key+".", value, take)
		} else if value.isScalar() {
			take(prefix+key, value)
		}
	}
}

func addRecords(b *Builder, records iter.Seq2[int, record]) (headed bool, err error) {
	var header []string
	places := map[string]int{}
	for _, r := range records {
		if r.value.isArray() {
			return false, addArrays(b, records)
		}
		r.fields(func(name string, _ node) {
			if _, known := places[name]; !known && len(header) <= MaxColumns {
				places[name], header = len(header), append(header, name)
			}
		})
	}
	if err := b.AddRow(0, header...); err != nil {
		return true, err
	}
	row := make([]string, len(header))
	for line, r := range records {
		clear(row)
		r.fields(func(name string, value node) { row[places[name]] = value.text() })
		if err := b.AddRow(line, row...); err != nil {
			return true, err
		}
	}
	return true, nil
}

func addArrays(b *Builder, records iter.Seq2[int, record]) error {
	for line, r := range records {
		if r.index != "" {
			b.Add(r.index)
		}
		if err := b.AddRow(line, r.value.texts()...); err != nil {
			return err
		}
	}
	return nil
}

// addSplit reads {"columns": [...], "index": [...], "data": [[...], ...]}.
func addSplit(b *Builder, n node) error {
	index := n.get("index").texts()
	if index != nil {
		b.Add("")
	}
	if err := b.AddRow(0, n.get("columns").texts()...); err != nil {
		return err
	}
	return addArrays(b, func(yield func(int, record) bool) {
		for line, r := range recordsOf(n.get("data")) {
			if line <= len(index) {
				r.index = index[line-1]
			}
			if !yield(line, r) {
				return
			}
		}
	})
}

// columnsOf reads an object whose members are columns: arrays of one length,
// or objects under one index, as pandas writes by default.
func columnsOf(n node) (header []string, columns [][]string) {
	var index []string
	for name, member := range n.items() {
		key, first := member.first()
		if first == "" || !first.isScalar() || member.isObject() && !isIndex(key) {
			continue
		}
		var keys, column []string
		for key, value := range member.items() {
			if column = append(column, value.text()); member.isObject() {
				keys = append(keys, key)
			}
		}
		if columns == nil && keys != nil {
			index, header, columns = keys, []string{""}, [][]string{keys}
		}
		if columns != nil && (len(column) != len(columns[0]) || !slices.Equal(keys, index)) {
			return nil, nil
		}
		header, columns = append(header, name), append(columns, column)
	}
	if len(columns) < 2 {
		return nil, nil
	}
	return header, columns
}

func addColumns(b *Builder, header []string, columns [][]string) error {
	err := b.AddRow(0, header...)
	for row := 0; row < len(columns[0]) && err == nil; row++ {
		for _, column := range columns {
			b.Add(column[row])
		}
		err = b.endRow(row + 1)
	}
	return err
}
