package param

import (
	"encoding"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Encode returns the document that decodes to x, with every default written
// out. What is unset is left out.
func Encode(x any) *Value {
	in := reflect.ValueOf(x)
	return encode(in, layoutOf(in.Type()))
}

func encode(in reflect.Value, l *layout) *Value {
	switch l.shape {
	case ShapeBool:
		return &Value{Kind: Bool, Text: strconv.FormatBool(in.Bool())}
	case ShapeInt:
		return Whole(in.Int())
	case ShapeFloat:
		return Number(in.Float())
	case ShapeDuration:
		return Text(FormatDuration(time.Duration(in.Int())))
	case ShapeString:
		return Text(in.String())
	case shapeText:
		return encodeText(in)
	case shapeFile:
		return Text(in.Interface().(File).Name)
	case shapeFiles:
		return in.Interface().(Files).typed
	case shapeAny:
		return in.Interface().(*Value)
	case shapePointer:
		return encode(in.Elem(), l.elem)
	case shapeList:
		out := &Value{Kind: List}
		for i := range in.Len() {
			out.Items = append(out.Items, encode(in.Index(i), l.elem))
		}
		return out
	case shapeMap:
		out := &Value{Kind: Map}
		for key, item := range in.Seq2() {
			out.Fields = append(out.Fields, Field{Key: key.String(), Value: encode(item, l.elem)})
		}
		slices.SortFunc(out.Fields, func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
		return out
	default:
		return encodeStruct(in, l)
	}
}

func encodeText(in reflect.Value) *Value {
	addressable := reflect.New(in.Type())
	addressable.Elem().Set(in)
	text, err := addressable.Interface().(encoding.TextMarshaler).MarshalText()
	if err != nil {
		panic(err) // it was decoded from text
	}
	return Text(string(text))
}

func encodeStruct(in reflect.Value, l *layout) *Value {
	out := &Value{Kind: Map}
	for _, f := range l.fields {
		item := in.FieldByIndex(f.index)
		var v *Value
		switch {
		case item.IsZero() && f.fallback == nil && !f.required && f.shape != shapeStruct:
			continue
		case f.shape == shapePointer && item.IsNil():
			v = &Value{}
		case f.single && item.Len() == 1:
			v = encode(item.Index(0), f.elem)
		default:
			v = encode(item, f.layout)
		}
		out.Fields = append(out.Fields, Field{Key: f.key, Value: v})
	}
	return out
}
