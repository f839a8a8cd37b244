package datasets_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/codec"
)

func fenced(text string) string { return "```csv\n" + text + "```\n" }

var exportForms = []form{
	{"Open-Meteo in CSV", "capacity_w: 5000", "latitude,longitude,utc_offset_seconds,timezone\n52.5,13.4,7200,Europe/Berlin\n\ntime,sun (W/m²)\n" +
		"2025-06-01T14:00,0\n2025-06-01T15:00,300\n2025-06-01T16:00,450\n"},
	{"Renewables.ninja", "", "# Units: time in UTC, electricity in kW\n" + valued("electricity", "0", "1,5", "2,25")},
	{"a numbered legend", "capacity_w: 5000", "# 7. GHI. On level ground (kWh/m2)\n" + valued("Clear sky GHI;GHI", "1;0", "1;0.3", "1;0.45")},
	{"a legend in columns", "capacity_w: 5000", "SW_DWN     All sky (Wh/m^2)\n" + valued("SW_DWN", "0", "300", "450")},
	{"a plant's size", "", valued("Power [W] Roof 10 kW", "0", "1500", "2250")},
	{"an inverter's number", "", valued("Inverter 2 kW", "0", "1,5", "2,25")},
	{"units above", "", ";kW\n" + valued("Power", "0", "1,5", "2,25")},
	{"a column of zones", "", stamped("Time,Time Zone", "2025-06-01 06:00,America/Denver", "2025-06-01 07:00,America/Denver", "2025-06-01 08:00,America/Denver")},
	{"DST", "timezone: Europe/Rome", stamped("t", "2025-06-01 14:00:00 DST", "2025-06-01 15:00:00 DST", "2025-06-01 16:00:00 DST")},
	{"JavaScript", "", stamped("t", "Sun Jun 01 2025 14:00:00 GMT+0200 (Central European Summer Time)",
		"Sun Jun 01 2025 15:00:00 GMT+0200 (Central European Summer Time)", "Sun Jun 01 2025 16:00:00 GMT+0200 (Central European Summer Time)")},
	{"ranges of hours", "", stamped("Date,Hours", "2025-06-01,12 - 13", "2025-06-01,13 - 14", "2025-06-01,14 - 15")},
	{"times in digits", "", stamped("Date,Time", "2025-06-01,1200", "2025-06-01,1300", "2025-06-01,1400")},
	{"times with dots", "timezone: UTC+05:30", stamped("Date,Time", "2025-06-01,17.30", "2025-06-01,18.30", "2025-06-01,19.30")},
	{"decimal hours", "timezone: UTC+05:30", stamped("Date,Time", "2025-06-01,17.50", "2025-06-01,18.50", "2025-06-01,19.50")},
	{"merged dates", "", stamped("Date,Time", "2025-06-01,12:00", ",13:00", ",14:00")},
	{"lines in quotes", "", `"` + strings.ReplaceAll(strings.TrimSpace(plainForm), "\n", "\"\n\"") + `"`},
	{"fenced", "", fenced(plainForm)},
	{"fenced JSON", "", fenced(`{"time":[1748779200,1748782800,1748786400],"kW":[0,1.5,2.25]}` + "\n")},
	{"uniform lines", "", `{"t": 1748779200, "a": "\"}", "W": 0}` + "\n" + `{"t": 1748782800, "a": null, "W": 1.5e3}` + "\n" + `{"t": 1748786400, "a": "", "W": "2250"}`},
	{"uniform records", "", `[{"t":1748779200,"W":0}, {"t":1748782800,"W":1500.0},{"t":1748786400,"W":2250}]`},
	{"records that stop being uniform", "", `[{"t":1748779200,"W":0},{"t":1748782800,"W":1500},{"W":2250,"t":1748786400}]`},
}

func TestExportsGiveTheSameSeries(t *testing.T) {
	for _, f := range exportForms {
		t.Run(f.name, func(t *testing.T) {
			got, _, err := loaders["solar"](fileOf(f.text), f.options)
			must(t, err)
			wantSeries(t, got, noon, time.Hour, 0, 1500, 2250)
		})
	}
}

func TestPowerIsNeverGuessed(t *testing.T) {
	for _, header := range []string{"power", "Roof 9.8 kW"} {
		_, _, err := loaders["solar"](fileOf(valued(header, "0", "300", "500")), "")
		wantError(t, err, "states no unit", "set unit")
	}
}

func TestCentsAreNotEuros(t *testing.T) {
	for header, want := range map[string]float64{"Prix (c€/kWh)": 0.3, "Price (Eurocent/kWh)": 0.3, "Hinta (snt/kWh)": 0.3, "Zone C (€/kWh)": 30,
		"Price (p inc. VAT/kWh)": 0.3, "GBp/kWh": 0.3, "GBP/kWh": 30, "USc/kWh": 0.3, "gr/kWh": 0.3, "price_cents_incl_vat_per_kwh": 0.3, "Pence, day rate (GBP/kWh)": 0.3} {
		got, _, err := loaders["price"](fileOf(valued(header, "30", "30", "0")), "")
		must(t, err)
		wantSeries(t, got, noon, time.Hour, want, want, 0)
	}
}

func TestThousandsAmongHundreds(t *testing.T) {
	read := func(mark string) (datasets.Series, string, error) {
		cells := []string{"300", "600", "900", `"1_200"`, `"1_500"`, `"1_800"`}
		return loaders["solar"](fileOf(rows("t,W", noon, time.Hour, 6, time.DateTime, func(i int) string { return strings.Replace(cells[i], "_", mark, 1) })), "")
	}
	got, notes, err := read(",")
	must(t, err)
	wantSeries(t, got, noon, time.Hour, 300, 600, 900, 1200, 1500, 1800)
	wantText(t, notes, "thousands separator")
	_, _, err = read(".")
	wantError(t, err, "line 5", "decimal: comma")
}

func TestEmptyNightsAreZeroOnRequest(t *testing.T) {
	file := fileOf(rows("t,pv_kw", noon.Add(-12*time.Hour), time.Hour, 72, time.DateTime, func(i int) string {
		if i%24 < 4 || i%24 >= 20 || i == 36 {
			return ""
		}
		return "1"
	}))
	_, notes, err := loaders["solar"](file, "")
	must(t, err)
	wantText(t, notes, "25 missing values", "absent_rows: zero")
	_, notes, err = loaders["solar"](file, "absent_rows: zero")
	must(t, err)
	wantText(t, notes, "4 nights", "1 missing value of 72")
}

func TestFaultsInUniformJSONAreNamed(t *testing.T) {
	for _, value := range []string{"1.", "01", "1.2.3", `"open`, "tru", "", `"\x"`} {
		_, _, err := loaders["solar"](fileOf(`{"t":1748779200,"W":0}`+"\n"+`{"t":1748782800,"W":`+value+"}"), "")
		wantError(t, err, "line 2", "not valid")
	}
}

func TestUnitsAboveAHeaderOfTasks(t *testing.T) {
	got, _, err := load[datasets.TaskSource](fileOf(";;;min\n"+twoTasks("work", "1,5", "90")), "")
	must(t, err)
	wantTwoTasks(t, got)
}

func TestARowOfUnitsHidesNoColumn(t *testing.T) {
	columns := []datasets.Column{{Name: "id", Required: true}, {Name: "reliability", Type: datasets.Number, Units: map[string]float64{"%": 0.01}}}
	read := func(unit string, mapping map[string]string) (*datasets.Table, error) {
		return datasets.ReadTable(t.Context(), fileOf("id,reliability\n,"+unit+"\na,0.5\n"), datasets.TableOptions{Columns: mapping}, columns, nil)
	}
	for unit, mapping := range map[string]map[string]string{"[fraction]": nil, "[0-1]": nil, "[ppm]": {"reliability": "reliability (ppm)"}} {
		table, err := read(unit, mapping)
		must(t, err)
		if got := table.Numbers("reliability"); !slices.Equal(got, []float64{0.5}) {
			t.Errorf("under %s, got %v", unit, got)
		}
	}
	_, err := read("[ppm]", nil)
	wantError(t, err, "unknown unit", `columns: {reliability: "reliability (ppm)"}`)
}

func TestAFenceIsNoRow(t *testing.T) {
	table, err := datasets.ReadTable(t.Context(), fileOf(fenced("id\na\nb\n")), datasets.TableOptions{}, []datasets.Column{{Name: "id"}}, nil)
	must(t, err)
	if got := table.Texts("id"); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
}

func TestGapErrorsNameTheFile(t *testing.T) {
	s, _, err := loaders["solar"](fileOf(valued("W", "1", "", "2")), "max_gap: 0s")
	must(t, err)
	for _, end := range []time.Time{s.End(), s.End().Add(time.Hour)} {
		_, _, err = s.Fill(s.Start, end)
		wantError(t, err, `data: the series "W"`)
	}
	renamed := s
	if renamed.File = "other"; !slices.Equal(codec.Append(nil, &s, nil), codec.Append(nil, &renamed, nil)) {
		t.Error("the file's name is part of the series' key")
	}
}
