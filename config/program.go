package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

const defaultProgramTimeout = time.Minute

// outsideVirtualEnvironment makes the path of a virtual environment's interpreter
// absolute, so that it runs in place: a copy would not find its packages.
func (s *Spec) outsideVirtualEnvironment(command string) string {
	disk, submitting := s.binder.(*param.Disk)
	if !submitting || !strings.ContainsAny(command, `/\`) {
		return command
	}
	located := disk.Locate(command)
	if _, err := os.Stat(filepath.Join(located, "..", "..", "pyvenv.cfg")); located == "" || err != nil {
		return command
	}
	if disk.Typed[command] {
		disk.Typed[located] = true // so that a bundle's spec may name it
	}
	return located
}

// scriptSuffixes mark an argument that is surely meant as a file.
var scriptSuffixes = []string{".py", ".sh", ".js", ".mjs", ".rb", ".jl", ".R", ".pl", ".lua", ".jar"}

// program gathers the files that a command names, and points the command at
// their copies.
func (s *Spec) program(entry policyEntry) (*study.Program, error) {
	options, err := optionsJSON(entry.Options)
	if err != nil {
		return nil, err
	}
	program := &study.Program{
		Study: s.Study.Name, Command: slices.Clone(entry.Command), Options: options,
		Timeout: cmp.Or(entry.Timeout, defaultProgramTimeout),
	}
	if first := entry.Command[0]; filepath.IsAbs(first) && s.binder.IsFile(first) {
		found, err := s.binder.Bind(first)
		if err != nil {
			return nil, err
		}
		program.RunsOn.Installed = found[0]
	}
	files := slices.Clone(entry.Files.Items)
	for i, word := range entry.Command {
		installed := i == 0 && (filepath.IsAbs(word) || !strings.ContainsAny(word, `/\`))
		script := slices.Contains(scriptSuffixes, filepath.Ext(word)) && !strings.ContainsAny(word, " =\n")
		if installed || !script && !s.binder.IsFile(word) {
			continue
		}
		found, err := s.binder.Bind(word)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
		if program.Command[i] = placeOf(word); i == 0 {
			program.Command[i] = "./" + program.Command[i]
		}
	}
	for _, file := range files {
		if file.Builtin != "" {
			return nil, fmt.Errorf("%s is not a file that a program can be given", file.Name)
		}
		file.Label = placeOf(file.Name)
		program.Files.Items = append(program.Files.Items, file)
	}
	return program, nil
}

func optionsJSON(options *param.Value) (string, error) {
	text, err := json.Marshal(cmp.Or(options, &param.Value{Kind: param.Map}))
	return string(text), err
}

// placeOf returns where a file goes inside a program's folder: at its own
// relative path, less whatever would lead out of the folder.
func placeOf(name string) string {
	return strings.TrimPrefix(path.Clean("/"+strings.NewReplacer(`\`, "/", ":", "").Replace(name)), "/")
}
