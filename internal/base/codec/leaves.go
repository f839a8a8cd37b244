package codec

import (
	"errors"
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

var stringCoder = coder{shape: "string",
	encode: func(e *encoder, p unsafe.Pointer) { e.bytes([]byte(*(*string)(p))) },
	decode: func(d *decoder, p unsafe.Pointer) { *(*string)(p) = string(d.bytes()) }}

var timeCoder = coder{shape: "time",
	encode: func(e *encoder, p unsafe.Pointer) {
		t := (*time.Time)(p)
		e.inexact = true
		e.signed(t.Unix())
		e.unsigned(uint64(t.Nanosecond()))
	},
	decode: func(d *decoder, p unsafe.Pointer) {
		*(*time.Time)(p) = time.Unix(d.signed(), int64(d.unsigned())).UTC()
	}}

var bytesCoder = coder{shape: "bytes",
	encode: func(e *encoder, p unsafe.Pointer) {
		data := *(*[]byte)(p)
		e.inexact = e.inexact || len(data) == 0 && data != nil
		e.bytes(data)
	},
	decode: func(d *decoder, p unsafe.Pointer) { *(*[]byte)(p) = append([]byte(nil), d.bytes()...) }}

func keyerCoder(t reflect.Type) coder {
	return coder{shape: "key",
		encode: func(e *encoder, p unsafe.Pointer) {
			keyer := reflect.NewAt(t, p).Interface().(Keyer)
			e.data, e.inexact = keyer.AppendKey(e.data), true
			if e.visit != nil {
				e.visit(keyer)
			}
		},
		decode: func(d *decoder, _ unsafe.Pointer) {
			d.fail(errors.New(t.String() + " can be part of a key, but not of a stored value"))
		}}
}

func binaryCoder(t reflect.Type) coder {
	return coder{shape: "binary",
		encode: func(e *encoder, p unsafe.Pointer) {
			data, err := reflect.NewAt(t, p).Interface().(binaryValue).MarshalBinary()
			if err != nil {
				panic(fmt.Sprintf("codec: encoding %s: %v", t, err))
			}
			e.inexact = true
			e.bytes(data)
		},
		decode: func(d *decoder, p unsafe.Pointer) {
			if err := reflect.NewAt(t, p).Interface().(binaryValue).UnmarshalBinary(d.bytes()); err != nil {
				d.fail(err)
			}
		}}
}
