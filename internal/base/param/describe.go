package param

import (
	"reflect"
	"strings"
)

// Description is the reference entry of one parameter.
type Description struct {
	Key     string `json:"key"`
	Type    string `json:"type"`
	Default string `json:"default,omitempty"`
	Unit    string `json:"unit,omitempty"`
	Doc     string `json:"doc"`
}

var shapeWords = map[Shape]string{
	ShapeBool: "true or false", ShapeInt: "whole number", ShapeFloat: "number", ShapeDuration: "duration",
	ShapeString: "text", shapeText: "text", shapeFile: "file", shapeFiles: "files", shapeAny: "anything",
	shapeStruct: "map",
}

// Describe lists every parameter of struct type t, with keys dotted under prefix.
func Describe(prefix string, t reflect.Type) []Description {
	return describe(prefix, layoutOf(t), nil)
}

func describe(prefix string, l *layout, inherited *Value) []Description {
	var out []Description
	for _, f := range l.fields {
		key, fallback := prefix+"."+f.key, f.fallback.Overlay(inherited.Get(f.key))
		entry := Description{Key: key, Type: f.typeWords(f.layout), Default: f.unset, Unit: f.unit, Doc: f.doc}
		switch {
		case f.required:
			entry.Default = "required"
		case fallback != nil && fallback.Kind != Map:
			entry.Default = fallback.String()
		}
		out = append(out, entry)
		inner := f.target()
		if inner.shape == shapeList {
			inner = inner.elem.target()
		}
		out = append(out, describe(key, inner, fallback)...)
	}
	return out
}

func (f *field) typeWords(l *layout) string {
	switch {
	case l.shape == shapePointer:
		return f.typeWords(l.elem)
	case l.shape == shapeList:
		return "list of " + f.typeWords(l.elem)
	case l.shape == shapeMap:
		return "map of " + f.typeWords(l.elem)
	case f.choices != nil:
		return strings.Join(f.choices, " | ")
	}
	words := shapeWords[l.shape]
	for _, bound := range f.limits {
		words += ", " + bound.words + " " + bound.text
	}
	for _, inner := range l.fields {
		if inner.short {
			words += ", or its " + inner.key + " alone"
		}
	}
	return words
}
