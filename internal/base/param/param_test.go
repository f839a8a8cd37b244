package param_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

type node struct {
	Name  string   `param:"name,short" default:"node"`
	Count int      `param:"count,short" default:"1" min:"1"`
	MaxW  *float64 `param:"max_w" above:"0"`
	IdleW float64  `param:"idle_w" default:"0"`
}

func (n node) Validate() error {
	if n.MaxW != nil && *n.MaxW <= n.IdleW {
		return param.Errorf("max_w", "must be above idle_w")
	}
	return nil
}

type sample struct {
	Rate   float64            `param:"rate" default:"0.5" min:"0" max:"1"`
	Count  int                `param:"count"`
	Window time.Duration      `param:"window" default:"8h" min:"0"`
	Cell   string             `param:"cell" default:"lstm" oneof:"lstm|gru"`
	Label  string             `param:"label"`
	On     bool               `param:"on" default:"true"`
	Seeds  []int64            `param:"seeds"`
	Node   node               `param:"node" default:"{idle_w: 5}"`
	Hosts  []node             `param:"hosts,single"`
	Prices map[string]float64 `param:"prices"`
}

func decode(text string) (sample, error) {
	var out sample
	root, err := param.Parse("s.yaml", []byte(text))
	if err != nil {
		return out, err
	}
	var d param.Decoder
	d.Decode("", root, root.Pos, &out)
	return out, d.Problems.Err()
}

func TestValuesMeanWhatWasTyped(t *testing.T) {
	for text, change := range map[string]func(*sample){
		"":                            func(*sample) {},
		"rate: 1e-3":                  func(s *sample) { s.Rate = 0.001 },
		"seeds: [010, 1e3, 1_000]":    func(s *sample) { s.Seeds = []int64{10, 1000, 1000} },
		"window: 1h30m":               func(s *sample) { s.Window = 90 * time.Minute },
		"window: 01:30:00":            func(s *sample) { s.Window = 90 * time.Minute },
		"window: 1.5d":                func(s *sample) { s.Window = 36 * time.Hour },
		"window: 0":                   func(s *sample) { s.Window = 0 },
		"label: no":                   func(s *sample) { s.Label = "no" },
		"label: 1.10":                 func(s *sample) { s.Label = "1.10" },
		"prices: {GPU-A: 1, m1.s: 2}": func(s *sample) { s.Prices = map[string]float64{"GPU-A": 1, "m1.s": 2} },
		"node: big":                   func(s *sample) { s.Node = node{"big", 1, nil, 0} },
		"node: 3":                     func(s *sample) { s.Node = node{"node", 3, nil, 0} },
		"node: {count: 3}":            func(s *sample) { s.Node.Count = 3 },
		"hosts: {count: 2}":           func(s *sample) { s.Hosts = []node{{"node", 2, nil, 0}} },
		"hosts: [&a {count: 2}, {<<: *a, name: b}]":             func(s *sample) { s.Hosts = []node{{"node", 2, nil, 0}, {"b", 2, nil, 0}} },
		"{\n\t\"count\": 2,\n\t\"on\": false\n}":                func(s *sample) { s.Count, s.On = 2, false },
		"\uFEFF---\r\ncount: 2\r\n---\r\n":                      func(s *sample) { s.Count = 2 },
		"\xFF\xFEo\x00n\x00:\x00 \x00f\x00a\x00l\x00s\x00e\x00": func(s *sample) { s.On = false },
		"label: caf\xE9": func(s *sample) { s.Label = "café" },
	} {
		want := sample{Rate: 0.5, Window: 8 * time.Hour, Cell: "lstm", On: true, Node: node{"node", 1, nil, 5}}
		change(&want)
		got, err := decode(text)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v (%v), want %+v", text, got, err, want)
		}
		if again, err := decode(string(param.Encode(got).YAML())); err != nil || !reflect.DeepEqual(again, got) {
			t.Errorf("%q, written out and read back, gave %+v (%v)", text, again, err)
		}
	}
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	bomb := "a: &a [x,x,x,x,x,x,x,x,x,x]\n"
	for c := 'b'; c <= 'k'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+",", 10) + "]\n"
	}
	for text, want := range map[string]string{
		"count: 2.7":                     "s.yaml: line 1: count: expected a whole number, found 2.7",
		"count: '3'":                     `expected a whole number, found "3"; write it in plain digits, without quotes`,
		"```yaml\ncount: 3\n```":         "remove the ``` lines",
		"count: 0x10":                    "expected a whole number",
		"count: 99999999999999999999":    "too large",
		"\nwindow: 6":                    "line 2: window: expected a duration with its unit",
		"window: 1 2h":                   "expected a duration",
		"window: -1h":                    "must be at least 0",
		"rate: .nan":                     "expected a number",
		"rate: 1e999":                    "too large",
		"rate: 2":                        "must be at most 1, found 2",
		"rate:":                          "expected a number, found nothing",
		"on: yes":                        "expected true or false",
		"cell: GRU":                      `did you mean "gru"?`,
		"seeds: [1, null]":               "item 2 of the list is null",
		"Rate: 1":                        `unknown key "Rate"; did you mean "rate"?`,
		"node:\n  count: 1\n  max_w: 2":  "line 3: node.max_w: must be above idle_w",
		"count: 1\ncount: 2":             "line 2: count: the key is given twice; it is also on line 1",
		"count: 1\n---\ncount: 2":        "line 2: a second YAML document",
		"node:\n\tcount: 1":              "line 2: not valid YAML or JSON",
		"rate: 2\ncount: x\nzzzzzz: 1":   "found 2\ns.yaml: line 2: count: expected a whole number, found \"x\"\ns.yaml: line 3: unknown key",
		"label: " + nested(100):          "nested more than 64 deep",
		"label: &a [*a]":                 "nested more than 64 deep",
		bomb:                             "more than 2000000 values",
		strings.Repeat("#", 1<<24) + "x": "larger than the limit",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave the error %v, want %q", text, err, want)
		}
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestSettingAKeyKeepsAShortForm(t *testing.T) {
	root, err := param.Parse("s.yaml", []byte("node: big\nhosts: [a, b]"))
	if err != nil {
		t.Fatal(err)
	}
	changed := root.With([]string{"node", "count"}, param.Whole(4)).With([]string{"hosts", "1", "count"}, param.Whole(2))
	var got sample
	if d := new(param.Decoder); !d.Decode("", changed, root.Pos, &got) {
		t.Fatal(d.Problems)
	}
	if want := []node{{"a", 1, nil, 0}, {"b", 2, nil, 0}}; got.Node.Name != "big" || got.Node.Count != 4 || !reflect.DeepEqual(got.Hosts, want) {
		t.Errorf("got %+v", got)
	}
	if root.String() != "{node: big, hosts: [a, b]}" {
		t.Errorf("the original changed to %s", root)
	}
}

func TestDiskFindsFilesFoldersAndGlobs(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "odd [1]")
	for _, name := range []string{"d/b.csv", "d/a.csv", "d/.DS_Store", "d/sub/c.csv", "x[1].csv"} {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	disk := &param.Disk{Folders: []string{folder}}
	for pattern, want := range map[string]string{
		"d": "a.csv b.csv sub/c.csv", "d/*.csv": "a.csv b.csv", `d\a.csv`: "a.csv", "x[1].csv": "x[1].csv",
	} {
		files, err := disk.Bind(pattern)
		var labels []string
		for _, file := range files {
			labels = append(labels, file.Label)
		}
		if got := strings.Join(labels, " "); got != want || err != nil {
			t.Errorf("%s gave %q (%v), want %q", pattern, got, err, want)
		}
	}
	if err := os.WriteFile(filepath.Join(folder, "x[1].csv"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := disk.Bound["x[1].csv"][0].Bytes(); err == nil {
		t.Error("a file that changed after it was hashed was read")
	}
}

func FuzzWhatDecodesReadsBackTheSame(f *testing.F) {
	for _, seed := range []string{"label: 'a: b'", "hosts: [a, 2, {max_w: 1e20}]", "prices: {'': 1, ~: 2}", "label: \"\\0\\n \""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := decode(text)
		if err != nil {
			return
		}
		written := param.Encode(first).YAML()
		if second, err := decode(string(written)); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v was written as\n%s\nand read back as %+v (%v)", first, written, second, err)
		}
	})
}
