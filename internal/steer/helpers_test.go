package steer_test

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/internal/steer/steertest"
	"github.com/wattflow/wattflow/internal/studies/cluster"
	"github.com/wattflow/wattflow/internal/study"
)

type site struct{ *steertest.Site }

var (
	acting   = steer.Flags{Act: true}
	registry = study.Registry{cluster.Study}
)

func newSite(tb testing.TB) site { return site{steertest.New(tb)} }

// withDeferral returns an acting controller that has deferred one job, and that job.
func withDeferral(t *testing.T) (site, string) {
	s := newSite(t)
	s.Order(acting)
	id := s.Submit("green")
	s.cycle()
	s.eligible(id, "12:00")
	return s, id
}

// cycle runs one in a new process.
func (s site) cycle() steer.Outcome {
	s.Helper()
	outcome, err := s.Controller().Cycle(s.Context())
	s.Must(err)
	return outcome
}

func (s site) status() steer.Status {
	s.Helper()
	status, err := s.Controller().Status()
	s.Must(err)
	return status
}

func (s site) pass(d time.Duration) {
	s.Slurm.Advance(d)
	s.Refresh()
}

func (s site) eligible(id, want string) {
	s.Helper()
	if got := s.Job(id).Eligible.Format("15:04"); got != want {
		s.Fatalf("job %s is eligible at %s, want %s; the trouble is %q", id, got, want, s.status().Trouble)
	}
}

func (s site) matches(text, pattern string) {
	s.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		s.Errorf("%q is not in %q", pattern, text)
	}
}

func (s site) fails(err error, pattern string) {
	s.Helper()
	if err == nil {
		s.Fatalf("got no error, want %q", pattern)
	}
	s.matches(err.Error(), pattern)
}

// watched returns a controller whose calls of Slurm go through around.
func (s site) watched(around func(command slurm.Command, run func() (slurm.Output, error)) (slurm.Output, error)) *steer.Controller {
	c := s.Controller()
	c.Slurm.Run = func(ctx context.Context, command slurm.Command) (slurm.Output, error) {
		return around(command, func() (slurm.Output, error) { return s.Slurm.Run(ctx, command) })
	}
	return c
}

func changesSlurm(command slurm.Command) bool {
	return command.Program == "scontrol" && !strings.Contains(strings.Join(command.Args, " "), "show")
}
