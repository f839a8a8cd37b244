package report

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/wattflow/wattflow/internal/base/disk"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// These limits keep the page under 5 MB, whatever the run.
const (
	maxPictureBytes = 3_500_000
	maxSpecBytes    = 100_000
	maxPageRows     = 400
	maxOpenRows     = 24  // more are folded away
	maxListed       = 500 // inputs, and assumptions
	maxFailures     = 10
	maxErrorBytes   = 5000
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"color":   func(policy int) template.CSS { return template.CSS(cssColor(policyColor(policy))) },
		"number":  func(n any) string { return english.Sprint(n) },
		"counted": counted,
		"parts":   func(name string) []string { return strings.SplitAfter(name, "_") },
		"before":  func(n int) int { return n - 1 },
	}).Parse(pageSource))
})

// page is what the template shows.
type page struct {
	*results.Manifest
	Points int
	// Answers has one for each objective.
	Answers []answer
	// Tuned says what a search found, and on what the policies met after it.
	Tuned string
	// Warnings are what a reader must know before trusting the verdict.
	Warnings []string

	FewPoints bool
	Failures  []failure

	TradeOffs, Curves, TuningCharts, Drawings []illustration
	// Drawn says which trials the Drawings show, or why there are none.
	Drawn string

	// Metrics has every metric at the point that Held describes.
	Metrics []metricRow
	Held    string
	Spec    string

	pictureBytes int
}

type answer struct {
	Verdict, Remarks string
	Comparison       sheet
	EveryPoint       *sheet // of a sweep
}

// illustration is a chart as drawn; without SVG, its caption says why.
type illustration struct {
	Title, Caption string
	SVG            template.HTML
}

type failure struct {
	Policy, Status, Error, First string
	Count                        int
}

type metricRow struct {
	study.Column
	Unit  string
	Cells []string
}

// WritePage writes report.html in a results folder. The page is a function of the
// manifest, the spec and the tables other than timings. A picture that cannot be
// drawn leaves a note in its place. Any columns that are named replace the usual ones.
func WritePage(folder string, columns ...string) error {
	var out bytes.Buffer
	err := guarded(func() error {
		return compare(folder, columns, func(c *comparison) error {
			p, err := c.page()
			if err != nil {
				return err
			}
			return pageTemplate().Execute(&out, p)
		})
	})
	if err != nil {
		return err
	}
	return disk.Replace(filepath.Join(folder, results.ReportFile), folder, &out)
}

func (c *comparison) page() (_ *page, err error) {
	trials, err := openTable(c.folder, c.Manifest, "trials")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, trials.close()) }()
	held := c.middle()
	p := &page{
		Manifest: c.abridged(), Points: c.points, Warnings: c.warnings(), FewPoints: c.points*len(c.Policies) <= maxOpenRows,
		Failures: c.failures(trials), Tuned: c.tuningFinding(), Held: c.settings(held, -1), Metrics: c.partAt(held).metricRows(held),
	}
	for _, part := range c.judged().parts {
		p.Answers = append(p.Answers, part.answer())
	}
	for _, part := range c.traded().parts {
		p.illustrate(&p.TradeOffs, "The saving against its price", func() (*chart, error) { return part.tradeOff(), nil })
	}
	charts := c.sweepCharts(held)
	if c.points == 1 {
		charts = append(charts, c.sideBySide)
	}
	for _, build := range charts {
		p.illustrate(&p.Curves, "The policies compared", func() (*chart, error) { return build(), nil })
	}
	if err := errors.Join(p.addTuning(c), p.addDrawings(c.takeSample(trials, held))); err != nil {
		return nil, err
	}
	p.Spec, err = readSpec(c.folder)
	return p, err
}

func (c *comparison) answer() answer {
	if c.survey.covered > 1 {
		return answer{c.verdict(), c.remarks(), c.overview(), c.everyPoint()}
	}
	return answer{c.verdict(), c.remarks(), c.pointSheet(1, true), nil}
}

// abridged returns the manifest without what differs between runs, and with its long lists cut.
func (c *comparison) abridged() *results.Manifest {
	m := *c.Manifest
	m.Tables = slices.DeleteFunc(slices.Clone(m.Tables), func(t results.Table) bool { return t.Name == "timings" })
	if more := len(m.Inputs) - maxListed; more > 0 {
		m.Inputs = append(m.Inputs[:maxListed:maxListed], results.Input{Path: "and " + counted(more, "more file") + ", in " + results.ManifestFile})
	}
	if more := len(m.Assumptions) - maxListed; more > 0 {
		m.Assumptions = append(m.Assumptions[:maxListed:maxListed], english.Sprintf("and %d more, in %s", more, results.ManifestFile))
	}
	return &m
}

func (c *comparison) warnings() []string {
	warnings := c.caveats()
	for _, note := range slices.DeleteFunc(slices.Clone(c.Notes), func(note string) bool { return note == "" }) {
		warnings = append(warnings, strings.ToUpper(note[:1])+note[1:]+".")
	}
	if len(c.Policies) > len(policyColors) {
		warnings = append(warnings, fmt.Sprintf("The pictures show %d of the %d policies.", len(c.drawn()), len(c.Policies)))
	}
	return warnings
}

func (c *comparison) everyPoint() *sheet {
	most := max(1, maxPageRows/len(c.Policies))
	s := c.pointSheet(most, true)
	if most < c.survey.covered {
		s.Legend = english.Sprintf("These are %d of the %d points, evenly spread; starter report DIR --format csv lists them all. %s", most, c.survey.covered, s.Legend)
	}
	return &s
}

// failures groups the trials that are not ok by policy and error, and keeps the first few groups.
func (c *comparison) failures(trials *table) (groups []failure) {
	status, policy, message := trials.column("status"), trials.column("policy"), trials.column("error")
	others := 0
	for row, left := int64(0), c.Failed; row < trials.Rows && left > 0; row++ {
		if status.is(row, string(study.StatusOK)) {
			continue
		}
		left--
		i := slices.IndexFunc(groups, func(f failure) bool { return policy.is(row, f.Policy) && message.is(row, f.Error) })
		switch {
		case i >= 0:
			groups[i].Count++
		case len(groups) < maxFailures:
			groups = append(groups, failure{policy.text(row), status.text(row), message.text(row), trials.column("trial_id").text(row), 1})
		default:
			others++
		}
	}
	for i := range groups {
		groups[i].Error = cut(groups[i].Error, maxErrorBytes)
	}
	if others > 0 {
		groups = append(groups, failure{Count: others})
	}
	return groups
}

func (c *comparison) metricRows(point int) []metricRow {
	all, rows := c.standings(point, nil), make([]metricRow, len(c.Metrics))
	for m, metric := range c.Metrics {
		rows[m] = metricRow{metric, c.unit(m), c.meansField(m, func(p int) float64 { return all[p].means[m] }).cells}
	}
	return rows
}

func (p *page) addDrawings(s *sample) error {
	for _, picture := range s.Pictures {
		p.illustrate(&p.Drawings, picture.Title, func() (*chart, error) { return s.draw(picture) })
	}
	switch {
	case len(p.Drawings) > 0:
		p.Drawn = "These show the trials with " + s.description() + "."
	case len(s.Pictures) > 0 && len(s.ids) > 0:
		p.Drawn = "The trials kept no schedules or series to draw. With detail: first-seed or detail: all in the spec, they do."
	}
	return s.close()
}

// illustrate adds a chart to a list, unless there is nothing in it.
func (p *page) illustrate(to *[]illustration, title string, build func() (*chart, error)) {
	var drawn illustration
	err := guarded(func() error {
		ch, err := build()
		if err == nil && ch != nil && len(ch.panels) > 0 {
			drawn = illustration{ch.title, ch.caption, ch.svg()}
		}
		return err
	})
	switch {
	case err != nil:
		drawn = illustration{Title: title, Caption: "It could not be drawn: " + err.Error()}
	case drawn.SVG == "":
		return
	case p.pictureBytes+len(drawn.SVG) > maxPictureBytes:
		drawn.Caption, drawn.SVG = "It is left out, to keep the page small.", ""
	}
	p.pictureBytes += len(drawn.SVG)
	*to = append(*to, drawn)
}

// guarded turns a panic into an error: the libraries that draw and that read
// Parquet panic on odd input, and a run must not lose its tables to that.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return work()
}

func readSpec(folder string) (string, error) {
	file, err := os.Open(filepath.Join(folder, results.SpecFile))
	if err != nil {
		return "", err
	}
	defer file.Close()
	spec, err := io.ReadAll(io.LimitReader(file, maxSpecBytes+1))
	return cut(string(spec), maxSpecBytes), err
}

func cut(text string, most int) string {
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "\n… (cut short; the results folder has the whole)"
	}
	return text
}
