// Package report presents a results folder to people, from its files alone: as a
// table for the terminal or a paper, and as a page with pictures. All of them
// tell the same comparison, whose statistics are those of the summary table.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	// tieTolerance is the relative difference that rounding alone can cause between two means.
	tieTolerance = 1e-9
	// solverNoise is the solvers' feasibility tolerance. A smaller figure is zero.
	solverNoise = 1e-7
	// significance is the level of the tests.
	significance = 0.05
)

// comparison reads the summary table, whose rows run through the points, then the
// policies, then the metrics. Policies and metrics are known by their positions.
type comparison struct {
	*results.Manifest
	folder   string
	summary  *table
	keys     []sweptKey
	points   int
	baseline int
	// folding is nil unless the policies here are the settings of the spec's.
	folding *folding
	// chosen holds the columns that the user asked for, if any.
	chosen []string
	// foresight counts, for each policy, the points at which it has hindsight.
	foresight []int

	// parts has a comparison for each objective. Unless the objective is swept, that is this one.
	parts []*comparison
	// part is this comparison's position in Manifest.Terms, or -1 if it covers every point.
	part  int
	terms results.Terms
	// headline holds the metrics that matter: the one that ranks the policies, its price, and the rest.
	headline, price []int
	// bounded is the first of them that has a bound, and bound that bound. These and missed may be -1.
	bounded, bound, missed int
	survey                 survey

	means, diffs, pHolms, hindsight *column
}

// compare opens a results folder for use, and reports any error in reading it.
func compare(folder string, columns []string, use func(*comparison) error) (err error) {
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, and a report is built from a results folder", folder)
	}
	c := &comparison{folder: folder, part: -1}
	if c.Manifest, err = results.ReadManifest(folder); err != nil {
		return err
	}
	if c.summary, err = openTable(folder, c.Manifest, "summary"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.summary.close()) }()
	if !c.readLayout() {
		return fmt.Errorf("%s is damaged: its policies and metrics are not those of %s", filepath.Join(folder, results.ManifestFile), c.summary.File)
	}
	c.readKeys()
	if err := c.chooseColumns(columns); err != nil {
		return err
	}
	c.countHindsight()
	if c.divide(); c.summary.err != nil {
		return nil // close reports it
	}
	return use(c)
}

func (c *comparison) readLayout() bool {
	c.means, c.diffs, c.pHolms = c.summary.column("mean"), c.summary.column("diff"), c.summary.column("p_holm")
	c.hindsight = c.summary.column("hindsight")
	c.baseline = slices.Index(c.Policies, c.Baseline)
	perPoint := int64(len(c.Policies) * len(c.Metrics))
	if perPoint == 0 || c.summary.Rows == 0 || c.summary.Rows%perPoint != 0 || c.baseline < 0 || len(c.metrics(c.Headline...)) < len(c.Headline) {
		return false
	}
	c.points = int(c.summary.Rows / perPoint)
	if len(c.Terms) > 1 && len(c.TermsAt) != c.points {
		return false
	}
	policies, metrics := c.summary.column("policy"), c.summary.column("metric")
	for row := range perPoint {
		if !policies.is(row, c.Policies[int(row)/len(c.Metrics)]) || !metrics.is(row, c.Metrics[int(row)%len(c.Metrics)].Name) {
			return c.summary.err != nil // which is then the error to report
		}
	}
	return true
}

// divide gives each objective of the sweep its own comparison, since a mean over
// kilograms and money would mean nothing.
func (c *comparison) divide() {
	if len(c.Terms) > 0 {
		c.terms = c.Terms[0]
	}
	if len(c.Terms) < 2 {
		c.chooseRanking()
		c.parts = []*comparison{c}
		return
	}
	c.terms.Units = maps.Clone(c.terms.Units)
	for i, terms := range c.Terms {
		part := *c
		part.part, part.terms, part.parts = i, terms, nil
		part.chooseRanking()
		c.parts = append(c.parts, &part)
		maps.DeleteFunc(c.terms.Units, func(metric, unit string) bool { return terms.Units[metric] != unit })
	}
	c.chooseRanking()
}

// partAt returns the comparison that ranks the policies at a point.
func (c *comparison) partAt(point int) *comparison {
	for _, part := range c.parts {
		if part.covers(point) {
			return part
		}
	}
	return c
}

func (c *comparison) covers(point int) bool { return c.part < 0 || c.TermsAt[point] == c.part }

// eachPoint yields at most some of the points that the comparison covers, evenly spread.
func (c *comparison) eachPoint(most int) iter.Seq[int] {
	if c.part < 0 {
		return spaced(c.points, most)
	}
	var covered []int
	for point := range c.points {
		if c.covers(point) {
			covered = append(covered, point)
		}
	}
	return func(yield func(int) bool) {
		for i := range spaced(len(covered), most) {
			if !yield(covered[i]) {
				return
			}
		}
	}
}

// chooseRanking ranks by the objective. If that is null throughout, as solar utilisation
// is with no sun, it takes the first headline metric with a good direction and any value.
func (c *comparison) chooseRanking() {
	declared := c.metrics(slices.Concat([]string{c.terms.Objective}, c.Headline)...)
	if len(declared) == 0 {
		declared = []int{0}
	}
	for _, m := range declared {
		if c.Metrics[m].Better != "" {
			if c.rankBy(m, declared); c.survey.points > 0 {
				return
			}
		}
	}
	c.rankBy(declared[0], declared)
}

func (c *comparison) rankBy(ranking int, declared []int) {
	c.price = slices.DeleteFunc(c.metrics(c.terms.Price...), func(m int) bool { return m == ranking })
	c.headline, c.missed = nil, c.metric(c.terms.Missed)
	for _, m := range slices.Concat([]int{ranking}, c.price, declared, c.metrics(c.terms.Missed)) {
		if !slices.Contains(c.headline, m) && (m == ranking || c.Metrics[m].Name != c.terms.Incomparable) {
			c.headline = append(c.headline, m)
		}
	}
	c.bounded, c.bound = -1, -1
	for _, m := range slices.Backward(c.headline) {
		if bound := c.metric(c.Metrics[m].Bound); bound >= 0 && !slices.Contains(c.price, m) {
			c.bounded, c.bound = m, bound
		}
	}
	c.survey = c.takeSurvey()
}

func (c *comparison) metric(name string) int {
	return slices.IndexFunc(c.Metrics, func(m study.Column) bool { return m.Name == name })
}

// metrics returns the positions of those names that are metrics.
func (c *comparison) metrics(names ...string) []int {
	var found []int
	for _, name := range names {
		if m := c.metric(name); m >= 0 {
			found = append(found, m)
		}
	}
	return found
}

// own returns at most some of the numbers that programs reported of themselves.
func (c *comparison) own(most int) (metrics []int) {
	for m, metric := range c.Metrics {
		if strings.HasPrefix(metric.Name, study.OwnPrefix) && len(metrics) < most {
			metrics = append(metrics, m)
		}
	}
	return metrics
}

// telling returns those of some metrics that are not zero or null throughout.
func (c *comparison) telling(metrics []int) []int {
	return slices.DeleteFunc(slices.Clone(metrics), func(m int) bool { return !c.survey.nonzero[m] })
}

func (c *comparison) ranking() study.Column { return c.Metrics[c.headline[0]] }

// unit returns a metric's unit, which is empty for a count or a share.
func (c *comparison) unit(metric int) string {
	name := c.Metrics[metric].Name
	if unit := cmp.Or(c.terms.Units[name], units[unitEnding(name)]); unit != study.Share {
		return plain(unit)
	}
	return ""
}

func (c *comparison) policy(p int) string { return plain(c.Policies[p]) }

func (c *comparison) row(point, policy, metric int) int64 {
	if f := c.folding; f != nil {
		return f.whole.row(f.points[point]+f.variants[policy].shift, f.variants[policy].policy, metric)
	}
	return int64((point*len(c.Policies)+policy)*len(c.Metrics) + metric)
}

func (c *comparison) incomplete() bool { return c.Failed > 0 || c.Finished < c.Trials }

// interval is a mean with its 95% interval, whose ends are NaN for one seed.
type interval struct{ mean, low, high float64 }

func (i interval) half() float64 { return (i.high - i.low) / 2 }

func (c *comparison) estimate(point, policy, metric int) interval {
	return c.intervalOf(c.row(point, policy, metric), "mean", "ci_low", "ci_high")
}

func (c *comparison) intervalOf(row int64, mean, low, high string) interval {
	return interval{c.summary.column(mean).number(row), c.summary.column(low).number(row), c.summary.column(high).number(row)}
}

// evidence is the rest of what the summary says of a policy's ranking metric.
type evidence struct {
	value, paired         interval
	n, wins, ties, losses float64
	note                  string
}

func (c *comparison) evidence(point, policy int) evidence {
	row := c.row(point, policy, c.headline[0])
	count := func(name string) float64 { return c.summary.column(name).number(row) }
	return evidence{
		c.estimate(point, policy, c.headline[0]), c.intervalOf(row, "diff", "diff_ci_low", "diff_ci_high"),
		count("n"), count("wins"), count("ties"), count("losses"), c.summary.column("note").text(row),
	}
}
