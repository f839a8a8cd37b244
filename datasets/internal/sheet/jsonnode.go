package sheet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// node is one JSON value that is known to be valid. Unlike a map, it keeps the keys' order.
type node struct{ gjson.Result }

func (n node) isScalar() bool { return n.Type != gjson.JSON }

// text returns a scalar as a cell, and a number as it was written.
func (n node) text() string {
	if n.Type == gjson.Number {
		return n.Raw
	} else if !n.isScalar() {
		return ""
	}
	return n.String()
}

// items yields an object's members, or an array's items with empty keys.
func (n node) items(yield func(string, node) bool) {
	n.ForEach(func(key, value gjson.Result) bool { return !n.isScalar() && yield(key.Str, node{value}) })
}

func (n node) first() (string, node) {
	for key, value := range n.items {
		return key, value
	}
	return "", node{}
}

func (n node) get(name string) node { return node{n.Get(name)} }

func (n node) texts() (texts []string) {
	for _, item := range n.items {
		texts = append(texts, item.text())
	}
	return texts
}

// Python writes a missing number as NaN, which JSON lacks. Strings match so that they stay as they are.
var pythonNaN = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|NaN`)

// topValues checks a text, and returns its one value, or each of JSON Lines, with its line.
func topValues(ctx context.Context, data []byte) (values []record, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	text, newline := string(data), []byte("\n")
	values = make([]record, 0, min(bytes.Count(data, []byte("\n{")), maxRows)+1)
	for line, from := 1, int64(0); ctx.Err() == nil && len(values) <= maxRows; {
		_, err := decoder.ReadToken()
		end := decoder.InputOffset()
		switch fault, faulty := errors.AsType[*jsontext.SyntacticError](err); {
		case faulty && bytes.HasPrefix(data[fault.ByteOffset:], []byte("NaN")):
			return topValues(ctx, pythonNaN.ReplaceAllFunc(data, func(match []byte) []byte {
				return map[bool][]byte{true: match, false: []byte("null")}[match[0] == '"']
			}))
		case faulty:
			return nil, fmt.Errorf("line %d: the JSON is not valid: %w", 1+bytes.Count(data[:fault.ByteOffset], newline), fault.Err)
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, err
		case decoder.StackDepth() > maxDepth:
			return nil, fmt.Errorf("line %d: the JSON nests deeper than the limit of %d levels", 1+bytes.Count(data[:end], newline), maxDepth)
		case decoder.StackDepth() == 0:
			value := strings.TrimSpace(text[from:end])
			line, from = line+bytes.Count(data[from:end], newline), end
			values = append(values, record{line: line - strings.Count(value, "\n"), raw: value})
		}
	}
	return nil, errors.Join(ctx.Err(), checkSize(int64(len(values)), 0))
}
