package codec

import "encoding/binary"

type encoder struct {
	data  []byte
	visit func(Keyer)
}

func (e *encoder) unsigned(n uint64) { e.data = binary.AppendUvarint(e.data, n) }
func (e *encoder) signed(n int64)    { e.data = binary.AppendVarint(e.data, n) }
func (e *encoder) fixed32(n uint32)  { e.data = binary.LittleEndian.AppendUint32(e.data, n) }
func (e *encoder) fixed64(n uint64)  { e.data = binary.LittleEndian.AppendUint64(e.data, n) }

func (e *encoder) flag(set bool) {
	if set {
		e.unsigned(1)
	} else {
		e.unsigned(0)
	}
}

func (e *encoder) bytes(data []byte) {
	e.unsigned(uint64(len(data)))
	e.data = append(e.data, data...)
}

// decoder keeps its first error, and gives zeros from then on.
type decoder struct {
	data []byte
	err  error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.data, d.err = nil, err
	}
}

func (d *decoder) unsigned() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.fail(errDamaged)
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) signed() int64 {
	zigzag := d.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (d *decoder) take(n int) []byte {
	if n > len(d.data) {
		d.fail(errDamaged)
		return make([]byte, n)
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) fixed32() uint32 { return binary.LittleEndian.Uint32(d.take(4)) }
func (d *decoder) fixed64() uint64 { return binary.LittleEndian.Uint64(d.take(8)) }
func (d *decoder) bytes() []byte   { return d.take(d.length()) }

// length reads a count of items, each of which takes a byte at least.
func (d *decoder) length() int {
	n := d.unsigned()
	if n > uint64(len(d.data)) {
		d.fail(errDamaged)
		return 0
	}
	return int(n)
}
