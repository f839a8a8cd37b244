package param

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wattflow/wattflow/internal/base/charset"
)

// Limits of a document, far above any real spec.
const (
	MaxBytes  = 16 << 20
	maxDepth  = 64
	maxValues = 2_000_000 // counted after aliases are expanded
)

// Numbers follow YAML 1.2 in base ten only, so 010 is ten and "no" is a string.
var (
	intPattern   = regexp.MustCompile(`^[-+]?[0-9]+(_[0-9]{3})*$`)
	floatPattern = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	linePattern  = regexp.MustCompile(`^yaml: line (\d+): `)
)

// Parse reads one YAML or JSON document. The source names it in errors.
func Parse(source string, data []byte) (*Value, error) {
	return (&parser{source: source, lines: true}).parse(data)
}

// ParseFlag reads a value given on the command line, which has no line numbers.
// Unless it begins with a bracket or a quote it is one scalar, so that a glob or
// a path with a # in it needs no second layer of quotes.
func ParseFlag(source, text string) (*Value, error) {
	if text = strings.TrimSpace(text); text == "" || !strings.ContainsAny(text[:1], `[{"'`) {
		return &Value{Kind: plainKind(text), Text: text, Pos: Pos{Source: source}}, nil
	}
	return (&parser{source: source}).parse([]byte(text))
}

type parser struct {
	source   string
	lines    bool
	values   int
	problems Problems
}

func (p *parser) parse(data []byte) (*Value, error) {
	if len(data) > MaxBytes {
		return nil, p.refuse(0, "the document is larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, _, err := charset.ToUTF8(data)
	if err != nil {
		return nil, p.refuse(0, "%v", err)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	root := &Value{Pos: p.pos(0)}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, p.problems.Err()
		} else if err != nil {
			return nil, p.syntaxError(err, text)
		}
		value := p.convert(document.Content[0], 0)
		switch {
		case value.Kind == Null:
		case root.Kind != Null:
			return nil, p.refuse(document.Line, "a second YAML document begins here; a file holds one")
		default:
			root = value
		}
	}
}

func (p *parser) pos(line int) Pos {
	if !p.lines {
		line = 0
	}
	return Pos{p.source, line}
}

func (p *parser) refuse(line int, format string, args ...any) error {
	p.problems.Add(p.pos(line), "", format, args...)
	return p.problems
}

func (p *parser) syntaxError(err error, text []byte) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if match := linePattern.FindStringSubmatch(err.Error()); match != nil {
		message = err.Error()[len(match[0]):]
		line, _ = strconv.Atoi(match[1])
	}
	if bytes.Contains(text, []byte("\n\t")) {
		message += " (YAML is indented with spaces, and this file has tabs)"
	}
	if bytes.Contains(text, []byte("```")) {
		message += " (remove the ``` lines, which are Markdown's)"
	}
	return p.refuse(line, "not valid YAML or JSON: %s", message)
}

func (p *parser) convert(node *yaml.Node, depth int) *Value {
	value := &Value{Pos: p.pos(node.Line)}
	if !p.withinLimits(node.Line, depth) {
		return value
	}
	switch node.Kind {
	case yaml.AliasNode:
		return p.convert(node.Alias, depth+1)
	case yaml.SequenceNode:
		value.Kind = List
		for _, item := range node.Content {
			value.Items = append(value.Items, p.convert(item, depth+1))
		}
	case yaml.MappingNode:
		return p.convertMap(node, depth)
	default:
		value.Kind, value.Text = String, node.Value
		if node.Style == 0 {
			value.Kind = plainKind(node.Value)
		}
	}
	return value
}

func (p *parser) withinLimits(line, depth int) bool {
	p.values++
	switch {
	case p.values > maxValues+1:
		return false
	case p.values > maxValues:
		p.problems.Add(p.pos(line), "", "with its aliases expanded, the document has more than %d values", maxValues)
		return false
	case depth > maxDepth:
		p.problems.Add(p.pos(line), "", "the document is nested more than %d deep", maxDepth)
		p.values = maxValues + 1
		return false
	}
	return true
}

func (p *parser) convertMap(node *yaml.Node, depth int) *Value {
	value := &Value{Kind: Map, Pos: p.pos(node.Line)}
	seen := map[string]int{}
	var merged []*Value
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, item := node.Content[i], p.convert(node.Content[i+1], depth+1)
		switch first, repeated := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			p.problems.Add(p.pos(key.Line), "", "a key must be plain text")
		case key.Tag == "!!merge" && item.Kind == Map:
			merged = append(merged, item)
		case key.Tag == "!!merge" && item.Kind == List:
			merged = append(merged, item.Items...)
		case repeated:
			p.problems.Add(p.pos(key.Line), key.Value, "the key is given twice; it is also on line %d", first)
		default:
			seen[key.Value] = key.Line
			value.Fields = append(value.Fields, Field{key.Value, p.pos(key.Line), item})
		}
	}
	for _, from := range merged {
		for _, field := range from.Fields {
			if _, taken := seen[field.Key]; !taken {
				seen[field.Key] = field.Pos.Line
				value.Fields = append(value.Fields, field)
			}
		}
	}
	return value
}

func plainKind(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	switch {
	case intPattern.MatchString(text):
		return Int
	case floatPattern.MatchString(text):
		return Float
	}
	return String
}

// mustParse reads the YAML in a struct tag, which only a programmer can get wrong.
func mustParse(text string) *Value {
	value, err := ParseFlag("", text)
	if err != nil {
		panic(fmt.Sprintf("param: bad tag %q: %v", text, err))
	}
	return value
}
