package steer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/version"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/studies/cluster"
	"github.com/wattflow/wattflow/internal/study"
)

type decisionRow struct {
	Time     time.Time `col:"timestamp" doc:"when the change was decided"`
	Job      string    `col:"job_id" doc:"job's ID"`
	Submit   time.Time `col:"submit" doc:"when the job was submitted"`
	Name     string    `col:"name" doc:"job's name"`
	User     string    `col:"user" doc:"job's owner"`
	Action   string    `col:"action" doc:"defer or release"`
	Acted    bool      `col:"acted" doc:"whether Slurm took the change; false in shadow"`
	Previous time.Time `col:"previous" doc:"earliest start before the change"`
	Until    time.Time `col:"until" doc:"earliest start after the change"`
	Reason   string    `col:"reason" doc:"why the change was made"`
	Gain     float64   `col:"expected_gain" doc:"what the policy expected to take off the objective"`
	Start    time.Time `col:"start" doc:"job's start in accounting; null if it has none"`
}

var decisionsTable = study.NewTable[decisionRow]("decisions", "Each change of a job's earliest start.")

// Bill is the gist of a report. Its figures are nil while no job can be billed.
type Bill struct {
	Act  bool      `json:"act"`
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Objective is that of the starts in accounting, and Saving the difference of the two replays.
	Objective *float64 `json:"objective"`
	Saving    *float64 `json:"estimated_saving"`
	Decisions int      `json:"decisions"`
}

// Report writes a results folder, but for its page, into an empty folder. The bill begins at from, or
// if that is zero, when the controller first acted or else at its first cycle.
func (c *Controller) Report(ctx context.Context, folder string, from time.Time) (Bill, error) {
	h, err := c.recall(ctx, from)
	if err != nil {
		return Bill{}, err
	}
	bill := Bill{Act: h.real, From: h.period.Start, To: h.period.End, Decisions: len(h.decisions)}
	settlement, err := h.settle(ctx)
	if err != nil {
		return bill, err
	}
	var verdicts []study.Verdict
	if settlement != nil {
		// The real bill differs from a replay by the simulator's error too, which is no saving.
		settlement.Logged.Metrics[cluster.Study.Metric("saving")] = math.NaN()
		verdicts = []study.Verdict{settlement.Undeferred, settlement.Deferred, settlement.Logged}
		bill.Objective, bill.Saving = new(metric(settlement.Logged, "objective")), new(metric(settlement.Deferred, "saving"))
		h.explain(settlement)
	}
	manifest := h.manifest(len(verdicts))
	if err := c.writeTables(folder, h, &manifest, verdicts); err != nil {
		return bill, err
	}
	return bill, errors.Join(manifest.Write(folder), os.WriteFile(filepath.Join(folder, results.SpecFile), []byte(h.order.Resolved), 0o666))
}

func metric(v study.Verdict, name string) float64 { return v.Metrics[cluster.Study.Metric(name)] }

// The trials of a report, in the order of a settlement's verdicts.
const undeferredTrial, steeredTrial, loggedTrial = 0, 1, 2

func (h *history) policies() []string {
	return []string{"backfill", map[bool]string{true: "steered", false: "shadow"}[h.real], "as-logged"}
}

func (h *history) trialID(trial int) string {
	return fmt.Sprintf("%.10x", sha256.Sum256([]byte(h.policies()[trial])))
}

// explain puts first what a reader must know of the figures.
func (h *history) explain(s *cluster.Settlement) {
	others := h.notes
	h.notes = nil
	amount := func(x float64) string {
		if unit := h.live.Terms().Units["objective"]; unit != study.Currency {
			return fmt.Sprintf("%.6g %s", x, unit)
		}
		return fmt.Sprintf("%.6g", x)
	}
	logged, like := metric(s.Logged, "objective"), s.Undeferred
	what := "shadow is a replay with the deferrals that acting would have made, and no job was really deferred"
	if h.real {
		like, what = s.Deferred, "steered is a replay with the deferrals that were made"
	}
	h.caveat("the saving of %s is an estimate: %s; backfill is a replay with none, so the simulator's own error is in both", amount(metric(s.Deferred, "saving")), what)
	h.caveat("the real bill, from accounting and the true series, is as-logged: %s, from which the replay of the same deferrals differs by %s",
		amount(logged), amount(math.Abs(metric(like, "objective")-logged)))
	h.note("the bill has the jobs that were submitted from %v, as far as they have run", h.period)
	h.notes = append(h.notes, others...)
}

func (h *history) manifest(finished int) results.Manifest {
	s, terms := cluster.Study, h.live.Terms()
	return results.Manifest{
		Build: version.Current(), ID: h.order.ID, Name: h.order.Name, Study: s.Name, Trials: len(h.policies()), Finished: finished,
		Policies: h.policies(), Baseline: h.policies()[undeferredTrial], Seeds: 1, Instances: 1, Sweep: []results.Axis{},
		Headline: []string{"objective", "saving", "mean_wait_s", "deferred_jobs"}, Metrics: s.Metrics, Pictures: s.Pictures, Inputs: []results.Input{}, Assumptions: append([]string{}, h.notes...), Notes: []string{},
		StageVersions: map[string]int{}, Tools: map[string]string{},
		Terms: []results.Terms{{Objective: terms.Objective[0], Meaning: terms.Meaning, Units: terms.Units, Price: terms.Price}},
	}
}

func (c *Controller) writeTables(folder string, h *history, manifest *results.Manifest, verdicts []study.Verdict) (err error) {
	s := cluster.Study
	write := func(schema study.Schema, fill func(*results.Writer)) {
		w, createErr := results.NewWriter(folder, schema)
		if err = cmp.Or(err, createErr); createErr == nil {
			fill(w)
			table, closeErr := w.Close()
			manifest.Tables, err = append(manifest.Tables, table), cmp.Or(err, closeErr)
		}
	}
	write(results.TrialsSchema(nil, s.Metrics), func(w *results.Writer) { h.writeTrials(w, verdicts) })
	write(results.SummarySchema(nil), func(w *results.Writer) { h.writeSummary(w, verdicts) })
	for _, table := range s.Tables {
		write(results.DetailSchema(table), func(w *results.Writer) {
			for trial, verdict := range verdicts {
				w.Detail(h.trialID(trial), verdict.Rows(table.Name))
			}
		})
	}
	write(results.DetailSchema(decisionsTable.Schema), func(w *results.Writer) { w.Detail(h.trialID(steeredTrial), decisionsTable.Rows(h.decisionRows())) })
	write(results.DetailSchema(forecasting.Table.Schema), func(w *results.Writer) {
		c.readJournal(h.end, func(e entry) { // again, since a year of forecasts is too much to hold
			for _, forecast := range e.Forecasts {
				w.Detail(h.trialID(steeredTrial), forecasting.Table.Rows(h.forecastRows(forecast)))
			}
		})
	})
	write(results.TimingsSchema(), func(*results.Writer) {})
	return err
}

// writeTrials marks as-logged as having hindsight, as the study does, so that it is no rival in the verdict.
func (h *history) writeTrials(w *results.Writer, verdicts []study.Verdict) {
	for trial, verdict := range verdicts {
		w.Texts(h.trialID(trial), cluster.Study.Name, h.policies()[trial])
		w.Ints(1)
		w.Texts(string(study.StatusOK), "")
		w.Cells(trial == loggedTrial)
		w.Floats(verdict.Metrics...)
		w.EndRow()
	}
}

func (h *history) writeSummary(w *results.Writer, verdicts []study.Verdict) {
	summarizer := results.NewSummarizer(w, h.policies(), undeferredTrial, cluster.Study.Metrics, false)
	run := results.Run{ByPolicy: make([][]float64, len(h.policies()))}
	for trial, verdict := range verdicts {
		run.ByPolicy[trial] = verdict.Metrics
	}
	summarizer.NoteHindsight(loggedTrial)
	summarizer.Add(run)
	summarizer.EndPoint(nil)
}

func (h *history) decisionRows() []decisionRow {
	runs := make(map[string]*datasets.LoggedJob, len(h.jobs))
	for i, job := range h.jobs {
		runs[slurm.Key(job.ID, job.Submit)] = &h.jobs[i]
	}
	rows := make([]decisionRow, len(h.decisions))
	for i, d := range h.decisions {
		run := cmp.Or(runs[d.key()], new(datasets.LoggedJob))
		rows[i] = decisionRow{d.At, d.ID, d.Submit, d.Name, d.User, "defer", !d.Shadow, d.From, d.Until, d.Reason, d.Gain, run.Start}
		if d.Release {
			rows[i].Action, rows[i].Until, rows[i].Gain = "release", latest(d.At, d.Until), math.NaN()
		}
		if d.Unconfirmed {
			rows[i].Acted = !run.Start.IsZero() && (run.Eligible.Equal(d.Until) || d.Release && !run.Eligible.Equal(d.From))
		}
	}
	return rows
}

func (h *history) forecastRows(f issued) []forecasting.Row {
	actual := slices.Repeat([]float64{math.NaN()}, len(f.Steps))
	for q := range site.Quantities {
		if q.String() == f.Input && h.live.Given.Dated[q] {
			actual = h.series[q].Resample(f.Start, f.Step, len(f.Steps)).Values
		}
	}
	rows := make([]forecasting.Row, len(f.Steps))
	for k := range rows {
		rows[k] = forecasting.RowOf(f.Input, &f.Forecast, k, actual[k])
	}
	return rows
}
