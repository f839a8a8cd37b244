package dags

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/testenv"
)

func read(tb testing.TB, texts ...string) (graphs []Graph, notes string, err error) {
	tb.Helper()
	source := Source{Flops: 1e9}
	for _, text := range texts {
		source.Path.Items = append(source.Path.Items, param.File{
			Name: "in/flow.txt", Label: "flow.txt", Size: int64(len(text)), Bytes: func() ([]byte, error) { return []byte(text), nil },
		})
	}
	graphs, err = source.Load(tb.Context(), 0, func(note string) { notes += note + "\n" })
	return graphs, notes, err
}

func contentOf(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func fixtures(tb testing.TB) []string {
	tb.Helper()
	paths, err := filepath.Glob("testdata/diamond.*")
	if err != nil || len(paths) != 7 {
		tb.Fatalf("fixtures %v: %v", paths, err)
	}
	return paths
}

// describe lists tasks with their work, and edges with their seconds at 1 MB/s.
func describe(g Graph) string {
	var parts []string
	for _, task := range g.Tasks {
		parts = append(parts, fmt.Sprintf("%s=%g", task.ID, task.WorkS))
	}
	for _, e := range g.Edges {
		parts = append(parts, fmt.Sprintf("%s>%s=%g", g.Tasks[e.From].ID, g.Tasks[e.To].ID, e.TransferS+e.Bytes/1e6))
	}
	return strings.Join(parts, " ")
}

func TestEveryFormatGivesTheSameDiamondHoweverItIsSaved(t *testing.T) {
	for _, path := range fixtures(t) {
		text := contentOf(t, path)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for i, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), wide, "\n\n" + strings.TrimSpace(text)} {
			graphs, _, err := read(t, saved)
			if err != nil {
				t.Fatalf("%s, way %d: %v", path, i, err)
			}
			if got, want := describe(graphs[0]), "a=2 b=3.5 c=0 d=1 a>b=1 a>c=3 b>d=2 c>d=0"; got != want {
				t.Errorf("%s, way %d: got %s, want %s", path, i, got, want)
			}
		}
	}
}

func TestDialects(t *testing.T) {
	for _, c := range []struct{ text, want, note string }{
		{"1\n0 0 0\n1 4 1 0\n2 0 1 1\n# CP Length : 4", "0=0 1=4 2=0 0>1=0 1>2=0", "read as seconds"},
		{`digraph G { 1 [size="2000000000", alpha="0.1"] 1 -> 2 [size ="1000000"] 2 [size="5e8"] }`, "1=2 2=0.5 1>2=1", "read as operations"},
		{`/* x */ strict DiGraph { 0 [Weight=4]; 1 [Weight=2]; 0 -> 1 [Weight=7] } // end`, "0=4 1=2 0>1=7", "weight is read"},
		{`digraph { node [time=1]; a -> {b c} -> "d \"é\"" [label=3] }`, `a=1 b=1 c=1 d "é"=1 a>b=3 a>c=3 b>d "é"=3 c>d "é"=3`, "label is read"},
		{`digraph { node [time=1]; a [runtime=5]; b [cost=6]; edge [cost=2]; a -> b [bytes=1000000] }`, "a=5 b=6 a>b=1", ""},
		{`digraph { node [time=1]; a -> b [cost=1]; a -> b [cost=4] }`, "a=1 b=1 a>b=4", "the largest counts"},
		{`{"Tasks": [{"ID": 1, "work_s": "3"}, {"id": 2, "work_s": 1}], "edges": [{"from": 1, "to": 2, "transfer": 2}]}`, "1=3 2=1 1>2=0", `did you mean "transfer_s"`},
		{`{"tasks": [{"id": "a", "work_s": 1}], "edge": []}`, "a=1", `did you mean "edges"`},
		{`{"workflow": {"tasks": [{"name": "n", "id": "1", "runtime": 1}, {"name": "n", "id": "2", "runtime": 2, "parents": ["1"]}]}}`, "1=1 2=2 1>2=0", ""},
	} {
		graphs, notes, err := read(t, c.text)
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if got := describe(graphs[0]); got != c.want || !strings.Contains(notes, c.note) {
			t.Errorf("%s: got %s and notes %q, want %s and %q", c.text, got, notes, c.want, c.note)
		}
	}
}

func TestFaultsNameTheFileAndTheTask(t *testing.T) {
	for _, c := range []struct{ fixture, old, put, want string }{
		{"json", `"from": "c", "to": "d"`, `"from": "d", "to": "a"`, "is on a cycle: "},
		{"json", `"from": "c"`, `"from": "d"`, `task "d" is on a cycle: d -> d`},
		{"json", `"from": "c"`, `"from": "q"`, `task "d": unknown parent "q"`},
		{"json", `"to": "c"`, `"to": "q"`, `task "a": unknown child "q"`},
		{"json", `"id": "c"`, `"id": "b"`, `task "b": the ID is repeated`},
		{"json", `"id": "c", `, ``, "task number 3 has no ID"},
		{"json", `3.5`, `-3.5`, `task "b": the run time is negative: -3.5`},
		{"json", `3.5`, `null`, `task "b": the run time is missing`},
		{"json", `3.5`, `"NaN"`, `task "b": the run time is not a number`},
		{"json", `3.5`, `1e999`, `task "b": the run time is too large`},
		{"json", `3.5`, `3,5`, "line 5: this is not valid JSON"},
		{"json", `"transfer_s": 2`, `"transfer_s": -2`, `task "d", from its parent "b": the transfer time is negative`},
		{"wf10.json", `"runtime": 3.5, `, ``, `task "b": the run time is missing`},
		{"wf10.json", `["b", "c"]`, `["b", "q"]`, `task "d": unknown parent "q"`},
		{"wf10.json", `["b", "c"]`, `"b"`, "parents: expected a list, found a JSON string"},
		{"wf14.json", `"z", "sizeInBytes": 2000000`, `"z"`, `task "d", from its parent "b": the size of file "z" is missing`},
		{"wf14.json", `"output"`, `"out"`, `task "a": the link of file "x" is "out"`},
		{"wf15.json", `{"id": "c", "runtimeInSeconds": 0},`, ``, `task "c": the run time is missing`},
		{"wf15.json", `{"id": "c", "run`, `{"id": "d", "run`, `task "d": the ID is repeated`},
		{"wf15.json", `"y", "sizeInBytes": 2000000`, `"y"`, `task "c", from its parent "a": the size of file "y" is missing`},
		{"dax", `runtime="3.5"`, `runtime="-1"`, `line 8: task "b": the run time is negative`},
		{"dax", ` runtime="3.5"`, ``, `task "b": the run time is missing`},
		{"dax", `<job id="c"`, `<job id="a"`, `line 12: task "a": the ID is repeated`},
		{"dax", `<parent ref="c"/>`, `<parent ref="q"/>`, `task "d": unknown parent "q"`},
		{"dax", `size="2000000"`, `size="-5"`, `task "c", from its parent "a": the size of file "y" is negative`},
		{"dax", `</adag>`, ``, "unexpected EOF"},
		{"stg", "  c 0", "  q 0", `line 9: task "d": unknown parent "q"`},
		{"stg", "d 1 2", "d 1 3", `task "d": 3 parents are announced, but 2 are listed`},
		{"stg", "c 0 1", "c -1 1", `line 5: task "c": the run time is negative`},
		{"stg", "2\na 2", "7\na 2", "7 tasks and two dummy tasks are announced, but 4 rows follow"},
		{"dot", ", work_s=1]", "]", `task "d": the run time is missing`},
		{"dot", "b -> d;", "b -> d -> a;", "is on a cycle"},
		{"dot", "b -> d;", "b [work_s=4];", `task "b": the ID is repeated`},
		{"dot", "b -> d;", "b -- d;", "has no direction"},
		{"dot", "b -> d;", "b -> ;", "not valid DOT"},
	} {
		_, _, err := read(t, strings.ReplaceAll(contentOf(t, "testdata/diamond."+c.fixture), c.old, c.put))
		if err == nil || !strings.HasPrefix(err.Error(), "in/flow.txt: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.fixture, c.put, err, c.want)
		}
	}
}

func TestFilesThatHoldNoWorkflow(t *testing.T) {
	for text, want := range map[string]string{
		" \n": "empty", "id,work\na,1": "this is no workflow", "[]": "holds no workflow", "[1]": "expected an object", "{}": "neither",
		`{"tasks": []}`: "no tasks", `{"workflow": {}}`: "no tasks", "<html/>": "no <adag>", "graph { a -- b }": "undirected", "digraph {}": "no tasks",
		"2\n0 0 0\n1 4 1 0\n": "but 2 rows follow", "// exported\n{}": "JSON has no comments",
	} {
		if _, _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestWorkflowsGetDistinctNames(t *testing.T) {
	const unnamed, named = `{"tasks": [{"id": "a", "work_s": 1}]}`, `{"name": "flow (2)", "tasks": [{"id": "a", "work_s": 1}]}`
	graphs, _, err := read(t, "["+unnamed+","+named+"]", unnamed)
	var names []string
	for _, g := range graphs {
		names = append(names, g.Name)
	}
	if want := []string{"flow", "flow (2)", "flow (3)"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("got %q (%v), want %q", names, err, want)
	}
}

// criticalPath relaxes every edge until nothing changes.
func criticalPath(g Graph) (work, longest float64) {
	starts := make([]float64, len(g.Tasks))
	for changed := true; changed; {
		changed = false
		for _, e := range g.Edges {
			if end := starts[e.From] + g.Tasks[e.From].WorkS; end > starts[e.To] {
				starts[e.To], changed = end, true
			}
		}
	}
	for i, task := range g.Tasks {
		work, longest = work+task.WorkS, max(longest, starts[i]+task.WorkS)
	}
	return work, longest
}

func TestPublishedWorkflows(t *testing.T) {
	folder := testenv.Data(t, "dags")
	for _, row := range strings.Split(strings.TrimSpace(contentOf(t, filepath.Join(folder, "EXPECTED.tsv"))), "\n")[1:] {
		var name string
		var tasks, edges int
		var wantWork, wantPath float64
		if _, err := fmt.Sscan(row, &name, &tasks, &edges, &wantWork, &wantPath); err != nil {
			t.Fatal(err)
		}
		graphs, _, err := read(t, contentOf(t, filepath.Join(folder, name)))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		work, path := criticalPath(graphs[0])
		if g := graphs[0]; len(g.Tasks) != tasks || len(g.Edges) != edges || math.Abs(work-wantWork) > 1e-3 || math.Abs(path-wantPath) > 1e-3 {
			t.Errorf("got %d %d %g %g, want %s", len(g.Tasks), len(g.Edges), work, path, row)
		}
	}
}

func TestOneRunHasTheSameBytesInOldAndNewWfFormat(t *testing.T) {
	var sizes [2][]float64
	for i, version := range []string{"1.0", "1.5"} {
		graphs, _, err := read(t, contentOf(t, testenv.Data(t, "dags/wfformat/epigenomics-chameleon-hep-1seq-100k-001.v"+version+".json")))
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range graphs[0].Edges {
			sizes[i] = append(sizes[i], e.Bytes)
		}
		slices.Sort(sizes[i])
	}
	if !slices.Equal(sizes[0], sizes[1]) || sizes[0][0] == 0 {
		t.Errorf("sizes %v", sizes)
	}
}

func TestALongChainAndALongCycle(t *testing.T) {
	const n = 100_000
	var text strings.Builder
	for i := 2; i <= n; i++ {
		fmt.Fprintf(&text, "%d 1 1 %d\n", i, i-1)
	}
	if graphs, _, err := read(t, fmt.Sprintf("%d\n1 1 0\n%s", n, &text)); err != nil || len(graphs[0].Edges) != n-1 {
		t.Errorf("the chain: %v", err)
	}
	if _, _, err := read(t, fmt.Sprintf("%d\n1 1 1 %d\n%s", n, n, &text)); err == nil || !strings.Contains(err.Error(), "cycle") || len(err.Error()) > 200 {
		t.Errorf("the cycle: %.300v", err)
	}
}

func TestGenerator(t *testing.T) {
	generate := func(count int, seed int64) []Graph {
		g := param.Defaults[Generator]()
		g.Count, g.Tasks = count, 200
		graphs, err := Source{Generate: &g}.Load(t.Context(), seed, nil)
		if err != nil {
			t.Fatal(err)
		}
		return graphs
	}
	three := generate(3, 1)
	if !reflect.DeepEqual(three[:2], generate(2, 1)) || describe(three[0]) == describe(three[1]) || describe(three[0]) == describe(generate(1, 2)[0]) {
		t.Error("a larger count must add new DAGs to the same ones, and another seed must give others")
	}
	var works, transfers []float64
	for _, task := range three[0].Tasks {
		works = append(works, task.WorkS)
	}
	for _, e := range three[0].Edges {
		transfers = append(transfers, e.TransferS)
	}
	for _, times := range [][]float64{works, transfers} {
		if slices.Sort(times); !slices.Equal(slices.Compact(times), []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) {
			t.Errorf("times %v, want 1 to 10", times)
		}
	}
	checkSound(t, three[0])
	if (Generator{Count: 1000, Tasks: 10_000}).Validate() == nil {
		t.Error("ten million tasks were accepted")
	}
}

func checkSound(t *testing.T, g Graph) {
	t.Helper()
	if len(g.Tasks) == 0 || g.checkAcyclic() != nil {
		t.Fatalf("unsound: %+v", g)
	}
	total, seen := 0.0, map[[2]int32]bool{}
	for _, e := range g.Edges {
		if total += e.TransferS + e.Bytes; e.TransferS < 0 || e.Bytes < 0 || seen[[2]int32{e.From, e.To}] {
			t.Fatalf("edge %+v", e)
		}
		seen[[2]int32{e.From, e.To}] = true
	}
	if work, path := criticalPath(g); path < 0 || math.IsNaN(work+total) || math.IsInf(work+total, 0) {
		t.Fatalf("work %g, path %g, transfers %g", work, path, total)
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range fixtures(f) {
		f.Add(contentOf(f, path))
	}
	f.Fuzz(func(t *testing.T, text string) {
		graphs, _, err := read(t, text)
		if err == nil && len(graphs) == 0 {
			t.Fatal("neither a workflow nor an error")
		}
		for _, g := range graphs {
			checkSound(t, g)
		}
	})
}
