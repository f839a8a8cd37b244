package steer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/internal/steer/steertest"
	"github.com/wattflow/wattflow/internal/studies/cluster"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// changeable is a grid whose days differ, so that forecasts err and the planner revises.
func changeable(t time.Time) float64 {
	hours := float64(t.Unix()) / 3600
	return math.Round(steertest.Carbon(t) + 80*math.Sin(hours/5.3) + 40*math.Sin(hours/1.7) + 60)
}

// The backtest asks its policy at each arrival and each step, so the controller cycles then too.
// The machine is wide, since the fake has no EASY backfilling.
func TestTheControllerDecidesAsTheBacktestDoes(t *testing.T) {
	const days, nodes = 3, 64
	start := steertest.Morning.Truncate(24 * time.Hour)
	random, table := rng.New(1, "jobs"), "id,submit,eligible,run_s,limit_s,nodes,user,qos\n"
	arrivals := map[time.Time]slurmtest.Job{}
	for at := start.Add(time.Hour + 10*time.Second); at.Before(start.AddDate(0, 0, days)); at = at.Add(time.Duration(20+random.IntN(160)) * time.Minute) {
		run := time.Duration(10+random.IntN(230))*time.Minute + 30*time.Second
		job := slurmtest.Job{
			Begin: at.Add(time.Second), Run: run, Limit: (2 * run).Round(time.Hour) + time.Hour, Nodes: 1 + random.IntN(3),
			User: studytest.Pick(random, "ada", "bob"), QOS: studytest.Pick(random, "green", "green", "normal"),
		}
		arrivals[at] = job
		table += fmt.Sprintf("%d,%s,%s,%g,%g,%d,%s,%s\n", len(arrivals), at.Format(time.RFC3339), job.Begin.Format(time.RFC3339),
			job.Run.Seconds(), job.Limit.Seconds(), job.Nodes, job.User, job.QOS)
	}
	carbon := steertest.CarbonFile(start.AddDate(0, 0, days+5), 15, changeable)
	spec := strings.Replace(steertest.Spec, "nodes: 4", fmt.Sprint("nodes: ", nodes), 1)
	for _, policy := range []string{"best-window", "planner"} {
		backtest := studytest.Run(t, cluster.Study, spec, "policies="+policy, "params.start=2025-06-02", fmt.Sprint("params.days=", days),
			"inputs.jobs="+studytest.File(t, "jobs.csv", table), "inputs.carbon="+studytest.File(t, "carbon.csv", carbon))[0]

		s := newSite(t)
		s.Slurm = slurmtest.New(nodes, start)
		s.Write("spec.yaml", spec)
		s.Write("carbon.csv", carbon)
		s.Order(steer.Flags{Act: true, Policy: policy})
		c := s.Controller()
		for at := start; at.Before(start.AddDate(0, 0, days+1)); at = at.Add(10 * time.Second) {
			if job, arrives := arrivals[at]; arrives {
				s.Slurm.Advance(at.Sub(s.Slurm.Now()))
				s.Slurm.Submit(job)
			} else if at.Equal(at.Truncate(time.Hour)) {
				// The backtest asks before it starts the jobs that are due at that instant.
				s.Slurm.Advance(max(0, at.Sub(s.Slurm.Now())-time.Second))
			} else {
				continue
			}
			c.Slurm.Now = func() time.Time { return at }
			_, err := c.Cycle(t.Context())
			s.Must(err)
		}
		runs, err := s.Slurm.Client().Accounting(t.Context(), start, s.Slurm.Now())
		s.Must(err)
		want := backtest.Tables["schedule"]
		if len(runs) != len(arrivals) || backtest.Metrics["deferred_jobs"] < 10 {
			t.Fatalf("%s: %d of %d jobs ran, and the backtest deferred %g", policy, len(runs), len(arrivals), backtest.Metrics["deferred_jobs"])
		}
		for _, run := range runs {
			// The backtest counts max_delay from a job's own earliest start, which is a second after its submission.
			if simulated := time.UnixMicro(want["start"].Ints[slices.Index(want["job_id"].Texts, run.ID)]).UTC(); run.Start.Sub(simulated).Abs() > time.Second {
				t.Errorf("%s: job %s, submitted at %v, started at %v, and at %v in the backtest", policy, run.ID, run.Submit, run.Start, simulated)
			}
		}
	}
}

// BenchmarkCycle has 50,000 flexible jobs arrive at once. Its time includes the fake's.
func BenchmarkCycle(b *testing.B) {
	for _, policy := range []string{"best-window", "planner"} {
		b.Run(policy, func(b *testing.B) {
			for b.Loop() {
				s, random := newSite(b), rng.New(1, "jobs")
				s.Order(steer.Flags{Act: true, Policy: policy, Sets: []string{"params.site.nodes=4000"}})
				for range 50_000 {
					s.Slurm.Submit(slurmtest.Job{
						Name: "train", User: fmt.Sprint("user", random.IntN(200)), QOS: "green", Cores: 1 + random.IntN(4),
						Limit: time.Duration(10+random.IntN(230)) * time.Minute, Begin: steertest.Morning.Add(10 * time.Minute),
					})
				}
				for _, which := range []string{"first", "next"} {
					calls, outcome := s.Slurm.Calls(), steer.Outcome{}
					b.ReportMetric(studytest.CPUSeconds(b, func() { outcome = s.cycle() }), which+"-cpu-s")
					b.ReportMetric(float64(s.Slurm.Calls()-calls), which+"-calls")
					if b.ReportMetric(float64(outcome.Deferred), "deferred"); outcome.Trouble != "" || outcome.Deferred == 0 {
						b.Fatalf("%+v", outcome)
					}
					s.pass(5 * time.Minute)
				}
			}
		})
	}
}

func TestTheCallsOfACycleDoNotGrowWithTheQueue(t *testing.T) {
	var calls []int
	for _, jobs := range []int{1, 1000} {
		s := newSite(t)
		s.Order(acting)
		for range jobs {
			s.Submit("green")
		}
		before := s.Slurm.Calls()
		if outcome := s.cycle(); outcome.Deferred != jobs {
			t.Errorf("%+v", outcome)
		}
		calls = append(calls, s.Slurm.Calls()-before)
	}
	if calls[0] != calls[1] {
		t.Errorf("the cycles made %v calls", calls)
	}
}
