package deepar

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
)

// formatVersion is that of the saved form: a line "wattflow-deepar KIND VERSION", a line of
// JSON, vectors of little-endian float32 in the order of eachWeight, and a CRC-32 of it all.
const formatVersion = 1

const signature = "wattflow-deepar %s %d\n"

// header is the line of JSON. With the seed, Steps is all of the random state.
type header struct {
	Config Config `json:"config"`
	Steps  int    `json:"steps,omitempty"`
}

// MarshalBinary saves the settings and the weights.
func (m *Model) MarshalBinary() ([]byte, error) {
	return m.encode("model", header{Config: m.config}, m.weights)
}

// UnmarshalBinary restores what MarshalBinary saved; m may be a zero Model. It refuses
// damaged bytes and a newer format.
func (m *Model) UnmarshalBinary(data []byte) error {
	loaded, _, body, err := decode("model", data)
	if err != nil {
		return err
	}
	if err := loaded.decodeVectors("model", body, loaded.weights); err != nil {
		return err
	}
	*m = *loaded
	return nil
}

// MarshalBinary saves the model, Adam's moments, the step count and the random state:
// training that resumes from them gives the bits of an undisturbed run.
func (t *Trainer) MarshalBinary() ([]byte, error) {
	return t.model.encode("trainer", header{t.model.config, t.steps}, t.now.weights, t.now.mean, t.now.square)
}

// UnmarshalBinary restores what MarshalBinary saved, with a new Model; t may be a zero
// Trainer. It refuses damaged bytes and a newer format.
func (t *Trainer) UnmarshalBinary(data []byte) error {
	m, h, body, err := decode("trainer", data)
	if err != nil {
		return err
	}
	loaded := newTrainer(m)
	loaded.steps = h.Steps
	if err := m.decodeVectors("trainer", body, m.weights, loaded.now.mean, loaded.now.square); err != nil {
		return err
	}
	*t = *loaded
	return nil
}

func (m *Model) encode(kind string, h header, vectors ...[]float32) ([]byte, error) {
	line, err := json.Marshal(h)
	if err != nil {
		return nil, fmt.Errorf("deepar: saving the %s: %w", kind, err)
	}
	data := fmt.Appendf(nil, signature+"%s\n", kind, formatVersion, line)
	for _, vector := range vectors {
		m.eachWeight(func(i int) { data = binary.LittleEndian.AppendUint32(data, math.Float32bits(vector[i])) })
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), nil
}

// decode returns a model of zero weights in the saved shape, the header and the vectors' bytes.
func decode(kind string, data []byte) (m *Model, h header, body []byte, err error) {
	var found string
	var version int
	if _, err := fmt.Sscanf(string(data[:min(len(data), 64)]), signature, &found, &version); err != nil || found != kind || version < 1 {
		return nil, h, nil, fmt.Errorf("deepar: these bytes are not a saved %s", kind)
	}
	if version > formatVersion {
		return nil, h, nil, fmt.Errorf("deepar: the %s was saved in format version %d, and this build reads up to version %d: upgrade wattflow",
			kind, version, formatVersion)
	}
	end := len(data) - crc32.Size
	parts := bytes.SplitN(data[:end], []byte("\n"), 3)
	if len(parts) < 3 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, h, nil, damaged(kind, "its checksum is wrong")
	}
	if err := json.Unmarshal(parts[1], &h); err != nil || h.Steps < 0 {
		return nil, h, nil, damaged(kind, "its header cannot be read")
	}
	m, err = newModel(h.Config)
	return m, h, parts[2], err
}

func (m *Model) decodeVectors(kind string, body []byte, vectors ...[]float32) error {
	count := 0
	m.eachWeight(func(int) { count++ })
	if len(body) != 4*count*len(vectors) {
		return damaged(kind, "its length does not fit its header")
	}
	for _, vector := range vectors {
		m.eachWeight(func(i int) {
			vector[i], body = math.Float32frombits(binary.LittleEndian.Uint32(body)), body[4:]
		})
		if !allFinite(vector) {
			return damaged(kind, "a weight is not finite")
		}
	}
	return nil
}

func damaged(kind, why string) error {
	return fmt.Errorf("deepar: the saved %s is damaged: %s", kind, why)
}
