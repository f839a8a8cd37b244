package manual

import (
	"path/filepath"
	"regexp"
	"strings"
)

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

// fileName is the last file of the block's kind that its lead names.
func (b block) fileName() string {
	name := "unnamed." + b.language
	for _, span := range codeSpan.FindAllStringSubmatch(b.lead, -1) {
		if filepath.Ext(span[1]) == "."+b.language && !strings.ContainsAny(span[1], " \n") {
			name = span[1]
		}
	}
	return name
}
