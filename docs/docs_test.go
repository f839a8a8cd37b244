// Package docs holds the manual, and the tests that keep it true.
package docs

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
)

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
