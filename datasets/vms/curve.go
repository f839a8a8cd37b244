package vms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// PowerCurve is a server's measured power from idle to full load, as SPECpower
// publishes it: a list of watts, or a row of a table with the columns server,
// watts_at_0, watts_at_10, ... watts_at_100.
type PowerCurve struct {
	Watts  []float64  `param:"watts,short" min:"0" max:"1e7" unit:"W" unset:"from path" doc:"power at even steps of load, from idle to full"`
	Path   param.File `param:"path,short" doc:"a table with a row per server, and the columns server and watts_at_0 to watts_at_100"`
	Server string     `param:"server" unset:"the only row" doc:"words that pick the row, from its server and cpu columns"`
}

// Point is the power at a load between 0 and 1.
type Point struct{ Load, Watts float64 }

// Validate checks what can be checked without reading.
func (c PowerCurve) Validate() error {
	if c.Path.Given() == (len(c.Watts) > 0) {
		return errors.New("give either a list of watts or a path")
	}
	if c.Path.Given() {
		return nil
	}
	return checkCurve(c.listed())
}

func (c PowerCurve) listed() []Point {
	points := make([]Point, len(c.Watts))
	for i, watts := range c.Watts {
		points[i] = Point{float64(i) / float64(max(1, len(points)-1)), watts}
	}
	return points
}

func checkCurve(points []Point) error {
	if len(points) < 2 || points[0].Load != 0 || points[len(points)-1].Load != 1 {
		return errors.New("a power curve needs the watts at 0% and at 100% load")
	}
	for i, p := range points {
		switch {
		case p.Watts < 0 || p.Watts > largest:
			return fmt.Errorf("the power at %.3g%% load cannot be %v W", 100*p.Load, p.Watts)
		case i > 0 && p.Load == points[i-1].Load:
			return fmt.Errorf("the power at %.3g%% load is given twice", 100*p.Load)
		case i > 0 && p.Watts < points[i-1].Watts:
			return fmt.Errorf("the power falls from %v W to %v W at %.3g%% load; a curve runs from idle to full load", points[i-1].Watts, p.Watts, 100*p.Load)
		}
	}
	return nil
}

var (
	curveColumns = []datasets.Column{
		{Name: "server", Synonyms: []string{"name", "model", "system"}, Type: datasets.Text},
		{Name: "cpu", Synonyms: []string{"processor"}, Type: datasets.Text},
		{Rest: true, Type: datasets.Text},
	}
	loadHeader = regexp.MustCompile(`(?i)^(?:w(?:atts)?[ _@-]*(?:at)?[ _-]*)?(\d+) *%?$`)
)

// Points returns the curve by rising load, from 0 to 1. Its watts never fall.
func (c PowerCurve) Points(ctx context.Context, note func(string)) ([]Point, error) {
	if !c.Path.Given() {
		return c.listed(), c.Validate()
	}
	// Other columns hold any text, so the headers are read first, and then the watts as numbers.
	table, err := datasets.ReadTable(ctx, c.Path, datasets.TableOptions{}, curveColumns, nil)
	if err != nil {
		return nil, err
	}
	columns := slices.Clone(curveColumns[:2])
	for _, header := range table.Rest() {
		if loadHeader.MatchString(header) {
			columns = append(columns, datasets.Column{Name: header, Type: datasets.Number})
		}
	}
	if table, err = datasets.ReadTable(ctx, c.Path, datasets.TableOptions{}, columns, note); err != nil {
		return nil, err
	}
	row, err := c.row(table)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Path.Name, err)
	}
	var points []Point
	for _, column := range columns[2:] {
		percent, _ := strconv.ParseFloat(loadHeader.FindStringSubmatch(column.Name)[1], 64)
		if watts := table.NumberOr(column.Name, row, math.NaN()); !math.IsNaN(watts) {
			points = append(points, Point{percent / 100, watts})
		}
	}
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.Load, b.Load) })
	if err := checkCurve(points); err != nil {
		return nil, table.Errorf(row, "%w (in the columns watts_at_0 to watts_at_100)", err)
	}
	return points, nil
}

// row finds the row that has every word of c.Server, or of several, the one that is named exactly so.
func (c PowerCurve) row(table *datasets.Table) (int, error) {
	servers, cpus := make([]string, table.Len()), make([]string, table.Len())
	copy(servers, table.Texts("server"))
	copy(cpus, table.Texts("cpu"))
	var matching, exact []int
	var names []string
	for row, server := range servers {
		name := strings.TrimSpace(server + " " + cpus[row])
		names = append(names, strconv.Quote(name))
		lacks := func(word string) bool { return !slices.Contains(strings.Fields(strings.ToLower(name)), word) }
		if !slices.ContainsFunc(strings.Fields(strings.ToLower(c.Server)), lacks) {
			matching = append(matching, row)
		}
		if c.Server != "" && strings.EqualFold(server, c.Server) {
			exact = append(exact, row)
		}
	}
	for _, rows := range [][]int{exact, matching} {
		if len(rows) == 1 {
			return rows[0], nil
		}
	}
	return 0, fmt.Errorf("the server %q fits %d rows, and must fit one of %.600s", c.Server, len(matching), strings.Join(names, ", "))
}
