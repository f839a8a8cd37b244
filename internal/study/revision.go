package study

import "encoding/binary"

// Revisions knows the outputs that a fresh run has changed under an unchanged key,
// as it does after an upgrade of something that no key covers.
type Revisions interface {
	// AnyRevised is false if Revised is false of every key.
	AnyRevised() bool
	// Revised returns the checksum of a changed output.
	Revised(Key) (checksum uint32, revised bool)
}

// KeyUnder returns the key under which a node's output is stored. That is its Key,
// unless an output upstream was changed: what was made from the old one is then not found.
func (n *Node) KeyUnder(revisions Revisions) Key {
	if revisions == nil || !revisions.AnyRevised() {
		return n.Key
	}
	var changed []byte
	for _, need := range n.Needs {
		if key := need.valueKey(revisions); key != need.Key {
			changed = append(changed, key[:]...)
		}
	}
	if changed == nil {
		return n.Key
	}
	return hash(append(changed, n.Key[:]...))
}

// valueKey is like KeyUnder, but changes also with the node's own output.
func (n *Node) valueKey(revisions Revisions) Key {
	key := n.KeyUnder(revisions)
	if revisions != nil && n.Stage.Kind.Stored() && revisions.AnyRevised() {
		if checksum, revised := revisions.Revised(key); revised {
			return hash(binary.LittleEndian.AppendUint32(key[:], checksum))
		}
	}
	return key
}
