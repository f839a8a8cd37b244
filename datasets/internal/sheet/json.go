package sheet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

var jsonStart = regexp.MustCompile(`^(\{\s*("|\}|$)|\[\s*([\[{"\]]|-?\d[\d.]*\s*[,\]]|$))`)

func parseJSON(ctx context.Context, data []byte) ([]*Sheet, error) {
	if s, err := parseUniform(ctx, view(data)); err != nil {
		return nil, err
	} else if s != nil {
		return []*Sheet{s}, nil
	}
	values, lines, err := topValues(ctx, data)
	if err != nil {
		return nil, err
	}
	finder := tableFinder{ctx: ctx}
	if len(values) == 1 {
		err = finder.visit(nil, values[0])
	}
	format := "JSON"
	if len(values) > 1 || len(finder.sheets) == 0 && err == nil && values[0].isObject() {
		format, err = "JSON Lines", finder.add(nil, "line", func(b *Builder) (bool, error) {
			return addRecords(b, func(yield func(int, record) bool) {
				for i := 0; i < len(values) && yield(lines[i], record{value: values[i]}); {
					i++
				}
			})
		})
	}
	for _, s := range finder.sheets {
		s.Format, s.Meta = format, finder.meta
	}
	return finder.sheets, err
}

// topValues checks a text, and returns its one value, or each of JSON Lines, with their lines.
func topValues(ctx context.Context, data []byte) (values []node, lines []int, err error) {
	text, line := view(data), 1
	for start := 0; start < len(text); {
		if between(text[start]) {
			if text[start] == '\n' {
				line++
			}
			start++
			continue
		}
		end, depth := valueEnd(text, start)
		if depth > maxDepth {
			return nil, nil, fmt.Errorf("line %d: the JSON nests deeper than the limit of %d levels", line, maxDepth)
		}
		if err := checkJSON(data[start:end], line); err != nil {
			return nil, nil, err
		}
		values, lines = append(values, node(text[start:end])), append(lines, line)
		if len(values)%(1<<16) == 0 {
			if err := errors.Join(ctx.Err(), checkSize(int64(len(values)), 0)); err != nil {
				return nil, nil, err
			}
		}
		line, start = line+strings.Count(text[start:end], "\n"), end
	}
	return values, lines, nil
}

// Python writes a missing number as NaN, which JSON lacks.
var pythonNaN = regexp.MustCompile(`([:,\[]\s*)NaN\b`)

func checkJSON(value []byte, line int) error {
	if json.Valid(value) {
		return nil
	}
	value = pythonNaN.ReplaceAll(value, []byte("${1}0"))
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal(value, &struct{}{}), &syntax) {
		return nil
	}
	return fmt.Errorf("line %d: the JSON is not valid: %w", line+strings.Count(view(value[:max(syntax.Offset-1, 0)]), "\n"), syntax)
}

// tableFinder collects every table of a document, and the scalars around them.
type tableFinder struct {
	ctx    context.Context
	sheets []*Sheet
	meta   []string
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
	case first == "" || n.isArray() && first.isScalar():
		return nil
	case len(f.sheets) >= mostTables:
		return fmt.Errorf("the JSON holds more than the limit of %d tables", mostTables)
	case n.isArray() && !wrapsList(n), n.isObject() && isIndex(key):
		return f.add(path, "record", func(b *Builder) (bool, error) { return addRecords(b, recordsOf(n)) })
	case n.isObject() && n.get("columns").isArray() && n.get("data").isArray():
		return f.add(path, "record", func(b *Builder) (bool, error) { return true, addSplit(b, n) })
	}
	if header, columns := columnsOf(n); columns != nil {
		if err := f.add(path, "record", func(b *Builder) (bool, error) { return true, addColumns(b, header, columns) }); err != nil {
			return err
		}
	}
	for key, value := range n.items() {
		if inner, _ := value.first(); n.isObject() && isIndex(inner) && len(f.sheets) > 0 && f.sheets[len(f.sheets)-1].Name == nameOf(path) {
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
	if strings.TrimSpace(string(array[1:len(array)-1])) != string(first) {
		return false
	}
	for _, value := range first.items() {
		if _, inner := value.first(); first.isObject() && value.isArray() && !inner.isScalar() {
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

func (f *tableFinder) add(path []string, noun string, fill func(*Builder) (headed bool, err error)) error {
	b := newBuilder(f.ctx, noun)
	headed, err := fill(b)
	s := b.Sheet()
	s.Name, s.Headed = nameOf(path), headed
	f.sheets = append(f.sheets, s)
	return err
}
