//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wattflow/wattflow/internal/testenv"
)

// checkerOf returns what checks a program's command without running it, or nil.
func checkerOf(name string) func(*reader, []string) error {
	switch name {
	case "starter", "worker", "bin/starter", "bin/worker":
		return (*reader).checkOurs
	case "go":
		return (*reader).checkGo
	case "docker", "docker-compose":
		return (*reader).checkCompose
	case "apt-get", "brew", "conda", "micromamba":
		return (*reader).checkInstall
	case ".ci/run":
		return (*reader).checkCI
	}
	if strings.HasPrefix(name, "scripts/") && name != "scripts/" {
		return (*reader).checkScript
	}
	return nil
}

func (r *reader) check(args []string) error {
	if checker := checkerOf(args[0]); checker != nil {
		return checker(r, args)
	}
	return fmt.Errorf("no test knows how to run or check %s", args[0])
}

// isCommand tells a command from a program's name, and from other code.
func isCommand(text string) bool {
	words := strings.Fields(text)
	for len(words) > 0 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	return len(words) > 0 && checkerOf(words[0]) != nil && (len(words) > 1 || strings.HasPrefix(words[0], "scripts/"))
}

var longFlag = regexp.MustCompile(`^--[a-z][a-z-]*`)

// checkSpan checks a command or a flag that the prose quotes.
func (r *reader) checkSpan(span string) error {
	if isCommand(span) {
		return r.checkQuoted(span)
	}
	// Another test holds this page to the programs' help.
	if flag := longFlag.FindString(span); flag != "" && !strings.Contains(r.source("docs/cli.md"), " "+flag+" ") {
		return errors.New("no command has this flag")
	}
	return nil
}

func (r *reader) checkQuoted(script string) error {
	return r.interpret(r.newShell(r.TempDir(), func(_ context.Context, args []string) error { return r.check(args) }), script)
}

// source returns the repository's files that match some patterns, joined.
func (r *reader) source(patterns ...string) string {
	var text strings.Builder
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		r.must(err)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			r.must(err)
			text.Write(content)
		}
	}
	return text.String()
}

var (
	parsed    sync.Map
	groupHelp = regexp.MustCompile(`(?m)^  (.*) \[command\]$`)
)

// checkOurs has the program parse the command line, which --help keeps it from acting on.
func (r *reader) checkOurs(args []string) error {
	name := filepath.Base(args[0])
	if _, err := os.Stat(r.path(args[0])); name != args[0] && err != nil {
		return fmt.Errorf("the page has not built %s", args[0])
	}
	line := strings.Join(args, " ")
	if _, passed := parsed.Load(line); passed {
		return nil
	}
	help := r.launch(program(r, name), slices.Concat(args[1:], []string{"--help"})...).wait(0).stdout.String()
	if group := groupHelp.FindStringSubmatch(help); group != nil {
		if rest := args[len(strings.Fields(group[1])):]; len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
			return fmt.Errorf("%s has no command %s", group[1], rest[0])
		}
	}
	parsed.Store(line, true)
	return nil
}

func (r *reader) checkCompose(args []string) error {
	if args[0] == "docker" {
		args = args[1:]
	}
	if len(args) < 2 || !strings.HasSuffix(args[0], "compose") {
		return errors.New("of Docker, only the commands of Compose can be checked")
	}
	compose(r.TB, composeKeys, slices.Concat(args[1:], []string{"--help"})...).wait(0).says(`Usage: +docker compose ` + args[1])
	if i := slices.Index(args, "--scale"); i > 0 {
		if service, _, _ := strings.Cut(args[i+1], "="); readCompose(r.site).Services[service].Restart == "" {
			return fmt.Errorf("docker-compose.yml keeps no service %s up", service)
		}
	}
	return nil
}

// checkInstall asks no registry. Each package must be one that CI installs, or that a peer's script imports.
func (r *reader) checkInstall(args []string) error {
	if len(args) < 3 || args[1] != "install" && args[1] != "create" {
		return errors.New("this installs nothing")
	}
	install, _, _ := strings.Cut(r.source(".ci/run"), "step_format")
	known := regexp.MustCompile(`[\w-]+`).FindAllString(install, -1)
	for _, match := range imports.FindAllStringSubmatch(strings.ReplaceAll(r.source("bench/*/*.py"), "    ", ""), -1) {
		known = append(known, strings.Replace(match[1], "torch", "pytorch-cpu", 1))
	}
	for i := 2; i < len(args); i++ {
		if name, _, _ := strings.Cut(args[i], "="); name == "-p" {
			i++
		} else if !slices.Contains(known, name) {
			return fmt.Errorf("nothing here uses %s", name)
		}
	}
	return nil
}

func (r *reader) checkCI(args []string) error {
	for _, step := range args[1:] {
		if !strings.Contains(r.source(args[0]), "\nstep_"+step+"()") {
			return fmt.Errorf("there is no step %s", step)
		}
	}
	return nil
}

// checkScript matches the arguments to a line of usage in the script's opening comment.
func (r *reader) checkScript(args []string) error {
	if info, err := os.Stat(filepath.Join(testenv.Root(), args[0])); err != nil || info.Mode()&0o100 == 0 {
		return fmt.Errorf("%s is missing, or cannot be executed", args[0])
	}
	if len(args) == 1 {
		return nil
	}
	usage := regexp.MustCompile(`(?m)^#   \S*` + regexp.QuoteMeta(filepath.Base(args[0])) + `((?: \S+)+)`)
	for _, line := range usage.FindAllStringSubmatch(r.source(args[0]), -1) {
		pattern := regexp.MustCompile(` \[[A-Z]+\]`).ReplaceAllLiteralString(line[1], `( \w)?`)
		pattern = regexp.MustCompile(`[A-Z]+|\\w`).ReplaceAllLiteralString(pattern, `[^\n]+`)
		if regexp.MustCompile("^" + strings.ReplaceAll(pattern, " ", `\n`) + "$").MatchString("\n" + strings.Join(args[1:], "\n")) {
			return nil
		}
	}
	return fmt.Errorf("the usage of %s has no such arguments", args[0])
}
