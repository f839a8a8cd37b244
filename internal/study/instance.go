package study

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/wattflow/wattflow/internal/base/codec"
)

// Instance identifies the problem that a trial's policy met. It is a hash of what the trial's
// last node, the referee, is given, less all that comes of a stored stage. So a seed that draws
// tasks or failures changes it, and one that only trains a model or drives a search does not.
// An argument that the referee only reports on is left out by the tag `instance:"-"`.
// Each trial on a real cloud meets a problem of its own. A nil node gives the zero Key.
func (n *Node) Instance() Key {
	if n == nil {
		return Key{}
	}
	if n.Live != nil {
		return n.Key
	}
	given := n.call.(interface{ encodedArgs() []byte }).encodedArgs()
	for _, need := range n.Needs {
		if need.comesOfStored() {
			given = bytes.ReplaceAll(given, need.Key[:], nil)
		}
	}
	return hash(given)
}

func (c *call[A, T]) encodedArgs() []byte {
	args := c.args
	if value := reflect.ValueOf(&args).Elem(); value.Kind() == reflect.Struct {
		for i := range value.NumField() {
			if value.Type().Field(i).Tag.Get("instance") == "-" {
				value.Field(i).SetZero()
			}
		}
	}
	return codec.Append(nil, &args, nil)
}

func (n *Node) comesOfStored() bool {
	return n.Stage.Kind.Stored() || slices.ContainsFunc(n.Needs, (*Node).comesOfStored)
}
