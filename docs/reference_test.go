package docs

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
)

var update = flag.Bool("update", false, "rewrite reference.md")

// sharedOptions are the sets of options that get a section of their own. Each is read from one key
// that takes it, less the options of the sets above it. Any other repeated rows link to their first place.
var sharedOptions = []struct{ title, intro, study, key string }{
	{"File options", "How a table is read. [Input files](inputs.md) explains these and the next three sets.", "grid", "inputs.jobs"},
	{"Series options", "For an input that is a time series. It also takes the [file options](#file-options) except `columns`.", "carbon", "inputs.base_load"},
	{"Task options", "For an input that is a list of tasks.", "solar", "inputs.tasks"},
	{"Solar generator options", "For synthetic solar power.", "solar", "inputs.solar.generate"},
	{"Forecast options", "[The forecast study's page](studies/forecast.md) explains these.", "solar", "params.forecast"},
}

// fewestLinked is the fewest repeated rows that a link replaces. Fewer are quicker to read in place.
const fewestLinked = 3

// inherited is the default of an option that overrides the option of the same name one level up.
const inherited = "the shared one"

// An item is a key with the keys under it, or a column.
type item struct {
	name     string
	cells    []string // the last is the meaning
	children []item
}

// identity is equal for two items that can share their rows.
func (it item) identity() string { return fmt.Sprint(it) }

var (
	closedRange = regexp.MustCompile(`at least ([^,]+), at most `)
	typeWords   = strings.NewReplacer(" | ", ", ", "whole number", "integer", "true or false", "boolean",
		", at least ", ", ≥", ", above ", ", >", ", at most ", ", ≤", ", below ", ", <",
		" alone, or its ", " or ", "map, or its ", "map, or just its ", " alone", "")
	arrows = map[string]string{"lower": " ↓", "higher": " ↑"}
	// impliedBySeries finds the file options that the section on series options names for every series.
	impliedBySeries = regexp.MustCompile(`(\(#series-options\)[^;]*); \[file options\]\(#file-options\) except .columns.`)
)

// keyItems nests the entries under prefix, which is empty or ends in a dot.
func keyItems(prefix string, entries []param.Description) (items []item) {
	for _, entry := range entries {
		name, under := strings.CutPrefix(entry.Key, prefix)
		if !under || strings.Contains(name, ".") {
			continue
		}
		if entry.Unit != "" {
			entry.Doc += strings.Replace(", in "+entry.Unit, "in per ", "per ", 1)
		}
		kind := typeWords.Replace(closedRange.ReplaceAllString(entry.Type, "$1 to "))
		items = append(items, item{name, []string{kind, entry.Default, entry.Doc}, keyItems(entry.Key+".", entries)})
	}
	return items
}

func columnItems(columns []study.Column) (items []item) {
	for _, column := range columns {
		if column.Type != "float" {
			column.Doc += " (" + string(column.Type) + ")"
		}
		items = append(items, item{name: column.Name, cells: []string{column.Doc + arrows[column.Better]}})
	}
	return items
}

func keysOf(s *study.Study) []param.Description {
	return append(param.Describe("params", s.Params), param.Describe("inputs", s.Inputs)...)
}

// A place is where some items were first described.
type place struct {
	link   string
	names  []string
	shared bool
}

// reference links to the items taken from this place. It names them, or the ones left out if those are fewer.
func (at *place) reference(taken []string, siblings []item) string {
	absent := slices.DeleteFunc(slices.Clone(at.names), func(name string) bool {
		return slices.ContainsFunc(siblings, func(it item) bool { return it.name == name })
	})
	quoted := func(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }
	switch {
	case !at.shared && len(taken) == len(siblings):
		return "all as in " + at.link
	case !at.shared || len(absent) >= len(taken):
		return quoted(taken) + " as in " + at.link
	case len(absent) > 0:
		return at.link + " except " + quoted(absent)
	}
	return at.link
}

type page struct {
	strings.Builder
	anchor string            // of the section being written
	places map[string]*place // by an item's identity
	byName map[string]*place // of the shared options
}

func (p *page) section(title string) {
	p.anchor = anchors("# " + title)[0]
	fmt.Fprintf(p, "\n## %s\n", title)
}

func (p *page) placeOf(it item) *place {
	if slices.Contains(it.cells, inherited) {
		return p.byName[it.name]
	}
	return p.places[it.identity()]
}

// split returns the items that need a row, and references to the rest.
func (p *page) split(items []item) (own []item, references []string) {
	taken := map[*place][]string{}
	for _, it := range items {
		at := p.placeOf(it)
		taken[at] = append(taken[at], it.name)
	}
	for _, it := range items {
		at := p.placeOf(it)
		if at == nil || !at.shared && len(taken[at]) < fewestLinked {
			own = append(own, it)
		} else if it.name == taken[at][0] {
			references = append(references, at.reference(taken[at], items))
		}
	}
	return own, references
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	p.WriteString("|\n")
}

// rows writes the items, and records that they are described at the given place.
func (p *page) rows(prefix string, items []item, at *place) {
	for _, it := range items {
		key, cells := prefix+it.name, slices.Clone(it.cells)
		children, references := p.split(it.children)
		if references != nil {
			cells[len(cells)-1] += "; takes " + impliedBySeries.ReplaceAllString(strings.Join(references, "; "), "$1")
		}
		p.row(append([]string{"`" + key + "`"}, cells...)...)
		p.rows(key+".", children, p.here(key))
		if p.places[it.identity()] == nil {
			p.places[it.identity()] = at
		}
	}
}

func (p *page) here(name string) *place {
	return &place{link: fmt.Sprintf("`%s` of [%s](#%[2]s)", name, p.anchor)}
}

func (p *page) table(caption, prefix string, items []item, at *place, header ...string) {
	own, references := p.split(items)
	// A table with few columns is clearer whole than in part.
	if prefix == "" && own != nil && len(items)-len(own) <= fewestLinked {
		own, references = items, nil
	}
	fmt.Fprintf(p, "\n%s\n", caption)
	if own != nil {
		p.WriteString("\n")
		p.row(header...)
		p.WriteString(strings.Repeat("|---", len(header)) + "|\n")
		p.rows(prefix, own, at)
	}
	if references != nil {
		fmt.Fprintf(p, "\nShared: %s.\n", strings.Join(references, "; "))
	}
}

func (p *page) keys(caption, prefix string, items []item, at *place) {
	p.table(caption, prefix, items, at, "Key", "Type", "Default", "Meaning")
}

func (p *page) columns(caption, name string, columns []study.Column) {
	p.table(caption, "", columnItems(columns), p.here(name), "Column", "Meaning")
}

func (p *page) tables(schemas ...study.Schema) {
	for _, table := range schemas {
		p.columns(fmt.Sprintf("`%s`: %s.", table.Name, strings.TrimSuffix(table.Doc, ".")), table.Name, table.Columns)
	}
}

func (p *page) sharedSections() {
	uses := map[string]int{}
	var count func([]item)
	count = func(items []item) {
		for _, it := range items {
			uses[it.identity()]++
			count(it.children)
		}
	}
	keys := map[string][]param.Description{}
	for _, s := range studies.All {
		keys[s.Name] = keysOf(s)
		count(keyItems("params.", keys[s.Name]))
		count(keyItems("inputs.", keys[s.Name]))
	}
	for _, set := range sharedOptions {
		p.section(set.title)
		items := slices.DeleteFunc(keyItems(set.key+".", keys[set.study]), func(it item) bool { return uses[it.identity()] < 2 })
		at := &place{link: fmt.Sprintf("[%s](#%s)", strings.ToLower(set.title), p.anchor), shared: true}
		own, _ := p.split(items)
		p.keys(set.intro, "", own, at)
		for _, it := range own {
			at.names = append(at.names, it.name)
			p.byName[it.name] = at
		}
	}
}

func reference() string {
	p := page{places: map[string]*place{}, byName: map[string]*place{}}
	p.WriteString("# Keys and columns\n\nThis page is generated from the definitions that validate specs and write tables. " +
		"Shared options and columns are described once, and linked to. A column holds floats unless it names another type. " +
		"↑ means that higher is better, and ↓ lower.\n\n[Every study](#every-study)")
	for _, name := range studies.All.Names() {
		fmt.Fprintf(&p, " · [%s](#%[1]s)", name)
	}
	p.WriteString("\n")
	p.section("Every study")
	p.keys("The top of a spec:", "", keyItems("", config.Reference()), p.here("spec"))
	p.tables(results.TrialsSchema(nil, nil), results.SummarySchema(nil), results.TuningSchema(nil, nil), results.TimingsSchema())
	p.WriteString("\n`trials` and `summary` also have a column per swept key, and `trials` has the study's metrics. Each detail table begins with `trial_id`.\n")
	p.sharedSections()
	for _, s := range studies.All {
		p.section(s.Name)
		fmt.Fprintf(&p, "\n[The study's page](studies/%s.md): %s.\n", s.Name, s.Summary)
		p.keys("Parameters:", "params.", keyItems("params.", keysOf(s)), p.here("params"))
		p.keys("Inputs:", "inputs.", keyItems("inputs.", keysOf(s)), p.here("inputs"))
		p.columns("Metrics:", "trials", s.Metrics)
		p.tables(s.Tables...)
	}
	return p.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	if *update {
		if err := os.WriteFile("reference.md", []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if written, err := os.ReadFile("reference.md"); string(written) != reference() {
		t.Errorf("reference.md is out of date (%v); run this test with -update", err)
	}
}

func TestSharingLosesNoKeyOrColumn(t *testing.T) {
	rows := strings.Split(reference(), "\n")
	check := func(name, doc string) {
		describes := func(row string) bool {
			key, rest, _ := strings.Cut(row, "` | ")
			return strings.HasSuffix(key, name) && strings.Contains(rest, strings.ReplaceAll(doc, "|", `\|`))
		}
		if !slices.ContainsFunc(rows, describes) {
			t.Errorf("no row describes %s as %q", name, doc)
		}
	}
	for _, s := range studies.All {
		for _, entry := range keysOf(s) {
			if entry.Default == inherited {
				entry.Doc = ""
			}
			check(entry.Key[strings.LastIndex(entry.Key, ".")+1:], entry.Doc)
		}
		for _, table := range append([]study.Schema{{Columns: s.Metrics}}, s.Tables...) {
			for _, column := range table.Columns {
				check(column.Name, column.Doc)
			}
		}
	}
}
