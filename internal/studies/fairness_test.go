package studies

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// example returns a study's example with some overrides.
func example(t *testing.T, name string, sets ...string) *config.Spec {
	t.Helper()
	spec, err := config.Parse("spec.yaml", []byte(All.Find(name).Example), sets, &param.Disk{}, All)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

// doubtsAbout returns what is refused of a study's example, or stands beside its verdict.
func doubtsAbout(t *testing.T, name string, sets ...string) string {
	t.Helper()
	notes, err := example(t, name, sets...).ReadInputs(t.Context(), new(study.Memo), config.AnyTools)
	if err != nil {
		return err.Error()
	}
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return !strings.HasPrefix(note, study.CaveatPrefix) }), "\n")
}

func TestTheExamplesCompareLikeWithLike(t *testing.T) {
	for _, s := range All {
		if doubts := doubtsAbout(t, s.Name); doubts != "" {
			t.Errorf("%s: %s", s.Name, doubts)
		}
	}
}

func TestAComparisonThatMisleadsIsNamed(t *testing.T) {
	const otherProblem, overlap = "do not meet the same problem", "periods overlap"
	variant := func(first, use, params string) string {
		return fmt.Sprintf("policies=[%s,{name: mine, use: %s, params: {%s}}];baseline=%[1]s", first, use, params)
	}
	for _, c := range []struct{ study, sets, want string }{
		{"carbon", variant("immediate", "planner", "days: 1"), otherProblem},
		{"carbon", variant("immediate", "planner", "site: {max_w: 900}"), otherProblem},
		{"carbon", "sweep.policies.planner.params.days=[1,2]", otherProblem},
		{"forecast", variant("seasonal-naive", "empirical", "windows: 2"), otherProblem},
		{"carbon", variant("immediate", "planner", "waiting_price: 0.1, quantile: 0.3, headroom: 2, refresh: 6h"), ""},
		{"cluster", variant("backfill", "planner", "max_delay: 3h, waiting_price: 0.1"), ""},
		{"solar", variant("reactive", "forward", "quantile: 0.3, forecast: {model: oracle}"), ""},
		{"carbon", variant("immediate", "planner", "forecast: {model: oracle}") + ";params.forecast={carbon: empirical, solar: empirical}", "the params of mine have no effect"},
		{"carbon", "params.days=28;repeat.params.start=[2025-03-01,2025-03-02]", overlap},
		{"cluster", "params.days=7;repeat.params.start=[2025-03-08,2025-03-01,2025-03-10]", overlap},
		{"solar", "params.days=31;repeat.params.start=[2025-01-01,2025-02-01,2025-03-01]", ""},
		{"carbon", "repeat.params.objective=[carbon,cost]", "cannot be pooled"},
		{"solar", "inputs.weather={generate: {error: 0}}", "from each series' own future"},
	} {
		if got := doubtsAbout(t, c.study, strings.Split("sweep={};"+c.sets, ";")...); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s with %s gives %q, want %q", c.study, c.sets, got, c.want)
		}
	}
}

func TestOverlappingPeriodsAreNotHeldOut(t *testing.T) {
	for days, want := range map[int]string{2: "", 20: "the repeated periods overlap"} {
		sets := []string{
			fmt.Sprint("params.days=", days), "repeat.params.start=[2025-03-01,2025-03-03]", "sweep={}",
			"tune={policy: forward, space: {params.quantile: [0.3, 0.5]}}",
		}
		if spec := example(t, "solar", sets...); spec.Tuning.InSample != want {
			t.Errorf("periods of %d days are in-sample since %q, want %q", days, spec.Tuning.InSample, want)
		}
	}
}
