package config

import (
	"encoding/json"
	"reflect"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// Schema returns the JSON Schema of a spec, from the definitions that validate it.
func Schema(studies study.Registry, others ...InputForms) ([]byte, error) {
	schema := param.SchemaOf(reflect.TypeFor[document]())
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", "wattflow experiment"
	schema["type"], schema["required"] = "object", []string{"study", "policies"}
	schema["properties"].(param.Schema)["study"] = param.Schema{"enum": studies.Names(), "description": "the study to run"}
	definitions := param.Schema{}
	var cases []param.Schema
	for _, s := range studies {
		definitions[s.Name+"-params"], definitions[s.Name+"-axes"] = param.SchemaOf(s.Params), axesSchema(s)
		axes := param.Schema{"$ref": "#/definitions/" + s.Name + "-axes"}
		params := param.Schema{"$ref": "#/definitions/" + s.Name + "-params"}
		cases = append(cases, param.Schema{
			"if": param.Schema{"properties": param.Schema{"study": param.Schema{"const": s.Name}}, "required": []string{"study"}},
			"then": param.Schema{"properties": param.Schema{
				"inputs": inputsSchema(s, others), "params": params, "policies": policiesSchema(s, params), sweepSection: axes, repeatSection: axes,
				tuneSection: tuneSchema(s),
			}},
		})
	}
	schema["definitions"], schema["allOf"] = definitions, cases
	return json.MarshalIndent(schema, "", "  ")
}

func policiesSchema(s *study.Study, params param.Schema) param.Schema {
	builtin := param.Schema{"enum": (&Spec{Study: s}).builtinNames()}
	forms := []param.Schema{builtin, {"type": "object", "properties": param.Schema{"use": builtin, "params": params}}}
	return param.Schema{"anyOf": append(forms, param.Schema{"type": "array", "minItems": 1, "items": param.Schema{"anyOf": forms}})}
}

func axesSchema(s *study.Study) param.Schema {
	values := param.Schema{"anyOf": []param.Schema{{"type": "array", "minItems": 1}, param.SchemaOf(reflect.TypeFor[rangeEntry]())}}
	keys := param.Schema{}
	for _, entry := range append(param.Describe("inputs", s.Inputs), param.Describe("params", s.Params)...) {
		keys[entry.Key] = param.Schema{"description": entry.Doc}
	}
	return param.Schema{
		"type": []string{"object", "null"}, "properties": keys, "additionalProperties": false,
		// A key may pick an item of a list by its number, or a policy by its name.
		"patternProperties": param.Schema{`^(inputs|params)\..*\.[0-9]+(\.|$)|^policies\..+\.(options|params)\.`: param.Schema{}},
		"allOf":             []param.Schema{{"additionalProperties": values}},
	}
}

func tuneSchema(s *study.Study) param.Schema {
	values := param.Schema{"anyOf": []param.Schema{{"type": "array", "minItems": 2}, param.SchemaOf(reflect.TypeFor[spanEntry]())}}
	keys := param.Schema{}
	for _, entry := range param.Describe("params", s.Params) {
		keys[entry.Key] = param.Schema{"description": entry.Doc}
	}
	var names []string
	for _, metric := range s.Metrics {
		names = append(names, metric.Name)
	}
	metric := param.Schema{"anyOf": []param.Schema{{"enum": names}, {"pattern": "^" + study.OwnPrefix}}}
	return param.Schema{"properties": param.Schema{
		"metric": metric, "limit": param.Schema{"properties": param.Schema{"metric": metric}},
		spacePart: param.Schema{
			"type": "object", "minProperties": 1, "maxProperties": maxTunedKeys, "properties": keys, "additionalProperties": false,
			"patternProperties": param.Schema{`^params\..*\.[0-9]+(\.|$)|^policies\..+\.(options|params)\.`: param.Schema{}},
			"allOf":             []param.Schema{{"additionalProperties": values}},
		},
	}}
}

// Reference describes the keys that every spec has, whatever its study.
func Reference() []param.Description {
	entries := param.Describe("", reflect.TypeFor[document]())
	for i := range entries {
		entries[i].Key = entries[i].Key[1:]
	}
	return entries
}
