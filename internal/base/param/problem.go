package param

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is one mistake in a document.
type Problem struct {
	Pos     Pos
	Key     string // dotted, from the top of the document
	Message string
}

func (p Problem) String() string {
	parts := []string{p.Pos.String(), p.Key, p.Message}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Problems collects mistakes, so that the user sees them all at once.
type Problems []Problem

// maxProblems keeps a mistake that a long sweep repeats from flooding the terminal.
const maxProblems = 50

// Add records a mistake, unless it is already there.
func (ps *Problems) Add(pos Pos, key, format string, args ...any) {
	problem := Problem{pos, key, fmt.Sprintf(format, args...)}
	if len(*ps) < maxProblems && !slices.Contains(*ps, problem) {
		*ps = append(*ps, problem)
	}
}

// Err returns the problems as an error, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

func (ps Problems) Error() string {
	sorted := slices.Clone(ps)
	slices.SortStableFunc(sorted, func(a, b Problem) int { return cmp.Compare(a.Pos.Line, b.Pos.Line) })
	lines := make([]string, len(sorted))
	for i, problem := range sorted {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

// Validator is a struct with rules that span its fields. To report several
// mistakes, join them with errors.Join; to point at a field, use Errorf.
type Validator interface {
	Validate() error
}

type keyError struct {
	key string
	error
}

func (e keyError) Error() string { return e.key + ": " + e.error.Error() }

// Errorf returns an error about one key, dotted and relative to the struct
// under validation, so that the message can name that key's line.
func Errorf(key, format string, args ...any) error {
	return keyError{key, fmt.Errorf(format, args...)}
}

// Suggest ends a message about an unknown name with the nearest valid one, or
// with all of them when none is near.
func Suggest(name string, valid []string) string {
	if len(valid) == 0 {
		return "none is accepted here"
	}
	distance := func(to string) int {
		d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(to))
		if len(name) >= 3 && (strings.Contains(to, name) || strings.Contains(name, to)) {
			return min(d, 2)
		}
		return d
	}
	nearest := slices.MinFunc(valid, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(nearest) <= max(2, len(name)/3) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "the choices are " + strings.Join(valid, ", ")
}
