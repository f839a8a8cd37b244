package codec

import "encoding/binary"

type encoder struct {
	data  []byte
	visit func(Keyer)
	// inexact says that the value may not come back just as it is.
	inexact bool
}

func (e *encoder) unsigned(n uint64) { e.data = binary.AppendUvarint(e.data, n) }
func (e *encoder) signed(n int64)    { e.data = binary.AppendVarint(e.data, n) }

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

func (d *decoder) signed() int64 { return unzigzag(d.unsigned()) }

func zigzag(n int64) uint64 { return uint64(n<<1 ^ n>>63) }

func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

func (d *decoder) bytes() []byte {
	n := d.length()
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

// length reads a count of items, each of which takes a byte at least.
func (d *decoder) length() int {
	n := d.unsigned()
	if n > uint64(len(d.data)) {
		d.fail(errDamaged)
		return 0
	}
	return int(n)
}
