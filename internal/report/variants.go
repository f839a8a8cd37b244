package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/results"
)

// maxVariants bounds the work of ranking. Past it, a policy's keys are read as any others are.
const maxVariants = 2000

// folding makes each setting of a policy's own swept keys a policy in its own right, a variant,
// and leaves as points only the settings of the other keys. The summary repeats the other
// policies' rows at every value of such a key, and those must count once.
type folding struct {
	// whole is the comparison as the summary has it.
	whole *comparison
	// points holds the point of whole that each point stands for, with the folded keys at their first values.
	points   []int
	variants []variant
}

type variant struct {
	policy int // a position in the policies of whole
	shift  int // what its setting adds to the number of a point of whole
	// values is its setting in brief, and is empty if the policy has no folded key.
	values string
}

// judged returns the comparison that tables and verdicts tell. The baseline's keys stay
// points there, since every difference in the summary changes with them.
func (c *comparison) judged() *comparison {
	return c.folded(func(axis results.Axis) bool { return axis.Policy != "" && axis.Policy != c.Baseline })
}

// traded returns the comparison that the trade-off shows, with a mark for every setting of every policy.
func (c *comparison) traded() *comparison {
	return c.folded(func(axis results.Axis) bool { return axis.Policy != "" })
}

// folded returns c itself if there is nothing to fold, or if a folded key changes the objective.
func (c *comparison) folded(folds func(results.Axis) bool) *comparison {
	if !slices.ContainsFunc(c.Sweep, folds) {
		return c
	}
	manifest, view := *c.Manifest, *c
	view.Manifest, view.folding = &manifest, &folding{whole: c}
	view.Sweep, view.Policies, view.TermsAt, view.parts = nil, nil, nil, nil
	var kept []int
	own := map[string][]int{}
	for k, axis := range c.Sweep {
		if folds(axis) {
			own[axis.Policy] = append(own[axis.Policy], k)
		} else {
			kept, view.Sweep = append(kept, k), append(view.Sweep, axis)
		}
	}
	for p, name := range c.Policies {
		if p == c.baseline {
			view.baseline = len(view.Policies)
		}
		for _, shift := range c.pointsAlong(own[name]) {
			if len(view.Policies) == maxVariants {
				return c
			}
			label, values := c.variantName(name, own[name], shift)
			view.Policies, view.folding.variants = append(view.Policies, label), append(view.folding.variants, variant{p, shift, values})
		}
	}
	view.folding.points = c.pointsAlong(kept)
	view.Baseline, view.points = view.Policies[view.baseline], len(view.folding.points)
	if len(c.Terms) > 1 && !view.foldTerms() {
		return c
	}
	view.readKeys()
	view.countHindsight()
	view.divide()
	return &view
}

// pointsAlong returns the points at which every key but some has its first value.
func (c *comparison) pointsAlong(keys []int) []int {
	points := []int{0}
	for _, k := range keys {
		var more []int
		for _, point := range points {
			for i := range c.keys[k].size {
				more = append(more, c.keys[k].moved(point, i))
			}
		}
		points = more
	}
	return points
}

// variantName returns such as "mine (lam = 2, n = 8)" and "2, 8".
func (c *comparison) variantName(policy string, keys []int, point int) (name, brief string) {
	if len(keys) == 0 {
		return policy, ""
	}
	var settings, values []string
	for _, k := range keys {
		_, key, _ := strings.Cut(strings.TrimPrefix(c.Sweep[k].Key, "policies."+policy+"."), ".")
		value := c.setting(c.keys[k], point)
		settings, values = append(settings, key+" = "+value), append(values, value)
	}
	return fmt.Sprintf("%s (%s)", policy, strings.Join(settings, ", ")), strings.Join(values, ", ")
}

// foldTerms reports whether all the variants at each point share an objective.
func (c *comparison) foldTerms() bool {
	at, used := c.folding.whole.TermsAt, map[int]bool{}
	for _, point := range c.folding.points {
		if slices.ContainsFunc(c.folding.variants, func(v variant) bool { return at[point+v.shift] != at[point] }) {
			return false
		}
		c.TermsAt, used[at[point]] = append(c.TermsAt, at[point]), true
	}
	return len(used) == len(c.Terms)
}

// whole returns the comparison as the summary has it.
func (c *comparison) whole() *comparison {
	if c.folding == nil {
		return c
	}
	return c.folding.whole
}

// variant says which of the spec's policies a policy of this comparison is, and at what setting.
func (c *comparison) variant(policy int) variant {
	if c.folding == nil {
		return variant{policy: policy}
	}
	return c.folding.variants[policy]
}

// siblings returns all the variants of a policy's policy, itself among them.
func (c *comparison) siblings(policy int) []int {
	return c.policiesWhere(func(p int, _ record) bool { return c.variant(p).policy == c.variant(policy).policy })
}

// restate corrects the p-values for all the variants, where the summary's are corrected for
// one setting at a time. It also sets the baseline's other settings against its first.
func (c *comparison) restate(point int, all []standing) {
	ranking, raw := c.headline[0], make([]float64, len(all))
	for p := range all {
		raw[p] = c.summary.column("p_value").number(c.row(point, p, ranking))
		if p != c.baseline && c.variant(p).policy == c.variant(c.baseline).policy {
			all[p].diff = all[p].means[ranking] - all[c.baseline].means[ranking]
		}
	}
	for p, corrected := range stats.Holm(raw) {
		all[p].pHolm = corrected
	}
}

// selection warns that the best of several settings owes some of its lead to luck.
func (c *comparison) selection() string {
	leaders := c.leaders()
	settings := len(c.siblings(leaders[0]))
	if settings == 1 {
		return ""
	}
	return english.Sprintf("The best of %s's %d settings is picked on these same trials, so it may do less well on others.",
		c.whole().policy(c.variant(leaders[0]).policy), settings)
}

// shortlist leaves in a table only each policy's few best settings, if it has too many for a screen.
func (c *comparison) shortlist(s sheet) sheet {
	const mostSettings = 10
	if c.folding == nil || len(c.Policies) <= maxTextRows {
		return s
	}
	order := c.policiesWhere(func(int, record) bool { return true })
	slices.SortStableFunc(order, func(a, b int) int { return c.compareRecords(b, a) })
	shown, counts, rows := map[int]bool{}, map[int]int{}, s.Rows
	for _, p := range order {
		counts[c.variant(p).policy]++
		shown[p] = counts[c.variant(p).policy] <= mostSettings
	}
	s.Rows = func(yield func(line) bool) {
		for l := range rows {
			if shown[l.Policy] && !yield(l) {
				return
			}
		}
	}
	s.Legend = joined(s.Legend, fmt.Sprintf("At most the %d best settings of a policy are shown; `starter report DIR --format markdown` lists all.", mostSettings))
	return s
}

// compareRecords is above zero if the first policy is best at more points, or else has the better mean.
func (c *comparison) compareRecords(a, b int) int {
	score := func(p int) float64 { return direction(c.ranking()) * c.mean(p, c.headline[0]) }
	return cmp.Or(cmp.Compare(c.survey.policies[a].best, c.survey.policies[b].best), cmp.Compare(score(a), score(b)))
}
