package sheet

import (
	"encoding/json"
	"iter"
	"strings"
)

// node is the text of one JSON value that is known to be valid. Walking the
// text is many times faster than decoding it to maps, and keeps the keys' order.
type node string

func (n node) isObject() bool { return n != "" && n[0] == '{' }
func (n node) isArray() bool  { return n != "" && n[0] == '[' }
func (n node) isScalar() bool { return !n.isObject() && !n.isArray() }

// text returns a scalar as a cell.
func (n node) text() string {
	switch {
	case n == "" || n == "null" || !n.isScalar():
		return ""
	case n[0] != '"':
		return string(n)
	case !strings.Contains(string(n), `\`):
		return string(n[1 : len(n)-1])
	}
	var text string
	_ = json.Unmarshal([]byte(n), &text) // it is valid
	return text
}

// items yields an object's members, or an array's items with empty keys.
func (n node) items() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		if n.isScalar() {
			return
		}
		for rest := string(n[1 : len(n)-1]); ; {
			var key, value node
			if n.isObject() {
				key, rest = nextNode(rest)
			}
			if value, rest = nextNode(rest); value == "" || !yield(key.text(), value) {
				return
			}
		}
	}
}

func (n node) first() (string, node) {
	for key, value := range n.items() {
		return key, value
	}
	return "", ""
}

func (n node) get(name string) node {
	for key, value := range n.items() {
		if key == name {
			return value
		}
	}
	return ""
}

func (n node) texts() []string {
	var texts []string
	for _, item := range n.items() {
		texts = append(texts, item.text())
	}
	return texts
}

func between(b byte) bool { return b <= ' ' || b == ',' || b == ':' }

// nextNode returns the next value of a text, and what follows it.
func nextNode(text string) (node, string) {
	start := 0
	for start < len(text) && between(text[start]) {
		start++
	}
	end, _ := valueEnd(text, start)
	return node(text[start:end]), text[end:]
}

// valueEnd returns where the value at start ends, and how deeply it nests. It
// is safe on text that is not valid.
func valueEnd(text string, start int) (end, deepest int) {
	depth := 0
	for end = start; end < len(text); end++ {
		switch b := text[end]; {
		case b == '"':
			for end++; end < len(text) && text[end] != '"'; end++ {
				if text[end] == '\\' {
					end++
				}
			}
		case b == '{' || b == '[':
			depth++
			deepest = max(deepest, depth)
		case b == '}' || b == ']':
			if depth--; depth <= 0 {
				return end + 1, deepest
			}
		case depth == 0 && between(b):
			return end, deepest
		}
	}
	return len(text), deepest
}
