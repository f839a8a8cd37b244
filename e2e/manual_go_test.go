//go:build unix

package e2e

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/testenv"
)

// checkGo holds a go command to the source of the packages that it names.
func (r *reader) checkGo(args []string) error {
	if len(args) < 3 {
		return errors.New("this names no package")
	}
	switch verb, rest := args[1], args[2:]; verb {
	case "test":
		return r.checkGoTest(rest)
	case "run":
		if rest[0] == "./starter" {
			return r.checkOurs(append([]string{"starter"}, rest[1:]...))
		}
		code, flags := r.code(rest[0], "*.go"), newFlags()
		declareFlags(flags, code)
		return errors.Join(has(rest[0], code, "\npackage main\n"), parseAll(flags, rest[1:]))
	case "build", "install":
		flags := newFlags()
		folder := flags.String("o", "", "")
		err := flags.Parse(rest)
		for _, pkg := range flags.Args() {
			if err = errors.Join(err, has(pkg, r.code(pkg, "*.go"), "\npackage main\n")); *folder != "" {
				r.write(path.Join(*folder, path.Base(pkg)), "")
			}
		}
		return err
	case "generate":
		return has(rest[0], r.code(rest[0], "*.go"), "\n//go:generate ")
	}
	return fmt.Errorf("no test knows how to check go %s", args[1])
}

func has(pkg, code, wanted string) error {
	if !strings.Contains("\n"+code, wanted) {
		return fmt.Errorf("%s has no %q", pkg, strings.TrimSpace(wanted))
	}
	return nil
}

// code returns the files of the packages that a pattern such as ./internal/... names.
func (r *reader) code(pkg, files string) string {
	pkg, _, _ = strings.Cut(strings.TrimPrefix(pkg, "github.com/wattflow/wattflow/"), "@")
	folder, below := strings.CutSuffix(pkg, "/...")
	var patterns []string
	// A folder that is missing has no files, which the caller reports.
	_ = fs.WalkDir(os.DirFS(testenv.Root()), path.Clean(folder), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if patterns = append(patterns, path.Join(name, files)); !below || name == ".git" {
			return fs.SkipDir
		}
		return nil
	})
	return r.source(patterns...)
}

func newFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

var flagDeclaration = regexp.MustCompile(`\bflag\.(Bool|Int|Uint|Float|Duration|String)\w*\((?:&[\w.]+, )?"([\w-]+)"`)

// declareFlags adds the flags that some Go source declares.
func declareFlags(flags *flag.FlagSet, code string) {
	for _, match := range flagDeclaration.FindAllStringSubmatch(code, -1) {
		switch kind, name := match[1], match[2]; {
		case flags.Lookup(name) != nil:
		case kind == "Bool":
			flags.Bool(name, false, "")
		case kind == "Int" || kind == "Uint":
			flags.Int(name, 0, "")
		default:
			flags.String(name, "", "")
		}
	}
}

func parseAll(flags *flag.FlagSet, args []string) error {
	if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
		return err
	}
	return fmt.Errorf("%v is left over", flags.Args())
}

// testFlags has the flags of go test, which are those of this very binary.
func testFlags() *flag.FlagSet {
	flags := newFlags()
	flags.String("exec", "", "")
	flags.Duration("timeout", 10*time.Minute, "")
	flag.VisitAll(func(own *flag.Flag) {
		name, standard := strings.CutPrefix(own.Name, "test.")
		if _, isSwitch := own.Value.(interface{ IsBoolFlag() bool }); standard && isSwitch {
			flags.Bool(name, false, "")
		} else if standard && flags.Lookup(name) == nil {
			flags.String(name, "", "")
		}
	})
	return flags
}

func (r *reader) checkGoTest(args []string) (err error) {
	isPackage := func(arg string) bool { return strings.HasPrefix(arg, "./") }
	if !slices.ContainsFunc(args, isPackage) {
		return errors.New("this names no package")
	}
	for _, pkg := range args {
		if !isPackage(pkg) {
			continue
		}
		code, flags := r.code(pkg, "*_test.go"), testFlags()
		declareFlags(flags, code)
		err = errors.Join(err, has(pkg, code, "\nfunc Test"), parseAll(flags, slices.DeleteFunc(slices.Clone(args), isPackage)))
		if pattern := flags.Lookup("run").Value.String(); pattern != "^$" {
			err = errors.Join(err, matches(pkg, code, "Test", pattern))
		}
		if pattern := flags.Lookup("bench").Value.String(); pattern != "" {
			err = errors.Join(err, matches(pkg, code, "Benchmark", r.benchmarks(pattern)))
		}
	}
	return err
}

var (
	benchmarkName = regexp.MustCompile(`^([A-Z][a-z]+)+$`)
	benchmarkFlag = regexp.MustCompile(`^-bench (\S+)$`)
)

// benchmarks adds those that the page's prose offers in the place of a command's own.
func (r *reader) benchmarks(pattern string) string {
	var names []string
	for _, span := range spansOf(r.text) {
		if other := benchmarkFlag.FindStringSubmatch(span); other != nil {
			names = append(names, other[1])
		} else if pattern == "NAME" && benchmarkName.MatchString(span) {
			names = append(names, span)
		}
	}
	if pattern != "NAME" || len(names) == 0 {
		names = append(names, pattern)
	}
	return strings.Join(names, "|")
}

// matches wants a function of a kind for each alternative of a pattern.
func matches(pkg, code, kind, pattern string) error {
	functions := regexp.MustCompile(`(?m)^func (`+kind+`\w*)\(`).FindAllStringSubmatch(code, -1)
	for alternative := range strings.SplitSeq(pattern, "|") {
		top, _, _ := strings.Cut(alternative, "/")
		wanted, err := regexp.Compile(top)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(functions, func(function []string) bool { return wanted.MatchString(function[1]) }) {
			return fmt.Errorf("no %s of %s matches %s", kind, pkg, top)
		}
	}
	return nil
}
