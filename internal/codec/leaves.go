package codec

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"
)

var scalarCoders = map[reflect.Kind]coder{
	reflect.Int: signedCoder[int](), reflect.Int8: signedCoder[int8](), reflect.Int16: signedCoder[int16](),
	reflect.Int32: signedCoder[int32](), reflect.Int64: signedCoder[int64](),
	reflect.Uint: unsignedCoder[uint](), reflect.Uint8: unsignedCoder[uint8](), reflect.Uint16: unsignedCoder[uint16](),
	reflect.Uint32: unsignedCoder[uint32](), reflect.Uint64: unsignedCoder[uint64](),
	reflect.Bool: {"bool",
		func(e *encoder, p unsafe.Pointer) { e.flag(*(*bool)(p)) },
		func(d *decoder, p unsafe.Pointer) { *(*bool)(p) = d.unsigned() != 0 }},
	reflect.Float32: {"float32",
		func(e *encoder, p unsafe.Pointer) { e.fixed32(*(*uint32)(p)) },
		func(d *decoder, p unsafe.Pointer) { *(*uint32)(p) = d.fixed32() }},
	reflect.Float64: {"float64",
		func(e *encoder, p unsafe.Pointer) { e.fixed64(*(*uint64)(p)) },
		func(d *decoder, p unsafe.Pointer) { *(*uint64)(p) = d.fixed64() }},
	reflect.String: {"string",
		func(e *encoder, p unsafe.Pointer) { e.bytes([]byte(*(*string)(p))) },
		func(d *decoder, p unsafe.Pointer) { *(*string)(p) = string(d.bytes()) }},
}

func signedCoder[T int | int8 | int16 | int32 | int64]() coder {
	return coder{"int",
		func(e *encoder, p unsafe.Pointer) { e.signed(int64(*(*T)(p))) },
		func(d *decoder, p unsafe.Pointer) { *(*T)(p) = T(d.signed()) }}
}

func unsignedCoder[T uint | uint8 | uint16 | uint32 | uint64]() coder {
	return coder{"uint",
		func(e *encoder, p unsafe.Pointer) { e.unsigned(uint64(*(*T)(p))) },
		func(d *decoder, p unsafe.Pointer) { *(*T)(p) = T(d.unsigned()) }}
}

var timeCoder = coder{"time",
	func(e *encoder, p unsafe.Pointer) {
		t := (*time.Time)(p)
		e.signed(t.Unix())
		e.unsigned(uint64(t.Nanosecond()))
	},
	func(d *decoder, p unsafe.Pointer) {
		*(*time.Time)(p) = time.Unix(d.signed(), int64(d.unsigned())).UTC()
	}}

var bytesCoder = coder{"bytes",
	func(e *encoder, p unsafe.Pointer) { e.bytes(*(*[]byte)(p)) },
	func(d *decoder, p unsafe.Pointer) { *(*[]byte)(p) = append([]byte(nil), d.bytes()...) }}

var floatsCoder = coder{"[]float64",
	func(e *encoder, p unsafe.Pointer) {
		floats := *(*[]float64)(p)
		e.unsigned(uint64(len(floats)))
		e.data = slices.Grow(e.data, 8*len(floats))
		for _, x := range floats {
			e.fixed64(math.Float64bits(x))
		}
	},
	func(d *decoder, p unsafe.Pointer) {
		if n := d.length(); n > 0 {
			floats := make([]float64, n)
			for i := range floats {
				floats[i] = math.Float64frombits(d.fixed64())
			}
			*(*[]float64)(p) = floats
		}
	}}

func keyerCoder(t reflect.Type) coder {
	return coder{"key",
		func(e *encoder, p unsafe.Pointer) {
			keyer := reflect.NewAt(t, p).Interface().(Keyer)
			e.data = keyer.AppendKey(e.data)
			if e.visit != nil {
				e.visit(keyer)
			}
		},
		func(d *decoder, _ unsafe.Pointer) {
			d.fail(errors.New(t.String() + " can be part of a key, but not of a stored value"))
		}}
}

func binaryCoder(t reflect.Type) coder {
	return coder{"binary",
		func(e *encoder, p unsafe.Pointer) {
			data, err := reflect.NewAt(t, p).Interface().(binaryValue).MarshalBinary()
			if err != nil {
				panic(fmt.Sprintf("codec: encoding %s: %v", t, err))
			}
			e.bytes(data)
		},
		func(d *decoder, p unsafe.Pointer) {
			if err := reflect.NewAt(t, p).Interface().(binaryValue).UnmarshalBinary(d.bytes()); err != nil {
				d.fail(err)
			}
		}}
}
