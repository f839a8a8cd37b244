package report

import (
	"iter"
	"math"
	"slices"
	"strings"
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
	Best   bool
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
	f := c.field(title, cell)
	f.cells[c.baseline] = ""
	return f
}

// meansField writes a metric's means to the same decimal place, and returns that.
func (c *comparison) meansField(metric int, mean func(policy int) float64) (field, digits) {
	means := make([]float64, len(c.Policies))
	for p := range means {
		means[p] = mean(p)
	}
	d := digitsFor(means...)
	return c.field(c.Metrics[metric].Name, func(p int) string { return d.format(means[p]) }), d
}

func (c *comparison) incomplete() bool { return c.Failed > 0 || c.Finished < c.Trials }

// pointFields returns the figures of one point. Wide adds what a terminal has no room for.
func (c *comparison) pointFields(point int, wide bool) []field {
	all, proof := c.standings(point, nil), make([]evidence, len(c.Policies))
	for p := range proof {
		proof[p] = c.evidence(point, p)
	}
	var fields []field
	if c.incomplete() {
		fields = append(fields, c.field("seeds", func(p int) string { return english.Sprintf("%.0f of %d", proof[p].n, c.Seeds) }))
	}
	ranking, d := c.meansField(c.headline[0], func(p int) float64 { return proof[p].value.mean })
	if fields = append(fields, ranking); c.Seeds > 1 {
		fields = append(fields, c.field("±95%", func(p int) string { return d.format(proof[p].value.half()) }))
	}
	if len(c.Policies) > 1 {
		fields = append(fields, c.differenceFields(all, proof, d, wide)...)
	}
	if c.hasGap() {
		fields = append(fields, c.field("from bound", func(p int) string { return percent(all[p].gap) }))
	}
	for _, m := range c.headline[1:] {
		other, _ := c.meansField(m, func(p int) float64 { return all[p].means[m] })
		fields = append(fields, other)
	}
	return fields
}

func (c *comparison) differenceFields(all []standing, proof []evidence, d digits, wide bool) []field {
	fields := []field{c.versus("vs "+shortened(c.Baseline, 20), func(p int) string {
		if math.IsNaN(all[p].change) {
			return signed(d.format(all[p].diff))
		}
		return signed(percent(all[p].change))
	})}
	if wide {
		fields = append(fields, c.versus("difference", func(p int) string { return signed(d.format(all[p].diff)) }))
	}
	if wide && c.Seeds > 1 {
		fields = append(fields, c.versus("±95%", func(p int) string { return d.format(proof[p].diff.half()) }),
			c.versus("W/T/L", func(p int) string {
				return strings.Join([]string{figure(proof[p].wins), figure(proof[p].ties), figure(proof[p].losses)}, "/")
			}))
	}
	if c.survey.tested {
		fields = append(fields, c.versus("p", func(p int) string { return pValue(all[p].pHolm) }))
	}
	return fields
}

func (c *comparison) hasGap() bool {
	return slices.ContainsFunc(c.survey.policies, func(r record) bool { return r.gap.N > 0 })
}

// pointSheet has a row for each policy at each of at most some points, evenly spread.
func (c *comparison) pointSheet(most int, wide bool) sheet {
	s := sheet{Names: len(c.keys) + 1, Legend: c.legend(wide)}
	for _, key := range c.keys {
		s.Header = append(s.Header, key.label())
	}
	s.Header = append(s.Header, titles(c.pointFields(0, wide))...)
	s.Rows = func(yield func(line) bool) {
		for point := range spaced(c.points, most) {
			var settings []string
			for _, key := range c.keys {
				settings = append(settings, c.setting(key, point))
			}
			all, fields := c.standings(point, nil), c.pointFields(point, wide)
			for p := range all {
				opens := p == 0 && len(all) > 1 && point > 0
				if !yield(line{slices.Concat(settings, c.cells(fields, p)), p, all[p].best && len(all) > 1, opens}) {
					return
				}
			}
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

// policySheet has a row for each policy.
func (c *comparison) policySheet(fields []field, best []int, legend string) sheet {
	return sheet{Header: titles(fields), Names: 1, Legend: legend, Rows: func(yield func(line) bool) {
		for p := range c.Policies {
			if !yield(line{Cells: c.cells(fields, p), Policy: p, Best: len(c.Policies) > 1 && slices.Contains(best, p)}) {
				return
			}
		}
	}}
}

// overview sums up a sweep in a row for each policy.
func (c *comparison) overview() sheet {
	records := c.survey.policies
	var fields []field
	if c.incomplete() {
		fields = append(fields, c.field("points", func(p int) string { return english.Sprint(records[p].means[0].N) }))
	}
	if len(records) > 1 {
		fields = append(fields, c.field("best at", func(p int) string { return english.Sprint(records[p].best) }))
	}
	legend := "Means over the sweep's " + counted(c.points, "point") + "."
	for i, m := range c.headline {
		means, _ := c.meansField(m, func(p int) float64 { return records[p].means[i].Mean() })
		if fields = append(fields, means); i == 0 && len(records) > 1 {
			fields = append(fields,
				c.versus("vs "+shortened(c.Baseline, 20), func(p int) string { return signed(percent(records[p].change.Mean())) }),
				c.versus("range", func(p int) string { return changeRange(records[p].changes) }))
			legend += " best at: how many points a policy wins or ties. range: its least and greatest change from the baseline."
		}
		if i == 0 && c.hasGap() {
			fields = append(fields, c.field("from bound", func(p int) string { return percent(records[p].gap.Mean()) }))
		}
	}
	var leaders []int
	if c.survey.points > 0 {
		leaders = c.leaders()
	}
	return c.policySheet(fields, leaders, legend)
}

func changeRange(e extent) string {
	if !e.known {
		return absent
	}
	return signed(percent(e.low)) + " to " + signed(percent(e.high))
}

func (c *comparison) legend(wide bool) string {
	var parts []string
	if c.Seeds > 1 {
		parts = append(parts, "Means over "+counted(c.Seeds, "seed")+".")
	}
	if wide && c.Seeds > 1 {
		parts = append(parts, "±95%: half the width of Student's t interval.")
		if len(c.Policies) > 1 {
			parts = append(parts, "Differences are paired by seed. W/T/L: seeds won, tied and lost against the baseline.")
		}
	}
	if c.survey.tested {
		parts = append(parts, "p: paired t test against "+c.policy(c.baseline)+", with Holm's correction.")
	}
	if c.hasGap() && (wide || c.bounded != c.headline[0]) {
		parts = append(parts, "from bound: how far "+c.Metrics[c.bounded].Name+" is from "+c.Metrics[c.bound].Name+".")
	}
	return strings.Join(parts, " ")
}
