package param

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// Shape is what a Go type holds, as far as a document is concerned.
type Shape uint8

// The shapes of parameter.
const (
	ShapeBool Shape = iota
	ShapeInt
	ShapeFloat
	ShapeDuration
	ShapeString
	shapeText
	shapeFile
	shapeFiles
	shapeAny
	shapeStruct
	shapePointer
	shapeList
	shapeMap
)

var namedShapes = map[reflect.Type]Shape{
	reflect.TypeFor[time.Duration](): ShapeDuration,
	reflect.TypeFor[File]():          shapeFile,
	reflect.TypeFor[Files]():         shapeFiles,
	reflect.TypeFor[*Value]():        shapeAny,
}

var kindShapes = map[reflect.Kind]Shape{
	reflect.Bool: ShapeBool, reflect.String: ShapeString, reflect.Float64: ShapeFloat,
	reflect.Int: ShapeInt, reflect.Int32: ShapeInt, reflect.Int64: ShapeInt,
	reflect.Struct: shapeStruct, reflect.Pointer: shapePointer, reflect.Slice: shapeList, reflect.Map: shapeMap,
}

// layout is a Go type with its tags read, so that decoding a sweep's many
// points repeats no reflection.
type layout struct {
	shape  Shape
	elem   *layout  // of a pointer, a list or a map
	fields []*field // of a struct
}

type field struct {
	*layout
	index                   []int
	key                     string
	required, short, single bool
	fallback                *Value
	limits                  []limit
	choices                 []string
	unit, doc, unset        string
}

type limit struct {
	limitKind
	text  string
	value float64
}

type limitKind struct {
	tag, words, schemaKey string
	holds                 func(x, bound float64) bool
}

var limitKinds = []limitKind{
	{"min", "at least", "minimum", func(x, bound float64) bool { return x >= bound }},
	{"above", "above", "exclusiveMinimum", func(x, bound float64) bool { return x > bound }},
	{"max", "at most", "maximum", func(x, bound float64) bool { return x <= bound }},
	{"below", "below", "exclusiveMaximum", func(x, bound float64) bool { return x < bound }},
}

var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if cached, ok := layouts.Load(t); ok {
		return cached.(*layout)
	}
	l := &layout{shape: shapeOf(t)}
	switch l.shape {
	case shapePointer, shapeList, shapeMap:
		l.elem = layoutOf(t.Elem())
	case shapeStruct:
		l.fields = fieldsOf(t, nil)
	}
	layouts.Store(t, l)
	return l
}

func shapeOf(t reflect.Type) Shape {
	if shape, ok := namedShapes[t]; ok {
		return shape
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return shapeText
	}
	shape, ok := kindShapes[t.Kind()]
	if !ok {
		panic(fmt.Sprintf("param: %s cannot be a parameter", t))
	}
	return shape
}

func fieldsOf(t reflect.Type, prefix []int) []*field {
	var fields []*field
	for i := range t.NumField() {
		goField := t.Field(i)
		tag, tagged := goField.Tag.Lookup("param")
		if !tagged {
			continue
		}
		options := strings.Split(tag, ",")
		index := append(slices.Clone(prefix), i)
		if slices.Contains(options[1:], "inline") {
			fields = append(fields, fieldsOf(goField.Type, index)...)
			continue
		}
		f := &field{
			layout: layoutOf(goField.Type), index: index, key: options[0],
			required: slices.Contains(options[1:], "required"),
			short:    slices.Contains(options[1:], "short"),
			single:   slices.Contains(options[1:], "single"),
		}
		f.readTags(goField.Tag)
		fields = append(fields, f)
	}
	return fields
}

func (f *field) readTags(tag reflect.StructTag) {
	f.unit, f.doc, f.unset = tag.Get("unit"), tag.Get("doc"), tag.Get("unset")
	if text, ok := tag.Lookup("default"); ok {
		f.fallback = mustParse(text)
	}
	if text, ok := tag.Lookup("oneof"); ok {
		f.choices = strings.Split(text, "|")
	}
	for _, kind := range limitKinds {
		text, ok := tag.Lookup(kind.tag)
		if !ok {
			continue
		}
		bound, err := mustParse(text).Float()
		if duration, isDuration := ParseDuration(text); isDuration {
			bound = float64(duration)
		} else if err != nil {
			panic(fmt.Sprintf("param: bad limit %q of %s", text, f.key))
		}
		f.limits = append(f.limits, limit{kind, text, bound})
	}
}

func (l *layout) field(key string) *field {
	for _, f := range l.fields {
		if f.key == key {
			return f
		}
	}
	return nil
}

func (l *layout) keys() []string {
	keys := make([]string, len(l.fields))
	for i, f := range l.fields {
		keys[i] = f.key
	}
	return keys
}

// target looks through a pointer.
func (l *layout) target() *layout {
	if l.shape == shapePointer {
		return l.elem
	}
	return l
}

// takes reports whether a short form of the given kind is meant for l.
func (l *layout) takes(kind Kind) bool {
	switch l.target().shape {
	case ShapeBool:
		return kind == Bool
	case ShapeInt, ShapeFloat:
		return kind == Int || kind == Float
	case shapeList:
		return kind == List
	case shapeFiles:
		return kind == List || kind == String
	default:
		return kind == String
	}
}

// ShapeAt returns the shape of the parameter at a path inside type t. Anything
// that is not a bool, a number or a duration counts as ShapeString.
func ShapeAt(t reflect.Type, path []string) Shape {
	l := layoutOf(t).target()
	for _, key := range path {
		if l.shape == shapeList && l.elem.target().field(key) != nil {
			l = l.elem.target()
		}
		if f := l.field(key); f != nil {
			l = f.target()
		} else if l.elem != nil {
			l = l.elem.target()
		} else {
			return ShapeString
		}
	}
	return min(l.shape, ShapeString)
}
