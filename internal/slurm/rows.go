package slurm

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// newDelimiter returns a delimiter that no user can have put in a name or a comment.
// Slurm escapes nothing, so with a known one a user could forge another job's row.
func newDelimiter() string { return "~" + rand.Text()[:16] + "~" }

// eachRow visits the rows below a header. Every field ends with the delimiter, and every row with a line end.
// A reply without its header, or cut short within a row, is an error and never an empty list.
func eachRow(program, text, delimiter string, width int, visit func(fields []string) error) error {
	fields := make([]string, width)
	for row := 0; row == 0 || text != ""; row++ {
		whole := true
		for i := 0; i < width && whole; i++ {
			fields[i], text, whole = strings.Cut(text, delimiter)
		}
		if !whole || !strings.HasPrefix(text, "\n") {
			return fmt.Errorf("the reply of %s is empty or cut short, at row %d", program, row+1)
		}
		text = text[1:]
		if row == 0 {
			continue
		}
		if err := visit(fields); err != nil {
			return fmt.Errorf("the reply of %s, row %d: %w", program, row+1, err)
		}
	}
	return nil
}
