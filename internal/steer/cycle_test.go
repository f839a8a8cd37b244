package steer_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/internal/steer/steertest"
	"github.com/wattflow/wattflow/internal/testenv"
)

func TestAMarkedJobWaitsForTheCleanHours(t *testing.T) {
	for _, policy := range []string{"best-window", "planner"} {
		s := newSite(t)
		s.Order(steer.Flags{Act: true, Policy: policy})
		marked, unmarked := s.Submit("green"), s.Submit("normal")
		outcome := s.cycle()
		s.matches(outcome.Summary, `^cycle 1: deferred 1; 1 job\(s\) wait for a better time, and Slurm has 2 pending$`)
		s.eligible(unmarked, "08:10")
		status := s.status()
		if len(status.Deferred) != 1 || len(status.Feeds) != 1 || *status.Feeds[0].AgeS != 0 {
			t.Fatalf("%s: the status is %+v", policy, status)
		}
		job := status.Deferred[0]
		if job.ID != marked || job.User != "ada" || job.Reason == "" || !job.Until.Equal(s.Job(marked).Eligible) || steertest.Carbon(job.Until) > 200 {
			t.Errorf("%s: the status lists %+v", policy, job)
		}
		// With no further cycle, as after a crash.
		s.pass(job.Until.Sub(s.Slurm.Now()) + time.Minute)
		if got := s.Job(marked); got.State != slurm.Running || len(s.status().Deferred) > 0 {
			t.Errorf("%s: after its time the job is %s", policy, got.State)
		}
	}
}

func TestShadowChangesNothing(t *testing.T) {
	s := newSite(t)
	c := s.watched(func(command slurm.Command, run func() (slurm.Output, error)) (slurm.Output, error) {
		if changesSlurm(command) {
			t.Errorf("shadow mode ran %+v", command)
		}
		return run()
	})
	order, err := steer.NewOrder(filepath.Join(s.Dir, "spec.yaml"), steer.Flags{Every: time.Minute}, registry)
	s.Must(err)
	_, _, err = c.Submit(t.Context(), order)
	s.Must(err)
	id := s.Submit("green")
	for _, want := range []string{"in shadow, deferred 1; 1 job", "in shadow, no change; 1 job", "in shadow, no change; 1 job"} {
		outcome, err := c.Cycle(t.Context())
		s.Must(err)
		s.matches(outcome.Summary, want) // though it has begun by the second cycle, and ended by the third
		s.pass(40 * time.Minute)
	}
	if listed := s.status().Deferred; len(listed) != 1 || listed[0].ID != id || !listed[0].Shadow {
		t.Errorf("the status lists %+v", listed)
	}
	s.Must(c.SetMode(steer.Stopped))
	if released, err := c.Release(t.Context()); released != 0 || err != nil || len(s.status().Deferred) > 0 {
		t.Errorf("a stop released %d (%v), and left %v", released, err, s.status().Deferred)
	}
}

func TestOnlyAProcessThatMayActDoes(t *testing.T) {
	s := newSite(t)
	s.Order(acting)
	id, c := s.Submit("green"), s.Controller()
	c.MayAct = false
	outcome, err := c.Cycle(t.Context())
	s.Must(err)
	s.matches(outcome.Trouble, "not given the --act")
	s.eligible(id, "08:10")
}

func TestAnEditedOrderDoesTheSafeThing(t *testing.T) {
	for name, c := range map[string]struct {
		flags steer.Flags
		want  string
	}{
		"the same again":    {acting, "12:00"},
		"a narrower mark":   {steer.Flags{Act: true, Sets: []string{"params.flexible.qos=[greener]"}}, "08:10"},
		"a lower max_delay": {steer.Flags{Act: true, Sets: []string{"params.max_delay=2h"}}, "10:00"},
		"no --act":          {steer.Flags{}, "08:10"},
		"another policy":    {steer.Flags{Act: true, Policy: "backfill"}, "08:10"},
	} {
		t.Run(name, func(t *testing.T) {
			s, id := withDeferral(t)
			before := s.status().ID
			s.Order(c.flags)
			if outcome := s.cycle(); outcome.Cycle != 2 || s.status().ID != before {
				t.Errorf("it is another controller: %+v", s.status())
			}
			s.eligible(id, c.want)
		})
	}
}

func TestUnfitInputsDeferNothingNew(t *testing.T) {
	inKilograms := func(at time.Time) float64 { return 1000 * steertest.Carbon(at) }
	for want, spoil := range map[string]func(site){
		"inputs.carbon is stale": func(s site) {
			s.Write("carbon.csv", steertest.CarbonFile(steertest.Morning.Add(-7*time.Hour), 3, steertest.Carbon))
		},
		"inputs.carbon is absurd|cannot be read": func(s site) { s.Write("carbon.csv", steertest.CarbonFile(steertest.Morning, 3, inKilograms)) },
		"cannot be read.*found no file":          func(s site) { s.Must(os.Remove(filepath.Join(s.Dir, "carbon.csv"))) },
		"cannot be read":                         func(s site) { s.Write("carbon.csv", "timest") },
	} {
		s, old := withDeferral(t)
		spoil(s)
		late := s.Submit("green")
		outcome := s.cycle()
		s.matches(outcome.Trouble, want)
		s.matches(s.status().Trouble, "defers nothing new")
		s.eligible(old, "12:00")
		s.eligible(late, "08:10")

		// The rules hold without the inputs.
		s.Must(s.Slurm.Scontrol("update", "JobId="+old, "QOS=normal"))
		s.cycle()
		s.eligible(old, "08:10")

		s.Refresh()
		if outcome := s.cycle(); outcome.Trouble != "" {
			t.Errorf("with the file mended: %s", outcome.Trouble)
		}
		s.eligible(late, "12:00")
	}
}

func TestADeadSlurmIsNoEmptyQueue(t *testing.T) {
	s, id := withDeferral(t)
	s.Slurm.SetDown(true)
	outcome := s.cycle()
	if s.matches(outcome.Trouble, "the queue cannot be read"); outcome.Deferred != 1 || outcome.Pending != nil {
		t.Errorf("the outcome is %+v", outcome)
	}
	s.Order(acting) // as when a service manager restarts it

	c := s.Controller()
	s.Must(c.SetMode(steer.Stopped))
	_, err := c.Release(t.Context())
	s.fails(err, `1 job\(s\) could not be released, and start by themselves by 2025-06-02T12:00:00Z: .*scontrol`)
	if s.cycle().Done {
		t.Error("it ends with a job deferred")
	}
	s.Slurm.SetDown(false)
	if !s.cycle().Done {
		t.Error("it does not end")
	}
	s.eligible(id, "08:10")
}

func TestPauseReleasesAndOutlastsARestart(t *testing.T) {
	s, id := withDeferral(t)
	s.Must(os.Remove(filepath.Join(s.Dir, "carbon.csv")))
	c := s.Controller()
	c.MayAct = false
	s.Must(c.SetMode(steer.Paused))
	if released, err := c.Release(t.Context()); released != 1 || err != nil {
		t.Fatalf("it released %d (%v)", released, err)
	}
	s.Refresh()
	s.Order(acting)
	s.matches(s.cycle().Summary, "paused, no change; 0 job")
	s.eligible(id, "08:10")
	s.Must(c.SetMode(steer.Running))
	s.cycle()
	s.eligible(id, "12:00")
}

func TestASecondControllerIsRefusedUntilTheFirstStops(t *testing.T) {
	s, _ := withDeferral(t)
	other := *s.Site
	other.Home = t.TempDir()
	if _, err := other.TryOrder(acting); !errors.Is(err, slurm.ErrClaimed) || len(steer.Names(other.Home)) > 0 {
		t.Fatalf("got %v", err)
	}
	other.Order(steer.Flags{})
	site{&other}.cycle()
	if _, err := other.TryOrder(acting); err == nil || (site{&other}).report().bill.Act {
		t.Errorf("a shadow that was refused the right to act has acted (%v)", err)
	}
	s.Must(s.Controller().SetMode(steer.Stopped))
	s.cycle()
	other.Order(acting)
}

func TestWrongOrdersAreRefused(t *testing.T) {
	for want, edit := range map[string][2]string{
		"which says whose jobs":         {"flexible: {qos: [green]}", "flexible: {}"},
		"--act needs params.flexible":   {"  flexible: {qos: [green]}\n", ""},
		"inputs.jobs.*slurm":            {"jobs: slurm", "jobs: carbon.csv"},
		"several values of params.max_": {"params:", "sweep: {params.max_delay: [1h, 2h]}\nparams:"},
		"as-logged.* cannot steer":      {"[backfill, planner, best-window]", "[as-logged]"},
		"a program cannot steer":        {"[backfill, planner, best-window]", "[{name: mine, command: [mine]}]"},
		"inputs.carbon: ":               {"carbon: carbon.csv", "carbon: spec.yaml"},
	} {
		s := newSite(t)
		s.Write("spec.yaml", strings.Replace(steertest.Spec, edit[0], edit[1], 1))
		_, err := s.TryOrder(acting)
		if s.fails(err, want); s.Slurm.Calls() > 0 {
			t.Errorf("%s: Slurm was called", want)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	s := newSite(t)
	s.Order(acting)
	name := "\x1b[2J\n\n# [x](javascript:1) <img src=x>\r\u202e" + strings.Repeat("long", 1000)
	for range 30 {
		s.Slurm.Submit(slurmtest.Job{Name: name, QOS: "green", Limit: time.Hour, Begin: steertest.Morning.Add(time.Minute)})
	}
	outcome := s.cycle()
	lines := strings.Split(outcome.Details, "\n")
	if outcome.Deferred != 30 || len(outcome.Details) > 3000 || lines[0] != outcome.Summary || lines[1] != "" {
		t.Fatalf("the outcome is %+v", outcome)
	}
	for _, line := range lines[2:] {
		if !strings.HasPrefix(line, "    ") || strings.ContainsAny(line, "\x1b\r\u202e") {
			t.Errorf("%q is not plain text in a code block", line)
		}
	}
}

func TestTheManualsSpecMayAct(t *testing.T) {
	s := newSite(t)
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "steering.md"))
	s.Must(err)
	s.Write("spec.yaml", strings.TrimPrefix(strings.Split(string(page), "```")[1], "text"))
	if order := s.Order(acting); order.Policy != "planner" || len(order.Feeds) != 1 {
		t.Errorf("the order is %+v", order)
	}
	s.matches(string(page), `(?s)flexible: \{qos: \[green\]\}.*sbatch --qos=green`)
}

func TestTheStatusSaysWhyAMarkedJobIsLeftAlone(t *testing.T) {
	s := newSite(t)
	s.Order(acting)
	s.Submit("normal")
	s.Slurm.Submit(slurmtest.Job{QOS: "green", Limit: time.Hour, Begin: steertest.Morning.Add(time.Minute), Deadline: steertest.Morning.AddDate(0, 0, 2)})
	s.cycle()
	s.matches(strings.Join(s.status().Notes, "\n"), `^1 marked job\(s\) may not be deferred, each since it has a deadline$`)
}

func TestSlowAccountingIsAskedForLess(t *testing.T) {
	s := newSite(t)
	s.Order(acting)
	c := s.watched(func(command slurm.Command, run func() (slurm.Output, error)) (slurm.Output, error) {
		for _, arg := range command.Args {
			if since, found := strings.CutPrefix(arg, "--starttime="); found && since < slurmtest.Epoch(steertest.Morning.AddDate(0, 0, -3)) {
				return slurm.Output{}, context.DeadlineExceeded
			}
		}
		return run()
	})
	for _, want := range []string{"accounting cannot be read", "accounting cannot be read", "^$"} {
		outcome, err := c.Cycle(t.Context())
		s.Must(err)
		s.matches(outcome.Trouble, want)
	}
}
