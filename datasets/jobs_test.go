package datasets_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

var newYear = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func loadJobs(t *testing.T, source datasets.JobSource) []datasets.LoggedJob {
	t.Helper()
	log, err := source.Load(t.Context(), 0, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return log.Jobs
}

func TestATableOfJobsInItsUsualSpellings(t *testing.T) {
	want := []datasets.LoggedJob{{ID: "7", Submit: newYear, Start: newYear.Add(time.Hour), RunS: 1800, LimitS: 7200, Nodes: 2, EnergyJ: 3.6e6, User: "ada"}}
	for _, table := range []string{
		"id,submit,start,run_s,limit_s,nodes,energy_j,user\n7,2025-01-01 00:00,2025-01-01 01:00,1800,7200,2,3600000,ada\n8,2025-01-01 00:00,,,60,1,,bo\n",
		"job_id,submit,start,run_s,limit_s,nodes,energy_j,user\n7,2025-01-01 00:00,2025-01-01 01:00,1800,7200,2,3600000,ada\n",
		"job_id,submit,start,end,limit_s,nodes,energy_kwh,user\n7,2025-01-01 00:00,2025-01-01 01:00,2025-01-01 01:30,7200,2,1,ada\n",
		"Job;Arrival;Wait (min);Runtime;Time limit (h);Nodes;Energy (kWh);Owner\n7;2025-01-01 00:00;60;00:30:00;2;2;1;ada\n",
		"id,submit,wait_h,run_min,limit_s,nodes,energy_kwh,user\n,,h,min,s,-,kWh,\n7,2025-01-01 00:00,1,30,7200,2,1,ada\n",
		"id_job,time_submit,time_start,time_end,timelimit_raw,nodes_alloc,energy_j,user\n7,1735689600,1735693200,1735695000,120,2,3600000,ada\n8,1735689600,0,0,1,0,0,bo\n",
		"JobID,Submit,Start,run_s,walltime,nodes,energy_kwh,user\n7,2025-01-01 00:00,2025-01-01 01:00,1800,7200,2,1,ada\n7.batch,2025-01-01 01:00,2025-01-01 01:00,1800,,1,,\n",
	} {
		if got := loadJobs(t, datasets.JobSource{Path: fileOf(table)}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v", table, got)
		}
	}
}

func TestABadTableOfJobsIsNamed(t *testing.T) {
	for table, want := range map[string]string{
		"submit,nodes\n2025-01-01,1\n":                                  "how long jobs ran",
		"submit,run_s,nodes\n2025-01-01,60,1.5\n":                       `line 2: job "1" has 1.5 nodes`,
		"submit,run_s,start\n2025-01-02,60,2025-01-01\n":                "starts before it is submitted",
		"submit,start,end\n2025-01-01,2025-01-03,2025-01-02":            "has a run time of -86400 s",
		"job_id,submit,start,end\n1,2025-01-02,2025-01-01,2025-01-03\n": "starts before it is submitted",
		"submit,run_s,walltime\n2025-01-01,3000,60\n":                   `"walltime" states no unit`,
		"submit,run_s,energy\n2025-01-01,3600,0.4\n":                    `"energy" states no unit`,
		"submit,run_s\n2025-01-01,0\n":                                  "no job that ran",
	} {
		if _, err := (datasets.JobSource{Path: fileOf(table)}).Load(t.Context(), 0, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", table, err)
		}
	}
}

func TestAMovedLogKeepsItsWaitsAndItsCancelledRuns(t *testing.T) {
	const log = "; UnixStartTime: 1609459200\n1 60 600 30 1 -1 -1 1 60 -1 5 1 1 -1 1 -1 -1 -1\n2 70 5 -1 1 -1 -1 1 60 -1 5 1 1 -1 1 -1 -1 -1\n"
	jobs := loadJobs(t, datasets.JobSource{Path: fileOf(log), Year: 2025})
	if len(jobs) != 1 || !jobs[0].Submit.Equal(newYear.Add(time.Minute)) || !jobs[0].Start.Equal(newYear.Add(11*time.Minute)) {
		t.Errorf("the jobs are %+v", jobs)
	}
}

func TestGeneratedJobsGiveTheirLoad(t *testing.T) {
	const days = 210
	machine := datasets.Machine{Nodes: 64, CoresPerNode: 16, GPUs: 32}
	for seed, perDay := range []int{0, 150, 600} {
		g := param.Defaults[datasets.JobGenerator]()
		g.PerDay = perDay
		jobs, err := g.Between(int64(seed), machine, newYear, newYear.AddDate(0, 0, days), time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		load, byDay := 0.0, 0
		for i, job := range jobs {
			if job.RunS <= 0 || job.RunS > job.LimitS || job.Nodes > machine.Nodes || job.GPUs > machine.GPUs || job.Submit.Before(jobs[max(i-1, 0)].Submit) {
				t.Fatalf("job %d is %+v", i, job)
			}
			load += job.RunS * float64(job.Cores) / (64 * 16 * days * 86400)
			if hour := job.Submit.Hour(); hour >= 8 && hour < 20 {
				byDay++
			}
		}
		if math.Abs(load-g.Load) > 0.1 || byDay < len(jobs)*2/3 || perDay > 0 && math.Abs(float64(len(jobs))/days/float64(perDay)-1) > 0.02 {
			t.Errorf("per_day %d gives %d jobs, %d of them by day, and a load of %.2f", perDay, len(jobs), byDay, load)
		}
		first, _ := g.Between(int64(seed), machine, newYear, newYear.AddDate(0, 0, 2), time.UTC)
		if !reflect.DeepEqual(first, jobs[:len(first)]) {
			t.Error("the jobs of a day depend on the period")
		}
	}
}
