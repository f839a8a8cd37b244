package bundle_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/bundle"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/testenv/toy"
)

var studies = study.Registry{toy.Study}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pack bundles lab/spec.yaml among some files, and then removes them. ROOT in a file stands for their folder.
func pack(t *testing.T, files map[string]string) (path string, original *config.Spec, needs []string) {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(strings.ReplaceAll(content, "ROOT", filepath.ToSlash(root))), 0o700))
	}
	original, err := config.Load(filepath.Join(root, "lab", "spec.yaml"), nil, studies)
	must(t, err)
	portable, needs, err := original.Portable(studies)
	must(t, err)
	path = filepath.Join(t.TempDir(), "shared.zip")
	must(t, bundle.Write(path, portable, ""))
	must(t, os.RemoveAll(root))
	return path, original, needs
}

func specIn(t *testing.T, path string, sets ...string) (*config.Spec, error) {
	packed, err := bundle.Open(path)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { must(t, packed.Close()) })
	return packed.Spec(nil, sets, studies)
}

func contents(t *testing.T, spec *config.Spec) (all []string) {
	for _, files := range spec.Files {
		for _, file := range files {
			data, err := file.Bytes()
			must(t, err)
			all = append(all, string(data))
		}
	}
	slices.Sort(all)
	return all
}

func TestABundleIsTheSameExperimentWithoutItsFolder(t *testing.T) {
	path, original, needs := pack(t, map[string]string{
		"lab/spec.yaml": `study: toy
policies: [high, {name: mine, command: [python3, mine.py], files: [lib, "é t/*.txt"]}]
sweep: {inputs.target.path: [target.txt, Target.txt, ../target.txt, ROOT/far/target.txt]}`,
		"lab/target.txt": "1", "lab/Target.txt": "1", "target.txt": "3", "far/target.txt": "4",
		"lab/mine.py": "5", "lab/lib/deep/part.py": "6", "lab/é t/a:b.txt": "7", "lab/unnamed.txt": "private",
	})
	spec, err := specIn(t, path)
	must(t, err)
	if got, want := runner.NewExperiment(spec).ID, runner.NewExperiment(original).ID; got != want {
		t.Errorf("the bundle is %s, and was %s", got, want)
	}
	if got := strings.Join(contents(t, spec), " "); got != "1 1 3 4 5 6 7" || !slices.Equal(needs, []string{"python3"}) {
		t.Errorf("it holds %q, and needs %q", got, needs)
	}
	again := filepath.Join(t.TempDir(), "new", "again.zip")
	must(t, bundle.Write(again, spec, ""))
	first, _ := os.ReadFile(path)
	if second, err := os.ReadFile(again); err != nil || !bytes.Equal(first, second) {
		t.Errorf("the same experiment gave another file (%v)", err)
	}
}

func TestInstalledProgramsAreNamedOrTakenAlong(t *testing.T) {
	path, _, needs := pack(t, map[string]string{
		"lab/spec.yaml":        "study: toy\npolicies: [{name: script, command: [.venv/bin/python, mine.py]}, {name: built, command: [ROOT/bin/policy, -v]}]",
		"lab/.venv/pyvenv.cfg": "", "lab/.venv/bin/python": "the interpreter", "lab/mine.py": "the script", "bin/policy": "the binary",
	})
	spec, err := specIn(t, path)
	must(t, err)
	if got := contents(t, spec); !slices.Equal(got, []string{"the binary", "the script"}) || !slices.Equal(needs, []string{"python3"}) {
		t.Errorf("it holds %q, and needs %q", got, needs)
	}
	if text := string(spec.Resolved); !strings.Contains(text, "[python3, mine.py]") || !strings.Contains(text, "[./installed/2/policy, -v]") {
		t.Errorf("its spec is:\n%s", text)
	}
}

func TestAReceiverMayGiveFilesAndAnInterpreter(t *testing.T) {
	path, _, _ := pack(t, map[string]string{
		"lab/spec.yaml":  "study: toy\ninputs: {target: target.txt}\npolicies: [{name: mine, command: [python3, mine.py]}]",
		"lab/target.txt": "1", "lab/mine.py": "the author's script",
	})
	folder := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(folder, ".venv", "bin"), 0o700))
	for name, content := range map[string]string{"target.txt": "2", "mine.py": "private", ".venv/pyvenv.cfg": "", ".venv/bin/python": "3"} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o700))
	}
	packed, err := bundle.Open(path)
	must(t, err)
	defer packed.Close()
	spec, err := packed.Spec([]string{folder}, []string{"inputs.target=target.txt", "policies.mine.command.0=.venv/bin/python"}, studies)
	must(t, err)
	if got := contents(t, spec); !slices.Equal(got, []string{"2", "3", "the author's script"}) {
		t.Errorf("it holds %q", got)
	}
	if spec.Files[filepath.Join(folder, ".venv", "bin", "python")] == nil {
		t.Errorf("the interpreter does not run in place, and so lacks its packages:\n%s", spec.Resolved)
	}
}

type entry struct {
	zip.FileHeader
	content string
}

func file(name, content string) entry { return entry{zip.FileHeader{Name: name}, content} }

func listing(label, name string) entry {
	return file("bundle.json", `{"product": "wattflow", "format_version": 1, "files": {"t": [{"name": "t", "label": "`+label+`", "entry": "`+name+`"}]}}`)
}

func zipOf(t *testing.T, entries ...entry) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, e := range entries {
		create := archive.CreateHeader
		if e.UncompressedSize64 > 0 {
			create = archive.CreateRaw
		}
		w, err := create(&e.FileHeader)
		must(t, err)
		_, err = w.Write([]byte(e.content))
		must(t, err)
	}
	must(t, archive.Close())
	path := filepath.Join(t.TempDir(), "made.zip")
	must(t, os.WriteFile(path, data.Bytes(), 0o600))
	return path
}

func TestABadBundleIsRefusedWithItsCause(t *testing.T) {
	private := filepath.Join(t.TempDir(), "private.txt")
	must(t, os.WriteFile(private, []byte("1"), 0o600))
	naming := func(path string) entry {
		return file("spec.yaml", "study: toy\npolicies: [high]\ninputs: {target: '"+path+"'}")
	}
	spec, target, link := naming("t"), file("t", "1"), file("t", private)
	link.SetMode(fs.ModeSymlink | 0o777)
	sized := func(declared uint64, content string) entry {
		return entry{zip.FileHeader{Name: "t", UncompressedSize64: declared, CompressedSize64: uint64(len(content))}, content}
	}
	nine := strings.Repeat(`,{"name": "t", "label": "t", "entry": "t"}`, 9)[1:]
	for cause, entries := range map[string][]entry{
		"it has no bundle.json":                     {spec},
		"upgrade wattflow":                          {file("bundle.json", `{"product": "wattflow", "format_version": 2, "files": 0}`)},
		"bundle.json is damaged":                    {file("bundle.json", "{")},
		`"../t" is a link, or leads outside`:        {spec, listing("t", "../t"), file("../t", "1")},
		`"t" is a link`:                             {spec, listing("t", "t"), link},
		`"../../t" would be put outside its folder`: {spec, listing("../../t", "t"), target},
		"gone: file does not exist":                 {spec, listing("t", "gone")},
		"may have 1 GiB":                            {spec, listing("t", "t"), sized(1<<30+1, "1")},
		"8 GiB, and t goes past that":               {spec, file("bundle.json", `{"product": "wattflow", "files": {"t": [`+nine+`]}}`), sized(1<<30, "1")},
		"reading t: zip: not a valid":               {spec, listing("t", "t"), sized(1, "more than it declares")},
		"is not among the files that came with":     {naming(private), listing("t", "t"), target},
	} {
		if _, err := specIn(t, zipOf(t, entries...)); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "made.zip") {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	typed, err := specIn(t, zipOf(t, spec, listing("t", "t"), file("t", "2")), "inputs.target="+private)
	if must(t, err); !slices.Equal(contents(t, typed), []string{"1"}) {
		t.Errorf("--set gave %q, and not the file on this machine", contents(t, typed))
	}
}

func TestOnlyABundleIsReplaced(t *testing.T) {
	path, _, _ := pack(t, map[string]string{"lab/spec.yaml": "study: toy\npolicies: [high]"})
	must(t, bundle.CheckTarget(path))
	for _, other := range []string{zipOf(t, file("thesis.tex", "")), "notes.txt"} {
		if bundle.CheckTarget(other) == nil {
			t.Errorf("%s may be replaced", other)
		}
	}
	packed, err := bundle.Open(path)
	must(t, err)
	defer packed.Close()
	if err := packed.WriteResults(t.TempDir()); !errors.Is(err, bundle.ErrNoResults) {
		t.Errorf("got %v", err)
	}
}
