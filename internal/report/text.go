package report

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	// maxTextRows keeps the closing table on one screen.
	maxTextRows = 40
	// proseWidth is where sentences are wrapped.
	proseWidth = 100
)

// WriteText prints the comparison for a terminal, and then the verdict. A sweep
// too long for a screen is summed up in a row for each policy.
// Any columns that are named replace the usual ones.
func WriteText(w io.Writer, folder string, columns ...string) error {
	return compare(folder, columns, func(c *comparison) error {
		var blocks []string
		for _, part := range c.judged().parts {
			blocks = append(blocks, part.textBlocks()...)
		}
		blocks = append(blocks, c.tuningBlocks()...)
		if caveats := joined(c.caveats()...); caveats != "" {
			blocks = append(blocks, wrapped(caveats))
		}
		_, err := io.WriteString(w, strings.Join(blocks, "\n"))
		return err
	})
}

// textBlocks returns the table, its legend and the verdict.
func (c *comparison) textBlocks() []string {
	s, more := c.pointSheet(c.points, false), ""
	if c.survey.covered > 1 && c.points*len(c.Policies) > maxTextRows {
		s, more = c.overview(), "`starter report DIR --format markdown` lists every point."
	}
	s = c.shortlist(s)
	var table strings.Builder
	if s.writeAligned(&table) {
		s.Legend = joined(c.starLegend(), s.Legend)
	}
	blocks := []string{table.String()}
	if legend := joined(s.Legend, more); legend != "" {
		blocks = append(blocks, wrapped(legend))
	}
	return append(blocks, wrapped(c.verdict()))
}

func (c *comparison) starLegend() string {
	if len(c.policiesWhere(func(_ int, r record) bool { return r.onPrice > 0 })) > 0 {
		return "* " + c.title() + "; the price breaks a tie" + c.tieMargin() + "."
	}
	return "* " + c.title() + "."
}

// writeAligned reports whether it marked any policy as the best.
func (s sheet) writeAligned(text *strings.Builder) (marked bool) {
	lines := slices.AppendSeq([]line{{Cells: s.Header}}, s.Rows)
	widths := make([]int, len(s.Header))
	for _, l := range lines {
		if l.Best {
			l.Cells[s.Names-1], marked = l.Cells[s.Names-1]+" *", true
		}
		for i, cell := range l.Cells {
			widths[i] = max(widths[i], cellsWide(cell))
		}
	}
	for _, l := range lines {
		padded := make([]string, len(l.Cells))
		for i, cell := range l.Cells {
			if padding := strings.Repeat(" ", widths[i]-cellsWide(cell)); i < s.Names {
				padded[i] = cell + padding
			} else {
				padded[i] = padding + cell
			}
		}
		if l.Opens {
			text.WriteString("\n")
		}
		text.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n")
	}
	return marked
}

// cellsWide returns how many of a terminal's cells some text takes.
func cellsWide(text string) int {
	cells := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		case !unicode.Is(unicode.Mn, r):
			cells++
		}
	}
	return cells
}

// unbroken matches a word, or a phrase such as "p < 0.001" or a command in backquotes.
var unbroken = regexp.MustCompile("`starter [^`]*`|\\S+( [<=] \\S+)?")

func wrapped(paragraph string) string {
	var lines []string
	for _, word := range unbroken.FindAllString(paragraph, -1) {
		if last := len(lines) - 1; last >= 0 && cellsWide(lines[last])+1+cellsWide(word) <= proseWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
