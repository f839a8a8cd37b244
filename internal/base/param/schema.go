package param

import (
	"reflect"
	"strings"
)

// Schema is a JSON Schema.
type Schema = map[string]any

// durationPattern is what ParseDuration takes, but for odd spacing.
const durationPattern = `^(0|-?([0-9]*\.?[0-9]+ ?(d|h|min|m|s|ms|us|µs|ns) ?)+|[0-9]+:[0-5][0-9]:[0-5][0-9](\.[0-9]+)?)$`

// SchemaOf returns the JSON Schema of type t. It marks no key as required,
// since a sweep or --set may supply any of them.
func SchemaOf(t reflect.Type) Schema {
	return (&field{}).schema(layoutOf(t))
}

func (f *field) schema(l *layout) Schema {
	switch l.shape {
	case ShapeBool:
		return Schema{"type": "boolean"}
	case ShapeInt:
		return f.limited(Schema{"type": "integer"})
	case ShapeFloat:
		return f.limited(Schema{"type": "number"})
	case ShapeDuration:
		return anyOf(Schema{"type": "string", "pattern": durationPattern}, Schema{"const": 0})
	case shapeFile:
		return Schema{"type": "string"}
	case shapeFiles:
		return Schema{"type": []string{"string", "array"}, "items": Schema{"type": "string"}}
	case shapeAny:
		return Schema{}
	case shapePointer:
		return anyOf(f.schema(l.elem), Schema{"type": "null"})
	case shapeList:
		list := Schema{"type": "array", "items": f.schema(l.elem)}
		if f.single {
			return anyOf(list, f.schema(l.elem))
		}
		return list
	case shapeMap:
		return Schema{"type": []string{"object", "null"}, "additionalProperties": f.schema(l.elem)}
	case shapeStruct:
		return structSchema(l)
	}
	if f.choices != nil {
		return Schema{"enum": f.choices}
	}
	return Schema{"type": []string{"string", "number"}}
}

func (f *field) limited(schema Schema) Schema {
	for _, bound := range f.limits {
		schema[bound.schemaKey] = bound.value
	}
	return schema
}

func structSchema(l *layout) Schema {
	properties := Schema{}
	forms := []Schema{{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}}
	for _, f := range l.fields {
		property := f.schema(f.layout)
		property["description"] = f.description()
		if f.fallback != nil {
			property["default"] = f.fallback
		}
		properties[f.key] = property
		if f.short {
			forms = append(forms, f.schema(f.layout))
		}
	}
	return anyOf(forms...)
}

func (f *field) description() string {
	parts := []string{f.doc}
	if f.unit != "" {
		parts = append(parts, "in "+f.unit)
	}
	if f.unset != "" {
		parts = append(parts, "if unset: "+f.unset)
	}
	if f.required {
		parts = append(parts, "required")
	}
	return strings.Join(parts, "; ")
}

func anyOf(forms ...Schema) Schema {
	if len(forms) == 1 {
		return forms[0]
	}
	return Schema{"anyOf": forms}
}
