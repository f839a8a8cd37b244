package steer_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
	"github.com/wattflow/wattflow/internal/steer"
)

func TestAKillAtAnyStepLosesNothing(t *testing.T) {
	for _, mode := range []steer.Mode{steer.Running, steer.Paused} {
		for step, survived := 0, false; !survived; step++ {
			s, first := withDeferral(t)
			second := s.Submit("green")
			s.Must(s.Controller().SetMode(mode))
			survived = s.killAt(step)
			if s.Job(second).Eligible.Hour() == 12 && len(s.status().Deferred) != 2 {
				t.Errorf("after a kill at step %d, the status hides a deferral", step)
			}
			s.Slurm.Advance(time.Minute)
			s.cycle()
			want := map[steer.Mode]string{steer.Running: "12:00", steer.Paused: "08:10"}[mode]
			s.eligible(first, want)
			s.eligible(second, want)
			wantLog := map[steer.Mode]string{steer.Running: "[defer 1 defer 2]", steer.Paused: "[defer 1 release 1]"}[mode]
			if got := fmt.Sprint(s.decisions()); got != wantLog {
				t.Errorf("%s, killed at step %d: the journal has %s", mode, step, got)
			}
		}
	}
}

// killAt has a step before and one after each call of Slurm, and reports whether the cycle had fewer.
func (s site) killAt(step int) (survived bool) {
	steps, saved := 0, s.TempDir()
	folder := s.Controller().Folder()
	dead := func() bool {
		if steps++; steps == step+1 {
			s.Must(os.CopyFS(saved, os.DirFS(folder)))
		}
		return steps > step
	}
	c := s.watched(func(_ slurm.Command, run func() (slurm.Output, error)) (slurm.Output, error) {
		if dead() {
			return slurm.Output{}, errors.New("killed")
		}
		defer dead()
		return run()
	})
	_, err := c.Cycle(s.Context())
	s.Must(err)
	if steps <= step {
		return true
	}
	// What the process wrote after its death is undone, but for the journal: a kill may also fall
	// between an entry and its state.
	s.Must(os.Rename(filepath.Join(saved, "state.json"), filepath.Join(folder, "state.json")))
	return false
}

var record = flag.Bool("record", false, "record the folder of today's format in testdata")

// What a release stored must open in every later one: add a folder for each format, and keep the old ones.
func TestAStoredControllerIsTakenOver(t *testing.T) {
	if *record {
		s := newSite(t)
		s.Order(steer.Flags{Act: true, Policy: "planner"})
		s.Submit("green")
		s.cycle()
		s.Must(os.CopyFS("testdata/format-1", os.DirFS(s.Controller().Folder())))
		order, err := os.ReadFile("testdata/format-1/order.json")
		s.Must(errors.Join(err, os.Remove("testdata/format-1/cycle.lock"),
			os.WriteFile("testdata/format-1/order.json", []byte(strings.ReplaceAll(string(order), s.Dir, "/srv/green")), 0o644)))
	}
	folders, _ := filepath.Glob("testdata/format-*")
	if len(folders) == 0 {
		t.Fatal("found no stored controller")
	}
	for _, stored := range folders {
		s := newSite(t)
		s.Must(os.CopyFS(s.Controller().Folder(), os.DirFS(stored)))
		id, before := s.Submit("green"), s.status()
		s.Must(s.Slurm.Scontrol("update", "JobId="+id, "StartTime="+slurmtest.Epoch(before.Deferred[0].Until)))
		s.Order(steer.Flags{Act: true, Policy: "planner"})
		if outcome := s.cycle(); outcome.Cycle != 2 || outcome.Deferred != 1 || outcome.Trouble != "" || s.status().ID != before.ID {
			t.Errorf("%s: %+v", stored, outcome)
		}
		s.Must(s.Controller().SetMode(steer.Stopped))
		s.cycle()
		s.eligible(id, "08:10")
		if got := s.decisions(); got[0] != "defer 1" || got[len(got)-1] != "release 1" {
			t.Errorf("%s: the journal has %v", stored, got)
		}
	}
}

func TestADamagedStateIsSaidAndSurvived(t *testing.T) {
	s, id := withDeferral(t)
	c := s.Controller()
	s.Must(os.WriteFile(filepath.Join(c.Folder(), "state.json"), []byte(`{"format":1,"val`), 0o600))
	s.matches(s.cycle().Trouble, "found damaged")
	s.eligible(id, "12:00")
	s.Must(c.SetMode(steer.Paused))
	_, err := c.Release(t.Context())
	s.fails(err, "cannot be released")
	if got := fmt.Sprint(s.decisions()); got != "[defer 1]" {
		t.Errorf("the journal has %s", got)
	}

	s.Must(os.WriteFile(filepath.Join(c.Folder(), "state.json"), []byte(`{"format":2,"value":{"cycles":"many"}}`), 0o600))
	_, err = c.Cycle(t.Context())
	s.fails(err, "format 2.*upgrade wattflow")
}

func TestAFullDiskStopsDeferralsAndNoRelease(t *testing.T) {
	s, withdrawn := withDeferral(t)
	s.Must(s.Slurm.Scontrol("update", "JobId="+withdrawn, "QOS=normal"))
	late, state := s.Submit("green"), filepath.Join(s.Controller().Folder(), "state.json")
	// Once the state has been read, a folder takes its place, which no file can replace.
	_, err := s.watched(func(_ slurm.Command, run func() (slurm.Output, error)) (slurm.Output, error) {
		s.Must(errors.Join(os.RemoveAll(state), os.MkdirAll(filepath.Join(state, "full"), 0o700)))
		return run()
	}).Cycle(t.Context())
	if err == nil {
		t.Error("the cycle does not fail")
	}
	for _, id := range []string{withdrawn, late} {
		if got := s.Job(id).Eligible.Format("15:04"); got != "08:10" {
			t.Errorf("job %s is eligible at %s", id, got)
		}
	}
}
