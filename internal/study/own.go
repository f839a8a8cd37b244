package study

import (
	"encoding/binary"
	"errors"
	"maps"

	"github.com/wattflow/wattflow/internal/base/codec"
)

// OwnPrefix begins the column of each number that a program reports of itself.
const OwnPrefix = "own_"

// Reported holds the numbers that a program reported, by their names without OwnPrefix. NaN is null.
type Reported map[string]float64

// withOwn is the output of a stage that ran a program which reported numbers, or of a stage
// that follows from one. The session carries them along, so that no study need know of them.
type withOwn struct {
	output any
	own    Reported
}

func joinOwn(output any, own Reported) any {
	if len(own) == 0 {
		return output
	}
	return withOwn{output, own}
}

func splitOwn(output any) (any, Reported) {
	if both, ok := output.(withOwn); ok {
		return both.output, both.own
	}
	return output, nil
}

func (e *Env) addOwn(own Reported) {
	if e.own == nil && len(own) > 0 {
		e.own = Reported{}
	}
	maps.Copy(e.own, own)
}

// appendOwn writes what goes before an output's own bytes: nothing, unless there are numbers.
func appendOwn(data []byte, own Reported) []byte {
	if len(own) == 0 {
		return data
	}
	encoded := codec.Append(nil, &own, nil)
	return append(binary.AppendUvarint(append(data, tagOwn), uint64(len(encoded))), encoded...)
}

// decodeWithOwn reads what follows tagOwn.
func (n *Node) decodeWithOwn(data []byte) (any, error) {
	size, read := binary.Uvarint(data)
	if read <= 0 || size >= uint64(len(data)-read) {
		return nil, errors.New("a program's stored numbers are cut short")
	}
	var own Reported
	if err := codec.Decode(data[read:][:size], &own); err != nil {
		return nil, err
	}
	output, err := n.Decode(data[read:][size:])
	return joinOwn(output, own), err
}
