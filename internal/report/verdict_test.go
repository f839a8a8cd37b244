package report_test

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/testenv"
)

func variant(name, params string) string {
	return fmt.Sprintf("{name: %s, use: plain, params: {%s}}", name, params)
}

func against(variants ...string) string {
	return "policies: [plain, " + strings.Join(variants, ", ") + "]\n"
}

func TestWinners(t *testing.T) {
	seer := variant("seer", "scale: 0.4, foresee: true")
	for _, c := range []struct {
		name, spec, best string
		want             []string
	}{
		{"hindsight is a reference", against(half, seer), "half", []string{"lowest energy_j of the ranked policies, 55 J", "seer has hindsight, so its 44 J is only a reference", "hindsight: it reads"}},
		{"all have hindsight", pair + "params: {foresee: true}", "half", []string{"Every policy has hindsight here"}},
		{"only hindsight finished", against(variant("seer", "foresee: true, fail: 0")) + "params: {fail: 1}", "", []string{"No policy that could be run gave a result"}},
		{"a sweep gives all hindsight", against(half, seer) + "sweep: {params.foresee: [false, true]}", "half", []string{"at both points", "At 1 of the 2 points, every policy has hindsight"}},
		{
			"a sweep gives some hindsight", "policies: [{name: plain, params: {foresee: false}}, " + half + "]\nsweep: {params.foresee: [false, true]}",
			"half", []string{"* lowest energy_j of the ranked policies.", "half has the lowest energy_j of the ranked policies, 55 J", "This leaves out 1 point"},
		},
		{"the price breaks a tie", against(variant("dear", "load: -50, toll: 9"), variant("cheap", "load: -49.99")), "cheap", []string{"cheap wins on price, being level with dear", "and 10 s for dear"}},
		{"a clear lead is no tie", against(variant("dear", "load: -50, toll: 7199"), variant("cheap", "load: -49")), "dear", []string{"delay_s is 7,200 s (2.0 h), against 1 s for plain"}},
		{"the late are not ranked", against(half, variant("tardy", "scale: 0.1, late: 3")), "half", []string{"tardy is not ranked, since it leaves more work late"}},
		{"a late baseline", "seeds: 3\npolicies: [" + variant("tardy", "scale: 0.5, late: 3") + ", plain]", "plain", []string{"100.0% above tardy's 60 J (worse on 3 of 3 seeds"}},
		{"all are late", against(half, variant("tardy", "scale: 0.1, late: 4")) + "params: {late: 3}", "half", []string{"tardy is not ranked", "half leaves work late or undone: its late_tasks is 3, against 3 for plain."}},
		{
			"infeasible on some seeds", "seeds: 3\n" + against(half, variant("cheat", "scale: 0.1, cheat: 2")), "half",
			[]string{"incomplete", "cheat is not ranked, since more of its trials were infeasible"},
		},
		{
			"a price is not set beside one of other seeds", "seeds: 3\npolicies: [{name: plain, params: {cheat: 3}}, " + half + "]", "half",
			[]string{"plain on the trials that both finished", "half's price in delay_s is 2 s."},
		},
		{"nothing to compete with", against(seer), "plain", []string{"plain is the only policy that is ranked, and reaches energy_j 110 J"}},
		{"a failed baseline", against(variant("other", "fail: 0")) + "params: {fail: 1}", "other", []string{"1 of 2 trials failed or were infeasible."}},
		{
			// The points' own changes are -99.1% and -0.1%.
			"a baseline near zero", "policies: [{name: plain, params: {noise: 11}}, " + variant("less", "noise: 10") + "]\nsweep: {params.load: [-109.99, 890]}",
			"less", []string{"mean over the points is 500.0 J: 0.20% below plain's 501.0 J"},
		},
		{"a bound of nearly zero", pair + "params: {bound: -8e-9}", "half", []string{"55 J from the bound, which is 0 J"}},
		{"a bound that is noise beside the figure", pair + "params: {bound: 3e-6}", "half", []string{"55 J from the bound, which is 0 J"}},
		{"a share that crosses zero", against(variant("less", "load: -120")), "less", []string{"120 J below plain's 110 J", "with no %, it is the difference itself"}},
		{"assumptions", pair, "half", []string{"Percentages are of all the energy.", "Assumed, since the spec does not give them: noise = 10 J."}},
		{
			"repeats", pair + "repeat: {params.load: [0, 5, 30]}", "half",
			[]string{"Means over 3 instances (3 settings of params.load).", "better on 3 of 3 instances, p ="},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			folder := run(t, c.spec)
			expect(t, closing(t, folder), c.want...)
			page(t, folder)
			if got := best(t, folder); got != c.best {
				t.Errorf("the best is %q, want %q", got, c.best)
			}
		})
	}
}

func best(t *testing.T, folder string) string {
	conclusion, err := report.Conclude(folder)
	if check(t, err); conclusion.Best == nil {
		return ""
	}
	return *conclusion.Best
}

func lacks(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in\n%.3000s", phrase, text)
		}
	}
}

func TestAStatedFigureIsNotAssumed(t *testing.T) {
	for _, spec := range []string{pair + "params: {noise: 10}", pair + "sweep: {params.noise: [10, 20]}", "policies: [{name: plain, params: {noise: 10}}]"} {
		lacks(t, closing(t, run(t, spec)), "Assumed")
	}
}

func TestOneInstanceGivesNoClaim(t *testing.T) {
	folder := run(t, "study: rightsize\npolicies: [static, best-probe]\nseeds: 5")
	for _, text := range []string{closing(t, folder), table(t, folder, "markdown")} {
		expect(t, text, "5 seeds on one instance", "claimed: the instance never varied", "seeds change at most the probes and their noise")
		lacks(t, text, "better", "p <", "p =", "W/T/L")
	}
}

func TestEachObjectiveOfASweepHasItsVerdict(t *testing.T) {
	folder := run(t, "study: grid\ninputs: {resources: 'builtin:paper-grid', jobs: {generate: {count: 30}}}\npolicies: [max-min, min-min]\n"+
		"sweep: {params.objective: [makespan, mean_completion]}")
	for _, text := range []string{closing(t, folder), page(t, folder), table(t, folder, "latex")} {
		expect(t, text, "Where the objective is makespan_s, max-min has the lowest", "Where the objective is mean_completion_s, min-min has the lowest")
	}
	if got := table(t, folder, "csv", "best"); got != "objective,policy,best\nmakespan,max-min,true\nmakespan,min-min,false\nmean_completion,max-min,false\nmean_completion,min-min,true\n" {
		t.Errorf("the CSV table is\n%s", got)
	}
	if got := best(t, folder); got != "" {
		t.Errorf("%s is called best at both", got)
	}
}

func TestHindsightIsRecorded(t *testing.T) {
	forecastFile := func(header, origin string) string {
		text := header
		for hour := range 24 {
			text += fmt.Sprintf("%s2025-06-01T%02d:00:00-05:00,100\n", origin, hour)
		}
		path := filepath.Join(t.TempDir(), "forecast.csv")
		check(t, os.WriteFile(path, []byte(text), 0o600))
		return "{model: file, file: " + strconv.Quote(path) + "}"
	}
	solar := "study: solar\ninputs: {solar: 'builtin:greensboro', tasks: {generate: {profile: ml, per_day: 9}}}\npolicies: [lazy, predictive]\nparams: {start: 2025-06-01, days: 1, forecast: %s}"
	placement := "study: placement\ninputs: {load: {generate: {vms: 2, days: 1}}}\npolicies: [first-fit]\nsweep: {params.predictor: [last, oracle]}"
	for spec, want := range map[string]string{
		fmt.Sprintf(solar, "{model: oracle}"):                                                "false true",
		fmt.Sprintf(solar, "{model: empirical}"):                                             "false false",
		fmt.Sprintf(solar, forecastFile("timestamp,mean\n", "")):                             "false true",
		fmt.Sprintf(solar, forecastFile("origin,timestamp,mean\n", "2025-05-31T00:00:00Z,")): "false false",
		placement: "false true",
	} {
		folder := run(t, spec)
		manifest, err := results.ReadManifest(folder)
		check(t, err)
		var got []string
		trials, _ := manifest.Table("trials")
		check(t, results.ReadRows(folder, trials, func(row results.Row) error {
			got = append(got, row.Text("hindsight")+row.Text("error"))
			return nil
		}))
		if strings.Join(got, " ") != want {
			t.Errorf("hindsight is %q, want %q, for\n%s", got, want, spec)
		}
	}
}

func TestZerosAreNotShown(t *testing.T) {
	folder := run(t, "study: grid\ninputs: {etc: {generate: {jobs: 8, resources: 2}}}\npolicies: [round-robin, min-min]")
	lacks(t, closing(t, folder), "unserved")
	expect(t, table(t, folder, "csv"), ",unserved,")
	if drawn := pictures(t, page(t, run(t, pair+"params: {load: -110}"))); drawn["Lines"]+drawn["Bars"]+drawn["Savings"] != "" {
		t.Error("a picture of zeros is drawn")
	}
}

func TestASiteShowsOnlyWhatItHas(t *testing.T) {
	testenv.Program(t, "highs", "cbc")
	site := "study: carbon\ninputs: {carbon: 'builtin:synthetic-carbon', tasks: {generate: {per_day: 9, work_s: 7200, slack: 9h}}}\n" +
		"params: {start: 2025-02-27, days: 2, site: {max_w: 400}, forecast: {model: empirical}}\n"
	folder := run(t, site+"policies: [immediate, best-window]")
	expect(t, closing(t, folder), "kg: ", "Percentages are of the CO2 of all the site's imports.", "site.idle_w = 0 W")
	lacks(t, closing(t, folder), "cost", "max_w")
	lacks(t, page(t, folder), "The battery", "Money saved", ">having a battery<")

	mixed := run(t, site+"policies: [immediate, best-window, {name: thrifty, use: best-window, params: {objective: cost}}]")
	expect(t, closing(t, mixed), "best-window has the lowest emissions_kg", "give objective different meanings")
}

func TestTradeOff(t *testing.T) {
	text := page(t, run(t, against(half, variant("dearer", "scale: 0.5, toll: 1"), variant("deep", "scale: 0.25"), variant("seer", "load: -100, foresee: true"),
		variant("tardy", "load: -100, late: 3"))))
	expect(t, text, "With delay_s as the price, it holds plain, half and deep.")
	expect(t, pictures(t, text)["The saving against its price"], ">delay (s)<", ">saving (% of plain", ">reference, with hindsight<")
	lacks(t, page(t, run(t, against(variant("free", "load: -1")))), "Pareto")
}

func TestACaveatOfEveryPointStandsOnce(t *testing.T) {
	folder := run(t, pair)
	manifest, err := results.ReadManifest(folder)
	check(t, err)
	manifest.Assumptions = []string{"caveat: 4 tasks waited for 8h", "caveat: the log is short", "caveat: 17 tasks waited for 1h30m"}
	check(t, manifest.Write(folder))
	expect(t, closing(t, folder), "Caveat, with the figures of one point among several: 4 tasks waited for 8h. Caveat: the log is short.")
	lacks(t, closing(t, folder), "17 tasks")
}

func TestChosenColumns(t *testing.T) {
	folder := run(t, pair+"seeds: 3\nsweep: {params.load: [0, 40]}")
	rows, err := csv.NewReader(strings.NewReader(table(t, folder, "csv", "policy", "energy_bound_j", "diff_share", "energy_j"))).ReadAll()
	check(t, err)
	if want := [][]string{{"load", "policy", "energy_bound_j", "diff_share", "energy_j"}, {"0", "plain", "40", "0", "120"}, {"0", "half", "40", "-0.5", "60"}}; !slices.EqualFunc(rows[:3], want, slices.Equal) {
		t.Errorf("the rows are %q", rows)
	}
	expect(t, table(t, folder, "markdown", "delay_s", "ci", "p_holm"), `| load | policy | delay\_s | ±95% | p |`, "| 0 | **half** | 2 | 12 | 0.002 |")
	check(t, report.WritePage(folder, "delay_s"))
	lacks(t, page(t, folder), "<th>vs plain")
	if err := report.WriteTable(io.Discard, folder, "csv", "energy"); err == nil || !strings.Contains(err.Error(), "energy_j") {
		t.Errorf("a wrong name gave %v", err)
	}
}

// The folder was written by the first release, which recorded neither terms nor hindsight.
func TestAReleasedFolderIsReported(t *testing.T) {
	folder := t.TempDir()
	check(t, os.CopyFS(folder, os.DirFS("testdata/format-1")))
	check(t, report.WritePage(folder))
	for _, text := range []string{closing(t, folder), page(t, folder), table(t, folder, "latex")} {
		expect(t, text, "mct has the lowest makespan_s", "do not record hindsight")
	}
	expect(t, table(t, folder, "csv"), "mct,true,3,")
}

func TestOverlappingPeriodsGiveNoClaim(t *testing.T) {
	const spec = `study: solar
inputs: {solar: builtin:greensboro, tasks: {generate: {per_day: 40}}}
policies: [reactive, forward]
params: {days: 5, forecast: {model: empirical}}
repeat: {params.start: {from: 2025-03-01, to: 2025-03-04, step: 1d}}
`
	expect(t, closing(t, run(t, spec)), "no significance is claimed: the periods overlap")
}
