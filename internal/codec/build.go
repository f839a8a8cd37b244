package codec

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
)

// builder holds the coders of one type's parts, so that a type may contain itself.
type builder map[reflect.Type]*coder

func (b builder) build(t reflect.Type) *coder {
	if c, ok := b[t]; ok {
		return c
	}
	c := &coder{shape: "self"}
	b[t] = c
	*c = b.choose(t)
	return c
}

type binaryValue interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func (b builder) choose(t reflect.Type) coder {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[time.Time]():
		return timeCoder
	case t == reflect.TypeFor[[]byte]():
		return bytesCoder
	case t == reflect.TypeFor[[]float64]():
		return floatsCoder
	case pointer.Implements(reflect.TypeFor[Keyer]()) && !embeds[Keyer](t):
		return keyerCoder
	case pointer.Implements(reflect.TypeFor[binaryValue]()) && !embeds[binaryValue](t):
		return binaryCoder
	}
	switch t.Kind() {
	case reflect.Struct:
		return b.structCoder(t)
	case reflect.Pointer:
		return pointerCoder(t, b.build(t.Elem()))
	case reflect.Slice, reflect.Array:
		return listCoder(t, b.build(t.Elem()))
	case reflect.Map:
		return mapCoder(t, b.build(t.Key()), b.build(t.Elem()))
	}
	return scalarCoder(t)
}

// embeds reports whether t has interface I only through an embedded field, in
// which case the promoted method would leave t's other fields out.
func embeds[I any](t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		wanted := reflect.TypeFor[I]()
		if field.Anonymous && (field.Type.Implements(wanted) || reflect.PointerTo(field.Type).Implements(wanted)) {
			return true
		}
	}
	return false
}

func scalarCoder(t reflect.Type) coder {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return coder{"bool",
			func(e *encoder, v reflect.Value) { e.flag(v.Bool()) },
			func(d *decoder, v reflect.Value) { v.SetBool(d.unsigned() != 0) }}
	case zero.CanInt():
		return coder{"int",
			func(e *encoder, v reflect.Value) { e.signed(v.Int()) },
			func(d *decoder, v reflect.Value) { v.SetInt(d.signed()) }}
	case zero.CanUint():
		return coder{"uint",
			func(e *encoder, v reflect.Value) { e.unsigned(v.Uint()) },
			func(d *decoder, v reflect.Value) { v.SetUint(d.unsigned()) }}
	case t.Kind() == reflect.Float32:
		return coder{"float32",
			func(e *encoder, v reflect.Value) { e.fixed32(math.Float32bits(float32(v.Float()))) },
			func(d *decoder, v reflect.Value) { v.SetFloat(float64(math.Float32frombits(d.fixed32()))) }}
	case t.Kind() == reflect.Float64:
		return coder{"float64",
			func(e *encoder, v reflect.Value) { e.fixed64(math.Float64bits(v.Float())) },
			func(d *decoder, v reflect.Value) { v.SetFloat(math.Float64frombits(d.fixed64())) }}
	case t.Kind() == reflect.String:
		return coder{"string",
			func(e *encoder, v reflect.Value) { e.bytes([]byte(v.String())) },
			func(d *decoder, v reflect.Value) { v.SetString(string(d.bytes())) }}
	}
	panic(fmt.Sprintf("codec: %s has no encoding", t))
}

var timeCoder = coder{"time",
	func(e *encoder, v reflect.Value) {
		t := v.Addr().Interface().(*time.Time)
		e.signed(t.Unix())
		e.unsigned(uint64(t.Nanosecond()))
	},
	func(d *decoder, v reflect.Value) {
		*v.Addr().Interface().(*time.Time) = time.Unix(d.signed(), int64(d.unsigned())).UTC()
	}}

var bytesCoder = coder{"bytes",
	func(e *encoder, v reflect.Value) { e.bytes(v.Bytes()) },
	func(d *decoder, v reflect.Value) { v.SetBytes(append([]byte(nil), d.bytes()...)) }}

var floatsCoder = coder{"[]float64",
	func(e *encoder, v reflect.Value) {
		e.unsigned(uint64(v.Len()))
		e.data = slices.Grow(e.data, 8*v.Len())
		for _, x := range *v.Addr().Interface().(*[]float64) {
			e.fixed64(math.Float64bits(x))
		}
	},
	func(d *decoder, v reflect.Value) {
		if n := d.length(); n > 0 {
			floats := make([]float64, n)
			for i := range floats {
				floats[i] = math.Float64frombits(d.fixed64())
			}
			*v.Addr().Interface().(*[]float64) = floats
		}
	}}

var keyerCoder = coder{"key",
	func(e *encoder, v reflect.Value) {
		keyer := v.Addr().Interface().(Keyer)
		e.data = keyer.AppendKey(e.data)
		if e.visit != nil {
			e.visit(keyer)
		}
	},
	func(d *decoder, v reflect.Value) {
		d.fail(errors.New(v.Type().String() + " can be part of a key, but not of a stored value"))
	}}

var binaryCoder = coder{"binary",
	func(e *encoder, v reflect.Value) {
		data, err := v.Addr().Interface().(binaryValue).MarshalBinary()
		if err != nil {
			panic(fmt.Sprintf("codec: encoding %s: %v", v.Type(), err))
		}
		e.bytes(data)
	},
	func(d *decoder, v reflect.Value) {
		if err := v.Addr().Interface().(binaryValue).UnmarshalBinary(d.bytes()); err != nil {
			d.fail(err)
		}
	}}

func (b builder) structCoder(t reflect.Type) coder {
	var fields []*coder
	var shapes []string
	for field := range t.Fields() {
		if !field.IsExported() && (!field.Anonymous || field.Type.Kind() != reflect.Struct) {
			panic(fmt.Sprintf("codec: %s has the unexported field %s", t, field.Name))
		}
		fields = append(fields, b.build(field.Type))
		shapes = append(shapes, fields[len(fields)-1].shape)
	}
	if len(fields) == 0 {
		// A byte of padding keeps a list's length within its size in bytes.
		return coder{"{}",
			func(e *encoder, _ reflect.Value) { e.flag(false) },
			func(d *decoder, _ reflect.Value) { d.unsigned() }}
	}
	return coder{"{" + strings.Join(shapes, ",") + "}",
		func(e *encoder, v reflect.Value) {
			for i, field := range fields {
				field.encode(e, v.Field(i))
			}
		},
		func(d *decoder, v reflect.Value) {
			for i, field := range fields {
				field.decode(d, v.Field(i))
			}
		}}
}

func pointerCoder(t reflect.Type, elem *coder) coder {
	return coder{"*" + elem.shape,
		func(e *encoder, v reflect.Value) {
			if e.flag(!v.IsNil()); !v.IsNil() {
				elem.encode(e, v.Elem())
			}
		},
		func(d *decoder, v reflect.Value) {
			if d.unsigned() != 0 {
				v.Set(reflect.New(t.Elem()))
				elem.decode(d, v.Elem())
			}
		}}
}

func listCoder(t reflect.Type, elem *coder) coder {
	return coder{"[]" + elem.shape,
		func(e *encoder, v reflect.Value) {
			e.unsigned(uint64(v.Len()))
			for i := range v.Len() {
				elem.encode(e, v.Index(i))
			}
		},
		func(d *decoder, v reflect.Value) {
			n := d.length()
			if t.Kind() == reflect.Slice && n > 0 {
				v.Set(reflect.MakeSlice(t, n, n))
			}
			if n != v.Len() {
				d.fail(errDamaged)
				return
			}
			for i := range n {
				elem.decode(d, v.Index(i))
			}
		}}
}

func mapCoder(t reflect.Type, keys, items *coder) coder {
	type entry struct {
		key  []byte
		item reflect.Value
	}
	return coder{"map[" + keys.shape + "]" + items.shape,
		func(e *encoder, v reflect.Value) {
			entries := make([]entry, 0, v.Len())
			for key, item := range v.Seq2() {
				var encoded encoder
				keys.encode(&encoded, addressable(key))
				entries = append(entries, entry{encoded.data, addressable(item)})
			}
			slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
			e.unsigned(uint64(len(entries)))
			for _, entry := range entries {
				e.data = append(e.data, entry.key...)
				items.encode(e, entry.item)
			}
		},
		func(d *decoder, v reflect.Value) {
			n := d.length()
			if n > 0 {
				v.Set(reflect.MakeMapWithSize(t, n))
			}
			for range n {
				key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
				keys.decode(d, key)
				items.decode(d, item)
				v.SetMapIndex(key, item)
			}
		}}
}

func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
