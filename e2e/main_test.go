package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/wattflow/wattflow/internal/testenv"
)

// scratch holds what the tests share, and binFolder the programs.
var scratch, binFolder string

// roles are what this binary does in place of testing, when its first argument names one.
var roles = map[string]func(args []string) error{"keep": keepProgram}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	// The tests mostly wait for timers, so one to a core would leave the cores idle.
	err := flag.Set("test.parallel", strconv.Itoa(6+runtime.GOMAXPROCS(0)))
	if err == nil {
		scratch, err = os.MkdirTemp("", "wattflow-e2e-")
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	binFolder = cmp.Or(os.Getenv("WATTFLOW_TEST_BIN"), scratch)
	m.Run()
}

var builds sync.Map

// program builds a main package of the module, the first time that it is asked for.
func program(tb testing.TB, pkg string) string {
	tb.Helper()
	path := filepath.Join(binFolder, filepath.Base(pkg))
	build, _ := builds.LoadOrStore(pkg, sync.OnceValue(func() error {
		if _, err := exec.LookPath(path); err == nil {
			return nil
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		// Unlike `go build`, `go run` caches what it links, which is much of these tests' cost.
		cmd := exec.Command("go", "run", "-exec", "'"+self+"' keep", "./"+pkg, binFolder)
		cmd.Dir = testenv.Root()
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", pkg, err, output)
		}
		return statSources()
	}))
	if err := build.(func() error)(); err != nil {
		tb.Fatal(err)
	}
	return path
}

// keepProgram copies a program to a folder, where other processes may be looking for it.
func keepProgram(args []string) error {
	source, folder := args[0], args[1]
	content, err := os.ReadFile(source)
	if err == nil {
		err = os.MkdirAll(folder, 0o755)
	}
	partial := filepath.Join(folder, strconv.Itoa(os.Getpid()))
	if err == nil {
		err = os.WriteFile(partial, content, 0o755)
	}
	if err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(folder, filepath.Base(source)))
}

// statSources makes Go's test cache see that these tests depend on all the source.
func statSources() error {
	return filepath.WalkDir(testenv.Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			_, err = os.Stat(path)
		}
		return err
	})
}

// needPython returns a Python that has some modules.
func needPython(tb testing.TB, modules ...string) string {
	tb.Helper()
	python := testenv.Program(tb, "python3")
	const find = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
	if len(modules) > 0 && exec.Command(python, append([]string{"-c", find}, modules...)...).Run() != nil {
		testenv.Lacks(tb, "one of Python's "+strings.Join(modules, ", "))
	}
	return python
}

// skipShutdown ends a Python script that has run to its last line. After pandas.read_parquet,
// one of Arrow's threads may still hold a Python buffer, and it aborts an interpreter that
// is shutting down: https://github.com/apache/arrow/issues/34314.
const skipShutdown = "\nimport os, sys; sys.stdout.flush(); os._exit(0)\n"
