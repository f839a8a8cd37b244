//go:build unix

package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/wattflow/wattflow/internal/testenv"
)

// manualPages returns the README, the pages under docs and the notebooks, from the repository's root.
func manualPages() ([]string, error) {
	root := os.DirFS(testenv.Root())
	pages, err := fs.Glob(root, "examples/notebooks/*.ipynb")
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(root, "docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, path)
		}
		return err
	})
	return append(pages, "README.md"), err
}

// readMarkdown returns a page, or the prose of a notebook.
func readMarkdown(page string) (string, error) {
	content, err := os.ReadFile(filepath.Join(testenv.Root(), page))
	if err != nil || filepath.Ext(page) != ".ipynb" {
		return string(content), err
	}
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source []string
		}
	}
	err = json.Unmarshal(content, &notebook)
	var text strings.Builder
	for _, cell := range notebook.Cells {
		if cell.Type == "markdown" {
			text.WriteString(strings.Join(cell.Source, "") + "\n")
		}
	}
	return text.String(), err
}

// block is a fenced block, and what the page says since the one before.
type block struct {
	language, text, lead string
	line                 int
}

var (
	fence    = regexp.MustCompile("(?ms)^[ \t]*```(\\S*)[^\n]*\n(.*?)^[ \t]*```[ \t]*$")
	codeSpan = regexp.MustCompile("`([^`]+)`")
)

func blocksOf(page string) (blocks []block) {
	end := 0
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		blocks = append(blocks, block{
			language: page[at[2]:at[3]], text: page[at[4]:at[5]], lead: page[end:at[0]], line: 1 + strings.Count(page[:at[0]], "\n"),
		})
		end = at[1]
	}
	return blocks
}

// spansOf returns what stands between backticks in prose and tables.
func spansOf(page string) (spans []string) {
	for _, match := range codeSpan.FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
		spans = append(spans, strings.NewReplacer("\n", " ", `\|`, "|").Replace(match[1]))
	}
	return spans
}

// fileName is the last file of the block's kind that its lead names.
func (b block) fileName() string {
	name := "unnamed." + b.language
	for _, span := range spansOf(b.lead) {
		if filepath.Ext(span) == "."+b.language && !strings.Contains(span, " ") {
			name = span
		}
	}
	return name
}
