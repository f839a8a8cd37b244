package codec

import (
	"bytes"
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"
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
	case pointer.Implements(reflect.TypeFor[Keyer]()) && !embeds[Keyer](t):
		return keyerCoder(t)
	case pointer.Implements(reflect.TypeFor[binaryValue]()) && !embeds[binaryValue](t):
		return binaryCoder(t)
	}
	switch t.Kind() {
	case reflect.String:
		return stringCoder
	case reflect.Struct:
		return b.structCoder(t)
	case reflect.Pointer:
		return pointerCoder(t, b.build(t.Elem()))
	case reflect.Slice, reflect.Array:
		return listCoder(t, b.build(t.Elem()))
	case reflect.Map:
		return mapCoder(t, b.build(t.Key()), b.build(t.Elem()))
	}
	class, ok := classes[t.Kind()]
	if !ok {
		panic(fmt.Sprintf("codec: %s has no encoding", t))
	}
	return scalarsCoder(cmp.Or(integerShapes[class], t.Kind().String()), []scalar{{0, t.Size(), class}})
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

func (b builder) structCoder(t reflect.Type) coder {
	type member struct {
		*coder
		offset uintptr
	}
	var members []member
	var shapes []string
	var scalars []scalar
	for field := range t.Fields() {
		if field.Tag.Get("codec") == "-" {
			continue
		}
		if !field.IsExported() && (!field.Anonymous || field.Type.Kind() != reflect.Struct) {
			panic(fmt.Sprintf("codec: %s has the unexported field %s", t, field.Name))
		}
		c := b.build(field.Type)
		members, shapes = append(members, member{c, field.Offset}), append(shapes, c.shape)
		for _, s := range c.scalars {
			scalars = append(scalars, scalar{field.Offset + s.offset, s.size, s.class})
		}
	}
	if len(members) == 0 {
		// A byte of padding keeps a list's length within its size in bytes.
		return coder{shape: "{}",
			encode: func(e *encoder, _ unsafe.Pointer) { e.flag(false) },
			decode: func(d *decoder, _ unsafe.Pointer) { d.unsigned() }}
	}
	shape := "{" + strings.Join(shapes, ",") + "}"
	if !slices.ContainsFunc(members, func(m member) bool { return m.scalars == nil }) {
		return scalarsCoder(shape, scalars)
	}
	return coder{shape: shape,
		encode: func(e *encoder, p unsafe.Pointer) {
			for _, m := range members {
				m.encode(e, unsafe.Add(p, m.offset))
			}
		},
		decode: func(d *decoder, p unsafe.Pointer) {
			for _, m := range members {
				m.decode(d, unsafe.Add(p, m.offset))
			}
		}}
}

func pointerCoder(t reflect.Type, elem *coder) coder {
	return coder{shape: "*" + elem.shape,
		encode: func(e *encoder, p unsafe.Pointer) {
			target := *(*unsafe.Pointer)(p)
			if e.flag(target != nil); target != nil {
				e.inexact = true
				elem.encode(e, target)
			}
		},
		decode: func(d *decoder, p unsafe.Pointer) {
			if d.unsigned() != 0 {
				target := reflect.New(t.Elem()).UnsafePointer()
				*(*unsafe.Pointer)(p) = target
				elem.decode(d, target)
			}
		}}
}

func listCoder(t reflect.Type, elem *coder) coder {
	size, isArray := t.Elem().Size(), t.Kind() == reflect.Array
	items := func(p unsafe.Pointer) (first unsafe.Pointer, count int) {
		if isArray {
			return p, t.Len()
		}
		slice := *(*[]byte)(p) // every slice has this header
		return unsafe.Pointer(unsafe.SliceData(slice)), len(slice)
	}
	return coder{shape: "[]" + elem.shape,
		encode: func(e *encoder, p unsafe.Pointer) {
			first, count := items(p)
			e.inexact = e.inexact || count == 0 && first != nil
			if e.unsigned(uint64(count)); elem.scalars != nil {
				e.scalars(elem.scalars, first, count, size)
				return
			}
			for i := range uintptr(count) {
				elem.encode(e, unsafe.Add(first, i*size))
			}
		},
		decode: func(d *decoder, p unsafe.Pointer) {
			n := d.length()
			if !isArray && n > 0 {
				reflect.NewAt(t, p).Elem().Set(reflect.MakeSlice(t, n, n))
			}
			first, count := items(p)
			if n != count {
				d.fail(errDamaged)
				return
			}
			if elem.scalars != nil {
				d.scalars(elem.scalars, first, count, size)
				return
			}
			for i := range uintptr(count) {
				elem.decode(d, unsafe.Add(first, i*size))
			}
		}}
}

func mapCoder(t reflect.Type, keys, items *coder) coder {
	type entry struct {
		key  []byte
		item unsafe.Pointer
	}
	return coder{shape: "map[" + keys.shape + "]" + items.shape,
		encode: func(e *encoder, p unsafe.Pointer) {
			v := reflect.NewAt(t, p).Elem()
			if v.IsNil() {
				e.unsigned(0)
				return
			}
			e.inexact = true
			var entries []entry
			for key, item := range v.Seq2() {
				var encoded encoder
				keys.encode(&encoded, copyOf(key))
				entries = append(entries, entry{encoded.data, copyOf(item)})
			}
			slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
			e.unsigned(uint64(len(entries)))
			for _, entry := range entries {
				e.data = append(e.data, entry.key...)
				items.encode(e, entry.item)
			}
		},
		decode: func(d *decoder, p unsafe.Pointer) {
			n, v := d.length(), reflect.NewAt(t, p).Elem()
			if n > 0 {
				v.Set(reflect.MakeMapWithSize(t, n))
			}
			for range n {
				key, item := reflect.New(t.Key()), reflect.New(t.Elem())
				keys.decode(d, key.UnsafePointer())
				items.decode(d, item.UnsafePointer())
				v.SetMapIndex(key.Elem(), item.Elem())
			}
		}}
}

func copyOf(v reflect.Value) unsafe.Pointer {
	copied := reflect.New(v.Type())
	copied.Elem().Set(v)
	return copied.UnsafePointer()
}
