package codec

import (
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"
)

// scalar is a number or a bool, at some offset in a value. A value that holds
// nothing else, and a list of those, is coded in one loop with no call per field:
// most schedules are such lists.
type scalar struct {
	offset, size uintptr
	class        class
}

type class uint8

const (
	floating class = iota + 1
	signed
	unsigned
	boolean
)

var (
	classes = map[reflect.Kind]class{
		reflect.Bool: boolean, reflect.Float32: floating, reflect.Float64: floating,
		reflect.Int: signed, reflect.Int8: signed, reflect.Int16: signed, reflect.Int32: signed, reflect.Int64: signed,
		reflect.Uint: unsigned, reflect.Uint8: unsigned, reflect.Uint16: unsigned, reflect.Uint32: unsigned, reflect.Uint64: unsigned,
	}
	// integerShapes leave out the width, which the encoding does not depend on.
	integerShapes = map[class]string{signed: "int", unsigned: "uint"}
)

func scalarsCoder(shape string, scalars []scalar) coder {
	return coder{shape: shape, scalars: scalars,
		encode: func(e *encoder, p unsafe.Pointer) { e.scalars(scalars, p, 1, 0) },
		decode: func(d *decoder, p unsafe.Pointer) { d.scalars(scalars, p, 1, 0) }}
}

// scalars writes count values that lie size bytes apart.
func (e *encoder) scalars(scalars []scalar, first unsafe.Pointer, count int, size uintptr) {
	if len(scalars) == 1 && scalars[0].size == size && isItsOwnEncoding(scalars[0].class) {
		e.data = append(e.data, unsafe.Slice((*byte)(first), uintptr(count)*size)...)
		return
	}
	// Room is made for a stretch of values at a time, so that putScalars need not check for it.
	const stretch = 64
	for done := 0; done < count; done += stretch {
		n, used := min(stretch, count-done), len(e.data)
		data := slices.Grow(e.data, n*len(scalars)*binary.MaxVarintLen64+1)
		written := putScalars(unsafe.Pointer(&data[:used+1][used]), scalars, unsafe.Add(first, uintptr(done)*size), n, size)
		e.data = data[:used+written]
	}
}

// isItsOwnEncoding reports whether memory holds a scalar just as it is written.
func isItsOwnEncoding(c class) bool {
	return c == boolean || c == floating && binary.NativeEndian.Uint16([]byte{1, 0}) == 1
}

// putScalars writes count values where there is room for them, and returns their length in bytes.
func putScalars(to unsafe.Pointer, scalars []scalar, first unsafe.Pointer, count int, size uintptr) (at int) {
	for offset := uintptr(0); count > 0; count, offset = count-1, offset+size {
		for i := range scalars {
			s := &scalars[i]
			field := unsafe.Add(first, offset+s.offset)
			var bits uint64
			switch {
			case s.class == floating && s.size == 8:
				binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(to, at))[:], *(*uint64)(field))
				at += 8
				continue
			case s.class == signed && s.size == 4:
				bits = zigzag(int64(*(*int32)(field)))
			case s.class == signed:
				spare := (64 - 8*s.size) & 63
				bits = zigzag(int64(load(field, s.size)<<spare) >> spare)
			case s.class == floating:
				binary.LittleEndian.PutUint32((*[4]byte)(unsafe.Add(to, at))[:], *(*uint32)(field))
				at += 4
				continue
			default:
				bits = load(field, s.size)
			}
			for ; bits >= 0x80; bits >>= 7 {
				*(*byte)(unsafe.Add(to, at)) = byte(bits) | 0x80
				at++
			}
			*(*byte)(unsafe.Add(to, at)) = byte(bits)
			at++
		}
	}
	return at
}

// scalars reads count values that lie size bytes apart.
func (d *decoder) scalars(scalars []scalar, first unsafe.Pointer, count int, size uintptr) {
	data, at := d.data, 0
	for i := range uintptr(count) {
		for _, s := range scalars {
			var bits uint64
			var length int
			switch rest := data[at:]; {
			case s.class != floating:
				bits, length = binary.Uvarint(rest)
			case s.size == 8 && len(rest) >= 8:
				bits, length = binary.LittleEndian.Uint64(rest), 8
			case s.size == 4 && len(rest) >= 4:
				bits, length = uint64(binary.LittleEndian.Uint32(rest)), 4
			}
			if at += length; length <= 0 || s.class == boolean && bits > 1 {
				d.fail(errDamaged)
				return
			}
			if s.class == signed {
				bits = uint64(unzigzag(bits))
			}
			store(unsafe.Add(first, i*size+s.offset), s.size, bits)
		}
	}
	d.data = data[at:]
}

func load(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

func store(p unsafe.Pointer, size uintptr, bits uint64) {
	switch size {
	case 8:
		*(*uint64)(p) = bits
	case 4:
		*(*uint32)(p) = uint32(bits)
	case 2:
		*(*uint16)(p) = uint16(bits)
	default:
		*(*uint8)(p) = uint8(bits)
	}
}
