package datasets_test

import (
	"testing"
	"time"
)

// form is one way to write 0, 1,500 and 2,250 W in the hours from noon UTC on 2025-06-01.
type form struct{ name, options, text string }

const plainForm = "timestamp,power_w\n2025-06-01T12:00:00Z,0\n2025-06-01T13:00:00Z,1500\n2025-06-01T14:00:00Z,2250\n"

func stamped(header, a, b, c string) string {
	return header + ",power_w\n" + a + ",0\n" + b + ",1500\n" + c + ",2250\n"
}

func valued(header, a, b, c string) string {
	return "time;" + header + "\n2025-06-01 12:00;" + a + "\n2025-06-01 13:00;" + b + "\n2025-06-01 14:00;" + c + "\n"
}

var layoutForms = []form{
	{"plain", "", plainForm},
	{"tabs and CR", "", "Time\tPower (W)\r2025-06-01 12:00\t0\r2025-06-01 13:00\t1500\r2025-06-01 14:00\t2250"},
	{"bars", "", "| time | power_w |\n|---|---|\n| 2025-06-01 12:00 | 0 |\n| 2025-06-01 13:00 | 1500 |\n| 2025-06-01 14:00 | 2250 |\n"},
	{"spaces", "", "time   power_w\n2025-06-01 12:00      0\n2025-06-01 13:00   1500\n2025-06-01 14:00   2250\n"},
	{"Excel's hint", "", "\ufeffsep=;\r\n" + valued("kW", "0", "1,5", "2,25")},
	{"Windows-1252", "", valued("Erzeugung S\xfcd [kW]", "0", "1,5", "2,25")},
	{"title, legend and total", "", "My roof,,\nExported,2025-07-01,12\nSite,Home\n\n" + plainForm + "Total,3750\n\nAverage,1250\npower_w: what the panels made, in W\n"},
	{"comments and a second header", "", "# export\n" + stamped("time", "2025-06-01 12:00", "# a \"note\ntime,power_w\n2025-06-01 13:00", ",\n2025-06-01 14:00")},
	{"unlabelled total", "", plainForm + ",3750\n"},
	{"row of units", "", "Zeit;PV\n[dd.MM.yyyy HH:mm];[kW]\n01.06.2025 12:00;0\n01.06.2025 13:00;1,5\n01.06.2025 14:00;2,25\n"},
	{"row of dashes", "", valued("PV (K W)\n;-", "0", "1,5", "2,25")},
	{"row of other words", "", "Time,PV (kW),Air\nlocal,mean,mean\n2025-06-01 12:00,0,20\n2025-06-01 13:00,1.5,21\n2025-06-01 14:00,2.25,22\n"},
	{"no header", "unit: W", plainForm[len("timestamp,power_w\n"):]},
	{"R", "", "\"time\",\"power_w\"\n\"1\",2025-06-01 12:00,0\n\"2\",2025-06-01 13:00,1500\n\"3\",2025-06-01 14:00,2250\n"},
	{"values first", "", " AC POWER [W] , TimeStamp \n0,2025-06-01 12:00\n1500,2025-06-01 13:00\n2250,2025-06-01 14:00\n"},
	{"newest first", "", "t,power_w\n2025-06-01 14:00,2250\n2025-06-01 13:00,1500\n2025-06-01 12:00,0\n"},
	{"shuffled and repeated", "", "t,power_w\n2025-06-01 13:00,1500\n2025-06-01 14:00,2250\n2025-06-01 12:00,0\n2025-06-01 14:00,2250\n"},
	{"among other flows", "", "time,Consumption (kW),PV Generation (kW),Grid feed-in (kW),Temp (°C)\n" +
		"2025-06-01 12:00,9,0,1,20\n2025-06-01 13:00,9,1.5,1,20\n2025-06-01 14:00,9,2.25,1,20\n"},
	{"long", "column: b", "site,time,value,unit\na,2025-06-01 12:00,7,W\nb,2025-06-01 12:00,0,kW\na,2025-06-01 13:00,7,W\nb,2025-06-01 13:00,1.5,kW\n" +
		"a,2025-06-01 14:00,7,W\nb,2025-06-01 14:00,2.25,kW\n"},
	{"long by variable", "", "time,variable,value\n2025-06-01 12:00,pv_kw,0\n2025-06-01 13:00,pv_kw,1.5\n2025-06-01 14:00,pv_kw,2.25\n" +
		"2025-06-01 12:00,load_kw,3\n2025-06-01 13:00,load_kw,3\n2025-06-01 14:00,load_kw,3\n"},
	{"JSON Lines", "", `{"time":1748779200,"ac":{"power_w":0}}` + "\n" + `{"ac":{"power_w":1500},"time":1748782800}` + "\n\n" + `{"time":1748786400,"ac":{"power_w":"2250"}}`},
	{"JSON of arrays", "", `[["time","kW"],["2025-06-01T12:00Z",0],["2025-06-01T13:00Z",1.5],["2025-06-01T14:00Z",2.25]]`},
	{"JSON by time", "", `{"unit":"kW","result":{"2025-06-01 12:00":0,"2025-06-01 13:00":1.5,"2025-06-01 14:00":2.25}}`},
}

var providerForms = []form{
	{"Open-Meteo", "capacity_w: 5000", `{"utc_offset_seconds":7200,"timezone":"Europe/Berlin","hourly_units":{"sun":"W/m²"},` +
		`"hourly":{"time":["2025-06-01T14:00","2025-06-01T15:00","2025-06-01T16:00"],"sun":[0,300,450]}}`},
	{"PVGIS", "capacity_w: 5000, timezone: Europe/Rome", "Latitude (decimal degrees):\t45\nRadiation database:\tPVGIS-SARAH\n\ntime,Gb(i),Gd(i),Gr(i),T2m\n" +
		"20250601:1230,0,0,0,9\n20250601:1330,200,90,10,9\n20250601:1430,400,45,5,9\n\nGb(i): Beam irradiance (W/m2)\nT2m: 2-m air temperature (degree Celsius)\n"},
	{"NSRDB", "capacity_w: 5000", "Source,Latitude,Time Zone,GHI Units\nNSRDB,40,-7,w/m2\nYear,Month,Day,Hour,Minute,Clearsky GHI,DNI,GHI,Solar Zenith Angle\n" +
		"2025,6,1,5,30,9,9,0,80\n2025,6,1,6,30,9,9,300,70\n2025,6,1,7,30,9,9,450,60\n"},
	{"TMY3", "capacity_w: 5000", "1,\"A TOWN\",NC,-5.0,36,-80,273\nDate (MM/DD/YYYY),Time (HH:MM),ETR (W/m^2),GHI (W/m^2),GHI source\n" +
		"06/01/2025,08:00,9,0,1\n06/01/2025,09:00,9,300,1\n06/01/2025,10:00,9,450,1\n"},
	{"PVWatts", "timezone: America/Denver", "PVWatts: Hourly PV Performance Data,,,,\nDC System Size (kW):,4,,,\n,,,,\nMonth,Day,Hour,DC Array Output (W),AC System Output (W)\n" +
		"6,1,5,9,0\n6,1,6,9,1500\n6,1,7,9,2250\nTotals, , ,27,3750\n"},
	{"Solcast", "", "pv_estimate,period_end,period\n2.25,2025-06-01T15:00:00.0000000Z,PT60M\n1.5,2025-06-01T14:00:00.0000000Z,PT60M\n0,2025-06-01T13:00:00.0000000Z,PT60M\n"},
}

var timeForms = []form{
	{"offsets", "timezone: Asia/Tokyo", stamped("t", "2025-06-01T14:00+02:00", "2025-06-01 06:00:00-0700", "2025-06-01 14:00:00.000 +0000 UTC")},
	{"abbreviations", "", stamped("t", "2025-06-01 14:00 CEST", "2025-06-01 09:00 EDT", "2025-06-01 16:00 Europe/Berlin")},
	{"abbreviation of the user's zone", "timezone: Europe/London", stamped("t", "2025-06-01 13:00 BST", "2025-06-01 14:00 BST", "2025-06-01 15:00 BST")},
	{"option", "timezone: Asia/Kolkata", stamped("t", "2025-06-01 17:30", "2025-06-01 18:30", "2025-06-01 19:30")},
	{"zone in the header", "timezone: Asia/Tokyo", stamped("Time (UTC+1)", "2025/6/1 13:00", "2025/6/1 14:00", "2025/6/1 15:00")},
	{"zone in the preamble", "", "Time zone: Europe/Berlin\n" + stamped("t", "2025-06-01 14:00", "2025-06-01 15:00", "2025-06-01 16:00")},
	{"epoch seconds", "timezone: Asia/Tokyo", stamped("timestamp", "1748779200", "1748782800.0", "1748786400")},
	{"epoch milliseconds", "", stamped("timestamp", "1748779200000", "1748782800000", "1748786400000")},
	{"epoch nanoseconds", "", stamped("", "1748779200000000000", "1748782800000000000", "1748786400000000000")},
	{"serials", "", stamped("date", "45809.5", "45809.54167", "45809.58333")},
	{"digits", "", stamped("time", "2025060112", "2025060113", "2025060114")},
	{"day first", "date_order: dmy", stamped("t", "01/06/25 12:00", "01/06/25 13:00", "01/06/25 14:00")},
	{"month first", "date_order: mdy", stamped("t", "6/1/2025 12:00 PM", "6/1/2025 1:00 pm", "6/1/2025 2:00:00\u202fPM")},
	{"month names", "", stamped("t", `"Sun, 1 Jun 2025 12:00:00 GMT"`, "01-Jun-2025 13:00Z", "1. Juni 2025 14:00Z")},
	{"month name first", "", stamped("t", `"June 1st, 2025 at 12 PM"`, "Jun 1 2025 13:00", "Jun 1 2025 14:00")},
	{"intervals", "", stamped("MTU (CET/CEST)", "01.06.2025 14:00 - 01.06.2025 15:00", "01.06.2025 15:00 - 01.06.2025 16:00", "01.06.2025 16:00 - 01.06.2025 17:00")},
	{"ISO intervals", "", stamped("t", "2025-06-01T12:00Z/2025-06-01T13:00Z", "2025-06-01T13:00Z/2025-06-01T14:00Z", "2025-06-01T14:00Z/2025-06-01T15:00Z")},
	{"short intervals", "", stamped("t", "2025-06-01 12:00-13:00", "2025-06-01 13:00-14:00", "2025-06-01 14:00-15:00")},
	{"short evening intervals", "timezone: UTC+08:00", stamped("t", "2025-06-01 20:00 - 21:00", "2025-06-01 21:00 - 22:00", "2025-06-01 22:00 - 23:00")},
	{"no end", "", stamped("Time (converted to UTC)", "2025-06-01 12:00", "2025-06-01 13:00", "2025-06-01 14:00")},
	{"ends by option", "stamp: end", stamped("t", "2025-06-01 13:00", "2025-06-01 14:00", "2025-06-01 15:00")},
	{"end and start", "", stamped("End,Start", "2025-06-01 13:00,2025-06-01 12:00", "2025-06-01 14:00,2025-06-01 13:00", "2025-06-01 15:00,2025-06-01 14:00")},
	{"24:00", "timezone: UTC+09:00", stamped("t", "2025-06-01 22:00", "2025-06-01 23:00", "2025-06-01 24:00")},
	{"24:00 as a start", "timezone: UTC+12:00", stamped("t", "2025-06-01 24:00", "2025-06-02 01:00", "2025-06-02 02:00")},
	{"bare midnight", "", stamped("t", "2025-06-01T23:00+11:00", "2025-06-02", "2025-06-02T01:00+11:00")},
	{"date and time", "", stamped("Date,Time", "2025-06-01,12:00", "2025-06-01,13:00:00", "2025-06-01,2:00 PM")},
	{"date and hour ending", "", stamped("Date,Hour Ending", "20250601,13", "20250601,14", "20250601,15")},
	{"local and UTC", "", stamped("local time,time_utc", "2025-06-01 14:00,2025-06-01 12:00", "2025-06-01 15:00,2025-06-01 13:00", "2025-06-01 16:00,2025-06-01 14:00")},
	{"a logger's jitter", "", stamped("t", "2025-06-01 12:00:03", "2025-06-01 12:59:58", "2025-06-01 14:00:11")},
	{"another year", "year: 2025", stamped("t", "2020-06-01 12:00", "2020-06-01 13:00", "2020-06-01 14:00")},
}

var unitForms = []form{
	{"MW", "", valued("output_mw", "0", "0.0015", "2.25e-3")},
	{"kWh", "", valued("Energy [kWh]", "-0,0", "1,5", "2,25")},
	{"camel case", "", valued("acPowerKw", "0", "1,5", "2,25")},
	{"a mark that JSON's numbers do not have", "decimal: comma", `{"time":[1748779200,1748782800,1748786400],"kW":[0,1.500,2.250]}`},
	{"option", "unit: kW", valued("x", "0", "1,5", "2,25")},
	{"option over header", "unit: kW", valued("power_w", "0", "1,5", "2,25")},
	{"preamble", "", "Unit;kW\n" + valued("x", "0", "1,5", "2,25")},
	{"in cells", "", valued("x", "0", "1.5 kW", "2.25 kW")},
	{"grouped by points", "", valued("W", "0", "1.500,0", "2.250")},
	{"grouped by commas", "decimal: point", valued("W", "0", "1,500", "2,250")},
	{"grouped by others", "", valued("W", "0", "1'500", "2\u00a0250")},
	{"share", "capacity_w: 3000", valued("roof", "0", "0.5", "0.75")},
	{"percent", "capacity_w: 3000", valued("roof", "0%", "50%", "75%")},
	{"specific yield", "capacity_w: 3000", valued("kWh/kWp", "0", "0.5", "0.75")},
	{"night draw", "", valued("power_w", "−3.2", "1500", "2250")},
	{"other sign", "scale: -1", valued("power_w", "0", "-1500", "(2250)")},
}

func TestEveryFormGivesTheSameSeries(t *testing.T) {
	for group, forms := range map[string][]form{"layout": layoutForms, "provider": providerForms, "time": timeForms, "unit": unitForms} {
		for _, f := range forms {
			t.Run(group+"/"+f.name, func(t *testing.T) {
				got, _, err := loaders["solar"](fileOf(f.text), f.options)
				must(t, err)
				wantSeries(t, got, noon, time.Hour, 0, 1500, 2250)
			})
		}
	}
}

func TestUnitsOfCarbonAndPrice(t *testing.T) {
	for _, c := range []struct {
		kind, header, options string
		want                  float64
	}{
		{"carbon", "Carbon Intensity gCO₂eq/kWh (LCA)", "", 100},
		{"carbon", "carbon_g_per_kwh", "", 100},
		{"carbon", "intensity", "", 100},
		{"carbon", "kgCO2e/MWh", "", 100},
		{"carbon", "x", "unit: kg/kWh, scale: 0.001", 100},
		{"carbon", "MOER (lbs/MWh)", "", 45.359237},
		{"price", "Day-ahead Price [EUR/MWh]", "", 0.1},
		{"price", "Preis (ct/kWh)", "", 1},
		{"price", "$/kWh", "", 100},
		{"price", "price_per_mwh", "", 0.1},
		{"price", "x", "unit: MWh", 0.1},
		{"load", "Inverter C (kWh)", "", 1e5},
		{"load", "load (mW)", "", 0.1},
	} {
		t.Run(c.header, func(t *testing.T) {
			got, _, err := loaders[c.kind](fileOf(valued(c.header, "100", "100", "0")), c.options)
			must(t, err)
			wantSeries(t, got, noon, time.Hour, c.want, c.want, 0)
		})
	}
}

func TestDoubtsAndFaultsAreNamed(t *testing.T) {
	for _, c := range []struct {
		name, kind, options, text string
		want                      []string
	}{
		{"day or month", "", "", stamped("t", "01/06/2025 12:00", "01/06/2025 13:00", "01/06/2025 14:00"), []string{"data, line 2", "date_order"}},
		{"orders mixed", "", "", stamped("t", "13/06/2025 12:00", "06/14/2025 13:00", "15/06/2025 14:00"), []string{"line 3", "day first"}},
		{"formats mixed", "", "", stamped("t", "2025-06-01 12:00", "01/06/2025 13:00", "2025-06-01 14:00"), []string{"line 3", "first stamp"}},
		{"counts mixed", "", "", stamped("time", "1748779200", "1748782800000", "1748786400"), []string{"line 3", "seconds"}},
		{"offsets mixed", "", "", stamped("t", "2025-06-01 12:00Z", "2025-06-01 13:00", "2025-06-01 14:00Z"), []string{"line 3", "timezone"}},
		{"CST", "", "", stamped("t", "2025-01-01 12:00 CST", "2025-01-01 13:00 CST", "2025-01-01 14:00 CST"), []string{"CST", "timezone"}},
		{"no such day", "", "", stamped("t", "2025-02-28 23:00", "2025-02-29 00:00", "2025-02-29 01:00"), []string{"line 3"}},
		{"bad first stamp", "", "", stamped("time", "soon", "2025-06-01 13:00", "2025-06-01 14:00"), []string{"line 2", "soon"}},
		{"bad last stamp", "", "", stamped("time", "2025-06-01 12:00", "2025-06-01 13:00", "soon"), []string{"line 4", "soon"}},
		{"words amid the rows", "", "", stamped("time", "2025-06-01 12:00", "device,offline\n2025-06-01 13:00", "2025-06-01 14:00"), []string{"line 3", "device"}},
		{"no stamp", "", "", stamped("time", "2025-06-01 12:00", "", "2025-06-01 14:00"), []string{"line 3", "no time"}},
		{"seconds from nothing", "", "", stamped("time", "0", "3600", "7200"), []string{"no dates"}},
		{"mistyped year", "", "", plainForm + "2052-06-01T15:00:00Z,1\n", []string{"line 5", "check the dates"}},
		{"centuries apart", "", "", "t,W\n1900-01-01,1\n2190-01-01,1\n", []string{"line 3", "check the dates"}},
		{"repeats that disagree", "", "", plainForm + "2025-06-01T13:00:00Z,1400\n", []string{"line 5", "line 3", "disagrees"}},
		{"uneven", "", "", plainForm + "2025-06-01T14:23:00Z,1\n", []string{"line 5", "set step"}},
		{"skipped hour", "", "timezone: Europe/Berlin", rows("t,kW", time.Date(2025, 3, 30, 0, 0, 0, 0, time.UTC), time.Hour, 6, time.DateTime, always("1")),
			[]string{"line 4", "timezone: UTC+01:00"}},
		{"comma", "", "", valued("W", "0", "1,500", "2,250"), []string{"line 3", "decimal"}},
		{"point", "", "", valued("W", "0", "1.500", "2.250"), []string{"line 3", "decimal"}},
		{"marks mixed", "", "", valued("W", "0", "1,5", "2.25"), []string{"line 4", "decimal"}},
		{"unquoted comma", "", "", "t,kW\n2025-06-01 12:00,0\n2025-06-01 13:00,1,5\n", []string{"line 3", "3 cells"}},
		{"open quote", "", "", plainForm + "\"2025-06-01T15:00:00Z,1\n", []string{"line 5", "quote"}},
		{"units mixed", "", "", valued("x", "0 W", "950 W", "1.2 kWh"), []string{"line 4", "unit"}},
		{"infinity", "", "", valued("W", "0", "inf", "1"), []string{"line 3", "not a number"}},
		{"no unit", "", "", valued("power", "0", "1.5", "2.25"), []string{"set unit"}},
		{"energy with no unit", "", "", valued("energy", "0", "1500", "2250"), []string{"set unit"}},
		{"price with no unit", "price", "", valued("price", "40", "55", "61"), []string{"set unit"}},
		{"wrong quantity", "", "", valued("EUR/MWh", "40", "55", "61"), []string{"not a unit of solar power"}},
		{"wrong option", "carbon", "unit: kW", plainForm, []string{"unit", "g/kWh"}},
		{"no panel size", "", "", valued("GHI", "0", "300", "450"), []string{"capacity_w"}},
		{"negative", "", "", valued("W", "0", "-1500", "2250"), []string{"line 3", "scale"}},
		{"two plants", "", "", valued("a (kW);b (kW)", "0;0", "1;1", "2;2"), []string{"set column", `"a (kW)", "b (kW)"`}},
		{"empty plant", "", "", valued("PV (kW);Temp", ";20", ";21", ";22"), []string{"PV (kW)", "no values"}},
		{"unknown column", "", "column: powr_w", plainForm, []string{`did you mean "power_w"`}},
		{"counter", "", "", rows("t,kWh", noon, time.Hour, 9, time.DateTime, func(i int) string { return "10" + string(rune('0'+i)) }), []string{"readings: counter"}},
		{"machine's zone", "", "timezone: Local", plainForm, []string{"unknown time zone"}},
		{"broken JSON", "", "", "[\n{\"time\": 1,\n}]", []string{"line 2", "JSON"}},
		{"web page", "", "", "<!DOCTYPE html><p>Please log in", []string{"web page"}},
		{"old workbook", "", "", "\xd0\xcf\x11\xe0\xa1\xb1", []string{"xlsx"}},
		{"damaged Parquet", "", "", "PAR1 and no more", []string{"Parquet"}},
		{"empty", "", "", "\n \n", []string{"empty"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, _, err := loaders[c.kind](fileOf(c.text), c.options)
			wantError(t, err, c.want...)
		})
	}
}
