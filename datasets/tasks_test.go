package datasets_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

func wantTwoTasks(tb testing.TB, got datasets.Tasks) {
	tb.Helper()
	want := []datasets.Task{
		{ID: "a", Arrival: noon, Deadline: noon.Add(2 * time.Hour), WorkS: 90, Nodes: 1, Interruptible: true},
		{ID: "b", Arrival: noon.Add(time.Hour), Deadline: noon.Add(3 * time.Hour), WorkS: 5400, Nodes: 1},
	}
	if !reflect.DeepEqual(got.List, want) {
		tb.Errorf("got %v\nwant %v", got.List, want)
	}
}

func twoTasks(workHeader, a, b string) string {
	return "id;arrival;deadline;" + workHeader + ";interruptible\na;2025-06-01 12:00;2025-06-01 14:00;" + a + ";\nb;2025-06-01 13:00;2025-06-01 15:00;" + b + ";no\n"
}

var taskForms = []form{
	{"seconds", "", twoTasks("work_s", "90", "5400")},
	{"words", "", twoTasks("Run Time", "90 s", "1h30m")},
	{"clocks", "", twoTasks("duration", "00:01:30", "0-01:30:00")},
	{"ISO", "", twoTasks("work", "PT1M30S", "PT1.5H")},
	{"minutes", "", twoTasks("Duration (min)", "1,5", "90")},
	{"pattern", "", twoTasks("work (mm:ss)", "1:30", "90:00")},
	{"mapped", "columns: {work_s: CPU hours}", twoTasks("CPU hours", "0.025", "1.5")},
	{"title and total", "", "Job;nightly\n\n" + twoTasks("work_s", "90", "5400") + "Total;;;5490\n\nMade by the queue\n"},
	{"row of units", "", "id,arrival,deadline,work,interruptible\n,UTC,UTC,min,\na,2025-06-01 12:00,2025-06-01 14:00,1.5,1\nb,2025-06-01 13:00,2025-06-01 15:00,90,0\n"},
	{"split times", "timezone: Europe/Berlin", ",Job,Arrival Date,Arrival Time,Due,Work,Preemptible,Kind\n" +
		"0,b,01.06.2025,15:00,01.06.2025 17:00,5400,FALSE,Delay-tolerant\n1,a,01.06.2025,14:00,01.06.2025 16:00,90,TRUE,\n"},
	{"another year", "year: 2025", "id,arrival,deadline,work_s,interruptible\na,2019-06-01 12:00,2019-06-01 14:00,90,y\nb,2019-06-01 13:00,2019-06-01 15:00,5400,n\n"},
}

func TestEveryFormGivesTheSameTasks(t *testing.T) {
	for _, f := range taskForms {
		t.Run(f.name, func(t *testing.T) {
			got, _, err := load[datasets.TaskSource](fileOf(f.text), f.options)
			must(t, err)
			wantTwoTasks(t, got)
		})
	}
}

func TestFaultyTasksAreNamed(t *testing.T) {
	const header, times = "id,arrival,deadline,work_s,kind\n", "2025-06-01 12:00,2025-06-01 14:00"
	for text, want := range map[string][]string{
		twoTasks("work", "1:30", "1"):                           {"line 2", "hh:mm"},
		twoTasks("work", "90", "-1"):                            {"line 3", `"b"`},
		twoTasks("work", "90", ""):                              {"line 3", "no value"},
		twoTasks("work", "90", "long"):                          {"line 3", "not a duration"},
		twoTasks("size", "90", "1"):                             {"work_s", "columns"},
		twoTasks("work_s;Work (s)", "1;2", "1;2"):               {"could both be work_s"},
		header + "a," + times + ",1,urgent":                     {"line 2", "tolerant"},
		header + "a," + times + ",1\na," + times + ",1":         {"line 3", "line 2"},
		header + "a," + times + ",1\nb":                         {"line 3", "no value"},
		header + "a,2025-06-01 12:00,,1":                        {"no deadline"},
		header + "a,2025-06-01 12:00,2025-06-01 11:00,1":        {"before it arrives"},
		header + "a,01/06/2025 12:00,02/06/2025 11:00,1":        {"date_order"},
		"arrival,deadline,work_s,nodes\n" + times + ",1,2.5\n ": {"2.5 nodes"},
	} {
		_, _, err := load[datasets.TaskSource](fileOf(text), "")
		wantError(t, err, want...)
	}
}

func TestNamesStayAsTyped(t *testing.T) {
	names := []string{"GPU-A", "m1.small", "007", "NA", "#12", "Total", "=1+1", "sum"}
	text := "id,arrival,work_s,kind\n"
	for _, name := range names {
		text += name + ",2025-06-01 12:00,60,sensitive\n"
	}
	tasks, _, err := load[datasets.TaskSource](fileOf(text), "")
	must(t, err)
	if !slices.EqualFunc(tasks.List, names, func(task datasets.Task, name string) bool {
		return task.ID == name && task.Deadline.Equal(noon.Add(time.Minute))
	}) {
		t.Errorf("got %v", tasks.List)
	}
}

const swfLog = `; Computer: a made-up one
; UnixStartTime: 1748779200
; TimeZoneString: US/Pacific

 1   0  5 100  4 -1 -1  8 200 2048 1 1 1 -1 1 -1 -1 -1
 2  60  5  50 -1 -1 -1  2 200   -1 0 1 1 -1 1 -1 -1 -1
 3  90  9  10  2 -1 -1  2 200   -1 5 1 1 -1 1 -1 -1 -1
 4  95 -1  -1 -1 -1 -1 -1  -1   -1 -1 1 1 -1 1 -1 -1 -1
`

func TestJobLogs(t *testing.T) {
	first := datasets.LoggedJob{ID: "1", Submit: noon, Start: noon.Add(5 * time.Second), RunS: 100, LimitS: 200, Cores: 4, User: "1", Account: "1", QOS: "1"}
	second := first
	second.ID, second.Submit, second.Start, second.RunS, second.Cores = "2", noon.Add(time.Minute), noon.Add(65*time.Second), 50, 2
	wantJobs(t, gzipped(t, swfLog), first, second)
	tasks, notes, err := load[datasets.TaskSource](fileOf(swfLog), "")
	must(t, err)
	wantText(t, notes, "skipped 2 of 4 jobs: 1 cancelled")
	got := tasks.Between(noon.Add(time.Second), noon.Add(time.Hour), nil)
	if !tasks.FromLog || len(got) != 1 || got[0].Nodes != 2 || !got[0].Deadline.Equal(noon.Add(110*time.Second)) {
		t.Errorf("got %v", got)
	}
	_, _, err = load[datasets.TaskSource](fileOf(swfLog+"5 100 1 20\n"), "")
	wantError(t, err, "line 9", "4 fields")
}

func TestWhatMayBePaused(t *testing.T) {
	for _, c := range []struct {
		text, options string
		want          [2]bool
	}{
		{swfLog, "", [2]bool{false, false}},
		{swfLog, "interruptible: true", [2]bool{true, true}},
		{twoTasks("work_s", "1", "1"), "interruptible: true", [2]bool{true, false}},
		{twoTasks("work_s", "1", "1"), "interruptible: false", [2]bool{false, false}},
	} {
		tasks, _, err := load[datasets.TaskSource](fileOf(c.text), c.options)
		must(t, err)
		if got := [2]bool{tasks.List[0].Interruptible, tasks.List[1].Interruptible}; got != c.want {
			t.Errorf("with %q, got %v of %s", c.options, got, c.text)
		}
	}
}

func TestStartIsTheArrivalOnlyWhereThereIsNoOther(t *testing.T) {
	const due = ",2025-06-01 18:00,60\n"
	for text, want := range map[string]time.Time{
		"start,deadline,work_s\n2025-06-01 12:00" + due:                              {},
		"Start Date,Start Time,deadline,work_s\n2025-06-01,12:00" + due:              {},
		"arrival,start,deadline,work_s\n2025-06-01 12:00,Unknown" + due:              {},
		"arrival,start,deadline,work_s\n2025-06-01 12:00,2025-06-01 13:00" + due:     noon.Add(time.Hour),
		"Start Time,Submit,deadline,work_s\n2025-06-01 13:00,2025-06-01 12:00" + due: noon.Add(time.Hour),
		swfLog: noon.Add(5 * time.Second),
	} {
		tasks, _, err := load[datasets.TaskSource](fileOf(text), "")
		must(t, err)
		if got := tasks.List[0]; !got.Arrival.Equal(noon) || !got.Start.Equal(want) {
			t.Errorf("got %+v of %s", got, text)
		}
	}
}

func TestStates(t *testing.T) {
	for state, want := range map[string]datasets.Phase{
		"PENDING": datasets.Pending, "R": datasets.Running, "CANCELLED by 1000": datasets.Finished, "done": datasets.Finished,
		"": datasets.UnknownPhase, "odd": datasets.UnknownPhase,
	} {
		tasks, _, err := load[datasets.TaskSource](fileOf("arrival,work_s,state,kind\n2025-06-01 12:00,60,"+state+",sensitive\n"), "")
		must(t, err)
		if got := tasks.List[0].State; string(got) != state || got.Phase() != want {
			t.Errorf("%q is read as %q, in phase %d", state, got, got.Phase())
		}
	}
}

func TestOnlyAQueueMayBeEmpty(t *testing.T) {
	source := datasets.TaskSource{Path: fileOf("id,arrival,deadline,work_s\n")}
	_, err := source.Load(t.Context(), 0, nil)
	wantError(t, err, "no rows")
	source.MayBeEmpty = true
	for _, source.Path = range []param.File{source.Path, fileOf("[]\n"), fileOf(`{"jobs": [ ]}`)} {
		if tasks, err := source.Load(t.Context(), 0, nil); err != nil || len(tasks.List) > 0 {
			t.Errorf("got %v, %v", tasks, err)
		}
	}
	source.Path = fileOf("squeue: error: no controller\n")
	_, err = source.Load(t.Context(), 0, nil)
	wantError(t, err, "arrival")
}

func TestTables(t *testing.T) {
	columns := []datasets.Column{
		{Name: "id", Required: true},
		{Name: "memory_gb", Synonyms: []string{"memory"}, Type: datasets.Number, Units: map[string]float64{"gb": 1, "mb": 1.0 / 1024}},
		{Name: "speed", Type: datasets.Number},
		{Name: "join_s", Type: datasets.Duration},
		{Rest: true, Type: datasets.Number},
	}
	text := "Our machines\nID;Memory [MB];Speed (MIPS);x;y\nGPU-A;2048;1,5;1;2\n\n\"b;\n2\";;2;3;4\nTotal;2048;3,5;4;6\n"
	table, err := datasets.ReadTable(t.Context(), fileOf(text), datasets.TableOptions{}, columns, nil)
	must(t, err)
	if !slices.Equal(table.Texts("id"), []string{"GPU-A", "b;\n2"}) || !slices.EqualFunc(table.Numbers("memory_gb"), []float64{2, nan}, near) ||
		!slices.Equal(table.Numbers("speed"), []float64{1.5, 2}) || !slices.Equal(table.Rest(), []string{"x", "y"}) ||
		table.Has("join_s") || table.NumberOr("memory_gb", 1, 7) != 7 || !table.Missing("memory_gb", 1) {
		t.Errorf("got %v", table)
	}
	wantError(t, table.Errorf(1, "too %s", "slow"), "data, line 5: too slow")
}
