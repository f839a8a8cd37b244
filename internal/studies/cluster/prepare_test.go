package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

const (
	sacctHeader = "JobID|Submit|Eligible|Start|Elapsed|Timelimit|NNodes|AllocTRES|State|ConsumedEnergyRaw\n"
	swfHeader   = "; UnixStartTime: 1748736000\n; MaxNodes: 4\n; MaxProcs: 32\n"
	swfJob      = "1 0 0 3600 16 -1 -1 16 3600 -1 1 1 1 -1 7 -1 -1 -1\n"
)

func TestMessyLogs(t *testing.T) {
	for name, c := range map[string]struct {
		log, sets, note string
		unsized         bool
		want            map[string]float64
	}{
		"one never ran, and one still runs": {
			log:  sacctHeader + "1|@00:00:00|Unknown|None|00:00:00|01:00:00|1||PENDING|\n2|@00:00:00|@00:00:00|@00:00:00|02:00:00|05:00:00|1|cpu=8|RUNNING|\n",
			note: "still running", want: map[string]float64{"jobs": 1, "import_kwh": 2},
		},
		"with no limit, c cannot pass b": {
			log:  "id,submit,run_s,limit_s,nodes\na,@00:00,3600,3600,3\nb,@00:00,3600,3600,4\nc,@00:00,60,,1\n",
			note: "1 job(s) have no time limit", want: map[string]float64{"max_wait_s": 7200},
		},
		"a limit below the run time": {
			log: "id,submit,run_s,limit_s\na,@00:00,7200,60\n", note: "ran past their time limits", want: map[string]float64{"import_kwh": 2},
		},
		"jobs run and wait at the start": {
			log:  "id,submit,start,run_s,nodes\na,2025-05-31T20:00,2025-05-31T23:00,7200,4\nb,2025-05-31T21:00,@01:00,3600,4\nc,@00:30,@02:00,3600,1\n",
			note: "1 earlier job(s) are running and 1 waiting", want: map[string]float64{"jobs": 1, "import_kwh": 1, "mean_wait_s": 5400},
		},
		"the same with no starts": {
			log:  "id,submit,run_s,nodes\na,2025-05-31T23:00,7200,4\nb,2025-05-31T23:30,3600,4\nc,@00:30,3600,1\n",
			note: "1 earlier job(s) are running and 1 waiting", want: map[string]float64{"jobs": 1, "mean_wait_s": 5400},
		},
		"a dependency": {
			log:  sacctHeader + "1|@00:00:00|@12:00:00|@12:10:00|01:00:00|01:00:00|1|cpu=8|COMPLETED|\n",
			note: "became eligible late", want: map[string]float64{"emissions_kg": 0.1, "mean_wait_s": 0, "logged_mean_wait_s": 600, "deferred_jobs": 0},
		},
		"a requeue": {
			log:  sacctHeader + "1|@00:00:00|@00:00:00|@00:00:00|01:00:00|05:00:00|1||REQUEUED|\n1|@01:00:00|@01:02:00|@01:02:00|02:00:00|05:00:00|1||COMPLETED|\n",
			note: "requeued", want: map[string]float64{"jobs": 2, "import_kwh": 3},
		},
		"measured energy includes idle power": {
			log:  sacctHeader + "1|@00:00:00|@00:00:00|@00:00:00|01:00:00|01:00:00|2||COMPLETED|3600000\n2|@00:00:00|@00:00:00|@00:00:00|01:00:00|01:00:00|1||COMPLETED|0\n",
			sets: "params.site.idle_w=100 params.site.pue=2", note: "1 job(s) have measured energy", want: map[string]float64{"import_kwh": 2 * (9.6 + 0.8 + 0.9)},
		},
		"a shared node's meter": {
			log:  sacctHeader + "1|@00:00:00|@00:00:00|@00:00:00|01:00:00|01:00:00|1|cpu=2|COMPLETED|7200000\n",
			sets: "params.site.cores_per_node=8", note: "that part of the node's", want: map[string]float64{"import_kwh": 0.5},
		},
		"a broken meter": {
			log:  sacctHeader + "1|@00:00:00|@00:00:00|@00:00:00|01:00:00|01:00:00|1||COMPLETED|99000000000000\n",
			note: "no node could draw", want: map[string]float64{"import_kwh": 1},
		},
		"parts of nodes, and GPUs that run out": {
			log:  "id,submit,run_s,nodes,cores,gpus\na,@00:00,3600,1,2,2\nb,@00:00,3600,1,4,1\n",
			sets: "params.site.cores_per_node=8 params.site.gpus=2 params.site.gpu_w=300", want: map[string]float64{"import_kwh": 0.75 + 0.9, "max_wait_s": 3600},
		},
		"shared nodes that the spec does not divide": {
			log: "id,submit,run_s,nodes,cores\na,@00:00,3600,1,2\nb,@00:00,3600,1,8\n", note: "the log suggests 8", want: map[string]float64{"import_kwh": 2},
		},
		"no size is given": {
			log:     "id,submit,start,run_s,nodes\na,@00:00,@00:00,3600,3\nb,@00:00,@00:30,3600,4\nc,@00:00,@01:30,3600,4\n",
			unsized: true, note: "the 7 nodes that the log ever had busy", want: map[string]float64{"max_wait_s": 3600},
		},
		"the log overfills the machine": {
			log: "id,submit,start,run_s,nodes\na,@00:00,@00:00,3600,3\nb,@00:00,@00:00,3600,4\n", note: "up to 7 nodes busy at once", want: map[string]float64{"max_wait_s": 3600},
		},
		"SWF's processors are cores": {
			log: swfHeader + swfJob, sets: "params.flexible.qos=[7]", note: "a node has 8 cores", want: map[string]float64{"import_kwh": 2, "flexible_jobs": 1},
		},
		"unless the spec counts them as nodes": {
			log: swfHeader + swfJob, sets: "params.site.nodes=32", note: "each processor counts as a node", want: map[string]float64{"import_kwh": 16},
		},
		"another year": {
			log: "id,submit,run_s\na,2019-06-01T12:00,3600\n", sets: "inputs.jobs.year=2025", note: "from 2019 to 2025", want: map[string]float64{"emissions_kg": 0.1},
		},
		"one of many is wider than the machine": {
			log:  "submit,run_s,nodes\n@00:00,3600,6\n" + strings.Repeat("@02:00,3600,1\n", 20),
			note: `given all of it; "1" needs 6 nodes`, want: map[string]float64{"jobs": 21, "import_kwh": 24},
		},
		"and one from before the period": {
			log:  "id,submit,start,run_s,nodes\na,2025-05-31T23:00,2025-05-31T23:00,7200,6\nb,@00:00,@01:00,60,1\n",
			note: "1 earlier job(s) are running", want: map[string]float64{"mean_wait_s": 3600},
		},
		"the log is shorter than the period": {log: oneJob, sets: "params.days=3", note: "for the rest of the period the machine is billed as idle"},
		"a deferral may outlast the series":  {log: oneJob, sets: "params.max_delay=10d", note: "100% of the jobs' energy may come later"},
		"nobody opted in":                    {log: oneJob, sets: "params.flexible.qos=gren", note: `values of qos include ["green"]`, want: map[string]float64{"flexible_jobs": 0}},
		"the log's own waits saved":          {log: threeJobs, note: "already ran in better hours"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := handSpec(t, c.log)
			if c.unsized {
				spec = strings.Replace(spec, "nodes: 4, ", "", 1)
			}
			outcome := studytest.Complete(t, Study, spec, strings.Fields(c.sets)...)
			studytest.WantMetrics(t, outcome.Trials[0], c.want)
			if c.note != "" {
				studytest.WantNote(t, outcome, c.note)
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	spec := handSpec(t, "id,submit,run_s,nodes,gpus\na,@00:00,7200,4,2\n")
	for set, want := range map[string]string{
		"params.site.nodes=2":                        `"a" needs 4 nodes, and params.site.nodes is 2`,
		"params.site.gpus=1":                         `"a" needs 2 GPUs`,
		"params.start=2024-06-01":                    "inputs.jobs.year moves it",
		"params.days=30":                             "inputs.carbon",
		"policies=as-logged":                         "as-logged needs a log with start times",
		"inputs.jobs=slurm":                          "starter steer run",
		"params.flexible.qos=[]":                     "needs a name",
		"params.flexible=some":                       "params.flexible",
		"params.site.idle_w=2000":                    "must be at least idle_w",
		"inputs.jobs={generate: {per_day: 5000000}}": "at most 8000000",
	} {
		studytest.WantInvalid(t, want, Study, spec, set)
	}
	studytest.WantInvalid(t, "more than 20 years", Study, handSpec(t, "submit,eligible,run_s\n@00:00,2106-02-07T06:28,60\n"))
}

func TestThePeriodFollowsTheLog(t *testing.T) {
	stragglers := sacctHeader + "0|2025-05-23T00:00:00||@00:00:00|01:00:00|01:00:00|1||COMPLETED|\n"
	for i := range 24 {
		stragglers += fmt.Sprintf("%d|@%02d:00:00||@%02[2]d:00:00|00:10:00|01:00:00|1||COMPLETED|\n", i+1, i)
	}
	const threeDays = "submit,run_s\n@23:00,7200\n2025-06-03T05:00,60\n"
	for _, c := range []struct{ log, dates, want string }{
		{threeDays, "", "2025-06-01 00:00 UTC to 2025-06-04 00:00 UTC"},
		{threeDays, "days: 1, ", "2025-06-03 00:00 UTC to 2025-06-04 00:00 UTC"},
		{threeDays, "start: 2025-06-02, ", "2025-06-02 00:00 UTC to 2025-06-04 00:00 UTC"},
		{threeDays, "timezone: Europe/Berlin, ", "2025-06-02 00:00 CEST to 2025-06-04 00:00 CEST"},
		{"submit,run_s\n@23:00,7200\n2025-08-01,60\n", "", "2025-06-01 00:00 UTC to 2025-06-06 00:00 UTC"},
		{stragglers, "", "2025-06-01 00:00 UTC to 2025-06-02 00:00 UTC"},
	} {
		studytest.WantNote(t, studytest.Complete(t, Study, strings.Replace(handSpec(t, c.log), "start: 2025-06-01, days: 1, ", c.dates, 1)), c.want)
	}
	lastHours := strings.Replace(handSpec(t, "submit,run_s\n2025-06-05T20:00,60\n"), "start: 2025-06-01, days: 1, ", "timezone: America/Denver, ", 1)
	studytest.WantInvalid(t, "they share no whole day", Study, lastHours)
	otherYear := strings.Replace(handSpec(t, "submit,run_s\n2019-06-01,60\n"), "start: 2025-06-01, days: 1, ", "", 1)
	studytest.WantInvalid(t, "inputs.jobs.year moves the jobs", Study, otherYear)
}

func TestWhichJobsAreFlexible(t *testing.T) {
	job := datasets.LoggedJob{ID: "7", User: "ada", Account: "physics", Partition: "gpu", QOS: "green", Comment: "run 3, eco", LimitS: 7200}
	for want, rules := range map[bool][]*flexible{
		true: {nil, {}, {QOS: []string{"x", "Green"}, User: []string{"ada"}}, {Comment: []string{"eco"}}, {MinNodes: 2, MinNodeHours: 4}, {Share: new(1.0)}},
		false: {
			{QOS: []string{"green"}, Partition: []string{"cpu"}}, {Account: []string{"phys"}}, {Comment: []string{"ec"}}, {MinNodes: 2.5}, {MinNodeHours: 5}, {Share: new(0.0)},
		},
	} {
		for _, rule := range rules {
			if rule.matches(&job, 2) != want {
				t.Errorf("%+v does not give %v", rule, want)
			}
		}
	}
	taken := 0
	for id := range 10000 {
		if (&flexible{Share: new(0.3)}).matches(&datasets.LoggedJob{ID: fmt.Sprint(id)}, 1) {
			taken++
		}
	}
	if taken < 2850 || taken > 3150 {
		t.Errorf("a share of 0.3 takes %d of 10000 jobs", taken)
	}
}

func TestTheSeriesMayBeginWithTheLog(t *testing.T) {
	spec := handSpec(t, "submit,run_s,limit_s\n2025-05-22T01:00,3600,3600\n2025-05-27T01:00,3600,3600\n")
	outcome := studytest.Complete(t, Study, strings.Replace(spec, "start: 2025-06-01, days: 1, ", "", 1), "policies=best-window")
	studytest.WantNote(t, outcome, "the first forecast is flat")
	studytest.WantMetrics(t, outcome.Trials[0], map[string]float64{"deferred_jobs": 1, "saving": 0.4})
}
