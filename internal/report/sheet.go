package report

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/study"
)

// sheet is the comparison as a table of words, for any format to lay out.
type sheet struct {
	Header []string
	// Names counts the columns on the left that hold names; the rest hold figures.
	Names int
	Rows  iter.Seq[line]
	// Legend says how to read the columns.
	Legend string
}

type line struct {
	Cells []string
	// Policy is the position of the row's policy, whose name is the last of the names.
	Policy int
	// Color is the position of that policy in the spec, which its variants share.
	Color int
	Best  bool
	// Opens marks the first row of each point of a sweep.
	Opens bool
}

// field is a column of figures, with a cell for each policy.
type field struct {
	title string
	cells []string
}

func (c *comparison) field(title string, cell func(policy int) string) field {
	f := field{title, make([]string, len(c.Policies))}
	for p := range f.cells {
		f.cells[p] = cell(p)
	}
	return f
}

// versus is a field that the baseline has nothing in.
func (c *comparison) versus(title string, cell func(policy int) string) field {
	f := c.field(cmp.Or(title, c.versusTitle()), cell)
	f.cells[c.baseline] = ""
	return f
}

func (c *comparison) versusTitle() string { return "vs " + shortened(c.Baseline, 20) }

// meansField writes a metric's means to the same decimal place.
func (c *comparison) meansField(metric int, mean func(policy int) float64) field {
	d := digitsOf(c.Policies, mean)
	return c.field(c.Metrics[metric].Name, func(p int) string { return d.format(mean(p)) })
}

func (c *comparison) pointFields(all []outcome, columns []string) []field {
	fields := make([]field, len(columns))
	for i, name := range columns {
		if m := c.metric(name); m >= 0 {
			fields[i] = c.meansField(m, func(p int) float64 { return all[p].means[m] })
			continue
		}
		if name == fairerColumn {
			fields[i] = c.fairerField(func(p, m int) float64 { return all[p].means[m] })
			continue
		}
		s := statisticNamed(name)
		cell := func(p int) string { return s.text(all[p]) }
		switch {
		case s.versus:
			fields[i] = c.versus(s.title, cell)
		case name == "n" && c.incomplete():
			fields[i] = c.field(c.replicate()+"s", func(p int) string { return english.Sprintf("%s of %d", cell(p), c.Replicates()) })
		default:
			fields[i] = c.field(s.title, cell)
		}
	}
	return fields
}

// pointSheet has a row for each policy at each of at most some points, evenly spread.
func (c *comparison) pointSheet(most int, wide bool) sheet {
	columns := c.shownColumns(wide)
	s := sheet{Names: len(c.keys) + 1, Legend: c.legend(columns)}
	if c.Runs() > 1 {
		s.Legend = joined("Means over "+c.replicates()+".", s.Legend)
	}
	for _, key := range c.keys {
		s.Header = append(s.Header, key.label())
	}
	s.Header = append(s.Header, titles(c.pointFields(c.outcomes(c.survey.first), columns))...)
	s.Rows = func(yield func(line) bool) {
		begun := false
		for point := range c.eachPoint(most) {
			var settings []string
			for _, key := range c.keys {
				settings = append(settings, c.setting(key, point))
			}
			all := c.outcomes(point)
			fields, rivals := c.pointFields(all, columns), len(all) > 1
			for p := range all {
				if !yield(line{slices.Concat(settings, c.cells(fields, p)), p, c.variant(p).policy, all[p].best && rivals, p == 0 && rivals && begun}) {
					return
				}
			}
			begun = true
		}
	}
	return s
}

func titles(fields []field) []string {
	header := []string{"policy"}
	for _, f := range fields {
		header = append(header, f.title)
	}
	return header
}

func (c *comparison) cells(fields []field, policy int) []string {
	cells := []string{c.policy(policy)}
	for _, f := range fields {
		cells = append(cells, f.cells[policy])
	}
	return cells
}

// overview sums up a sweep in a row for each policy.
func (c *comparison) overview() sheet {
	records, rivals := c.survey.policies, len(c.Policies) > 1
	legend := "Means over the sweep's " + counted(c.survey.covered, "point") + "."
	if used := c.survey.covered - c.survey.aside; used < c.points {
		legend = english.Sprintf("Means over %d of the sweep's %d points.", used, c.points)
	}
	if c.Runs() > 1 {
		legend += " Each point has " + c.replicates() + "."
	}
	var fields []field
	if c.incomplete() {
		fields = append(fields, c.field("points", func(p int) string { return english.Sprint(records[p].means[c.headline[0]].N) }))
	}
	if rivals {
		fields = append(fields, c.field("best at", func(p int) string { return english.Sprint(records[p].best) }))
		legend += " best at: how many points a policy wins or ties."
	}
	var shown []string
	for _, name := range c.shownColumns(false) {
		if more := c.overviewFields(name); more != nil {
			fields, shown = append(fields, more...), append(shown, name)
		}
	}
	if slices.Contains(shown, "diff_share") {
		legend += " range: its least and greatest difference from the baseline at one point."
	}
	var leaders []int
	if c.survey.points > 0 && rivals {
		leaders = c.leaders()
	}
	return sheet{Header: titles(fields), Names: 1, Legend: joined(legend, c.legend(shown)), Rows: func(yield func(line) bool) {
		for p := range c.Policies {
			if !yield(line{Cells: c.cells(fields, p), Policy: p, Color: c.variant(p).policy, Best: slices.Contains(leaders, p)}) {
				return
			}
		}
	}}
}

// overviewFields returns nil for a column that has no meaning over several points.
func (c *comparison) overviewFields(name string) []field {
	records := c.survey.policies
	if m := c.metric(name); m >= 0 {
		if c.terms.Units[name] == study.Share && c.chosen == nil && m != c.headline[0] {
			return nil // a mean of the points' shares would contradict the share of the means beside it
		}
		return []field{c.meansField(m, func(p int) float64 { return c.mean(p, m) })}
	}
	switch name {
	case fairerColumn:
		return []field{c.fairerField(c.mean)}
	case "diff_share":
		d := digitsOf(c.Policies, func(p int) float64 { return c.mean(p, c.headline[0]) })
		wild := slices.ContainsFunc(records, func(r record) bool { return r.wild })
		return []field{
			c.versus("", func(p int) string { return changeCell(d, records[p].diff.Mean(), records[p].base.Mean()) }),
			c.versus("range", func(p int) string {
				if wild {
					return signedRange(records[p].diffs, d.format)
				}
				return signedRange(records[p].changes, percent)
			}),
		}
	case "bound_gap":
		return []field{c.field("from bound", func(p int) string { return percent(c.gapOf(records[p].averages())) })}
	case "remark":
		f := c.field("remark", func(p int) string {
			word := c.unrankedWord(c.foresight[p] == c.points, records[p].late > 0, records[p].incomplete > 0)
			if records[p].late > 0 {
				word += english.Sprintf(" at %d", records[p].late)
			}
			return word
		})
		if strings.Join(f.cells, "") != "" {
			return []field{f}
		}
	}
	return nil
}

func signedRange(e extent, write func(float64) string) string {
	if !e.known {
		return absent
	}
	return signed(write(e.low)) + " to " + signed(write(e.high))
}

// legend explains those of a table's columns that need it.
func (c *comparison) legend(columns []string) string {
	var parts []string
	explain := func(name, text string) {
		if slices.Contains(columns, name) {
			parts = append(parts, text)
		}
	}
	baseline := c.policy(c.baseline)
	explain("ci", "±95%: half the width of Student's t interval over those.")
	otherwise := ""
	if slices.ContainsFunc(c.survey.policies, func(r record) bool { return r.wild }) {
		otherwise = "; with no %, it is the difference itself"
	}
	explain("diff_share", c.versusTitle()+": the paired difference in "+c.ranking().Name+", as a share of "+baseline+"'s"+otherwise+".")
	y, _ := c.fairer()
	explain(fairerColumn, "vs "+y.name+": the difference in "+c.ranking().Name+", as a share of "+y.name+"'s, since "+baseline+" would overstate the gain.")
	explain("record", "W/T/L: "+c.replicate()+"s won, tied and lost against "+baseline+".")
	correction := "Holm's correction"
	if c.folding != nil {
		correction += " over all the policies' settings"
	}
	explain("p_holm", "p: paired t test against "+baseline+", with "+correction+".")
	if c.bound >= 0 {
		explain("bound_gap", "from bound: how far "+c.Metrics[c.bounded].Name+" is from "+c.Metrics[c.bound].Name+", as a share of that.")
	}
	if slices.Max(c.foresight) > 0 {
		explain("remark", "hindsight: it reads the future, and is a reference for those that do not.")
	}
	if slices.ContainsFunc(columns, func(name string) bool { return strings.HasPrefix(name, study.OwnPrefix) }) {
		parts = append(parts, study.OwnPrefix+" columns: a program's own numbers, which are not checked or ranked.")
	}
	return joined(append(parts, c.unitsOf(columns)...)...)
}

// unitsOf states the units that the columns' names do not.
func (c *comparison) unitsOf(columns []string) (sentences []string) {
	var seen catalog
	byUnit := map[string][]string{}
	for _, m := range c.metrics(columns...) {
		if unit, name := c.unit(m), c.Metrics[m].Name; unit != "" && unitEnding(name) == "" {
			seen.number(unit)
			byUnit[unit] = append(byUnit[unit], name)
		}
	}
	for _, unit := range seen.names {
		sentences = append(sentences, listed(byUnit[unit])+": in "+unit+".")
	}
	return sentences
}
