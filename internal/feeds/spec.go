package feeds

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// commonKeys are those of Options that every provider takes.
var commonKeys = []string{"feed", "url", "history", "max_age", "estimates"}

// fileOnlyKeys are an input's keys that name another source, or say how a file is laid out.
var fileOnlyKeys = []string{"path", "generate", "constant", "tariff", "year", "time_column", "series_column", "date_order", "decimal", "sheet", "columns"}

// keysUnder returns the keys that stand directly under a dotted key.
func keysUnder(key string, entries []param.Description) (keys []string) {
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Key, key+"."); ok && !strings.Contains(rest, ".") {
			keys = append(keys, rest)
		}
	}
	return keys
}

// readingKeys returns the keys of a study's input that still apply when a provider supplies it.
// It returns false if the provider cannot.
func (p *provider) readingKeys(s *study.Study, input string) ([]string, bool) {
	keys := keysUnder("inputs."+input, param.Describe("inputs", s.Inputs))
	supplied := p.supplies(input) && slices.Contains(keys, "stamp")
	return slices.DeleteFunc(keys, func(key string) bool {
		stated := p != &prometheus && slices.Contains([]string{"unit", "stamp", "column", "absent_rows"}, key)
		return stated || slices.Contains(fileOnlyKeys, key)
	}), supplied
}

// defaults are the options with which the intake reads a provider's table.
func (p *provider) defaults(written *param.Value) (options *param.Value) {
	set := func(key, text string) {
		options = options.With([]string{key}, &param.Value{Kind: param.String, Text: text, Pos: written.Pos})
	}
	switch readings := written.Get("readings"); {
	case p == &openMeteoRuns:
		set("stamp", "end")
		set("delay", param.FormatDuration(runDelay))
	case p != &prometheus:
		set("stamp", "start")
		set("unit", p.unit)
	case readings == nil || readings.Text != "counter": // a mean over time is stamped at its end
		set("stamp", "end")
	}
	return options
}

// parseFeed splits what a spec says of an input into the feed, and the options of the file that stands for it.
func parseFeed(d *param.Decoder, s *study.Study, input string, written *param.Value) (Feed, *param.Value) {
	f, key, name := Feed{Input: input}, "inputs."+input, written.Get("feed")
	if !slices.Contains(Names(), name.Text) {
		d.Problems.Add(name.Pos, key+".feed", "unknown feed %q; %s", name.Text, param.Suggest(name.Text, Names()))
		return f, nil
	}
	p := providerOf(name.Text, input)
	var readingKeys []string
	supplied := false
	if p != nil {
		readingKeys, supplied = p.readingKeys(s, input)
	}
	if !supplied {
		d.Problems.Add(name.Pos, key+".feed", "%s cannot supply this input of the %s study", name.Text, s.Name)
		return f, nil
	}
	own, file := &param.Value{Kind: param.Map, Pos: written.Pos}, &param.Value{Kind: param.Map, Pos: written.Pos}
	ownKeys := slices.Concat(commonKeys, p.keys)
	for _, field := range written.Fields {
		switch {
		case slices.Contains(ownKeys, field.Key):
			own.Fields = append(own.Fields, field)
		case slices.Contains(readingKeys, field.Key):
			file.Fields = append(file.Fields, field)
		case field.Key == "token":
			d.Problems.Add(field.Pos, key, "a spec must hold no token; set %s", Variable(p.name, "TOKEN"))
		default:
			d.Problems.Add(field.Pos, key, "unknown key %q for the feed %s; %s", field.Key, p.name, param.Suggest(field.Key, slices.Concat(ownKeys, readingKeys)))
		}
	}
	for _, need := range p.needs {
		if v := written.Get(need); v == nil || v.Kind < param.List && v.Text == "" || v.Kind == param.Null {
			d.Problems.Add(written.Pos, key, "the feed %s needs %q", p.name, need)
		}
	}
	d.Decode(key, own, written.Pos, &f.Options)
	file = p.defaults(written).Overlay(file)
	if input != weatherInput {
		var reading datasets.SeriesFile
		new(param.Decoder).Decode(key, file, written.Pos, &reading) // the study reports the mistakes, and may have more keys
		f.Column, f.Intake = reading.Column, reading.SeriesOptions
	}
	return f, file
}

// replace returns a spec in which each feed is the file whose path supply returns.
func replace(root *param.Value, s *study.Study, supply func(Feed) (path string, err error)) (*param.Value, error) {
	d, inputs := new(param.Decoder), root.Get("inputs")
	refuseSwept(d, root)
	if inputs == nil {
		return root, d.Problems.Err()
	}
	for _, input := range inputs.Fields {
		if input.Value.Get("feed") == nil {
			continue
		}
		before := len(d.Problems)
		f, file := parseFeed(d, s, input.Key, input.Value)
		if len(d.Problems) > before {
			continue
		}
		path, err := supply(f)
		if err != nil {
			d.Problems.Add(input.Value.Pos, "inputs."+input.Key, "%v", err)
		}
		root = root.With([]string{"inputs", input.Key}, file.With([]string{"path"}, &param.Value{Kind: param.String, Text: path, Pos: input.Value.Pos}))
	}
	return root, d.Problems.Err()
}

// refuseSwept explains what would otherwise be an unknown key: a sweep comes after feeds have become files.
func refuseSwept(d *param.Decoder, root *param.Value) {
	feedKeys := keysUnder("", param.Describe("", reflect.TypeFor[Options]()))
	for _, section := range []*param.Value{root.Get("sweep"), root.Get("repeat")} {
		if section == nil {
			continue
		}
		for _, axis := range section.Fields {
			path := strings.Split(axis.Key, ".")
			ofFeed := len(path) == 3 && slices.Contains(feedKeys, path[2]) && root.Get(path[0]).Get(path[1]).Get("feed") != nil
			if ofFeed || slices.ContainsFunc(axis.Value.Items, func(item *param.Value) bool { return item.Get("feed") != nil }) {
				d.Problems.Add(axis.Pos, axis.Key, "a feed cannot be swept; save each with `starter fetch`, and sweep the files")
			}
		}
	}
}

// bind makes a name in a spec stand for some content.
func bind(disk *param.Disk, name string, content []byte) string {
	if disk.Bound == nil {
		disk.Bound = param.Bound{}
	}
	disk.Bound[name] = []param.File{memoryFile(name, content)}
	return name
}

// Find lists a spec's feeds, and has an empty file stand for each. The spec can then be checked, but not run.
func Find(found *[]Feed) config.Rewrite {
	return func(root *param.Value, s *study.Study, disk *param.Disk) (*param.Value, error) {
		*found = nil
		return replace(root, s, func(f Feed) (string, error) {
			*found = append(*found, f)
			return bind(disk, f.fileName(), nil), nil
		})
	}
}

// Measured has each feed's snapshot stand for it.
func Measured(snapshots []Snapshot) config.Rewrite {
	return func(root *param.Value, s *study.Study, disk *param.Disk) (*param.Value, error) {
		return replace(root, s, func(f Feed) (string, error) {
			i := slices.IndexFunc(snapshots, func(s Snapshot) bool { return s.Feed.Input == f.Input })
			if i < 0 {
				return "", fmt.Errorf("%s has not been fetched", f.Name)
			}
			if snapshots[i].Table == nil {
				return "", fmt.Errorf("%s has no values: %s", f.Name, snapshots[i].Status.Health.Problem)
			}
			return bind(disk, f.fileName(), snapshots[i].Table), nil
		})
	}
}

// Live is Measured, and has a provider's current forecast stand for that of a model, unless the
// spec names one for that series. A backtest cannot use it, since it has no earlier forecasts.
func Live(snapshots []Snapshot) config.Rewrite {
	return func(root *param.Value, s *study.Study, disk *param.Disk) (*param.Value, error) {
		root, err := Measured(snapshots)(root, s, disk)
		forecastKeys := keysUnder("params.forecast", param.Describe("params", s.Params))
		for _, snapshot := range snapshots {
			input := snapshot.Feed.Input
			own := root.Get("params").Get("forecast").Get(input)
			chosen := own != nil && (own.Kind == param.String || own.Get("model") != nil || own.Get("file") != nil)
			if snapshot.outlook == nil || chosen || !slices.Contains(forecastKeys, input) {
				continue
			}
			file := bind(disk, "the forecast of "+snapshot.Feed.fileName(), snapshot.outlook)
			root = root.With([]string{"params", "forecast", input, "model"}, param.Text("file")).With([]string{"params", "forecast", input, "file"}, param.Text(file))
		}
		return root, err
	}
}

// Schemas returns the JSON Schema of each feed that can supply an input of a study.
func Schemas(s *study.Study, input string, asFile param.Schema) (forms []param.Schema) {
	for _, p := range providers {
		readingKeys, supplied := p.readingKeys(s, input)
		if !supplied {
			continue
		}
		properties, own, file := param.Schema{}, propertiesOf(param.SchemaOf(reflect.TypeFor[Options]())), propertiesOf(asFile)
		for _, key := range slices.Concat(commonKeys, p.keys) {
			properties[key] = own[key]
		}
		for _, key := range readingKeys {
			properties[key] = file[key]
		}
		properties["feed"] = param.Schema{"const": p.name, "description": "the service"}
		forms = append(forms, param.Schema{"type": "object", "properties": properties, "required": []string{"feed"}, "additionalProperties": false})
	}
	return forms
}

// propertiesOf finds the keys of a struct's schema, whose long form comes first.
func propertiesOf(schema param.Schema) param.Schema {
	if forms, several := schema["anyOf"].([]param.Schema); several {
		return propertiesOf(forms[0])
	}
	properties, _ := schema["properties"].(param.Schema)
	return properties
}
