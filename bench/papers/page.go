package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A section is what the page shows of one experiment: claims, and tables behind them.
type section struct {
	name   string // of its block in the page
	title  string // of its heading
	claims []claim
	tables []string
}

// blocks returns the Markdown of each generated block of the page, by name.
func blocks(found map[string]trials) map[string]string {
	texts := map[string]string{}
	tally := [][]string{{"Subject", "Holds", "Holds in part", "Does not hold", "Not measured"}}
	for _, s := range []section{
		forecastSection(found["forecast"]),
		solarSection(found["solar"]),
		dagSection(found["dag"]),
		rightsizeSection(found["rightsize"]),
		placementSection(found["placement"], found["placement-milp"]),
		gridSection(found["grid"]),
	} {
		texts[s.name] = strings.Join(append([]string{claimsTable(s.claims)}, s.tables...), "\n")
		counts := map[verdict]int{}
		for _, c := range s.claims {
			counts[c.verdict()]++
		}
		row := []string{fmt.Sprintf("[%s](#%s)", s.title, strings.ToLower(strings.ReplaceAll(s.title, " ", "-")))}
		for _, v := range []verdict{holds, holdsInPart, doesNotHold, notMeasured} {
			row = append(row, strconv.Itoa(counts[v]))
		}
		tally = append(tally, row)
	}
	texts["verdicts"] = table("", tally)
	return texts
}

// rewrite replaces what stands between <!-- begin NAME --> and <!-- end NAME -->.
func rewrite(page string, texts map[string]string) (string, error) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		begin, end := "<!-- begin "+name+" -->", "<!-- end "+name+" -->"
		before, rest, _ := strings.Cut(page, begin)
		_, after, found := strings.Cut(rest, end)
		if !found {
			return "", fmt.Errorf("there is no %s followed by %s", begin, end)
		}
		page = before + begin + "\n\n" + texts[name] + "\n" + end + after
	}
	return page, nil
}

func claimsTable(claims []claim) string {
	rows := [][]string{{"Claim", "Paper", "Target (weaker)", "Here", "Bound", "Our policy", "Verdict"}}
	for _, c := range claims {
		test := c.unit.span(c.target)
		if c.weaker != (span{}) && c.weaker != someEffect {
			test += " (" + c.unit.span(c.weaker) + ")"
		}
		rows = append(rows, []string{c.text, c.paper, test,
			c.unit.interval(c.ours), c.unit.mean(c.bound), c.unit.interval(c.own), "**" + string(c.verdict()) + "**"})
	}
	return table("", rows)
}

// table lays out rows, of which the first is the header, under a caption.
func table(caption string, rows [][]string) string {
	var text strings.Builder
	if caption != "" {
		text.WriteString(caption + "\n\n")
	}
	for i, row := range rows {
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String()
}

// A unit says how a figure is printed.
type unit struct {
	scale  float64
	digits int
	suffix string
}

var (
	percent = unit{100, 1, "%"}
	points  = unit{100, 1, " points"}
	ratio   = unit{1, 2, ""}
	count   = unit{1, 0, ""}
)

func (u unit) number(x float64) string {
	text := strconv.FormatFloat(x*u.scale, 'f', u.digits, 64)
	if strings.Trim(text, "-0.") == "" {
		text = strings.TrimPrefix(text, "-")
	}
	return strings.Replace(text, "-", "−", 1)
}

func (u unit) mean(v values) string {
	if mean := v.estimate().mean; !math.IsNaN(mean) {
		return u.number(mean) + u.suffix
	}
	return ""
}

func (u unit) interval(v values) string {
	e := v.estimate()
	if math.IsNaN(e.high) {
		return u.mean(v)
	}
	return u.number(e.mean) + " ± " + u.number(e.high-e.mean) + u.suffix
}

func (u unit) span(s span) string {
	limit := func(x float64) string { return strconv.FormatFloat(x*u.scale, 'g', 3, 64) }
	over, under := ">", "<"
	if s.closed {
		over, under = "≥", "≤"
	}
	switch {
	case math.IsInf(s.high, 1):
		return over + " " + limit(s.low) + u.suffix
	case math.IsInf(s.low, -1):
		return under + " " + limit(s.high) + u.suffix
	}
	return limit(s.low) + " to " + limit(s.high) + u.suffix
}

func code(name string) string { return "`" + name + "`" }
