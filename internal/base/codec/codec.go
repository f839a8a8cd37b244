// Package codec writes Go values as canonical bytes: equal values give equal
// bytes, on any machine. Stage keys are hashes of those bytes, and stage outputs
// are stored in them.
//
// Fields are written by position, with no names, which keeps a sweep of
// millisecond trials from spending its time here; Shape tells layouts apart.
// Floats keep every bit, times come back in UTC, and an empty slice or map comes
// back nil. A struct with an unexported field is refused, since leaving that
// field out would serve stale results, unless it implements Keyer or
// encoding.BinaryMarshaler and its inverse.
package codec

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// Keyer is a value that stands in a key for something else, as a file does for
// its content. It can be encoded, but not decoded.
type Keyer interface {
	AppendKey(key []byte) []byte
}

// Append appends the encoding of *pointer to data. It hands each Keyer that it
// meets to visit, which may be nil. It panics on a type that has no encoding.
func Append(data []byte, pointer any, visit func(Keyer)) []byte {
	e := encoder{data: data, visit: visit}
	e.encode(pointer)
	return e.data
}

// AppendExact is Append, and reports whether Decode is sure to give back the same
// value. It is not where the value has a time, a pointer, a map, an empty slice that
// is not nil, or an encoding of its own.
func AppendExact(data []byte, pointer any) (_ []byte, exact bool) {
	e := encoder{data: data}
	e.encode(pointer)
	return e.data, !e.inexact
}

func (e *encoder) encode(pointer any) {
	value := reflect.ValueOf(pointer)
	coderOf(value.Type().Elem()).encode(e, value.UnsafePointer())
}

// Decode fills *pointer, which must be zero, from all of data.
func Decode(data []byte, pointer any) error {
	value := reflect.ValueOf(pointer)
	d := decoder{data: data}
	coderOf(value.Type().Elem()).decode(&d, value.UnsafePointer())
	if d.err == nil && len(d.data) > 0 {
		d.err = errDamaged
	}
	if d.err != nil {
		return fmt.Errorf("decoding %s: %w", value.Type().Elem(), d.err)
	}
	return nil
}

// Shape describes how values of type t are laid out, without any names.
func Shape(t reflect.Type) string { return coderOf(t).shape }

var errDamaged = errors.New("the bytes do not fit the type")

// A coder takes the address of a value of its type: going through reflect.Value
// for every field took a tenth of a small trial's time.
type coder struct {
	shape  string
	encode func(*encoder, unsafe.Pointer)
	decode func(*decoder, unsafe.Pointer)
	// scalars is nil unless the value holds nothing else.
	scalars []scalar
}

var (
	coders   sync.Map
	building sync.Mutex
)

func coderOf(t reflect.Type) *coder {
	if c, ok := coders.Load(t); ok {
		return c.(*coder)
	}
	building.Lock()
	defer building.Unlock()
	c := builder{}.build(t)
	coders.Store(t, c)
	return c
}
