// Package docs holds the manual, and the tests that keep it true.
package docs

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

type page struct{ strings.Builder }

func (p *page) table(title string, header ...string) {
	fmt.Fprintf(p, "\n%s\n\n", title)
	p.row(header...)
	p.WriteString(strings.Repeat("|---", len(header)) + "|\n")
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	p.WriteString("|\n")
}

func (p *page) keys(title string, entries []param.Description) {
	p.table(title, "Key", "Type", "Default", "Meaning")
	for _, entry := range entries {
		if entry.Unit != "" {
			entry.Doc += ", in " + entry.Unit
		}
		p.row("`"+entry.Key+"`", entry.Type, entry.Default, entry.Doc)
	}
}

func (p *page) columns(title string, columns []study.Column) {
	p.table(title, "Column", "Type", "Meaning")
	for _, column := range columns {
		if column.Better != "" {
			column.Doc += "; " + column.Better + " is better"
		}
		p.row("`"+column.Name+"`", string(column.Type), column.Doc)
	}
}

func reference() string {
	var p page
	p.WriteString("# Keys and columns\n\nThis page is generated from the definitions that validate specs and write tables.\n\n[Every study](#every-study)")
	for _, name := range studies.All.Names() {
		fmt.Fprintf(&p, " · [%s](#%[1]s)", name)
	}
	p.WriteString("\n\n## Every study\n")
	p.keys("The top of a spec:", config.Reference())
	for _, table := range []study.Schema{results.TrialsSchema(nil, nil), results.SummarySchema(nil), results.TimingsSchema()} {
		p.columns(fmt.Sprintf("`%s`: %s.", table.Name, table.Doc), table.Columns)
	}
	p.WriteString("\n`trials` and `summary` also have a column per swept key, and `trials` has the study's metrics. Each detail table begins with `trial_id`.\n")
	for _, s := range studies.All {
		fmt.Fprintf(&p, "\n## %s\n\n[The study's page](studies/%[1]s.md): %s.\n", s.Name, s.Summary)
		p.keys("Parameters:", param.Describe("params", s.Params))
		p.WriteString("\n<details><summary>Inputs and their options</summary>\n")
		p.keys("[Input files](inputs.md) explains the options.", param.Describe("inputs", s.Inputs))
		p.WriteString("\n</details>\n")
		p.columns("Metrics:", s.Metrics)
		for _, table := range s.Tables {
			p.columns(fmt.Sprintf("`%s`: %s.", table.Name, strings.TrimSuffix(table.Doc, ".")), table.Columns)
		}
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

// pages returns the text of every Markdown file in the repository, by its path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".md" {
			var text []byte
			text, err = os.ReadFile(path)
			texts[path] = string(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(text string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, texts := regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)]*))?\)`), pages(t)
	for path, text := range texts {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(match[1], filepath.Base(path)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which is missing", path, match[1])
			} else if match[2] != "" && !slices.Contains(anchors(texts[target]), match[2]) {
				t.Errorf("%s links to #%s, which is no heading of %s", path, match[2], target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	texts := pages(t)
	for path := range texts {
		page := strings.TrimPrefix(filepath.ToSlash(path), "../")
		if strings.HasPrefix(page, "docs/") && !strings.Contains(texts[filepath.Join("..", "README.md")], "]("+page+")") {
			t.Errorf("README.md does not list %s", page)
		}
	}
}

func TestExamplesAreValid(t *testing.T) {
	paths, err := filepath.Glob("../examples/*.yaml")
	if err != nil || len(paths) < len(studies.All) {
		t.Errorf("there are only the examples %v (%v)", paths, err)
	}
	for _, path := range paths {
		spec, err := config.Load(path, nil, studies.All)
		if err == nil {
			_, err = spec.ReadInputs(t.Context(), new(study.Memo), config.AnyTools)
		}
		if err != nil {
			t.Error(err)
		}
	}
}
