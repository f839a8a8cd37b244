package grid

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/base/param"
)

func file(text string) param.File {
	return param.File{Name: "input.txt", Size: int64(len(text)), Bytes: func() ([]byte, error) { return []byte(text), nil }}
}

func wantError(t *testing.T, text string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "input.txt") {
		t.Errorf("%q: got %v, want the file's name and %q", text, err, want)
	}
}

func TestResourcesWithDefaults(t *testing.T) {
	text := "id,speed,memory_gb,security,reliability,price_per_s,watts,join_s,leave_s\nGPU-A,2,16,0.7,0.8,3,200,5,90\n007,1,,,,,50,,\n"
	got, err := ResourceSource{Path: file(text)}.Load(t.Context(), 0, nil)
	if want := "[{GPU-A 2 16 0.56 0.8 3 NaN 200 5 90} {007 1 +Inf 1 1 1 NaN 50 0 +Inf}]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}

func TestResourcesGivenOutright(t *testing.T) {
	got, err := ResourceSource{Path: file("id,ability,trust,benefit\ncluster,4.0,1.0,0.3\nLAN,1.5,1.3,0.2\n")}.Load(t.Context(), 0, nil)
	if want := paperResources()[:2]; err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestBadResources(t *testing.T) {
	for text, want := range map[string]string{
		"id,memory_gb\na,1\n":                "column speed",
		"id,speed\na,1\nb,0\n":               "line 3: speed is 0",
		"id,speed,watts\na,1,1\nb,,1\n":      "line 3: the speed is empty",
		"id,speed\na,1\na,2\n":               `line 3: the id "a" is on line 2 too`,
		"id,speed,reliability\na,1,95\n":     "reliability is 95, and must be at most 1",
		"id,speed,price_per_s\na,1,-1\n":     "must not be negative",
		"id,speed,join_s,leave_s\na,1,9,9\n": "not after join_s",
		"id,speed,watts\na,1,9\nb,1,\n":      "line 3: watts is given for only one",
	} {
		_, err := ResourceSource{Path: file(text)}.Load(t.Context(), 0, nil)
		wantError(t, text, err, want)
	}
}

func TestJobsFromATableAndALog(t *testing.T) {
	const tail = " -1 -1 -1 -1 -1 -1 -1\n"
	for text, want := range map[string][]Job{
		"id,arrival_s,work_s,memory_gb,min_trust\nB,5,10,2,0.5\na,0,0,,\n": {{"B", 5, 10, 2, 0.5}, {ID: "a"}},
		"; Version: 2.2\n7 30 -1 10 4 -1 -1 -1 -1 -1 1" + tail + "8 31 -1 10 4 -1 -1 -1 -1 -1 5" + tail + "9 32 -1 5 -1 -1 -1 2 -1 -1 -1" + tail: {
			{ID: "7", ArrivalS: 30, WorkS: 40}, {ID: "9", ArrivalS: 32, WorkS: 10},
		},
	} {
		if got, err := (JobSource{Path: file(text)}).Load(t.Context(), 0, nil); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestBadJobs(t *testing.T) {
	for text, want := range map[string]string{
		"id,arrival_s,work_s\na,-1,1\n":                                 "line 2: arrival_s is -1",
		"id,arrival_s,work_s\na,0,1e300\n":                              "line 2",
		"id,arrival_s,work_s\na,0,1\n,0,1\n":                            "line 3: the id is empty",
		strings.Repeat("7 0 -1 10 4"+strings.Repeat(" -1", 13)+"\n", 2): "line 2: line 1 has job 7 too",
	} {
		_, err := JobSource{Path: file(text)}.Load(t.Context(), 0, nil)
		wantError(t, text, err, want)
	}
}

func TestEveryLayoutOfAMatrix(t *testing.T) {
	want := []float64{1.5, 2, 3, 4, 5, 6}
	for text, resources := range map[string]*int{
		"2 3 0\n1.5\n2\n3\n4\n5\n6\n":                nil,
		"\ufeff2 3\r\n1.5 2 3\r\n\r\n4 5 6\r\n":      nil,
		"2 3\n1.5 2 3 4 5 6":                         nil,
		"2,3,\n1.5,2,3\n4,5,6\n":                     nil,
		"# run times\n 1.5  2 3\n4\t5 6\n":           nil,
		"1.5,2,3\n4,5,6\n":                           nil,
		"1.5, 2, 3\n4, 5, 6\n":                       nil,
		"1,5;2;3\n4;5;6\n":                           nil,
		"1,5\t2\t3\n4\t5\t6\n":                       nil,
		"0,1,2\n1.5,2,3\n4,5,6\n":                    nil,
		"job,GPU-A,m1.small,c\nx,1.5,2,3\ny,4,5,6\n": nil,
		"a,b,c\n1.5,2,3\n4,5,6\n":                    nil,
		",a,b,c\n0,1.5,2,3\n1,4,5,6\n":               nil,
		",0,1,2\nfirst,1.5,2,3\nsecond,4,5,6\n":      nil,
		"1.5\n2\n3\n4\n5\n6\n":                       new(3),
		"1.5 2 3 4 5 6\n":                            new(3),
	} {
		m, err := MatrixSource{Path: file(text), Resources: resources}.Load(t.Context(), 0, nil)
		if err != nil || len(m.Jobs) != 2 || len(m.Resources) != 3 || !slices.Equal(m.RunS, want) {
			t.Errorf("%q: got %v, %v", text, m, err)
		}
	}
}

func TestMatrixNamesAndIneligiblePairs(t *testing.T) {
	for text, want := range map[string]string{
		"job,GPU-A,m1.small\nX,1,\ny,3,4\n": "{[X y] [GPU-A m1.small] [1 +Inf 3 4]}",
		"job,a,b\nX,1,Inf\ny,3,inf\n":       "{[X y] [a b] [1 +Inf 3 +Inf]}",
		"job,a,b\nX,1,2\ny,3,inf\n":         "{[X y] [a b] [1 2 3 +Inf]}",
		"1 inf\n3 4\n":                      "{[ ] [ ] [1 +Inf 3 4]}",
	} {
		if m, err := (MatrixSource{Path: file(text)}).Load(t.Context(), 0, nil); err != nil || fmt.Sprint(m) != want {
			t.Errorf("%q: got %v, %v; want %s", text, m, err, want)
		}
	}
}

func TestAMatrixLeavesOutRemarksAloud(t *testing.T) {
	var notes string
	m, err := MatrixSource{Path: file("job,a,Remarks,b\nx,1,checked,2\ny,3,,4\n")}.Load(t.Context(), 0, func(note string) { notes += note })
	if err != nil || fmt.Sprint(m) != "{[x y] [a b] [1 2 3 4]}" || !strings.Contains(notes, `ignored 1 column: "Remarks"`) {
		t.Errorf("got %v, %v, and the notes %q", m, err, notes)
	}
	const slip = "job,a,b\nx,1,2\ny,3,slow\nz,5,6\n"
	_, err = MatrixSource{Path: file(slip)}.Load(t.Context(), 0, nil)
	wantError(t, slip, err, `line 3: "slow" in column "b" is not a number`)
}

func TestABenchmarkWithNoSizeLineIsShapedAloud(t *testing.T) {
	var notes string
	m, err := MatrixSource{Path: file(strings.Repeat("1.5\n", 8192))}.Load(t.Context(), 0, func(note string) { notes += note })
	if err != nil || len(m.Resources) != 16 || !strings.Contains(notes, "512 jobs by 16 resources") {
		t.Errorf("got %d resources, %v, and the notes %q", len(m.Resources), err, notes)
	}
}

func TestBadMatrices(t *testing.T) {
	for text, want := range map[string]string{
		"2 3 0\n1\n2\n3\n":           "6 run times, and 3 follow",
		"2147483647 2147483647\n1\n": "and 1 follow",
		"1 2\n1,5\n2,5\n":            "decimal: comma",
		"1.5\n2\n3\n":                "resources: COUNT",
		"1.5 2\n3 4\n5\n":            "line 3",
		"1.5 2 3\n4 5\n":             "the second has 2",
		"1.5 2\n3 x\n":               `line 2: "x" is not a run time`,
		"1.5 2\n3 -4\n":              `"-4" is not a run time`,
		"1.5 2\n3 NaN\n":             `"NaN" is not a run time`,
		"1.5,2,3\n4,,6\n":            `line 2: "" is not a run time`,
		"n/a,2.5,3\n4,5,6\n":         "looks like run times",
		"#N/A,2.5,3\n4,5,6\n":        "looks like run times",
		"Our runs\n1.5,2,3\n4,5,6\n": "looks like run times",
		"job,a\nx,-1\n":              "line 2: a is -1",
		"":                           "",
	} {
		_, err := MatrixSource{Path: file(text)}.Load(t.Context(), 0, nil)
		wantError(t, text, err, want)
	}
}

func TestGeneratedJobsHaveTheirMeansAndGrowAtTheEnd(t *testing.T) {
	g := JobGenerator{Count: 20000, WorkS: 100, WorkSpread: 0.5, GapS: 4, Demanding: 0.25, MaxMemoryGB: 8}
	jobs := g.jobs(1)
	var work, memory []float64
	for _, j := range jobs {
		work, memory = append(work, j.WorkS), append(memory, j.MemoryGB)
	}
	for what, ratio := range map[string]float64{
		"work": stat.Mean(work, nil) / 100, "memory": stat.Mean(memory, nil), "gap": jobs[len(jobs)-1].ArrivalS / 80000,
	} {
		if math.Abs(ratio-1) > 0.04 {
			t.Errorf("the mean %s is %.3f of what was asked", what, ratio)
		}
	}
	if g.Count = 10; !slices.Equal(g.jobs(1), jobs[:10]) || slices.Equal(g.jobs(2), jobs[:10]) {
		t.Error("a smaller count must give the first jobs, and another seed others")
	}
}

func TestGeneratedResourcesKeepToTheirRanges(t *testing.T) {
	g := ResourceGenerator{Count: 1000, SpeedRatio: 8, PriceRatio: 1, MinSecurity: 1, MinReliability: 0.6, MaxMemoryGB: 64, Churn: 0.3, StayS: 100}
	leaving := 0
	for _, r := range g.resources(1) {
		if r.Speed < 1 || r.Speed > 8 || r.PricePerS != 1 || r.Trust < 0.6 || r.Trust > 1 || r.MemoryGB < 8 || r.JoinS > 100 || r.LeaveS < r.JoinS+50 {
			t.Fatalf("%+v", r)
		}
		if !math.IsInf(r.LeaveS, 1) {
			leaving++
		}
	}
	if leaving < 250 || leaving > 350 {
		t.Errorf("%d of 1000 resources leave", leaving)
	}
}

func TestGeneratedMatricesHaveTheirConsistency(t *testing.T) {
	for consistency, want := range map[string][2]bool{"consistent": {true, true}, "semi": {false, true}, "inconsistent": {false, false}} {
		m := MatrixGenerator{Jobs: 20, Resources: 5, JobRange: 100, ResourceRange: 10, Consistency: consistency}.matrix(1)
		got := [2]bool{true, true}
		for job := range m.Jobs {
			row := m.Row(job)
			got = [2]bool{got[0] && slices.IsSorted(row), got[1] && row[0] <= row[2] && row[2] <= row[4]}
		}
		if got != want {
			t.Errorf("%s: all columns, and the even ones, are sorted: %v", consistency, got)
		}
	}
}
