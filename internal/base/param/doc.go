// Package param reads YAML and JSON strictly into typed parameters, and
// describes those parameters. One set of struct tags drives decoding, defaults,
// the reference text and the JSON Schema:
//
//	type Node struct {
//		IdleW float64  `param:"idle_w" default:"0" min:"0" unit:"W" doc:"power at rest"`
//		MaxW  *float64 `param:"max_w" above:"0" unit:"W" unset:"the peak" doc:"power at full speed"`
//	}
//
// The tags are:
//
//	param    the key, then any of these options:
//	           required  the key must be given
//	           short     a value that is not a map, given for the whole struct, goes to
//	                     this field (of several, to one whose oneof has it, or else to the
//	                     first that takes its kind)
//	           single    a list that may be given as its one item
//	           inline    the fields of this struct stand among its parent's
//	default  a value in YAML; for a struct, a map that lies under the user's
//	min, max, above, below  limits of a number or a duration, or of each one in a list
//	oneof    the allowed strings, separated by "|"
//	unit, doc, unset        text for the reference; unset says what leaving a pointer nil means
//
// A field may be a bool, a string, an integer, a float64, a time.Duration, a
// File, a Files, a *Value (anything), an encoding.TextUnmarshaler, a struct, or
// a pointer, slice or string-keyed map of those. A struct that implements
// Validator is checked once its fields are sound.
package param
