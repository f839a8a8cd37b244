package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/testenv"
)

// family is a study's specs, and the manual's rules for its verdict.
type family struct {
	spec      string
	policies  []string
	sweeps    []string
	objective string
	price     []string
	missed    string
	tie       float64
	// fixed says that no seed changes the instance.
	fixed bool
}

const oracleOf = "{name: seer, use: %s, params: {forecast: {model: oracle}}}"

var families = map[string]family{
	"forecast": {
		spec: "inputs: {series: 'builtin:greensboro'}\nparams: {batches: 2, hidden: 2, samples: 5, history: 336h}", objective: "wql", fixed: true,
		policies: []string{"empirical", "seasonal-naive", "deepar"}, sweeps: []string{"params.windows: [1, 2, 3]", "params.horizon: [12h, 24h]"},
	},
	"solar": {
		spec:     "inputs: {solar: 'builtin:greensboro', tasks: {generate: {profile: ml, per_day: 60, work_s: 600}}}\nparams: {days: 2, forecast: {model: empirical, history: 336h}}",
		policies: []string{"reactive", "predictive", "forward", "lazy", "adaptive", fmt.Sprintf(oracleOf, "adaptive")},
		sweeps:   []string{"params.forward_window: [0h, 2h, 8h]", "params.quantile: [0.2, 0.8]"}, objective: "solar_utilisation", price: []string{"handovers"}, tie: 0.001,
	},
	"dag": {
		spec: "inputs: {dags: {generate: {count: 2, tasks: 8}}}\nparams: {processors: 1}", policies: []string{"traditional", "heft", "ees", "eadus", "tebus", "meo"},
		sweeps:    []string{"params.slack: [0, 0.5, 9]", "params.power: [server, phone]"},
		objective: "energy_j", price: []string{"late_s", "processors"}, missed: "late_s", tie: 0.001,
	},
	"grid": {
		spec:     "inputs: {resources: 'builtin:paper-grid', jobs: {generate: {count: 12}}}\nparams: {objective: mean_completion, search_steps: 500}",
		policies: []string{"matrix", "round-robin", "mct", "min-min", "max-min", "search"}, sweeps: []string{"inputs.jobs.generate.count: [1, 6, 30]", "params.failures: [false, true]"},
		objective: "mean_completion_s", price: []string{"cost", "makespan_s"}, missed: "unserved", tie: 0.001,
	},
	"placement": {
		spec: "inputs: {load: {generate: {vms: 4, days: 1}}}\nparams: {predictor: last, hosts: {count: 4}}", policies: []string{"first-fit", "lambda-rr", "best-fit", "search"},
		sweeps: []string{"params.energy_price: [0.09, 0.9, 1.35]", "params.alpha: [1, 4]"}, objective: "profit", price: []string{"mean_sla", "migrations"}, tie: 0.001,
	},
	"rightsize": {
		policies: []string{"static", "best-probe", "adaptive"}, sweeps: []string{"params.preset: [case-1, case-2]", "params.probes: [2, 4, 8]"},
		objective: "duration_s", price: []string{"vcpu_s", "memory_gb_s"}, tie: 0.001, fixed: true,
	},
	"carbon": {
		spec: "inputs: {carbon: 'builtin:synthetic-carbon', price: 0.2, tasks: {generate: {per_day: 4, slack: 9h}}}\n" +
			"params: {start: 2025-02-27, days: 2, forecast: {model: empirical, history: 336h}}",
		policies: []string{"immediate", "best-window", fmt.Sprintf(oracleOf, "best-window")}, sweeps: []string{"params.site.idle_w: [0, 100]", "params.margin: [0h, 4h]"},
		objective: "objective", price: []string{"mean_delay_s"}, missed: "late_tasks",
	},
}

func some(random *rand.Rand, items []string, least int) []string {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items[:least+random.IntN(len(items)-least+1)]
}

// summary holds a folder's means by point, policy and metric. The policy with
// hindsight is always named seer.
type summary struct {
	family
	*results.Manifest
	means []map[string]map[string]float64
}

func readSummary(t *testing.T, f family, folder string) summary {
	manifest, err := results.ReadManifest(folder)
	check(t, err)
	s, rows := summary{family: f, Manifest: manifest}, 0
	described, _ := manifest.Table("summary")
	check(t, results.ReadRows(folder, described, func(row results.Row) error {
		if rows%(len(s.Policies)*len(s.Metrics)) == 0 {
			s.means = append(s.means, map[string]map[string]float64{})
		}
		point, policy := s.means[len(s.means)-1], row.Text("policy")
		if point[policy] == nil {
			point[policy] = map[string]float64{}
		}
		point[policy][row.Text("metric")] = row.Float("mean")
		rows++
		return nil
	}))
	return s
}

// merit is a mean, turned so that more is better.
func (s summary) merit(point int, policy, metric string) float64 {
	for _, column := range s.Metrics {
		if column.Name == metric && column.Better == "lower" {
			return -s.means[point][policy][metric]
		}
	}
	return s.means[point][policy][metric]
}

// winners applies the manual's rules at one point, one filter after another.
func (s summary) winners(point int) []string {
	left := slices.DeleteFunc(slices.Clone(s.Policies), func(policy string) bool { return policy == "seer" })
	keep := func(metric string, floor func(top float64) float64) {
		top := math.Inf(-1)
		for _, policy := range left {
			top = max(top, s.merit(point, policy, metric))
		}
		left = slices.DeleteFunc(left, func(policy string) bool { return s.merit(point, policy, metric) < floor(top)-1e-9*math.Abs(top) })
	}
	if s.missed != "" {
		keep(s.missed, func(top float64) float64 {
			if top == 0 {
				return 0
			}
			return min(top, s.merit(point, s.Baseline, s.missed))
		})
	}
	keep(s.objective, func(top float64) float64 { return top - s.tie*math.Abs(top) })
	for _, metric := range append(slices.Clone(s.price), s.objective) {
		keep(metric, func(top float64) float64 { return top })
	}
	return left
}

func (s summary) mean(policy, metric string) (mean float64) {
	for _, point := range s.means {
		mean += point[policy][metric] / float64(len(s.means))
	}
	return mean
}

// rounds checks that a written figure is a number, rounded to the digits that it shows.
func rounds(t *testing.T, what, written string, want float64) {
	t.Helper()
	got, err := strconv.ParseFloat(strings.ReplaceAll(written, ",", ""), 64)
	_, decimals, _ := strings.Cut(written, ".")
	if err != nil || !(math.Abs(got-want) <= 0.5001*math.Pow10(-len(decimals))) {
		t.Errorf("%s is written as %q, and the summary gives %v", what, written, want)
	}
}

const number = `(-?[\d,]*\d(?:\.\d+)?)`

var (
	leadPattern   = regexp.MustCompile(`(?:, at |, |points is |reaches \w+ )` + number + `[^:;,\d]*(?:\([^)]*\) ?)*(?::|\.(?: |$))`)
	marginPattern = regexp.MustCompile(`: (?:level with|` + number + `(%?)[^:,]*? (above|below)) ([\w-]+)'s ` + number)
	unwritten     = regexp.MustCompile(`NaN|Inf|\de[-+]\d|%!`)
)

func (s summary) checkWinner(t *testing.T, best string) {
	wins := map[string]int{}
	for point := range s.means {
		for _, policy := range s.winners(point) {
			wins[policy]++
		}
	}
	for policy, count := range wins {
		if count > wins[best] {
			t.Errorf("%s is called best with %d points, and %s has %d", best, wins[best], policy, count)
		}
	}
}

func (s summary) checkFigures(t *testing.T, best, verdict string) {
	lead, margin := leadPattern.FindStringSubmatch(verdict), marginPattern.FindStringSubmatch(verdict)
	if lead == nil || !strings.HasPrefix(verdict, best) || !strings.Contains(verdict, s.objective) || margin == nil && best != s.Baseline {
		t.Fatal("the verdict lacks the winner, the objective, its figure or the margin")
	}
	own := s.mean(best, s.objective)
	rounds(t, "the winner's mean", lead[1], own)
	if margin != nil {
		rival := s.mean(margin[4], s.objective)
		rounds(t, "the rival's mean", margin[5], rival)
		switch {
		case margin[1] == "":
			rounds(t, "the share of a level pair", "0.00", 100*(own-rival)/rival)
		case (margin[3] == "above") != (own > rival):
			t.Errorf("%v is not %s %v", own, margin[3], rival)
		case margin[2] == "%":
			rounds(t, "the share", margin[1], 100*math.Abs((own-rival)/rival))
		default:
			rounds(t, "the difference", margin[1], math.Abs(own-rival))
		}
	}
	_, prices, _ := strings.Cut(verdict, best+"'s price")
	for _, metric := range s.price {
		if written := regexp.MustCompile(metric + " is " + number).FindStringSubmatch(prices); written != nil {
			rounds(t, metric, written[1], s.mean(best, metric))
		} else if slices.ContainsFunc(s.Policies, func(policy string) bool {
			return s.mean(policy, metric) != 0 && (metric != s.missed || policy == best || policy == s.Baseline)
		}) {
			t.Errorf("the price %s is not stated", metric)
		}
	}
}

func TestVerdictsFollowFromTheSummary(t *testing.T) {
	const specs = 8
	for _, name := range studies.All.Names() {
		t.Run(name, func(t *testing.T) {
			f, known := families[name]
			if !known {
				t.Skip("the study has no family of specs here")
			}
			if name == "carbon" {
				testenv.Program(t, "highs", "cbc")
			}
			random, r := rand.New(rand.NewPCG(16, uint64(len(f.spec)))), newRunner(t)
			for range specs {
				spec := fmt.Sprintf("study: %s\n%s\ndetail: none\nseeds: %d\npolicies: [%s]\nsweep: {%s}\n", name, f.spec,
					1+random.IntN(3), strings.Join(some(random, f.policies, 2), ", "), strings.Join(some(random, f.sweeps, 0), ", "))
				folder := runOn(t, r, spec)
				conclusion, err := report.Conclude(folder)
				check(t, err)
				if conclusion.Best == nil || unwritten.MatchString(closing(t, folder)) || f.fixed && regexp.MustCompile(`better|p [<=]`).MatchString(conclusion.Verdict) {
					t.Fatalf("no winner, an odd figure or a claim from one instance:\n%s\n%s", spec, closing(t, folder))
				}
				t.Logf("%s\n%s", spec, conclusion.Verdict)
				s := readSummary(t, f, folder)
				s.checkWinner(t, *conclusion.Best)
				s.checkFigures(t, *conclusion.Best, conclusion.Verdict)
				expect(t, closing(t, folder), conclusion.Verdict)
				if t.Failed() {
					return
				}
			}
		})
	}
}
