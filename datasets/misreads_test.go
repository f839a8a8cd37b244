package datasets_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// spaced writes a row for each word, a step apart from noon. A row of "_" is absent.
func spaced(header string, step time.Duration, cells string) string {
	words := strings.Fields(cells)
	lines := strings.SplitAfter(rows("t,"+header, noon, step, len(words), time.RFC3339, func(i int) string { return words[i] }), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasSuffix(line, "_\n") }), "")
}

func hours(header, cells string) string { return spaced(header, time.Hour, cells) }

func TestAwkwardFilesGiveTheRightValues(t *testing.T) {
	const counter, on = "readings: counter", "2025-06-01 "
	night, zeros := strings.Repeat("_ ", 13), strings.Repeat("0 ", 24)
	for _, c := range []struct{ name, kind, options, text, want string }{
		{"counter that restarts", "", counter, hours("Wh", "100 101 103 0 4"), "1 2 0 4 NaN"},
		{"counter that rolls over", "", counter, hours("Wh", "99993 99997 2 6"), "4 5 4 NaN"},
		{"register that rolls over", "load", counter, hours("kWh", "6552.4 6553.2 0.3 1"), "800 700 700 NaN"},
		{"day's total near a round number", "load", counter, hours("Wh", "4 7 9 1"), "3 2 1 NaN"},
		{"counter asleep", "", counter, hours("Wh", "0 840 842 0 0 842 845 0"), "0 2 0 0 0 3 0 NaN"},
		{"counter that slips", "", counter, hours("Wh", "840 844 843 844 844 843.5"), "4 0 0 0 0 NaN"},
		{"counter with a stray reading", "", counter, hours("Wh", "840 842 900 846 0 848"), "2 2 2 1 1 NaN"},
		{"counter that strays for a while", "load", counter, hours("Wh", "840 842 12 15 845 990 995 848"), "2 1 1 1 1 1 1 NaN"},
		{"counter that skips rows", "", counter + ", absent_rows: zero", hours("Wh", "840 841 _ - 850 851"), "1 3 3 3 1 0"},
		{"counter with stamps at ends", "load", counter + ", stamp: end", hours("Wh", "_ 840 841 _ 845 846"), "NaN 1 2 2 1"},
		{"counter replaced", "load", counter, hours("Wh", "840 842 300 301"), "2 NaN 1 NaN"},
		{"counter that begins with a stray reading", "load", counter, hours("Wh", "12 8402 8404 8406 8408"), "NaN 2 2 2 NaN"},
		{"counter replaced by a higher one", "load", counter, hours("Wh", "840 842 844 90000 90003"), "2 2 NaN 3 NaN"},
		{"meter that reads zero at first", "load", counter, hours("Wh", "0 840 842 845"), "NaN 2 3 NaN"},
		{"meter that reads zero at last", "load", counter, hours("Wh", "840 842 845 0 0"), "2 3 NaN NaN NaN"},
		{"counter of sessions", "load", counter, hours("Wh", "0 5 5 0 0 0 7 7 0 0 0 9 9"), "5 0 0 0 0 7 0 0 0 0 9 0 NaN"},
		{"day's total that repeats", "load", counter, hours("Wh", "0 4 9 9 0 0 0 9 9 0 0 0 3 7"), "4 5 0 0 0 0 9 0 0 0 0 3 4 NaN"},
		{"days that are alike", "load", counter, hours("Wh", "0 4 8 8 0 0 0 4 8 8"), "4 4 0 0 0 0 4 4 0 NaN"},
		{"day's total with a dropout", "", counter, hours("Wh", "2 9 9 0 0 0 3 8 0 14"), "7 0 0 0 0 3 5 3 3 NaN"},
		{"day's total that restarts as it runs", "load", counter, hours("Wh", "2 4 6 0 2"), "2 2 NaN 2 NaN"},
		{"a charger on standby", "load", "", hours("W", "3 3 3 3 3 3 3 7000"), "3 3 3 3 3 3 3 7000"},
		{"a load that falls faster than it rises", "load", "", hours("Wh", "20 21 22 23 24 25 26 27 28 25 22"), "20 21 22 23 24 25 26 27 28 25 22"},
		{"a tariff in force", "price", "", "from,to,EUR/kWh\n" + on + "12:00,2025-07-01 12:00,1\n2025-07-01 12:00,,2\n", strings.Repeat("1 ", 720) + strings.Repeat("2 ", 8783) + "2"},
		{"counter with no rows at night", "", counter, hours("Wh", "4 7 "+night+"1 3"), "3 " + zeros[:26] + "1 2 NaN"},
		{"counter down for a day", "", counter, hours("Wh", "80 83 "+night+"99 102"), "3 " + strings.Repeat("NaN ", 14) + "3 NaN"},
		{"registers", "", "", hours("W", "2147483648 200 65535 6553.5 -32768 4294967295 3200"), "NaN 200 NaN NaN NaN NaN 3200"},
		{"a register's end among its like", "", "", hours("W", "60000 65535"), "60000 65535"},
		{"a code that recurs just above the readings", "", "", hours("W", "9999 8000 9999 7000 9999"), "NaN 8000 NaN 7000 NaN"},
		{"NetCDF's fill value", "", "", hours("W", "9.96921e36 200 3.4028235e38 300"), "NaN 200 NaN 300"},
		{"units in cells and an option", "", "unit: W", hours("PV", "1.2kW 600W 0.5kW"), "1200 600 500"},
		{"one row with an end", "price", "", "from,to,EUR/kWh\n" + on + "12:00," + on + "13:00,1\n", "1"},
		{"an expiry", "price", "", "start,expires,EUR/kWh\n" + on + "12:00," + on + "14:00,1\n" + on + "14:00," + on + "15:00,2\n", "1 1 2"},
		{"a unit in the preamble", "price", "", "Prices in EUR/MWh\n" + valued("DE-LU", "1000", "2000", "3000"), "1 2 3"},
		{"centimes", "price", "", hours("Prix (centimes/kWh)", "100 200"), "1 2"},
		{"a table that goes on under a title", "", "", "t,W\n" + on + "12:00,1\n" + on + "13:00,2\nPage 2\nt,W\n" + on + "14:00,3\n", "1 2 3"},
		{"a true spike", "load", "readings: as-is", hours("W", "0.1 65535 0.2"), "0.1 65535 0.2"},
		{"a unit in each cell", "", "", hours("PV", "0W 600W 1.20kW 0.5MW"), "0 600 1200 500000"},
		{"ends", "price", "", "from,to,EUR/kWh\n" + on + "12:00," + on + "14:00,1\n" + on + "15:00," + on + "17:59:59,2\n", "1 1 NaN 2 2 2"},
		{"last days", "price", "timezone: UTC+12:00, time_column: start", "start,end,EUR/kWh\n2025-06-02,2025-06-03,1\n2025-06-04,2025-06-04,2\n", strings.Repeat("1 ", 48) + strings.Repeat("2 ", 23) + "2"},
		{"an open end", "price", "", "start,end,EUR/kWh\n" + on + "15:00,,2\n" + on + "12:00," + on + "15:00,1\n" + on + "16:00,,3\n", "1 1 1 2 3"},
		{"an end in 9999", "price", "", "start,end,EUR/kWh\n" + on + "12:00," + on + "14:00,1\n" + on + "14:00," + on + "15:00,2\n" + on + "15:00,9999-12-31 23:59,3\n", "1 1 2 3"},
		{"the end of something else", "", "", "t,contract_end,W\n" + on + "12:00,9999-12-31,1\n" + on + "13:00,31.12.9999,2\n", "1 2"},
		{"Home Assistant's states", "", "unit: W", "entity_id,state,last_updated\npv,8," + on + "12:00\npv,4," + on + "13:00\npv,6," + on + "15:00\n", "8 4 4 6"},
		{"stops", "price", "", "start,stop,EUR/kWh\n" + on + "12:00," + on + "14:00,1\n" + on + "14:00," + on + "15:00,2\n", "1 1 2"},
		{"ends by the clock", "load", "timezone: UTC+09:00", "Date,From,To,Wh\n2025-06-01,21:00,22:00,5\n2025-06-01,22:00,01:00,6\n", "5 2 2 2"},
		{"intervals", "price", "", "t,EUR/kWh\n" + on + "12:00 - " + on + "14:00,1\n" + on + "14:00 - " + on + "15:00,2\n", "1 1 2"},
		{"changes on request", "price", "absent_rows: hold", hours("EUR/kWh", "1 2 3 _ _ 4"), "1 2 3 3 3 4"},
		{"a log of changes", "", "step: 1h", "W,last_changed\n8," + on + "12:00\n4," + on + "12:15\n6," + on + "12:30\n0," + on + "15:30:00.000\n2," + on + "15:30:36\n", "6 6 6 3.98"},
		{"instants", "", "stamp: middle, timezone: UTC-00:30", strings.ReplaceAll(hours("W", "1 2 3"), "Z", ""), "1 2 3"},
		{"unpublished prices", "price", "", hours("EUR/kWh", "0 1 "+zeros), "0 1" + strings.Repeat(" NaN", 24)},
		{"a free day", "price", "readings: as-is", hours("EUR/kWh", zeros+"1"), zeros + "1"},
		{"a day with no carbon", "carbon", "", hours("g/kWh", zeros+"1"), zeros + "1"},
		{"life cycle", "carbon", "column: LCA", valued("g/kWh (direct);g/kWh (Life cycle)", "1;4", "2;5", "3;6"), "4 5 6"},
		{"ENTSO-E's auctions", "price", "", "MTU (UTC),Sequence,Price (EUR/MWh)\n01/06/2025 12:00,Sequence 1,1000\n01/06/2025 12:00,Sequence 2,7\n" +
			"01/06/2025 13:00,Sequence 1,2000\n01/06/2025 13:00,Sequence 2,7\n", "1 2"},
		{"stacked names", "", "column: Grid.TotW", ",Roof,Roof\n,Grid.TotW,Grid.W.a\n,Analog,Analog\nYYYY-MM-DD,[W],[W]\n" + on + "12:00,3,1\n" + on + "13:00,6,2\n", "3 6"},
		{"an unnamed remark", "", "", valued("W;;", "1;;", "2;estimated;", "3;;"), "1 2 3"},
		{"a late first value", "", "", strings.ReplaceAll(hours("PV [W]", strings.Repeat("x ", 1100)+"1"), ",x", ","), strings.Repeat("NaN ", 1100) + "1"},
		{"two tables", "", "", plainForm + "\nDaily sums\ntime,kWh\n2025-06-01,4\n2025-06-02,5\n", "0 1500 2250"},
		{"the longer of two tables", "", "", "date,kWh\n2025-06-01,4\n2025-06-02,5\n2025-06-03,5\n\n" + strings.Replace(hours("W", "1 2 3 4"), "t", "time", 1), "1 2 3 4"},
		{"merged names", "", "column: East AC", ";West;;East\n" + valued("AC (W);DC (W);AC (W)", "1;2;3", "1;2;4", "1;2;5"), "3 4 5"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, _, err := loaders[c.kind](fileOf(c.text), c.options)
			must(t, err)
			if values := strings.Trim(fmt.Sprintf("%.6g", got.Values), "[]"); values != c.want || !got.Start.Equal(noon) || got.Step != time.Hour {
				t.Errorf("got %s every %v from %v, want %s", values, got.Step, got.Start, c.want)
			}
		})
	}
}

func TestACounterGivesAllItsEnergy(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		kind, daily, sleeps := []string{"solar", "load"}[seed%2], seed%3 == 0, seed%3 == 1 && seed%2 == 0
		perHour, count, total, level := 1+3*random.IntN(2), 0.0, 0.0, 0.0
		if !daily {
			count = 100 + 9000*random.Float64()
		}
		text := rows("t,kWh", noon.Add(-12*time.Hour), time.Hour/time.Duration(perHour), (2+random.IntN(9))*24*perHour, time.RFC3339, func(i int) string {
			hour := float64(i%(24*perHour)) / float64(perHour)
			if hour == 0 {
				if level = []float64{0.1, 3, 11, 11 * random.Float64()}[random.IntN(4)]; daily {
					count = 0
				}
			}
			shown, power := count, level*max(0, math.Sin((hour-6)*math.Pi/12))
			if kind == "load" && (hour < 18 || hour >= 20) {
				power = 0
			} else if kind == "load" {
				power = level
			}
			if count, total = count+power/float64(perHour), total+power/float64(perHour); sleeps && (hour < 5 || hour > 20) {
				return "0"
			}
			return fmt.Sprintf("%.6f", shown)
		})
		got, _, err := loaders[kind](fileOf(text), "readings: counter")
		if must(t, err); math.Abs(kWh(got)-total) > 1e-3 {
			t.Errorf("seed %d (%s, daily %v, sleeps %v): got %.3f kWh, want %.3f", seed, kind, daily, sleeps, kWh(got), total)
		}
	}
}

func TestDoubtfulValuesAreRefused(t *testing.T) {
	for _, c := range []struct{ kind, options, text, want string }{
		{"", "", hours("kWh", "840 841 843 842.9 846 848"), "readings: counter"},
		{"", "", hours("kWh", "0 840 841 843 0 0 843 846 848"), "readings: counter"},
		{"", "readings: counter", plainForm, "needs energy"},
		{"", "", hours("W", "0 200 600 900 777777 600 200"), `line 6: "777777"`},
		{"load", "", hours("W", "1e12 1e12 1e12 600 900"), "readings: as-is"},
		{"", "", "t,kW,note\n2025-06-01 12:00,0,ok\n2025-06-01 13:00,1,5,ok\n", "4 cells"},
		{"load", "", hours("Energy (10^3 kWh)", "24 20"), "set unit"},
		{"load", "", hours("Energy (MWh/a)", "24 20"), "set unit"},
		{"price", "", hours("price_per_kwh", "21 30"), "ct/kWh"},
		{"price", "", hours("price_cents", "1.2 0.4"), "set unit"},
		{"load", "", hours("kWh", "840 841 843"), "readings: counter"},
		{"", "", hours("Total yield (kWh)", "0 2 5 9"), "readings: counter"},
		{"carbon", "unit: kg/kWh", hours("x", "300 320"), "no grid emits"},
		{"price", "", hours("EUR/kWh", strings.Repeat("0 ", 24)), "only zeros"},
		{"", "", hours("kWh", strings.Repeat(strings.Repeat("0 ", 23)+"31 ", 3)), "when the sun shone"},
		{"", "column: B", "t,A (W),t,B (W)\n2025-06-01 12:00,1,2025-06-02 12:00,3\n2025-06-01 13:00,2,2025-06-02 13:00,4\n", "side by side"},
		{"", "", spaced("kWh", 12*time.Hour, "5 20 4 22"), "when the sun shone"},
		{"price", "", hours("price (GBP/kWh)", "21p 30p"), "set unit"},
		{"carbon", "", strings.Replace(hours("value", "750 800"), "t,", "point_time,", 1), "lb/MWh"},
		{"", "step: 1h", spaced("kWh", 24*time.Hour, "49 50 48"), "when the sun shone"},
		{"price", "", rows("Date,Period,EUR/MWh", noon, 0, 30, time.DateOnly, func(i int) string { return fmt.Sprint(i+1, ",5") }), "first day must be whole"},
	} {
		_, _, err := loaders[c.kind](fileOf(c.text), c.options)
		wantError(t, err, c.want)
	}
}

func TestPeriodsCountFromLocalMidnight(t *testing.T) {
	prague := zoneOf(t, "Europe/Prague")
	for header, step := range map[string]time.Duration{"Hour": time.Hour, "Hour ending": time.Hour, "Settlement Period": 30 * time.Minute, "Period": 15 * time.Minute} {
		for _, start := range []time.Time{time.Date(2025, 3, 29, 0, 0, 0, 0, prague), time.Date(2025, 3, 30, 0, 0, 0, 0, prague), time.Date(2025, 10, 25, 0, 0, 0, 0, prague)} {
			n := int(start.AddDate(0, 0, 3).Sub(start) / step)
			text := rows("Date,"+header+",W", start, step, n, time.DateOnly, func(i int) string {
				at := start.Add(time.Duration(i) * step)
				return fmt.Sprint(int(at.Sub(time.Date(2025, at.Month(), at.Day(), 0, 0, 0, 0, prague))/step)+1, ","+strconv.Itoa(i))
			})
			got, _, err := loaders["load"](fileOf(text), "timezone: Europe/Prague")
			must(t, err)
			wantSeries(t, got, start, step, count(n)...)
		}
	}
}

func TestRowsAbsentAtHighPowerAreNotZeroInSilence(t *testing.T) {
	for cells, noted := range map[string]bool{"1 9 _ _ 8 1": true, "9 1 _ _ 1 9": false} {
		_, notes, err := loaders["solar"](fileOf(hours("W", cells)), "absent_rows: zero")
		if must(t, err); strings.Contains(notes, "absent_rows: hold") != noted {
			t.Errorf("%s gave the notes: %s", cells, notes)
		}
	}
}
