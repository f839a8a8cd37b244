package sheet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// node is the text of one JSON value that is known to be valid. Unlike a map, it keeps the keys' order.
type node []byte

func (n node) isObject() bool { return jsontext.Value(n).Kind() == '{' }
func (n node) isArray() bool  { return jsontext.Value(n).Kind() == '[' }
func (n node) isScalar() bool { return !n.isObject() && !n.isArray() }

// text returns a scalar as a cell.
func (n node) text() string {
	switch jsontext.Value(n).Kind() {
	case 'n', '{', '[':
		return ""
	case '"':
		if bytes.IndexByte(n, '\\') < 0 {
			return string(n[1 : len(n)-1])
		}
		n, _ = jsontext.AppendUnquote(nil, n) // it is valid
	}
	return string(n)
}

var (
	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
	lenient  = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
)

// items yields an object's members, or an array's items with empty keys.
func (n node) items() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		decoder := decoders.Get().(*jsontext.Decoder)
		defer decoders.Put(decoder)
		decoder.Reset(bytes.NewBuffer(n), lenient...) // which it reads with no copy
		next := func() node {
			value, _ := decoder.ReadValue()
			return node(value)
		}
		for opening, _ := decoder.ReadToken(); decoder.StackDepth() > 0 && decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; {
			key := ""
			if opening.Kind() == '{' {
				key = next().text()
			}
			if !yield(key, next()) {
				return
			}
		}
	}
}

func (n node) first() (string, node) {
	for key, value := range n.items() {
		return key, value
	}
	return "", nil
}

func (n node) get(name string) node {
	for key, value := range n.items() {
		if key == name {
			return value
		}
	}
	return nil
}

func (n node) texts() (texts []string) {
	for _, item := range n.items() {
		texts = append(texts, item.text())
	}
	return texts
}

// Python writes a missing number as NaN, which JSON lacks. Strings match so that they stay as they are.
var pythonNaN = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|NaN`)

// topValues checks a text, and returns its one value, or each of JSON Lines, with its line.
func topValues(ctx context.Context, data []byte) (values []record, err error) {
	decoder, newline := jsontext.NewDecoder(bytes.NewBuffer(data), lenient...), []byte("\n")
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
			value := bytes.TrimSpace(data[from:end])
			line, from = line+bytes.Count(data[from:end], newline), end
			values = append(values, record{line: line - bytes.Count(value, newline), value: value})
		}
	}
	return nil, errors.Join(ctx.Err(), checkSize(int64(len(values)), 0))
}
