package datasets_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/datasets"
)

// The files in testdata/sacct are what Slurm 22.05 printed, with local times in Berlin.
func sacctFile(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/sacct/" + name)
	must(t, err)
	return string(data)
}

func readLog(t *testing.T, text string) (jobs []datasets.LoggedJob, notes string, err error) {
	t.Helper()
	format, _ := datasets.LogFormat(t.Context(), fileOf(text))
	if format == "" {
		t.Fatalf("%.60q is taken for no log", text)
	}
	options := datasets.TableOptions{FileOptions: datasets.FileOptions{Timezone: "Europe/Berlin"}}
	log, err := datasets.ReadJobLog(t.Context(), fileOf(text), format, options, func(note string) { notes += note + "\n" })
	return log.Jobs, notes, err
}

func wantJobs(t *testing.T, text string, want ...datasets.LoggedJob) {
	t.Helper()
	if got, _, err := readLog(t, text); !reflect.DeepEqual(got, want) {
		t.Errorf("%.60q gave %v\ngot  %+v\nwant %+v", text, err, got, want)
	}
}

func TestSacctsFormsAgree(t *testing.T) {
	jobs, notes, err := readLog(t, sacctFile(t, "steps.psv"))
	must(t, err)
	wantText(t, notes, "16 job steps", "3 jobs with no run time", "1 further run")
	var ids []string
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	if !slices.Equal(ids, strings.Fields("1 2 3 4 5 6 7 8 9 11 15 10_1 10_2 6#2")) || jobs[3].Comment != "x|y" || jobs[9].Comment != "flex=12h" ||
		jobs[0].LimitS != 93840 || jobs[0].Nodes != 2 || jobs[0].Cores != 16 || jobs[6].RunS != 7 {
		t.Fatalf("got %+v", jobs)
	}
	jobs[3].Comment, jobs[9].Comment = "", ""
	tabbed := sacctFile(t, "epoch.tsv")
	for _, text := range []string{
		tabbed, gzipped(t, tabbed), "$ sacct -o JobID,Elapsed\n" + tabbed + tabbed, strings.ReplaceAll(tabbed, "\n", "\t\r\n"),
		strings.ReplaceAll(tabbed, "\t", "|"), strings.ReplaceAll(tabbed, "\t", "^|^"), strings.ReplaceAll(tabbed, "\t", ";"),
		strings.ReplaceAll(tabbed, "JobID", "job_id"),
		`"` + strings.NewReplacer("\t", `","`, "\n", "\"\n\"").Replace(strings.TrimSpace(tabbed)) + `"`,
	} {
		wantJobs(t, text, jobs...)
	}
	submit := time.Unix(1798576376, 0).UTC()
	gpu := datasets.LoggedJob{
		ID: "3", Submit: submit, Eligible: submit, Start: submit.Add(time.Second), RunS: 8, LimitS: 4 * 3600,
		Nodes: 1, Cores: 2, GPUs: 1, State: "COMPLETED", User: "games", Partition: "batch", QOS: "normal",
	}
	if jobs[2] != gpu {
		t.Errorf("got %+v, want %+v", jobs[2], gpu)
	}
	gpu.Account = "physics"
	wantJobs(t, sacctFile(t, "gpu.json"), gpu)
	wantJobs(t, gjson.Get(sacctFile(t, "gpu.json"), "jobs").Raw, gpu) // as jq picks them
}

func TestSacctsFields(t *testing.T) {
	job := datasets.LoggedJob{ID: "7_2", Submit: noon, RunS: 60, Nodes: 1024, Cores: 1536, GPUs: 3, EnergyJ: 2500, Comment: "a,\"b\nc"}
	const tres = "cpu=1.50K,energy=2500,gres/gpu:a100=2,gres/gpu:t4=1,gres/gpumem=9G,node=1K"
	wantJobs(t, "JobID|Submit|Elapsed|Timelimit|AllocTRES|Comment\n7_2|1748779200|00:01:00|UNLIMITED|"+tres+"|a,\"b\nc\n", job)
	wantJobs(t, "JobID|Comment|Submit|Elapsed|AllocTRES\n7_2|a,\"b\nc|1748779200|00:01:00|"+tres+"\n", job)
	job.Comment = ""
	wantJobs(t, "JobID,Submit,AllocTRES,Elapsed\n7_2,1748779200,"+tres+",00:01:00\n", job)
	wantJobs(t, `{"jobs": [{"job_id": 9, "allocation_nodes": 1024, "array": {"job_id": 7, "task_id": {"set": true, "number": 2}}, "state": {"current": []},
		"time": {"submission": 1748779200, "start": 0, "elapsed": 60, "limit": {"set": false, "infinite": true, "number": 0}}, "tres": {"allocated": [
		{"type": "cpu", "name": "", "count": 1536}, {"type": "energy", "count": 2500}, {"type": "gres", "name": "gpu", "count": 3}]}}]}`, job)

	small := datasets.LoggedJob{ID: "8+1", Submit: noon, RunS: 90, Nodes: 2}
	wantJobs(t, "JobID     JobName              Submit    Elapsed NNodes\n------- --------- ------------------- ---------- ------\n"+
		"8+1       two wo+ 2025-06-01T14:00:00   00:01:30      2\n8+1.ba+     batch 2025-06-01T14:00:00   00:01:30      1\n", small)
	wantJobs(t, workbook(t, false, map[string][][]any{"Log": {
		{"JobID", "Submit", "ElapsedRaw", "NNodes"}, {"8+1", noon.Add(2 * time.Hour), 90, 2}, {"8+1.0", noon.Add(2 * time.Hour), 90, 2},
	}}), small)
}

func TestARunAcrossTheRepeatedHourKeepsItsLength(t *testing.T) {
	submit := time.Date(2025, 10, 26, 0, 40, 0, 0, time.UTC)
	wantJobs(t, "JobID|Submit|Start|End\n1|2025-10-26T02:40:00|2025-10-26T02:50:00|2025-10-26T02:10:00\n",
		datasets.LoggedJob{ID: "1", Submit: submit, Start: submit.Add(10 * time.Minute), RunS: 1200})
}

func TestAllocatedResourcesComeBeforeRequestedOnes(t *testing.T) {
	wantJobs(t, "JobID|Submit|ElapsedRaw|ReqCPUS|AllocTRES\n1|1748779200|60|1|cpu=16,node=1\n",
		datasets.LoggedJob{ID: "1", Submit: noon, RunS: 60, Nodes: 1, Cores: 16})
}

func TestStepsAreToldFromJobs(t *testing.T) {
	const run = "2025-06-01T14:00:00,2025-06-01T14:00:00,2025-06-01T15:00:00\n"
	for text, want := range map[string]string{
		"job_id,submit,start,end\n100," + run + "101.1," + run + "101.2," + run:   "100 101.1 101.2",
		"JobID,Submit,Start,End\n7.server," + run + "8.server," + run:             "7.server 8.server",
		"JobID,Submit,Start,End\n7.0," + run + "8.0," + run:                       "7.0 8.0",
		"JobID,Submit,Start,End\n6.1," + run + "7," + run + "7.extern," + run:     "7",
		"JobID,User,Submit,Start,End\n7,ada," + run + "7,," + run + "8,," + run:   "7 8",
		"User,Submit,Start,End\nada," + run + "," + run + "," + run + "bo," + run: "1 4",
		"user,submit,start,end\nada," + run + "," + run:                           "1 2",
	} {
		var ids []string
		for _, job := range loadJobs(t, datasets.JobSource{Path: fileOf(text)}) {
			ids = append(ids, job.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%sgives the jobs %s, want %s", text, got, want)
		}
	}
}

func TestOneUsersTextSpoilsNoExport(t *testing.T) {
	job := datasets.LoggedJob{ID: "1", Submit: noon, RunS: 60, Nodes: 2}
	wantJobs(t, "JobID  JobName     Submit    Elapsed NNodes \n----- -------- ---------- ---------- ------ \n1     héllo\xc3+ 1748779200   00:01:00      2 \n", job)
	job.Comment = "part\n2 of 3"
	wantJobs(t, "JobID|Submit|Elapsed|NNodes|Comment\n1|1748779200|00:01:00|2|part\n2 of 3\n", job)
}

func TestSlurmsEnergyIsOfWholeNodesInAnyTable(t *testing.T) {
	for header, want := range map[string]bool{"id,submit,elapsed,ConsumedEnergyRaw": true, "JobID,Submit,Elapsed,energy_j": false} {
		log, _, err := load[datasets.JobSource](fileOf(header+"\n1,1748779200,00:01:00,9000\n"), "")
		if err != nil || log.NodeMeters != want {
			t.Errorf("under %s, NodeMeters is %v (%v)", header, log.NodeMeters, err)
		}
	}
}

func TestSacctAsTasks(t *testing.T) {
	const steps = "JobID|Submit|Start|End|AllocNodes\n1|2025-06-01T12:00:00|2025-06-01T13:00:00|2025-06-01T15:00:00|4\n" +
		"1.batch|2025-06-01T13:00:00|2025-06-01T13:00:00|2025-06-01T15:00:00|1\n2|2025-06-01T12:00:00|None|2025-06-01T12:01:00|0\n"
	for options, window := range map[string]time.Duration{"": 2 * time.Hour, "columns: {deadline: End}": 3 * time.Hour} {
		got, _, err := load[datasets.TaskSource](fileOf(steps), options)
		want := []datasets.Task{{ID: "1", Arrival: noon, Start: noon.Add(time.Hour), Deadline: noon.Add(window), WorkS: 7200, Nodes: 4}}
		if !reflect.DeepEqual(got.List, want) || got.FromLog != (options == "") {
			t.Errorf("%q gave %+v, %v", options, got, err)
		}
	}
	_, notes, _ := load[datasets.TaskSource](fileOf(sacctFile(t, "epoch.tsv")), "")
	wantText(t, notes, "overstates the energy of 12 jobs")
	got, err := datasets.Inspect(t.Context(), fileOf(sacctFile(t, "reused-ids.psv")), "", nil)
	if must(t, err); got.Kind != "tasks" || got.Format != datasets.Sacct || got.Facts["tasks"] != 4 || got.Facts["work_s"] != 18.0 {
		t.Errorf("got %+v", got)
	}
}

func TestFaultySacctOutputIsNamed(t *testing.T) {
	const header = "JobID|Submit|Elapsed|JobName|User|Comment\n"
	for text, want := range map[string][]string{
		sacctFile(t, "default.txt"):                                       {"data: ", "sacct -a -D -X -P", "Submit"},
		header + "1|1748779200|00:01:00|a|b|c|d\n":                        {"line 2", "--delimiter"},
		header + "1|1748779200|00:01:00|a|b|c\n2|1748779200|00:0":         {"line 3", "cut short"},
		header + "1|1748779200|00:00:00|a|b|c\n":                          {"no job that ran"},
		header:                                                            {"-S"},
		"JobID|Submit|Elapsed|NNodes\n1|1748779200|00:01:00|x":            {"line 2", "NNodes", "not a number"},
		"JobID  AllocTRES\n----- ----------\n1     billing=1+\n":          {"line 3", "cut AllocTRES short"},
		`{"meta": "openapi/dbv0.0.38", "errors": [{"error": "refused"}]}`: {"refused"},
		sacctFile(t, "gpu.json")[:3000]:                                   {"JSON"},
	} {
		_, _, err := readLog(t, text)
		wantError(t, err, want...)
	}
}

func BenchmarkMillionSacctJobs(b *testing.B) {
	text := []byte("JobID|Submit|Start|End|Elapsed|Timelimit|NNodes|AllocTRES|State|User|Partition|QOS|Comment\n")
	for i := range int64(1e6) {
		submit := noon.Unix() + 30*i
		text = fmt.Appendf(text, "%d|%d|%d|%d|00:01:30|1-00:00:00|2|cpu=16,node=2|COMPLETED|u%d|batch|normal|\n", i, submit, submit+10, submit+100, i%50)
	}
	file := fileOf(string(text))
	cpuPerRun(b, func() {
		_, err := datasets.ReadJobLog(b.Context(), file, datasets.Sacct, datasets.TableOptions{}, nil)
		must(b, err)
	})
}

func TestEditedSacctOutputNeverPanics(t *testing.T) {
	texts := []string{sacctFile(t, "steps.psv"), sacctFile(t, "default.txt"), sacctFile(t, "reused-ids.psv"), sacctFile(t, "gpu.json")}
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.SampledFrom(texts).Draw(r, "text")
		for range 3 {
			from := rapid.IntRange(0, len(text)).Draw(r, "from")
			to := min(len(text), from+rapid.IntRange(0, 100).Draw(r, "removed"))
			text = text[:from] + rapid.SampledFrom([]string{"", "|", "\n", " ", `"`, "-", "9K"}).Draw(r, "added") + text[to:]
		}
		checkInspect(r, text)
	})
}
