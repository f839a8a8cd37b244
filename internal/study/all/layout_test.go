package all

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
)

// homes says in which file a study keeps each thing, if it has that thing. A file's
// helpers, such as prepare_period.go for prepare.go, count as the file.
var homes = map[string]string{
	`^var Study =`:             "study",
	`^func plan\(`:             "study",
	`^type inputs `:            "params",
	`^type params `:            "params",
	`NewStage\(study\.Prepare`: "(prepare|advise)",
	`^type instance `:          "model",
	`^var policies =`:          "policies",
	`^type policy `:            "policies",
	`^type builtin `:           "policies",
	`^func simulate\(`:         "simulate",
	`env\.Ask\(`:               "outside",
	`^func (\(.*\) )?judge\(`:  "referee",
	`^type metrics `:           "output",
	`study\.NewTable`:          "output",
	`^var pictures =`:          "pictures",

	`studytest\.Conform\(`:        "study_test",
	`studytest\.ExampleProgram\(`: "outside_test",
	`^func Benchmark`:             "bench_test",
}

// required lists the files that follow from a study's definition.
func required(s *study.Study) []string {
	files := []string{"study.go", "params.go", "prepare.go", "policies.go", "output.go", "example.yaml", "study_test.go", "helpers_test.go", "testdata/golden.txt"}
	if slices.ContainsFunc(s.Metrics, func(c study.Column) bool { return c.Bound != "" }) {
		files = append(files, "model.go", "referee.go", "bound.go", "policies_test.go", "referee_test.go", "bound_test.go", "bench_test.go")
	}
	if s.Outside {
		files = append(files, "outside.go", "outside_test.go")
	}
	if len(s.Pictures) > 0 {
		files = append(files, "pictures.go")
	}
	return files
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestStudiesShareOneLayout(t *testing.T) {
	for _, s := range Studies {
		t.Run(s.Name, func(t *testing.T) {
			t.Chdir(filepath.Join("..", s.Name))
			files, _ := filepath.Glob("*.go")
			if tests, _ := filepath.Glob("*_test.go"); len(files)-len(tests) == 1 {
				return // a study of one file has no layout yet
			}
			for _, file := range required(s) {
				if !exists(file) {
					t.Errorf("%s is missing", file)
				}
			}
			for _, file := range files {
				checkFile(t, file)
			}
		})
	}
}

func checkFile(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for thing, home := range homes {
		if !regexp.MustCompile("^"+home+`(_\w+)?\.go$`).MatchString(file) && regexp.MustCompile("(?m)"+thing).Match(text) {
			t.Errorf("%s has %s, which belongs in %s.go", file, thing, home)
		}
	}
	if subject, isTest := strings.CutSuffix(file, "_test.go"); isTest {
		if subject != "helpers" && subject != "bench" && !exists(subject+".go") {
			t.Errorf("%s is named after no file", file)
		}
		return
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range declared(parsed) {
		if name.IsExported() && name.Name != "Study" {
			t.Errorf("%s exports %s, and a study exports only Study", file, name)
		}
	}
}

// declared returns a file's top-level names.
func declared(file *ast.File) (names []*ast.Ident) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if node.Recv == nil {
				names = append(names, node.Name)
			}
		case *ast.TypeSpec:
			names = append(names, node.Name)
		case *ast.ValueSpec:
			names = append(names, node.Names...)
		}
		return false
	})
	return names
}
