package steer_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/internal/steer/steertest"
	"github.com/wattflow/wattflow/internal/study"
)

type folder struct {
	site
	path string
	bill steer.Bill
}

func (s site) report() folder {
	s.Helper()
	f := folder{site: s, path: s.TempDir()}
	var err error
	f.bill, err = s.Controller().Report(s.Context(), f.path, time.Time{})
	s.Must(err)
	return f
}

// rows returns a table's rows, each with some of its cells.
func (f folder) rows(name string, columns ...string) (rows []string) {
	manifest, err := results.ReadManifest(f.path)
	f.Must(err)
	table, _ := manifest.Table(name)
	f.Must(results.ReadRows(f.path, table, func(row results.Row) error {
		var cells []string
		for _, column := range columns {
			cells = append(cells, cell(row, table, column))
		}
		rows = append(rows, strings.Join(cells, " "))
		return nil
	}))
	return rows
}

func (s site) decisions() []string { return s.report().rows("decisions", "action", "job_id") }

func (f folder) has(table string, columns []string, want string) {
	f.Helper()
	if got := strings.Join(f.rows(table, columns...), "; "); got != want {
		f.Errorf("%s has %s, want %s", table, got, want)
	}
}

func (f folder) verdict() string {
	conclusion, err := report.Conclude(f.path)
	f.Must(err)
	return conclusion.Verdict
}

// runUntil cycles every hour.
func (s site) runUntil(hoursAfterMorning int) {
	for s.Slurm.Now().Before(steertest.Morning.Add(time.Duration(hoursAfterMorning) * time.Hour)) {
		s.cycle()
		s.pass(time.Hour)
	}
	s.cycle()
}

// A job adds 1 kW for an hour. From 08:10 that is 50 minutes at 300 g/kWh and 10 at 250; from 12:00, all at 100.
const undeferredKg, deferredKg = (50*0.3 + 10*0.25) / 60, 0.1

// The idle nodes draw 0.4 kW from 08:00 to 16:00.
const idleKg = 0.4 * (0.3 + 0.25 + 0.2 + 0.15 + 0.1 + 0.1 + 0.15 + 0.2)

func (f folder) wantBill(objective, saving float64) {
	f.Helper()
	if b := f.bill; b.Objective == nil || math.Abs(*b.Objective-objective) > 1e-9 || math.Abs(*b.Saving-saving) > 1e-9 {
		f.Errorf("want %g with a saving of %g; the trials are %v", objective, saving, f.rows("trials", "policy", "objective", "saving"))
	}
}

func TestTheReportSettlesWhatWasDeferred(t *testing.T) {
	s, _ := withDeferral(t)
	s.Submit("normal")
	s.report().has("trials", []string{"policy"}, "")
	s.runUntil(8)
	f := s.report()
	f.wantBill(idleKg+deferredKg+undeferredKg, undeferredKg-deferredKg)
	f.has("trials", []string{"policy", "deferred_jobs"}, "backfill 0; steered 1; as-logged 1")
	f.has("decisions", []string{"job_id", "action", "acted", "previous", "until", "start"}, "1 defer true 08:10 12:00 12:00")
	if got := f.rows("forecast", "series", "origin", "timestamp", "actual", "q50"); len(got) != 48 || got[4] != "carbon 08:00 12:00 100 100" {
		t.Errorf("the forecasts are %v", got)
	}
	s.matches(f.verdict(), `steered has the lowest objective.*saving of 0.191667 kg is an estimate.*real bill.*differs by 0 kg`)

	// The journal keeps the values that the file has since forgotten.
	s.Must(os.Remove(filepath.Join(s.Dir, "carbon.csv")))
	s.report().wantBill(idleKg+deferredKg+undeferredKg, undeferredKg-deferredKg)
}

func TestTheReportOfAShadowEstimatesWhatActingWouldSave(t *testing.T) {
	s := newSite(t)
	s.Order(steer.Flags{})
	s.Submit("green")
	s.runUntil(2)
	early := s.report()
	if *early.bill.Saving != 0 {
		t.Errorf("before the deferral's time has come, the saving is %g", *early.bill.Saving)
	}
	s.runUntil(8)
	f := s.report()
	f.wantBill(idleKg+undeferredKg, undeferredKg-deferredKg)
	f.has("trials", []string{"policy", "deferred_jobs"}, "backfill 0; shadow 1; as-logged 0")
	f.has("decisions", []string{"acted", "until", "start"}, "false 12:00 08:10")
	s.matches(f.verdict(), "no job was really deferred")

	// Once it acts, shadow mode's deferrals are no saving.
	s.Order(acting)
	s.Submit("normal")
	s.runUntil(11)
	if f := s.report(); *f.bill.Saving != 0 || !f.bill.Act || f.bill.From.Hour() != 16 {
		t.Errorf("the bill is %+v", f.bill)
	}
}

func TestTheReportSaysThatJobsStartedUnseen(t *testing.T) {
	s := newSite(t)
	s.Order(steer.Flags{})
	s.cycle()
	s.Slurm.Submit(slurmtest.Job{QOS: "green", Run: time.Hour})
	s.runUntil(8)
	s.matches(s.report().verdict(), "1 of 1 marked jobs started within one cycle")
}

func TestAThrottledArraysDeferralCountsForEveryTask(t *testing.T) {
	s := newSite(t)
	s.Order(acting)
	s.Slurm.Submit(slurmtest.Job{QOS: "green", Tasks: 3, Throttle: 1, Run: 20 * time.Minute, Limit: time.Hour, Begin: steertest.Morning.Add(10 * time.Minute)})
	s.runUntil(8)
	s.report().has("trials", []string{"policy", "deferred_jobs"}, "backfill 0; steered 3; as-logged 3")
}

func TestTheSimulatorsErrorIsNoSaving(t *testing.T) {
	s := newSite(t)
	s.Order(acting)
	s.cycle()
	// An outage, which no replay knows of, moves a job to the clean hours.
	s.Submit("normal")
	s.Slurm.SetDown(true)
	s.pass(4 * time.Hour)
	s.Slurm.SetDown(false)
	s.runUntil(8)
	f := s.report()
	f.wantBill(idleKg+deferredKg, 0)
	f.has("trials", []string{"policy", "saving"}, "backfill 0; steered 0; as-logged ")
}

func TestADeferralCountsAsFarAsItHeld(t *testing.T) {
	s, id := withDeferral(t)
	s.pass(2 * time.Hour)
	s.Must(s.Slurm.Scontrol("update", "JobId="+id, "StartTime="+slurmtest.Epoch(s.Slurm.Now())))
	s.runUntil(8)
	s.report().wantBill(idleKg+0.2, undeferredKg-0.2)
}

func TestWhatAnOwnerDoesAfterAReleaseIsNoSaving(t *testing.T) {
	s, id := withDeferral(t)
	s.Must(s.Controller().SetMode(steer.Paused))
	s.cycle()
	s.Must(s.Slurm.Scontrol("update", "JobId="+id, "StartTime="+slurmtest.Epoch(steertest.Morning.Add(4*time.Hour))))
	s.runUntil(8)
	s.report().wantBill(idleKg+deferredKg, 0)
}

func TestAFilesFutureRowsAreReportedOnceUnlessTheyChange(t *testing.T) {
	s := newSite(t)
	write := func(hours time.Duration, value func(time.Time) float64) {
		s.Write("ahead.csv", steertest.CarbonFile(steertest.Morning.Add(hours*time.Hour), 3, value))
	}
	write(4, steertest.Carbon)
	s.Order(steer.Flags{Sets: []string{"inputs.carbon=ahead.csv"}})
	s.matches(strings.Join(s.cycle().Notes, "\n"), `future rows of inputs.carbon are not read; params.forecast.carbon: oracle`)

	s.Home = t.TempDir()
	s.Order(steer.Flags{Sets: []string{"inputs.carbon=ahead.csv", "params.forecast.carbon=oracle"}})
	s.runUntil(1)
	write(5, steertest.Carbon)
	s.runUntil(2)
	write(5, func(at time.Time) float64 { return max(160, steertest.Carbon(at)) })
	s.cycle()
	s.report().has("forecast", []string{"origin", "timestamp", "q50"},
		"08:00 08:00 300; 08:00 09:00 250; 08:00 10:00 200; 08:00 11:00 150; 09:00 12:00 100; 10:00 11:00 160; 10:00 12:00 160")
}

func TestAMarkThatAccountingDoesNotKeepIsNoCaveat(t *testing.T) {
	s := newSite(t)
	s.Order(steer.Flags{Act: true, Sets: []string{"params.flexible.comment=[whenever]"}})
	s.Slurm.Submit(slurmtest.Job{Comment: "whenever", QOS: "green", Nodes: 1, Limit: time.Hour, Run: time.Hour, Begin: steertest.Morning.Add(time.Minute)})
	s.runUntil(8)
	f := folder{site: s, path: s.TempDir()}
	_, err := s.watched(func(_ slurm.Command, run func() (slurm.Output, error)) (slurm.Output, error) {
		out, err := run()
		out.Stdout = strings.ReplaceAll(out.Stdout, "whenever", "")
		return out, err
	}).Report(t.Context(), f.path, time.Time{})
	if s.Must(err); strings.Contains(f.verdict(), "params.flexible") {
		t.Errorf("the verdict is %s", f.verdict())
	}
	f.has("trials", []string{"deferred_jobs"}, "0; 1; 1")
}

func TestADeferralThatWasNeverReadBackIsInTheReport(t *testing.T) {
	for _, reached := range []bool{false, true} {
		s := newSite(t)
		s.Order(acting)
		s.Submit("green")
		s.killAtUpdate(reached)
		s.pass(8 * time.Hour)
		s.cycle()
		s.report().has("decisions", []string{"job_id", "acted"}, fmt.Sprint("1 ", reached))
	}
}

// killAtUpdate ends a cycle just before or just after Slurm is given its updates.
func (s site) killAtUpdate(after bool) {
	ctx, kill := context.WithCancel(s.Context())
	defer kill()
	_, err := s.watched(func(command slurm.Command, run func() (slurm.Output, error)) (slurm.Output, error) {
		if command.Stdin != "" && after {
			_, _ = run() // nobody lives to hear how it went
		}
		if command.Stdin != "" {
			kill()
			return slurm.Output{}, ctx.Err()
		}
		return run()
	}).Cycle(ctx)
	s.fails(err, "canceled")
}

func TestUsersTextStaysTextInTheReport(t *testing.T) {
	const text = `<img src=x onerror=alert(1)>`
	s := newSite(t)
	s.Order(acting)
	s.Slurm.Submit(slurmtest.Job{Name: text, User: text, Comment: text, QOS: "green", Limit: time.Hour, Run: time.Hour, Begin: steertest.Morning.Add(time.Minute)})
	s.runUntil(8)
	f := s.report()
	f.has("decisions", []string{"name", "user"}, fmt.Sprint(text, " ", text))
	s.Must(report.WritePage(f.path))
	page, err := os.ReadFile(filepath.Join(f.path, results.ReportFile))
	if s.Must(err); strings.Contains(string(page), "<img src=x") || !strings.Contains(string(page), "is an estimate") {
		t.Error("the page has a user's markup, or does not say that it is an estimate")
	}
}

// cell writes a time as its hour and minute.
func cell(row results.Row, table results.Table, column string) string {
	i := slices.IndexFunc(table.Columns, func(c study.Column) bool { return c.Name == column })
	if table.Columns[i].Type == study.TypeTime {
		return time.Unix(int64(row.Float(column)), 0).UTC().Format("15:04")
	}
	return row.Text(column)
}
