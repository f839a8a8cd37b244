// Package report presents a results folder to people, from its files alone: as a
// table for the terminal or a paper, and as a page with pictures. All of them
// tell the same comparison, whose statistics are those of the summary table.
package report

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	// tieTolerance is the relative difference below which two means are a tie.
	tieTolerance = 1e-9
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
	// headline holds the metrics that are shown. The first ranks the policies.
	headline []int
	// bounded is the first of them that has a bound, and bound that bound; or both are -1.
	bounded, bound int
	survey         survey

	means, diffs, pHolms *column
}

// compare opens a results folder for use, and reports any error in reading it.
func compare(folder string, use func(*comparison) error) (err error) {
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, and a report is built from a results folder", folder)
	}
	c := &comparison{folder: folder}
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
	if c.chooseRanking(); c.summary.err != nil {
		return nil // close reports it
	}
	return use(c)
}

func (c *comparison) readLayout() bool {
	c.means, c.diffs, c.pHolms = c.summary.column("mean"), c.summary.column("diff"), c.summary.column("p_holm")
	for _, name := range c.Headline {
		c.headline = append(c.headline, c.metric(name))
	}
	if len(c.headline) == 0 {
		c.headline = []int{0}
	}
	c.baseline = slices.Index(c.Policies, c.Baseline)
	perPoint := int64(len(c.Policies) * len(c.Metrics))
	if perPoint == 0 || c.summary.Rows == 0 || c.summary.Rows%perPoint != 0 || c.baseline < 0 || slices.Contains(c.headline, -1) {
		return false
	}
	c.points = int(c.summary.Rows / perPoint)
	policies, metrics := c.summary.column("policy"), c.summary.column("metric")
	for row := range perPoint {
		if !policies.is(row, c.Policies[int(row)/len(c.Metrics)]) || !metrics.is(row, c.Metrics[int(row)%len(c.Metrics)].Name) {
			return c.summary.err != nil // which is then the error to report
		}
	}
	return true
}

// chooseRanking ranks by the first headline metric that has a good direction and
// any value: with no sun, say, there is no solar utilisation.
func (c *comparison) chooseRanking() {
	c.bounded, c.bound = -1, -1
	for _, m := range slices.Backward(c.headline) {
		if bound := c.metric(c.Metrics[m].Bound); bound >= 0 {
			c.bounded, c.bound = m, bound
		}
	}
	declared := c.headline
	for i, m := range declared {
		if c.Metrics[m].Better != "" {
			c.headline = slices.Concat([]int{m}, declared[:i], declared[i+1:])
			if c.survey = c.takeSurvey(); c.survey.points > 0 {
				return
			}
		}
	}
	c.headline = declared
	c.survey = c.takeSurvey()
}

func (c *comparison) metric(name string) int {
	return slices.IndexFunc(c.Metrics, func(m study.Column) bool { return m.Name == name })
}

func (c *comparison) ranking() study.Column { return c.Metrics[c.headline[0]] }

func (c *comparison) policy(p int) string { return plain(c.Policies[p]) }

func (c *comparison) row(point, policy, metric int) int64 {
	return int64((point*len(c.Policies)+policy)*len(c.Metrics) + metric)
}

// direction is 1 if more of a metric is better, and -1 if less is.
func direction(metric study.Column) float64 {
	if metric.Better == "lower" {
		return -1
	}
	return 1
}

// standing is how one policy did at one point. What is unknown is NaN.
type standing struct {
	means []float64 // of every metric
	// Of the ranking metric: the paired difference from the baseline, that as a
	// share of the baseline's mean, and its corrected p-value.
	diff, change, pHolm float64
	// gap is the distance from the bound, as a share of the bound.
	gap  float64
	best bool
}

// standings returns each policy's standing at a point, reusing the memory of into.
func (c *comparison) standings(point int, into []standing) []standing {
	all := slices.Grow(into[:0], len(c.Policies))[:len(c.Policies)]
	for p := range all {
		s, row := &all[p], c.row(point, p, c.headline[0])
		s.means = s.means[:0]
		for m := range c.Metrics {
			s.means = append(s.means, c.means.number(c.row(point, p, m)))
		}
		s.diff, s.pHolm, s.gap = c.diffs.number(row), c.pHolms.number(row), math.NaN()
		if c.bound >= 0 {
			s.gap = share(direction(c.Metrics[c.bounded])*(s.means[c.bound]-s.means[c.bounded]), s.means[c.bound])
		}
	}
	for p := range all {
		base := all[c.baseline].means[c.headline[0]]
		if c.incomplete() {
			base = c.pairedBase(point, p, all[p], base)
		}
		all[p].change = share(all[p].diff, base)
	}
	c.markBest(all)
	return all
}

// pairedBase returns the baseline's mean over the seeds of a policy that has only some of the baseline's.
func (c *comparison) pairedBase(point, policy int, s standing, overAll float64) float64 {
	row := c.row(point, policy, c.headline[0])
	if c.summary.column("pairs").number(row) == c.summary.column("n").number(row) {
		return s.means[c.headline[0]] - s.diff
	}
	return overAll
}

func share(part, whole float64) float64 {
	switch {
	case part == 0:
		return 0
	case whole == 0:
		return math.NaN()
	}
	return part / math.Abs(whole)
}

// score orders policies, the best highest. It is the paired difference where there
// is one, so that a policy gains nothing by failing on the hard seeds.
func (c *comparison) score(all []standing, p int) float64 {
	value := all[c.baseline].means[c.headline[0]] + all[p].diff
	if math.IsNaN(value) {
		value = all[p].means[c.headline[0]]
	}
	return direction(c.ranking()) * value
}

func (c *comparison) markBest(all []standing) {
	top := math.Inf(-1)
	for p := range all {
		if score := c.score(all, p); score > top {
			top = score
		}
	}
	for p := range all {
		all[p].best = c.score(all, p) >= top-tieTolerance*math.Abs(top)
	}
}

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
	value, diff           interval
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
