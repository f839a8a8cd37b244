package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
)

// outcome is all that a row of a table can say of one policy at one point.
type outcome struct {
	standing
	evidence
	// digits are those of the ranking metric at this point.
	digits digits
	// unranked is a word for why the policy is not simply ranked with the others.
	unranked string
}

func (c *comparison) outcomes(point int) []outcome {
	all, judged := c.standings(point, nil), c.partAt(point)
	ranks := all
	if judged != c {
		ranks = judged.standings(point, nil)
	}
	d, outcomes := digitsOf(all, func(p int) float64 { return all[p].means[c.headline[0]] }), make([]outcome, len(all))
	for p, s := range all {
		s.best = ranks[p].best
		outcomes[p] = outcome{s, c.evidence(point, p), d, c.unrankedWord(s.hindsight, ranks[p].late, ranks[p].incomplete)}
	}
	return outcomes
}

func (c *comparison) unrankedWord(hindsight, late, incomplete bool) string {
	switch {
	case incomplete:
		return "incomplete"
	case late:
		return plain(strings.TrimSuffix(c.terms.Missed, unitEnding(c.terms.Missed)))
	case hindsight:
		return "hindsight"
	}
	return ""
}

// statistic is a column that is not a metric. Its name is its title in CSV, and in --columns.
type statistic struct {
	name, title string
	// versus marks a comparison with the baseline, whose own cell is left empty for people.
	versus bool
	// number gives the exact figure, if the column has one, and text what people read.
	number func(outcome) float64
	text   func(outcome) string
}

func rounded(name, title string, versus bool, number func(outcome) float64) statistic {
	return statistic{name, title, versus, number, func(o outcome) string { return o.digits.format(number(o)) }}
}

func tallied(name string, versus bool, number func(outcome) float64) statistic {
	return statistic{name, name, versus, number, func(o outcome) string { return figure(number(o)) }}
}

var statistics = []statistic{
	{name: "best", title: "best", text: func(o outcome) string { return strconv.FormatBool(o.best) }},
	tallied("n", false, func(o outcome) float64 { return o.n }),
	rounded("ci", "±95%", false, func(o outcome) float64 { return o.value.half() }),
	rounded("ci_low", "ci_low", false, func(o outcome) float64 { return o.value.low }),
	rounded("ci_high", "ci_high", false, func(o outcome) float64 { return o.value.high }),
	{"diff", "difference", true, func(o outcome) float64 { return o.diff }, func(o outcome) string { return signed(o.digits.format(o.diff)) }},
	rounded("diff_ci", "±95%", true, func(o outcome) float64 { return o.paired.half() }),
	rounded("diff_ci_low", "diff_ci_low", true, func(o outcome) float64 { return o.paired.low }),
	rounded("diff_ci_high", "diff_ci_high", true, func(o outcome) float64 { return o.paired.high }),
	{"diff_share", "", true, func(o outcome) float64 { return share(o.diff, o.base) }, func(o outcome) string { return changeCell(o.digits, o.diff, o.base) }},
	{name: "record", title: "W/T/L", versus: true, text: func(o outcome) string { return figure(o.wins) + "/" + figure(o.ties) + "/" + figure(o.losses) }},
	tallied("wins", true, func(o outcome) float64 { return o.wins }),
	tallied("ties", true, func(o outcome) float64 { return o.ties }),
	tallied("losses", true, func(o outcome) float64 { return o.losses }),
	{"p_holm", "p", true, func(o outcome) float64 { return o.pHolm }, func(o outcome) string { return pValue(o.pHolm) }},
	{"bound_gap", "from bound", false, func(o outcome) float64 { return o.gap }, func(o outcome) string { return percent(o.gap) }},
	{name: "note", title: "note", text: func(o outcome) string { return plain(o.note) }},
	{name: "hindsight", title: "hindsight", text: func(o outcome) string { return strconv.FormatBool(o.hindsight) }},
	{name: "remark", title: "remark", text: func(o outcome) string { return o.unranked }},
}

func statisticNamed(name string) statistic {
	return statistics[slices.IndexFunc(statistics, func(s statistic) bool { return s.name == name })]
}

// changeCell is a share of the baseline, or the difference itself where there is no such share.
func changeCell(d digits, diff, base float64) string {
	if size := change(diff, base); !math.IsNaN(size) {
		return signed(percent(size))
	}
	return signed(d.format(diff))
}

// chooseColumns checks the names that the user gave. The swept keys and the policy
// begin every row, whether they are named or not.
func (c *comparison) chooseColumns(names []string) error {
	always, known := []string{"policy"}, []string{}
	for _, key := range c.keys {
		always = append(always, key.Name, key.label())
	}
	for _, metric := range c.Metrics {
		known = append(known, metric.Name)
	}
	for _, s := range statistics {
		known = append(known, s.name)
	}
	if len(names) > 0 {
		c.chosen = []string{}
	}
	for _, name := range names {
		switch name = strings.TrimSpace(name); {
		case slices.Contains(always, name) || slices.Contains(c.chosen, name):
		case slices.Contains(known, name):
			c.chosen = append(c.chosen, name)
		default:
			return fmt.Errorf("--columns: there is no column %q; %s", name, param.Suggest(name, known))
		}
	}
	return nil
}

func (c *comparison) metricNames(metrics []int) []string {
	names := make([]string, len(metrics))
	for i, m := range metrics {
		names[i] = c.Metrics[m].Name
	}
	return names
}

// maxOwnColumns keeps a table narrow. --columns names any others.
const maxOwnColumns = 3

// shownColumns returns the columns of a table for people. Wide adds what a terminal has no room for.
func (c *comparison) shownColumns(wide bool) []string {
	if c.chosen != nil {
		return c.chosen
	}
	var names []string
	add := func(wanted bool, more ...string) {
		if wanted {
			names = append(names, more...)
		}
	}
	_, flattered := c.fairer()
	rivals, spread := len(c.Policies) > 1 && !flattered, c.Runs() > 1
	add(c.incomplete(), "n")
	add(true, c.ranking().Name)
	add(spread, "ci")
	add(flattered, fairerColumn)
	add(rivals, "diff_share")
	add(rivals && wide, "diff")
	add(rivals && wide && spread, "diff_ci")
	add(rivals && wide && spread && !c.oneInstance(), "record")
	add(c.survey.tested && !flattered, "p_holm")
	add(true, c.metricNames(c.telling(c.price))...)
	add(c.hasGap(), "bound_gap")
	add(true, c.metricNames(c.telling(c.headline[1+len(c.price):]))...)
	add(true, c.metricNames(c.own(maxOwnColumns))...)
	add(c.survey.unranked, "remark")
	return names
}

// csvColumns does not depend on the figures, so that a program can rely on it.
func (c *comparison) csvColumns() []string {
	if c.chosen != nil {
		return c.chosen
	}
	return slices.Concat(
		[]string{"best", "n", c.ranking().Name, "ci_low", "ci_high", "diff", "diff_ci_low", "diff_ci_high", "diff_share", "wins", "ties", "losses", "p_holm", "bound_gap"},
		c.metricNames(c.headline[1:]), []string{"note", "hindsight"}, c.metricNames(c.own(len(c.Metrics))))
}

func (c *comparison) hasGap() bool {
	return slices.ContainsFunc(c.survey.policies, func(r record) bool { return !math.IsNaN(c.gapOf(r.averages())) })
}
