package report

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

func TestCellsAreReadInAnyOrder(t *testing.T) {
	const rows = 300_000 // several row groups, of several pages
	number := func(row int64) float64 {
		if row%7 == 0 {
			return math.NaN()
		}
		return float64(row) / 2
	}
	folder := t.TempDir()
	writer, err := results.NewWriter(folder, study.Schema{Name: "t", Columns: []study.Column{{Name: "x", Type: study.TypeFloat}, {Name: "s", Type: study.TypeText}}})
	if err != nil {
		t.Fatal(err)
	}
	for row := range int64(rows) {
		writer.Floats(number(row))
		writer.Texts(strconv.FormatInt(row/100, 10))
		writer.EndRow()
	}
	written, err := writer.Close()
	if err != nil {
		t.Fatal(err)
	}
	table, err := openTable(folder, &results.Manifest{Tables: []results.Table{written}}, "t")
	if err != nil {
		t.Fatal(err)
	}
	x, s := table.column("x"), table.column("s")
	visit := func(row int64) {
		if exact(x.number(row)) != exact(number(row)) || !s.is(row, strconv.FormatInt(row/100, 10)) {
			t.Fatalf("row %d is %v, %q (%v)", row, x.number(row), s.text(row), table.err)
		}
	}
	for row := range int64(rows) {
		visit(row)
	}
	for random, i := rand.New(rand.NewPCG(1, 2)), 0; i < 100; i++ {
		visit(random.Int64N(rows))
	}
	if !math.IsNaN(x.number(rows)) || table.close() == nil {
		t.Error("a row past the end is no error")
	}
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{figure(1234567.8), "1,234,568"}, {figure(12.3456), "12.35"}, {figure(0.0123456), "0.0123"}, {figure(3), "3"}, {figure(-8e-9), "0"},
		{digitsFor(100.5).format(-0.001), "0.0"}, {percent(0.0004), "0.04%"}, {percent(2e-9), "0.0%"}, {signed(percent(0)), "0.0%"}, {signed(percent(25)), "+2,500%"},
		{axisLabel("carbon_g_per_kwh"), "carbon (g/kWh)"}, {shortened("plants/north/2024.csv", 13), "plants…24.csv"}, {plain("a\x1b[2J\nb"), "a\uFFFD[2J b"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestSavingsStackAwayFromZero(t *testing.T) {
	of := func(policy int, layers ...float64) totals {
		sums := make([][maxBarGroups]float64, len(layers))
		for l, value := range layers {
			sums[l][0] = value
		}
		return totals{&frame{policy: policy}, sums}
	}
	saved := savings([]totals{of(0, 7, 12, 9), of(1, 10, 10, 10)}, 1)
	want := [][]box{{{-0.4, 0.4, 0, 3}}, {{-0.4, 0.4, 0, -2}}, {{-0.4, 0.4, 3, 4}}}
	if len(saved) != 1 || !reflect.DeepEqual(saved[0].stacked(0, 1, maxBarGroups), want) {
		t.Errorf("got %v", saved[0].stacked(0, 1, maxBarGroups))
	}
}
