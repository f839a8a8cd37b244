// Package cell reads the text of a table's cells as numbers, durations and
// truth values. A format is chosen for a whole column, never for one cell.
package cell

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/text/unicode/norm"
)

// Column is the cells under one header.
type Column struct {
	Header string
	Len    int
	At     func(i int) string
	// Place names the file and the line of a cell.
	Place func(i int) string
	// Array is nil unless the file is typed. Then cell i is its item Rows[i], and At only spells that.
	Array arrow.Array
	Rows  []int32
	// Ratio, which may be nil, says how many of one unit make another, or 0.
	Ratio func(one, other string) float64
}

// Errorf returns an error that names a cell's place, column and text, and goes on with the format.
func (c Column) Errorf(i int, format string, args ...any) error {
	return fmt.Errorf("%s: %s in column %s %s", c.Place(i), Quote(c.At(i)), Quote(c.Header), fmt.Sprintf(format, args...))
}

// Find returns the first cell that is not Missing and passes a test, or -1.
func (c Column) Find(test func(text string) bool) int {
	for i := range c.Len {
		if text := c.At(i); !Missing(text) && test(text) {
			return i
		}
	}
	return -1
}

// First returns the first cell that is not Missing, or -1.
func (c Column) First() int { return c.Find(func(string) bool { return true }) }

// Rewritten returns the column with a function applied to each cell. It stays typed if no cell changes.
func (c Column) Rewritten(rewrite func(text string) string) Column {
	at := c.At
	if c.Array != nil && c.Find(func(text string) bool { return rewrite(text) != text }) >= 0 {
		c.Array = nil
	}
	c.At = func(i int) string { return rewrite(at(i)) }
	return c
}

// Quote quotes a user's text for a message, cut short if it is long.
func Quote(text string) string {
	const longest = 80
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return fmt.Sprintf("%q", text)
}

// List quotes names for a message, leaving out the end of a long list.
func List(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// Count writes a number with its noun: "1 row", "2 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

var missingMarks = Set("na n/a n.a. nan -nan nat null nil none missing unknown unavailable - -- --- – — ? . n/e <na> \\n " +
	"#n/a #na #nv #div/0! #value! #num! #ref! #wert!")

// Missing reports whether a cell is empty, or holds a usual mark for "no value".
func Missing(text string) bool {
	return text == "" || !IsDigit(text[0]) && len(text) <= len("unavailable") && missingMarks[strings.ToLower(text)]
}

// IsDigit reports whether b is an ASCII digit.
func IsDigit(b byte) bool { return b-'0' <= 9 }

// Set returns the set of the words in a list.
func Set(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// Words splits a header into lower-case words. Currency signs and "%" are
// words, and subscripts and superscripts become digits.
func Words(header string) []string {
	var spaced strings.Builder
	var before, last rune
	for _, r := range norm.NFKC.String(header) {
		switch {
		case r == '%' || unicode.Is(unicode.Sc, r):
			spaced.WriteString(" " + string(r) + " ")
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			spaced.WriteByte(' ')
		case unicode.IsUpper(r) && unicode.IsLower(last) && unicode.IsLower(before): // camelCase, but not kWh
			spaced.WriteString(" " + string(unicode.ToLower(r)))
		default:
			spaced.WriteRune(unicode.ToLower(r))
		}
		before, last = last, r
	}
	return strings.Fields(spaced.String())
}

// Key returns what is left of a header without case, spacing and punctuation.
func Key(header string) string { return strings.Join(Words(header), "") }

// HasAny reports whether one of the words is in the set.
func HasAny(words []string, set map[string]bool) bool {
	return slices.ContainsFunc(words, func(word string) bool { return set[word] })
}

var (
	yes = Set("true t yes y 1 1.0 on x ja wahr oui vrai si sí verdadero")
	no  = Set("false f no n 0 0.0 off nein falsch non faux falso")
)

// Bools reads a column of truth values, with nil for Missing cells.
func Bools(c Column) ([]*bool, error) {
	values := make([]*bool, c.Len)
	for i := range values {
		if text := strings.ToLower(c.At(i)); yes[text] || no[text] {
			values[i] = new(yes[text])
		} else if !Missing(text) {
			return nil, c.Errorf(i, "is neither true nor false")
		}
	}
	return values, nil
}
