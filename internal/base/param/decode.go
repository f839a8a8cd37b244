package param

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Decoder fills structs from values, and collects every mistake that it meets.
type Decoder struct {
	// Binder finds the files that the values name.
	Binder   Binder
	Problems Problems

	path   []string
	faults int
}

// Decode fills *target from v, which stands under key in its document. A nil v
// gives the defaults; pos is then where a missing required key is reported.
// It reports whether v was sound.
func (d *Decoder) Decode(key string, v *Value, pos Pos, target any) bool {
	d.path = d.path[:0]
	if key != "" {
		d.path = append(d.path, key)
	}
	if v == nil {
		v = &Value{Pos: pos}
	}
	before, out := d.faults, reflect.ValueOf(target).Elem()
	d.decode(v, out, layoutOf(out.Type()), &field{})
	return d.faults == before
}

// Defaults returns a T with every default filled in.
func Defaults[T any]() T {
	var out T
	new(Decoder).Decode("", nil, Pos{}, &out)
	return out
}

func (d *Decoder) fail(pos Pos, format string, args ...any) {
	d.faults++
	d.Problems.Add(pos, strings.Join(d.path, "."), format, args...)
}

func (d *Decoder) under(key string, v *Value, out reflect.Value, l *layout, f *field) {
	d.path = append(d.path, key)
	d.decode(v, out, l, f)
	d.path = d.path[:len(d.path)-1]
}

func (d *Decoder) decode(v *Value, out reflect.Value, l *layout, f *field) {
	switch l.shape {
	case shapeAny:
		out.Set(reflect.ValueOf(v))
	case shapePointer:
		if v.Kind != Null {
			out.Set(reflect.New(out.Type().Elem()))
			d.decode(v, out.Elem(), l.elem, f)
		}
	case shapeStruct:
		d.decodeStruct(v, out, l)
	case shapeList:
		d.decodeList(v, out, l, f)
	case shapeMap:
		d.decodeMap(v, out, l, f)
	default:
		if err := d.decodeLeaf(v, out, l.shape, f); err != nil {
			d.fail(v.Pos, "%v", err)
		}
	}
}

func (d *Decoder) decodeLeaf(v *Value, out reflect.Value, shape Shape, f *field) error {
	switch shape {
	case ShapeBool:
		truth, err := v.Bool()
		out.SetBool(truth)
		return err
	case ShapeInt:
		whole, err := v.Int()
		if out.OverflowInt(whole) {
			return fmt.Errorf("%s is too large", v.Text)
		}
		out.SetInt(whole)
		return f.check(v, float64(whole), err)
	case ShapeFloat:
		number, err := v.Float()
		out.SetFloat(number)
		return f.check(v, number, err)
	case ShapeDuration:
		duration, err := v.Duration()
		out.SetInt(int64(duration))
		return f.check(v, float64(duration), err)
	case shapeFile:
		return out.Addr().Interface().(*File).bind(v, d.Binder)
	case shapeFiles:
		return out.Addr().Interface().(*Files).bind(v, d.Binder)
	}
	if v.Kind == Null || v.Kind >= List {
		return fmt.Errorf("expected text, found %s", v.noun())
	}
	if f.choices != nil && !slices.Contains(f.choices, v.Text) {
		return fmt.Errorf("unknown value %q; %s", v.Text, Suggest(v.Text, f.choices))
	}
	if shape == shapeText {
		return out.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(v.Text))
	}
	out.SetString(v.Text)
	return nil
}

func (f *field) check(v *Value, x float64, err error) error {
	if err != nil {
		return err
	}
	for _, l := range f.limits {
		if !l.holds(x, l.value) {
			return fmt.Errorf("must be %s %s, found %s", l.words, l.text, v.Text)
		}
	}
	return nil
}

func (d *Decoder) decodeList(v *Value, out reflect.Value, l *layout, f *field) {
	if v.Kind != List {
		if !f.single || v.Kind == Null {
			d.fail(v.Pos, "expected a list, found %s", v.noun())
			return
		}
		out.Set(reflect.MakeSlice(out.Type(), 1, 1))
		d.decode(v, out.Index(0), l.elem, f)
		return
	}
	out.Set(reflect.MakeSlice(out.Type(), len(v.Items), len(v.Items)))
	for i, item := range v.Items {
		if item.Kind == Null {
			d.fail(item.Pos, "item %d of the list is null", i+1)
			continue
		}
		d.under(strconv.Itoa(i), item, out.Index(i), l.elem, f)
	}
}

func (d *Decoder) decodeMap(v *Value, out reflect.Value, l *layout, f *field) {
	if v.Kind != Map && v.Kind != Null {
		d.fail(v.Pos, "expected a map, found %s", v.noun())
		return
	}
	out.Set(reflect.MakeMap(out.Type()))
	for _, entry := range v.Fields {
		item := reflect.New(out.Type().Elem()).Elem()
		d.under(entry.Key, entry.Value, item, l.elem, f)
		out.SetMapIndex(reflect.ValueOf(entry.Key), item)
	}
}

func (d *Decoder) decodeStruct(v *Value, out reflect.Value, l *layout) {
	before := d.faults
	v, ok := l.longForm(v)
	if !ok {
		d.fail(v.Pos, "expected a map with keys from %s, found %s", strings.Join(l.keys(), ", "), v.noun())
		return
	}
	for _, entry := range v.Fields {
		if l.field(entry.Key) == nil {
			d.fail(entry.Pos, "unknown key %q; %s", entry.Key, Suggest(entry.Key, l.keys()))
		}
	}
	for _, f := range l.fields {
		d.decodeField(v, out.FieldByIndex(f.index), f)
	}
	if validator, ok := out.Addr().Interface().(Validator); ok && d.faults == before {
		d.blame(v, validator.Validate())
	}
}

func (d *Decoder) decodeField(parent *Value, out reflect.Value, f *field) {
	v := parent.Get(f.key)
	if f.required && (v == nil || v.Kind == Null) {
		d.fail(parent.Pos, "%q is required", f.key)
		return
	}
	if f.shape == shapeStruct && v != nil && v.Kind == Null {
		v = nil
	}
	if v == nil || f.fallback != nil && f.fallback.Kind == Map {
		v = f.fallback.Overlay(v)
	}
	if v == nil && f.shape == shapeStruct {
		v = &Value{Pos: parent.Pos}
	}
	if v != nil {
		d.under(f.key, v, out, f.layout, f)
	}
}

// longForm turns a struct's short form into the map that it stands for.
func (l *layout) longForm(v *Value) (*Value, bool) {
	short, rest := v, (*Value)(nil)
	switch {
	case v.short != nil:
		short, rest = v.short, &Value{Kind: Map, Fields: v.Fields, Pos: v.Pos}
	case v.Kind == Map || v.Kind == Null:
		return v, true
	}
	var chosen *field
	for _, f := range l.fields {
		if f.short && (chosen == nil || slices.Contains(f.choices, short.Text) || !chosen.takes(short.Kind) && f.takes(short.Kind)) {
			chosen = f
		}
	}
	if chosen == nil {
		return short, false
	}
	return (*Value)(nil).With([]string{chosen.key}, short).Overlay(rest), true
}

// Blame records an error about v, which stands under key. It splits joined
// errors, and follows those from Errorf to their lines.
func (d *Decoder) Blame(key string, v *Value, err error) {
	d.path = d.path[:0]
	if key != "" {
		d.path = append(d.path, key)
	}
	d.blame(v, err)
}

func (d *Decoder) blame(v *Value, err error) {
	if err == nil {
		return
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			d.blame(v, one)
		}
		return
	}
	var keyed keyError
	if !errors.As(err, &keyed) {
		d.fail(v.Pos, "%v", err)
		return
	}
	pos := v.Pos
	for key := range strings.SplitSeq(keyed.key, ".") {
		if v = v.Get(key); v != nil && v.Pos.Source != "" {
			pos = v.Pos
		}
	}
	d.path = append(d.path, keyed.key)
	d.fail(pos, "%v", keyed.error)
	d.path = d.path[:len(d.path)-1]
}
