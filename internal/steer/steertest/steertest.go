// Package steertest gives tests a site to steer: a fake Slurm, a spec, and a file of carbon
// intensity that can be kept fresh.
package steertest

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/internal/studies/cluster"
	"github.com/wattflow/wattflow/internal/study"
)

// Spec is that of the controller "green".
const Spec = `name: green
study: cluster
inputs: {jobs: slurm, carbon: carbon.csv}
policies: [backfill, planner, best-window]
params:
  site: {nodes: 4, cores_per_node: 8, idle_w: 100, max_w: 1100, pue: 1}
  flexible: {qos: [green]}
  max_delay: 12h
  forecast: {model: seasonal-naive}
`

// Morning is when a Site's clock starts: four hours before the grid is clean.
var Morning = time.Date(2025, 6, 2, 8, 0, 0, 0, time.UTC)

// Carbon is 100 g/kWh from 12:00 to 14:00 UTC, and rises by 50 for each hour away, up to 400.
func Carbon(t time.Time) float64 {
	return min(400, 75+50*math.Abs(float64(t.UTC().Hour())-12.5))
}

// CarbonFile has the hours of some days before a time.
func CarbonFile(until time.Time, days int, value func(time.Time) float64) string {
	text, until := []byte("timestamp,g/kWh\n"), until.UTC().Truncate(time.Hour)
	for at := until.AddDate(0, 0, -days); at.Before(until); at = at.Add(time.Hour) {
		text = fmt.Appendf(text, "%s,%g\n", at.Format(time.RFC3339), value(at))
	}
	return string(text)
}

// Site is a working folder, a state folder and a cluster of four nodes.
type Site struct {
	testing.TB
	Dir, Home string
	Slurm     *slurmtest.Cluster
}

// New returns a site at Morning, which has no controller yet.
func New(tb testing.TB) *Site {
	s := &Site{TB: tb, Dir: tb.TempDir(), Home: tb.TempDir(), Slurm: slurmtest.New(4, Morning)}
	s.Write("spec.yaml", Spec)
	s.Refresh()
	return s
}

// Must ends the test at an error.
func (s *Site) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Write writes a file of the working folder.
func (s *Site) Write(name, text string) {
	s.Helper()
	s.Must(os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o600))
}

// Refresh leaves the last three days in carbon.csv.
func (s *Site) Refresh() { s.Write("carbon.csv", CarbonFile(s.Slurm.Now(), 3, Carbon)) }

// Controller returns the handle of a new process, which may act.
func (s *Site) Controller() *steer.Controller {
	return &steer.Controller{Home: s.Home, Name: "green", MayAct: true, Slurm: s.Slurm.Client()}
}

// TryOrder gives the controller an order, as `starter steer run` does.
func (s *Site) TryOrder(flags steer.Flags) (steer.Order, error) {
	if flags.Every == 0 {
		flags.Every = 5 * time.Minute
	}
	order, err := steer.NewOrder(filepath.Join(s.Dir, "spec.yaml"), flags, study.Registry{cluster.Study})
	if err == nil {
		order, _, err = s.Controller().Submit(s.Context(), order)
	}
	return order, err
}

// Order is TryOrder for an order that must be taken.
func (s *Site) Order(flags steer.Flags) steer.Order {
	s.Helper()
	order, err := s.TryOrder(flags)
	s.Must(err)
	return order
}

// Submit submits a job of one node and one hour, which leaves ten minutes for a decision.
func (s *Site) Submit(qos string) string {
	return s.Slurm.Submit(slurmtest.Job{
		Name: "train", User: "ada", QOS: qos, Nodes: 1, Run: time.Hour, Limit: time.Hour, Begin: s.Slurm.Now().Add(10 * time.Minute),
	})
}

// Job returns a job that is in the queue.
func (s *Site) Job(id string) slurm.Job {
	s.Helper()
	queue, err := s.Slurm.Client().Queue(s.Context())
	s.Must(err)
	var ids []string
	for _, job := range queue.Jobs {
		if ids = append(ids, job.ID); job.ID == id {
			return job
		}
	}
	s.Fatalf("job %s is not in the queue, which has %s", id, strings.Join(ids, " "))
	return slurm.Job{}
}
