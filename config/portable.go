package config

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

var (
	// absolute matches a path from the root on any system, since the spec may have been submitted on another.
	absolute = regexp.MustCompile(`^([A-Za-z]:)?[/\\]`)
	// interpreter matches programs that do not work without the installation around them.
	interpreter = regexp.MustCompile(`^(python|pypy|node|deno|bun|ruby|perl|lua|luajit|julia|java|Rscript|octave|sh|bash|dash|zsh|env|uv|conda|micromamba)[0-9.]*$`)
)

// Portable returns the spec for another machine, which lacks the programs that commands name by an
// absolute path. An interpreter is then named as it is found on the PATH, and any other program is
// taken along. It also returns the programs that the other machine must have installed.
func (s *Spec) Portable(studies study.Registry) (portable *Spec, needs []string, err error) {
	root, files := s.root, param.Bound{}
	maps.Copy(files, s.Files)
	for i, policy := range s.Policies {
		if !policy.IsProgram() {
			continue
		}
		word := policy.entry.Command[0]
		if absolute.MatchString(word) {
			installed := s.Files[word]
			name := strings.TrimSuffix(path.Base(strings.ReplaceAll(word, `\`, "/")), ".exe")
			if word = name; strings.HasPrefix(name, "python") {
				word = "python3" // a virtual environment's python or python3.11 need not be on another PATH
			}
			if len(installed) == 1 && !interpreter.MatchString(name) {
				word = "./installed/" + strconv.Itoa(i+1) + "/" + installed[0].Label
				files[word] = slices.Clone(installed)
				files[word][0].Name = path.Clean(word)
			}
			root = root.With([]string{"policies", strconv.Itoa(i), "command", "0"}, param.Text(word))
		}
		if !strings.ContainsAny(word, `/\`) && !slices.Contains(needs, word) {
			needs = append(needs, word)
		}
	}
	portable, err = Parse("the resolved spec", root.YAML(), nil, &param.Disk{Packed: files}, studies)
	return portable, needs, err
}
