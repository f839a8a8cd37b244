package sheet

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

// stencil is the text around the values of a flat record: one piece more than it has values.
type stencil []string

// parseUniform reads in one pass what programs mostly write: flat records that
// differ only in their values, one on each line or all in one list. For any
// other text, it returns nil.
func parseUniform(ctx context.Context, text string) (*Sheet, error) {
	format, noun, separator := "JSON Lines", "line", "\n"
	if text = strings.TrimRight(text, " \n"); strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		format, noun, separator, text = "JSON", "record", ",", strings.TrimSpace(text[1:len(text)-1])
	}
	header, pieces, length := stencilOf(text)
	if pieces == nil || length == len(text) || noun == "line" && strings.Contains(text[:length], "\n") {
		return nil, nil
	}
	b, rows := newBuilder(ctx, noun), strings.Count(text, pieces[0])+1
	b.reserve(rows, rows*len(header), max(len(text)-rows*len(strings.Join(pieces, "")), 0)+length)
	err := b.AddRow(0, header...)
	for number := 1; err == nil; number++ {
		var fits bool
		if text, fits = pieces.read(text, b); !fits {
			return nil, nil
		}
		if err = b.endRow(number); text == "" {
			break
		}
		if text, fits = strings.CutPrefix(text, separator); !fits {
			return nil, nil
		}
		if noun == "record" {
			text = strings.TrimLeft(text, " \t\n")
		}
	}
	s := b.Sheet()
	s.Format, s.Headed = format, true
	return s, err
}

// stencilOf takes apart the record that begins a text, if it is flat and valid.
func stencilOf(text string) (header []string, pieces stencil, length int) {
	const longest = 1 << 20
	length, _ = valueEnd(text[:min(len(text), longest)], 0)
	if !node(text).isObject() || checkJSON([]byte(text[:length]), 1) != nil {
		return nil, nil, 0
	}
	from, seen := 0, map[string]bool{}
	for rest := text[1 : length-1]; ; {
		var key, value node
		if key, rest = nextNode(rest); key == "" {
			break
		}
		if value, rest = nextNode(rest); !value.isScalar() || seen[key.text()] {
			return nil, nil, 0
		}
		end := length - 1 - len(rest)
		header, pieces = append(header, key.text()), append(pieces, text[from:end-len(value)])
		from, seen[key.text()] = end, true
	}
	if header == nil {
		return nil, nil, 0
	}
	return header, append(pieces, text[from:length]), length
}

// read adds the values of the record that begins a text, and returns what follows it.
func (s stencil) read(text string, b *Builder) (rest string, fits bool) {
	for _, piece := range s[:len(s)-1] {
		if text, fits = strings.CutPrefix(text, piece); !fits {
			return "", false
		}
		value := firstScalar(text)
		if value == "" {
			return "", false
		}
		b.Add(value.text())
		text = text[len(value):]
	}
	return strings.CutPrefix(text, s[len(s)-1])
}

// firstScalar returns the valid scalar that begins a text, or "".
func firstScalar(text string) node {
	end := 0
	if strings.HasPrefix(text, `"`) {
		for end = 1; end < len(text) && text[end] >= ' ' && text[end] != '"' && text[end] != '\\'; {
			end++
		}
		if end < len(text) && text[end] == '"' {
			return node(text[:end+1])
		}
		for ; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		return validScalar(text[:min(end+1, len(text))])
	}
	points, others := 0, 0
	for ; end < len(text) && !between(text[end]) && text[end] != '}'; end++ {
		if text[end] == '.' {
			points++
		} else if !cell.IsDigit(text[end]) {
			others++
		}
	}
	if end > 0 && points <= 1 && others == 0 && text[0] != '.' && text[end-1] != '.' && (text[0] != '0' || end == 1 || text[1] == '.') {
		return node(text[:end])
	}
	return validScalar(text[:end])
}

func validScalar(text string) node {
	if text == "null" || text == "NaN" || node(text).isScalar() && json.Valid([]byte(text)) {
		return node(text)
	}
	return ""
}
