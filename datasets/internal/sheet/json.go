package sheet

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

var (
	jsonStart = regexp.MustCompile(`^(\{\s*("|\}|$)|\[\s*([\[{"\]]|-?\d[\d.]*\s*[,\]]|$))`)
	emptyList = regexp.MustCompile(`^\s*(\[\s*\]|\{\s*"[^"]*"\s*:\s*\[\s*\]\s*\})\s*$`)
)

func parseJSON(ctx context.Context, data []byte) ([]*Sheet, error) {
	if emptyList.Match(data) {
		return nil, ErrNoRows
	}
	values, err := topValues(ctx, data)
	if err != nil {
		return nil, err
	}
	finder := tableFinder{ctx: ctx, lines: len(values), size: len(data)}
	if len(values) == 1 {
		err = finder.visit(nil, values[0].value())
	}
	format := "JSON"
	if len(values) > 1 || len(finder.sheets) == 0 && err == nil && values[0].value().IsObject() {
		format, err = "JSON Lines", finder.add(nil, "line", nil, slices.Values(values))
	}
	for _, s := range finder.sheets {
		s.Format, s.Meta = format, finder.meta
	}
	return finder.sheets, err
}

// tableFinder collects every table of a document, and the scalars around them.
type tableFinder struct {
	ctx         context.Context
	sheets      []*Sheet
	meta        []string
	lines, size int // of the text, in top values and bytes
}

func (f *tableFinder) visit(path []string, n node) error {
	const mostTables, mostMeta = 1000, 1000
	key, first := n.first()
	switch {
	case n.isScalar():
		if len(f.meta) < mostMeta && len(path) > 0 {
			f.meta = append(f.meta, metaKey(path)+": "+n.text())
		}
		return nil
	case !first.Exists() || n.IsArray() && first.isScalar():
		return nil
	case len(f.sheets) >= mostTables:
		return fmt.Errorf("the JSON holds more than the limit of %d tables", mostTables)
	case n.IsArray() && !wrapsList(n), n.IsObject() && isIndex(key):
		return f.add(path, "record", nil, recordsOf(n, nil))
	case n.IsObject() && n.get("columns").IsArray() && n.get("data").IsArray():
		header, index := n.get("columns").texts(), n.get("index").texts()
		if index != nil {
			header = slices.Insert(header, 0, "")
		}
		return f.add(path, "record", header, recordsOf(n.get("data"), index))
	}
	if columns := columnsOf(n); columns != nil {
		if err := f.addColumns(path, columns); err != nil {
			return err
		}
	}
	for key, value := range n.items {
		if inner, _ := value.first(); n.IsObject() && isIndex(inner) && len(f.sheets) > 0 && f.sheets[len(f.sheets)-1].Name == nameOf(path) {
			continue // a column of the table just added
		}
		if err := f.visit(append(slices.Clip(path), key), value); err != nil {
			return err
		}
	}
	return nil
}

// wrapsList reports whether an array is only an envelope: one object around a list of records.
func wrapsList(array node) bool {
	_, first := array.first()
	if array.Get("1").Exists() {
		return false
	}
	for _, value := range first.items {
		if _, inner := value.first(); first.IsObject() && value.IsArray() && !inner.isScalar() {
			return true
		}
	}
	return false
}

// isIndex reports whether a key is a row's number or time, rather than a field's name.
func isIndex(key string) bool { return key != "" && cell.IsDigit(key[0]) }

// metaKey names a scalar. A unit goes by the name of what it measures.
func metaKey(path []string) string {
	last := path[len(path)-1]
	if len(path) > 1 && (last == "unit" || last == "units") && slices.Contains(path, "variables") {
		return path[len(path)-2]
	}
	return last
}

func nameOf(path []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(path), func(key string) bool { return key == "" }), ".")
}
