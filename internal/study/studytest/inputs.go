package studytest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/testenv"
)

// File writes a temporary file, and returns its path in quotes, for use in a spec.
func File(tb testing.TB, name, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return strconv.Quote(path)
}

// Shipped returns the text of a spec in the repository's examples folder, such as "dag".
func Shipped(tb testing.TB, name string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", name+".yaml"))
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

// Pick draws one of some choices.
func Pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// ExampleProgram returns, as an item of a spec's policies, the study's Python
// example under the name "copy". It skips the test if there is no Python.
func ExampleProgram(tb testing.TB, s *study.Study) string {
	tb.Helper()
	script := filepath.Join(testenv.Root(), "examples", "policies", s.Name+".py")
	return fmt.Sprintf("{name: copy, command: [%q, %q]}", testenv.Program(tb, "python3"), script)
}

// Parrot returns, as an item of a spec's policies, a program that gives some
// answers in turn, and then the last for ever. It skips the test if there is no Python.
func Parrot(tb testing.TB, answers ...string) string {
	tb.Helper()
	const source = `import sys
answers = ['{"protocol": 1}'] + sys.argv[1:]
for n, _ in enumerate(sys.stdin):
    print(answers[min(n, len(answers) - 1)], flush=True)
`
	command := fmt.Sprintf("%q, %s", testenv.Program(tb, "python3"), File(tb, "parrot.py", source))
	for _, answer := range answers {
		command += fmt.Sprintf(", %q", answer)
	}
	return "{name: parrot, command: [" + command + "]}"
}
