package report

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/results"
)

// TableFormats lists the formats of WriteTable.
var TableFormats = []string{"markdown", "latex", "csv"}

// WriteTable prints the comparison at every point of the sweep, in one of TableFormats.
// Any columns that are named replace the usual ones.
func WriteTable(w io.Writer, folder, format string, columns ...string) error {
	return compare(folder, columns, func(c *comparison) error {
		out := bufio.NewWriter(w) // which keeps its first error for Flush
		write := map[string]func(*comparison, io.Writer){"markdown": (*comparison).writeMarkdown, "latex": (*comparison).writeLaTeX}[format]
		switch {
		case format == "csv":
			if err := c.writeCSV(out); err != nil {
				return err
			}
		case write == nil:
			return fmt.Errorf("unknown format %q", format)
		default:
			for i, part := range c.judged().parts {
				if i > 0 {
					fmt.Fprintln(out)
				}
				write(part, out)
			}
		}
		return out.Flush()
	})
}

// escaped returns a line's cells with a format's special characters escaped, and
// the best policy's name between two marks.
func (s sheet) escaped(l line, escape *strings.Replacer, open, shut string) []string {
	cells := make([]string, len(l.Cells))
	for i, cell := range l.Cells {
		cells[i] = escape.Replace(cell)
	}
	if l.Best {
		cells[s.Names-1] = open + cells[s.Names-1] + shut
	}
	return cells
}

var markdownEscapes = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`,
	"|", `\|`, "~", `\~`, "$", `\$`, "#", `\#`, "<", "&lt;", ">", "&gt;", "&", "&amp;")

func (c *comparison) writeMarkdown(w io.Writer) {
	s := c.pointSheet(c.points, true)
	write := func(cells []string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }
	write(s.escaped(line{Cells: s.Header}, markdownEscapes, "", ""))
	write(slices.Concat(slices.Repeat([]string{":--"}, s.Names), slices.Repeat([]string{"--:"}, len(s.Header)-s.Names)))
	for l := range s.Rows {
		write(s.escaped(l, markdownEscapes, "**", "**"))
	}
	for _, paragraph := range c.footnotes(s) {
		fmt.Fprintf(w, "\n%s\n", markdownEscapes.Replace(paragraph))
	}
}

func (c *comparison) footnotes(s sheet) []string {
	notes := append([]string{joined(c.verdict(), c.tuningFinding())}, c.caveats()...)
	if s.Legend != "" {
		notes = append(notes, s.Legend)
	}
	for _, note := range c.Notes {
		notes = append(notes, "Note: "+plain(note)+".")
	}
	return notes
}

// A row that begins with [ or * would be taken for an argument of the \\ before it.
var latexEscapes = strings.NewReplacer(`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`,
	"_", `\_`, "^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "]", "{]}", "*", "{*}", "±", `$\pm$`, "…", `\ldots{}`)

func (c *comparison) writeLaTeX(w io.Writer) {
	s := c.pointSheet(c.points, true)
	for _, note := range append(c.footnotes(s), `Needs \usepackage{booktabs}.`) {
		fmt.Fprintf(w, "%% %s\n", note)
	}
	fmt.Fprintf(w, "\\begin{tabular}{%s%s}\n\\toprule\n", strings.Repeat("l", s.Names), strings.Repeat("r", len(s.Header)-s.Names))
	fmt.Fprintf(w, "%s \\\\\n\\midrule\n", strings.Join(s.escaped(line{Cells: s.Header}, latexEscapes, "", ""), " & "))
	for l := range s.Rows {
		if l.Opens {
			fmt.Fprintln(w, `\addlinespace`)
		}
		cells := s.escaped(l, latexEscapes, `\textbf{`, "}")
		for i := s.Names; i < len(cells); i++ {
			cells[i] = strings.ReplaceAll(cells[i], "-", "$-$")
		}
		fmt.Fprintf(w, "%s \\\\\n", strings.Join(cells, " & "))
	}
	fmt.Fprint(w, "\\bottomrule\n\\end{tabular}\n")
}

// writeCSV gives every figure its own column and all its digits.
func (c *comparison) writeCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	var header []string
	for _, key := range c.keys {
		header = append(header, results.SafeText(key.Name))
	}
	columns := c.csvColumns()
	err := out.Write(slices.Concat(header, []string{"policy"}, columns))
	for point := 0; point < c.points && err == nil; point++ {
		for p, o := range c.outcomes(point) {
			err = out.Write(c.csvRow(point, p, o, columns))
		}
	}
	out.Flush()
	return out.Error()
}

func (c *comparison) csvRow(point, policy int, o outcome, columns []string) []string {
	var cells []string
	for _, key := range c.keys {
		cell := key.text(c.row(point, policy, 0))
		if !key.numeric() {
			cell = results.SafeText(cell)
		}
		cells = append(cells, cell)
	}
	cells = append(cells, results.SafeText(c.Policies[policy]))
	for _, name := range columns {
		if m := c.metric(name); m >= 0 {
			cells = append(cells, exact(o.means[m]))
		} else if s := statisticNamed(name); s.number != nil {
			cells = append(cells, exact(s.number(o)))
		} else {
			cells = append(cells, s.text(o))
		}
	}
	return cells
}
