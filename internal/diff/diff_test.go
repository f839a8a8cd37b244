package diff_test

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/diff"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// The energy is scale × (load + 10 × seed), so that every change can be worked out by hand.
type params struct {
	Scale  float64 `param:"scale" default:"1" doc:"factor on the energy"`
	Load   float64 `param:"load" default:"100" doc:"energy added"`
	Fail   int64   `param:"fail" default:"0" doc:"the seed that fails"`
	Fixed  bool    `param:"fixed" default:"false" doc:"whether the seed drives only the policy"`
	Unread int     `param:"unread" default:"0" doc:"changes nothing"`
	Unit   string  `param:"unit" default:"J" doc:"of the energy"`
}

type metrics struct {
	Energy float64 `col:"energy_j" doc:"energy" better:"lower"`
	Tasks  int     `col:"tasks" doc:"never changes"`
}

type evaluateArgs struct {
	Params params
	Seed   int64
	Search study.Ref[int64]
}

var (
	search   = study.NewStage(study.Schedule, "line.schedule", 1, func(_ *study.Env, seed int64) (int64, error) { return seed, nil })
	evaluate = study.NewStage(study.Evaluate, "line.evaluate", 1, func(env *study.Env, a evaluateArgs) (study.Verdict, error) {
		seed := a.Search.Get(env)
		if seed == a.Params.Fail {
			return study.Verdict{}, study.Infeasible("it cheated")
		}
		return study.Score(metrics{a.Params.Scale * (a.Params.Load + 10*float64(seed)), 7}), nil
	})
	line = study.Define(study.Definition[struct{}, params, metrics]{
		Name: "line", Policies: []study.PolicyInfo{{Name: "plain"}}, Headline: []string{"energy_j"},
		Graph: func(t study.Trial[struct{}, params]) (study.Ref[study.Verdict], error) {
			args := evaluateArgs{Params: *t.Params, Search: search.Of(t.Seed)}
			if !t.Params.Fixed {
				args.Seed = t.Seed
			}
			args.Params.Unread = 0
			return evaluate.Of(args).JudgedBy(func() study.Terms {
				return study.Terms{Objective: []string{"energy_j"}, Units: map[string]string{"energy_j": t.Params.Unit}}
			}), nil
		},
	})
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderOf(t *testing.T, text string) string {
	t.Helper()
	s, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	r := &runner.Runner{Store: s, Studies: study.Registry{line}, Log: slog.New(slog.DiscardHandler)}
	path := filepath.Join(t.TempDir(), "line.yaml")
	must(t, os.WriteFile(path, []byte("study: line\n"+text), 0o600))
	spec, err := config.Load(path, nil, r.Studies)
	must(t, err)
	experiment := runner.NewExperiment(spec)
	must(t, experiment.Submit(t.Context(), s, spec.Files))
	result, err := r.Publish(t.Context(), runner.Run{Experiment: experiment.ID, ID: experiment.ID}, runner.Attempt{})
	must(t, err)
	folder := t.TempDir()
	must(t, result.Download(t.Context(), s, folder))
	return folder
}

func compared(t *testing.T, a, b string) (*diff.Comparison, string) {
	t.Helper()
	c, err := diff.Folders(folderOf(t, a), folderOf(t, b))
	must(t, err)
	var text strings.Builder
	must(t, report.WriteChanges(&text, c))
	return c, text.String()
}

// energies writes each change in energy as "point policy pairs a b".
func energies(c *diff.Comparison) (rows []string) {
	for _, change := range c.Changes {
		if change.Metric == "energy_j" {
			rows = append(rows, fmt.Sprintf("%v %s %d %.6g %.6g", change.Point, change.Policy, change.Pairs, change.A, change.B))
		}
	}
	return rows
}

func TestAChangeIsPairedBySeed(t *testing.T) {
	c, text := compared(t,
		"seeds: 3\npolicies: [plain, {name: mine, use: plain, params: {scale: 1}}]",
		"seeds: 4\nbaseline: plain\npolicies: [{name: new, use: plain}, plain, {name: mine, use: plain, params: {scale: 0.5}}]")
	want := []diff.Difference{{"policies", "plain, mine", "new, plain, mine"}, {"policies.mine.params.scale", "1", "0.5"}, {"policies.new.use", "", "plain"}}
	if len(c.Spec) != 4 || !slices.Equal(c.Spec[:3], want) || c.Spec[3].Key != "seeds" {
		t.Errorf("the specs differ in %v", c.Spec)
	}
	// The changes are -55, -60 and -65, and Student's t for two degrees of freedom is 4.3027.
	mine := c.Changes[1]
	if halfWidth := (*mine.High - *mine.Low) / 2; mine.Policy != "mine" || mine.Diff != -60 || math.Abs(halfWidth-4.3027*5/math.Sqrt(3)) > 1e-3 {
		t.Errorf("got %+v, with a half-width of %v", mine, halfWidth)
	}
	for _, words := range []string{"energy_j mine 120 60 -60.00 12.42 -50.0% 3 better", "No metric changed for plain.", "The inputs and builds are the same.", "6 of B's trials have no partner"} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), words) {
			t.Errorf("%q is not in:\n%s", words, text)
		}
	}
}

func TestTrialsMeetTheirPartners(t *testing.T) {
	withPolicies := func(spec string) string {
		if strings.HasPrefix(spec, "policies:") {
			return spec
		}
		return "policies: [plain]\n" + spec
	}
	for name, test := range map[string]struct {
		a, b, note string
		want       []string
	}{
		"the same": {a: "seeds: 2", b: "seeds: 2", want: []string{"map[] plain 2 115 115"}},
		"sweeps that overlap": {
			a: "sweep: {params.load: [0, 100]}", b: "params: {scale: 2}\nsweep: {params.load: [100, 200]}",
			want: []string{"map[params.load:100] plain 1 110 220"}, note: "1 of A's trials have no partner",
		},
		"only A sweeps": {a: "sweep: {params.scale: [2, 3]}", want: []string{"map[params.scale:2] plain 1 220 110", "map[params.scale:3] plain 1 330 110"}},
		"only B sweeps": {b: "sweep: {params.scale: [2, 3]}", want: []string{"map[params.scale:2] plain 1 110 220", "map[params.scale:3] plain 1 110 330"}},
		"each sweeps":   {a: "sweep: {params.scale: [2, 3]}", b: "sweep: {params.load: [2, 3]}", note: "each sweeps a key"},
		"policies' keys": {
			a: "policies: [plain, {name: mine, use: plain}]\nsweep: {policies.mine.params.scale: [2, 3]}",
			b: "policies: [plain, {name: mine, use: plain}]\nsweep: {policies.plain.params.load: [0, 10]}",
			want: []string{
				"map[policies.mine.params.scale: policies.plain.params.load:0] plain 1 110 10", "map[policies.mine.params.scale:2 policies.plain.params.load:] mine 1 220 110",
				"map[policies.mine.params.scale:3 policies.plain.params.load:] mine 1 330 110", "map[policies.mine.params.scale: policies.plain.params.load:10] plain 1 110 20",
			},
		},
		"another policy's values": {
			a:    "policies: [plain, {name: mine, use: plain}]\nsweep: {policies.mine.params.scale: [2, 3]}",
			b:    "policies: [plain, {name: mine, use: plain}]\nparams: {load: 0}\nsweep: {policies.mine.params.scale: [4, 5]}",
			want: []string{"map[policies.mine.params.scale:] plain 1 110 10"}, note: "2 of A's trials have no partner",
		},
		"one repeats": {a: "repeat: {params.load: [2, 3]}", note: "only one of them repeats over params.load"},
		"a failure":   {a: "seeds: 3", b: "seeds: 3\nparams: {fail: 3}", want: []string{"map[] plain 2 115 115"}, note: "in 1 of the pairs only B's trial failed"},
		"one instance": {
			a: "seeds: 3\nparams: {fixed: true}", b: "seeds: 3\nparams: {fixed: true, scale: 2}",
			want: []string{"map[] plain 1 120 240"}, note: "count once",
		},
		"an instance for each repeat point": {
			a: "seeds: 3\nparams: {fixed: true}\nrepeat: {params.load: [0, 100]}", b: "seeds: 3\nparams: {fixed: true, scale: 2}\nrepeat: {params.load: [100, 0]}",
			want: []string{"map[] plain 2 70 140"}, note: "count once",
		},
		"a repeat that changes no instance": {
			a: "repeat: {params.unread: [1, 2, 3]}", b: "params: {scale: 2}\nrepeat: {params.unread: [1, 2, 3]}",
			want: []string{"map[] plain 1 110 220"}, note: "repeated keys are not",
		},
		"an instance for each seed": {
			a: "seeds: 2\nrepeat: {params.unread: [1, 2, 3]}", b: "seeds: 2\nparams: {scale: 2}\nrepeat: {params.unread: [1, 2, 3]}",
			want: []string{"map[] plain 2 115 230"}, note: "repeated keys are not",
		},
		"another unit":             {b: "params: {unit: kWh, scale: 2}", note: "it is in J in A and in kWh in B"},
		"an instance for each run": {a: "seeds: 3\nrepeat: {params.load: [0, 100]}", b: "seeds: 3\nrepeat: {params.load: [0, 100]}", want: []string{"map[] plain 6 70 70"}},
	} {
		t.Run(name, func(t *testing.T) {
			c, text := compared(t, withPolicies(test.a), withPolicies(test.b))
			if got := energies(c); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if notes := strings.Join(c.Notes, "\n"); !strings.Contains(notes, test.note) || test.note == "" && notes != "" {
				t.Errorf("the notes are %q, want %q", notes, test.note)
			}
			if same := strings.Contains(text, "tables are the same"); same != (test.a == test.b) {
				t.Errorf("it says:\n%s", text)
			}
			for _, change := range c.Changes {
				if (change.Low == nil) != (change.Pairs == 1) {
					t.Errorf("%+v: an interval needs two pairs", change)
				}
			}
		})
	}
}

func TestAColumnOfOneSideIsNamed(t *testing.T) {
	a, b := folderOf(t, "policies: [plain]"), folderOf(t, "policies: [plain]\nrepeat: {params.load: [1, 2]}")
	manifest, err := results.ReadManifest(a)
	must(t, err)
	trials := &manifest.Tables[0]
	manifest.Metrics, trials.Columns = manifest.Metrics[:1], trials.Columns[:len(trials.Columns)-1]
	must(t, manifest.Write(a))
	c, err := diff.Folders(a, b)
	if must(t, err); c.Notes[0] != "only B's trials have tasks" {
		t.Errorf("the notes are %q", c.Notes)
	}
}
