package sacct

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
)

// A splitter returns the cells of a row, or errShort.
type splitter func(row string) ([]string, error)

var errShort = errors.New("the row has fewer fields than the header; the file may have been cut short")

// freeFields hold whatever a user typed, and sacct does not escape it.
var freeFields = cell.Set("JobName Comment AdminComment SystemComment WorkDir SubmitLine Constraints Extra NodeList")

// splitterOf returns nil for a text that another program has saved again, with quotes or an index.
func splitterOf(header string, text []byte) splitter {
	fields := fieldsOf(header)
	if len(fields) < 2 {
		return nil
	}
	if _, below, _ := bytes.Cut(text, []byte(header+"\n")); bytes.HasPrefix(below, []byte("-")) {
		rule, _, _ := bytes.Cut(below, []byte("\n"))
		if spans := regexp.MustCompile(`-+`).FindAllIndex(rule, -1); len(spans) == len(fields) && bytes.Contains(rule, []byte("- -")) {
			return func(row string) ([]string, error) { return cutColumns(row, fields, spans) }
		}
	}
	header = strings.TrimRight(header, " ")
	delimiter, _, _ := strings.Cut(strings.TrimPrefix(header, fields[0]), fields[1])
	names := strings.Split(header, delimiter)
	quoted := strings.Contains(",;", delimiter) && bytes.Contains(text, []byte(delimiter+`"`))
	if strings.Trim(delimiter, " ") == "" || quoted || strings.Join(fields, delimiter) != strings.TrimSuffix(header, delimiter) {
		return nil
	}
	return delimited{delimiter, names, rowPattern(names, ""), rowPattern(names, "?")}.split
}

// addText adds a header and the rows below it.
func addText(b *sheet.Builder, text, header string, headerLine int, split splitter) error {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	fields := fieldsOf(header)
	b.Reserve(len(lines), len(lines)*len(fields), len(text))
	endsFree := freeFields[fields[len(fields)-1]]
	for i := headerLine - 1; i < len(lines); i++ {
		row, line := lines[i], i+1
		if strings.Trim(row, "- ") == "" {
			continue
		}
		cells, err := split(row)
		// A user's text may hold a few line ends: amid a row, or after its last delimiter.
		for ; i+1 < len(lines) && i < line+100 && lines[i+1] != ""; i++ {
			if !errors.Is(err, errShort) && (!endsFree || startsWithID(lines[i+1])) || isWhole(lines[i+1], split) {
				break
			}
			row += "\n" + lines[i+1]
			cells, err = split(row)
		}
		if errors.Is(err, errShort) && !cell.IsDigit(row[0]) {
			cells, err = []string{row}, nil // a remark, which the layout judges
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		if err := b.AddRow(line, cells...); err != nil {
			return err
		}
	}
	return nil
}

// startsWithID tells a row from a user's line such as "2 of 3".
func startsWithID(line string) bool {
	rest := strings.TrimLeft(line, "0123456789")
	return rest != line && rest != "" && rest[0] != ' '
}

func isWhole(row string, split splitter) bool {
	_, err := split(row)
	return !errors.Is(err, errShort)
}

// cutColumns reads sacct's default form, whose widths the dashes under the header show.
func cutColumns(row string, fields []string, spans [][]int) ([]string, error) {
	cut := func(from, to int) string { return row[min(from, len(row)):min(to, len(row))] }
	// sacct counts bytes. Where it has split a character, the file is no UTF-8, and each byte has become a character.
	if len(row) > spans[len(spans)-1][1]+1 {
		runes := []rune(row)
		cut = func(from, to int) string { return string(runes[min(from, len(runes)):min(to, len(runes))]) }
	}
	cells := make([]string, len(spans))
	for i, span := range spans {
		cells[i] = strings.TrimSpace(cut(span[0], span[1]))
		cutID := idFields[strings.ToLower(fields[i])] && !strings.Contains(cells[i], ".")
		if strings.HasSuffix(cells[i], "+") && (cutID || strings.HasSuffix(fields[i], "TRES")) {
			return nil, fmt.Errorf("sacct has cut %s short, to %s; this prints it whole: %s", fields[i], cell.Quote(cells[i]), Command)
		}
	}
	return cells, nil
}

// delimited reads the output of -P and -p. Where a row has too many
// delimiters, the fields of known form tell which of them are a user's text.
type delimited struct {
	delimiter    string
	names        []string
	greedy, lazy *regexp.Regexp
}

// rowPattern matches a row whose delimiters have been replaced by zero bytes.
func rowPattern(names []string, laziness string) *regexp.Regexp {
	groups := make([]string, len(names))
	for i, name := range names {
		switch {
		case freeFields[name]:
			groups[i] = `(.*` + laziness + `)`
		case strings.HasSuffix(name, "TRES"): // which holds commas
			groups[i] = `((?:[^\x00]+=[^\x00]+(?:\x00[^\x00]+=[^\x00]+)*` + laziness + `)?)`
		case numericFields[name]:
			groups[i] = `((?:\d[^\x00]*|Unknown|None|UNLIMITED|Partition_Limit|INVALID)?)`
		case name == "State":
			groups[i] = `([A-Z_]{4,}(?: by \d+)?)`
		default:
			groups[i] = `([^\x00]*)`
		}
	}
	return regexp.MustCompile(`(?s)^` + strings.Join(groups, `\x00`) + `$`)
}

var numericFields = cell.Set("JobID JobIDRaw Submit Eligible Start End Elapsed ElapsedRaw Suspended Timelimit TimelimitRaw " +
	"NNodes AllocNodes NCPUS AllocCPUS ExitCode ConsumedEnergy ConsumedEnergyRaw")

func (d delimited) split(row string) ([]string, error) {
	cells := strings.Split(row, d.delimiter)
	if len(cells) < len(d.names) {
		return nil, errShort
	} else if len(cells) == len(d.names) {
		return cells, nil
	}
	marked := strings.Join(cells, "\x00")
	one, other := d.greedy.FindStringSubmatch(marked), d.lazy.FindStringSubmatch(marked)
	for i, name := range d.names {
		if one == nil || one[i+1] != other[i+1] && !freeFields[name] {
			return nil, fmt.Errorf("found %d fields under a header of %d, and cannot tell which %s is part of a name or a comment; give sacct another --delimiter",
				len(cells), len(d.names), cell.Quote(d.delimiter))
		}
		cells[i] = strings.ReplaceAll(one[i+1], "\x00", d.delimiter)
	}
	return cells[:len(d.names)], nil
}
