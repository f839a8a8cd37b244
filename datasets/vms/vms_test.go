package vms_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/testenv"
)

func bind(t *testing.T, path string) param.Files {
	t.Helper()
	items, err := new(param.Disk).Bind(path)
	if err != nil {
		t.Fatal(err)
	}
	return param.Files{Items: items}
}

// folder writes files, given as a name and a text each.
func folder(t *testing.T, namesAndTexts ...string) param.Files {
	t.Helper()
	root := t.TempDir()
	for pair := range slices.Chunk(namesAndTexts, 2) {
		path := filepath.Join(root, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return bind(t, root)
}

func source(files param.Files, generator *vms.Generator) vms.Source {
	s := param.Defaults[vms.Source]()
	s.Path, s.Generate = files, generator
	return s
}

func cut(t *testing.T, s vms.Source, seed int64, length time.Duration) (rounds *vms.Rounds, notes string, err error) {
	note := func(text string) { notes += text + "\n" }
	load, err := s.Load(t.Context(), seed, note)
	if err == nil {
		rounds, err = load.Rounds(length, note)
	}
	return rounds, notes, err
}

func mustCut(t *testing.T, s vms.Source, length time.Duration) (*vms.Rounds, string) {
	t.Helper()
	rounds, notes, err := cut(t, s, 1, length)
	if err != nil {
		t.Fatal(err)
	}
	return rounds, notes
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprintf("%.6v", got); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func TestATableInAnyOrder(t *testing.T) {
	rounds, notes := mustCut(t, source(folder(t, "load.csv", `timestamp,vm,cpu,memory_gb
2025-06-02T00:30:00Z,007,2,4
2025-06-02T00:00:00Z,007,1,2
2025-06-02T00:00:00Z,007,1,2
2025-06-02T01:00:00Z,007,3,
2025-06-02T01:30:00Z,007,,1
2025-06-02T02:00:00Z,007,5,1
2025-06-02T02:30:00Z,007,6,1
2025-06-02T01:00:00Z,GPU-A,0,8
2025-06-02T01:30:00Z,GPU-A,1,8
`), nil), time.Hour)
	expect(t, rounds.Names, "[007 GPU-A]")
	expect(t, rounds.Values[vms.CPU], "[[1.5 NaN] [3 0.5] [5.5 NaN]]")
	expect(t, rounds.Values[vms.Memory], "[[4 NaN] [4 8] [1 NaN]]")
	expect(t, rounds.Values[vms.Requests], "[]")
	for _, want := range []string{"no cpu, taken as missing: 1", "first was kept: 1", "has one: 1", "keeps its last value: 1"} {
		if !strings.Contains(notes, want) {
			t.Errorf("the notes lack %q:\n%s", want, notes)
		}
	}
}

func TestATableAsASpreadsheetSavesIt(t *testing.T) {
	rounds, _ := mustCut(t, source(folder(t, "load.csv",
		"\uFEFFTimestamp;VM;CPU (%);Memory [MB]\r\n2025-06-02 00:00;a;12,5;512\r\n\r\n2025-06-02 01:00;a;50;512\r\n"), nil), time.Hour)
	expect(t, rounds.Values[vms.CPU], "[[0.125] [0.5]]")
	expect(t, rounds.Values[vms.Memory], "[[0.5] [0.5]]")
}

func TestPlanetLabDays(t *testing.T) {
	s := source(folder(t, "20110306/a.b", "10\r\n30\r\n\r\n", "20110307/a.b", "50\n70"), nil)
	s.CPUScale = 2
	rounds, notes := mustCut(t, s, 10*time.Minute)
	needs := rounds.Values[vms.CPU]
	expect(t, rounds.Names, "[a.b]")
	expect(t, [][]float64{needs[0], needs[1], needs[144]}, "[[0.4] [NaN] [1.2]]")
	if rounds.Count() != 145 || rounds.Start.Format(time.DateTime) != "2011-03-06 00:00:00" || !strings.Contains(notes, "taken to be off: 1") {
		t.Errorf("%d rounds from %v, with the notes\n%s", rounds.Count(), rounds.Start, notes)
	}
}

func TestRoundsKeepTheWork(t *testing.T) {
	s := source(folder(t, "vm", "10\n20\n70\n40\n50\n0\n"), nil)
	for _, length := range []time.Duration{time.Minute, 450 * time.Second, 10 * time.Minute, 30 * time.Minute} {
		rounds, _ := mustCut(t, s, length)
		expect(t, floats.Sum(slices.Concat(rounds.Values[vms.CPU]...))*length.Minutes(), "9.5")
	}
}

func TestBadInputNamesItsPlace(t *testing.T) {
	const head, first = "timestamp,vm,cpu\n", "2025-06-02T00:00:00Z,a,1\n"
	for text, want := range map[string]string{
		head + first + "2025-06-02T01:00:00Z,a,-1\n":                          "bad.csv, line 3: cpu must be between 0",
		head + first + "2025-06-02T00:00:00Z,a,2\n":                           `bad.csv, line 3: "a" already has other values`,
		head + first + "2025-06-02T01:00:00Z,,2\n":                            "bad.csv, line 3: the vm has no name",
		head + first + "2025-06-02T01:00:00Z,a,x\n":                           "line 3",
		head + first + "2025-06-02T00:01:00Z,a,1\n2125-06-02T00:00:00Z,a,1\n": "too many",
		"timestamp,vm\n2025-06-02T00:00:00Z,a\n":                              "cpu",
		"5\n7\n\nseven\n":                                                     `bad.csv, line 4: a PlanetLab trace has one percentage a line, found "seven"`,
		"5\n-7\n":                                                             "bad.csv, line 2: cpu must be between 0",
		"":                                                                    "bad.csv",
	} {
		if _, _, err := cut(t, source(folder(t, "bad.csv", text), nil), 1, time.Minute); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

// Beloglazov and Buyya (2012) give 1,052 VMs and a mean of 12.31% for this day.
func TestThePlanetLabDay(t *testing.T) {
	rounds, _ := mustCut(t, source(bind(t, testenv.Data(t, "vms/planetlab/20110303")), nil), 5*time.Minute)
	mean := stat.Mean(slices.Concat(rounds.Values[vms.CPU]...), nil)
	if len(rounds.Names) != 1052 || rounds.Count() != 288 || math.Abs(mean-0.12314) > 5e-6 {
		t.Errorf("%d VMs, %d rounds, mean %v", len(rounds.Names), rounds.Count(), mean)
	}
}

func TestBitbrains(t *testing.T) {
	const header = "Timestamp [ms];\tCPU cores;\tCPU capacity provisioned [MHZ];\tCPU usage [MHZ];\tCPU usage [%];\tMemory capacity provisioned [KB];\tMemory usage [KB]\n"
	for _, zeros := range []string{"", "000"} {
		text := header + "1400000100" + zeros + ";\t4;\t8000.0;\t2000.0;\t25.0;\t1.6777216E7;\t5.0\n1400000400" + zeros + ";\t2;\t4000.0;\t400.0;\t10.0;\t1048576.0;\t5.0\n"
		rounds, _ := mustCut(t, source(folder(t, "7.csv", text), nil), 5*time.Minute)
		expect(t, []any{rounds.Names, rounds.Values[vms.CPU], rounds.Values[vms.Memory], rounds.Start.Unix()}, "[[7] [[1] [0.2]] [[16] [1]] 1400000100]")
	}
	rounds, _ := mustCut(t, source(bind(t, testenv.Data(t, "vms/bitbrains/rnd-2013-8")), nil), time.Hour)
	if len(rounds.Names) != 10 || rounds.Count() != 720 || rounds.Start.Format(time.DateOnly) != "2013-07-31" || floats.HasNaN(slices.Concat(rounds.Values[vms.CPU]...)) {
		t.Errorf("%d VMs, %d rounds from %v", len(rounds.Names), rounds.Count(), rounds.Start)
	}
}

func generator(count int) *vms.Generator {
	g := param.Defaults[vms.Generator]()
	g.VMs, g.Step = count, 30*time.Minute
	return &g
}

// byHour returns the requests of all VMs by hour of the day, as shares of their mean.
func byHour(rounds *vms.Rounds) []float64 {
	hours := make([]float64, 24)
	for round, requests := range rounds.Values[vms.Requests] {
		hours[round%24] += floats.Sum(requests)
	}
	floats.Scale(24/floats.Sum(hours), hours)
	return hours
}

func TestGeneratedVMs(t *testing.T) {
	s := source(param.Files{}, generator(100))
	rounds, _ := mustCut(t, s, time.Hour)
	again, _ := mustCut(t, s, time.Hour)
	other, _, err := cut(t, s, 2, time.Hour)
	if err != nil || !reflect.DeepEqual(rounds, again) || reflect.DeepEqual(rounds, other) {
		t.Errorf("the load is not a function of the seed (%v)", err)
	}
	needs, hours := slices.Concat(rounds.Values[vms.CPU]...), byHour(rounds)
	correlation := stat.Correlation(needs, slices.Concat(rounds.Values[vms.Requests]...), nil)
	if mean := stat.Mean(needs, nil); rounds.Count() != 120 || math.Abs(mean-1) > 0.15 || hours[15] < 2*hours[3] || correlation < 0.6 || correlation > 0.95 {
		t.Errorf("%d rounds, mean need %v, correlation with requests %v, by hour %.2f", rounds.Count(), mean, correlation, hours)
	}
}

func TestGeneratedVMsFollowATrace(t *testing.T) {
	text := "timestamp,count\n"
	for hour := 21; hour < 75; hour++ {
		text += fmt.Sprintf("%s,%d\n", time.Date(1998, 5, 1, hour, 0, 0, 0, time.UTC).Format(time.RFC3339), 46*(hour%24))
	}
	g := generator(3)
	g.Requests = &vms.RequestTrace{Path: folder(t, "hits.csv", text)}
	rounds, notes := mustCut(t, source(param.Files{}, g), time.Hour)
	for hour, share := range byHour(rounds) {
		if math.Abs(share-float64(hour)/11.5) > 1e-9 || !strings.Contains(notes, "repeats every") {
			t.Fatalf("hour %d has %v of the mean, with the notes\n%s", hour, share, notes)
		}
	}
	g.Requests.Path = bind(t, testenv.Data(t, "vms/web/worldcup98-per-minute.csv"))
	rounds, _ = mustCut(t, source(param.Files{}, g), time.Hour)
	if needs := slices.Concat(rounds.Values[vms.CPU]...); floats.HasNaN(needs) || floats.Max(needs) < 2*stat.Mean(needs, nil) {
		t.Errorf("the World Cup gave the needs %.2f", needs)
	}
}

func TestPowerCurves(t *testing.T) {
	table := folder(t, "power.csv", "server,cpu,note,watts_at_100,watts_at_0,watts_at_20\nBox A1,Slow,old,150,50,90\nBox A1,Fast,,200,60,\nBox A10,Fast,,100,110,\n").Items[0]
	for server, want := range map[string]string{
		"a1 slow": "[{0 50} {0.2 90} {1 150}]", "A1 Fast": "[{0 60} {1 200}]",
		"A10": "line 4: the power falls", "Box A1": "fits 2 rows", "": "fits 3 rows", "B2": `must fit one of "Box A1 Slow"`,
	} {
		points, err := vms.PowerCurve{Path: table, Server: server}.Points(t.Context(), nil)
		if got := fmt.Sprint(points, err); !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", server, got, want)
		}
	}
	points, err := vms.PowerCurve{Path: bind(t, testenv.Data(t, "vms/specpower.csv")).Items[0], Server: "ML110 G4"}.Points(t.Context(), nil)
	if err != nil || len(points) != 11 || points[0].Watts != 86 || points[10].Watts != 117 {
		t.Errorf("the ML110 G4 has %v (%v)", points, err)
	}
}
