package runner

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/version"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// exporter streams trials, in their fixed order, into a results folder.
type exporter struct {
	*work
	// partial leaves out unfinished trials; otherwise a trial whose output turns
	// out to be damaged is computed again.
	partial  bool
	folder   string
	manifest results.Manifest
	counts   Counts
	packs    map[string]bool
	own      []string // the names of the programs' own numbers, in the order of their columns

	// search is nil unless the spec has a tuning.
	search *search

	trials, summary, timings, tuning *results.Writer
	details                          []*results.Writer
	summarizer                       *results.Summarizer
	effects                          *effects
	terms                            termsCollector
	timed                            map[study.Key]struct{}
}

// ExportFinished writes the trials of a run that are finished by now to an empty folder.
func (r *Runner) ExportFinished(ctx context.Context, run Run, folder string) error {
	w, err := r.begin(ctx, run, Attempt{})
	if err != nil {
		return err
	}
	return (&exporter{work: w, partial: true}).export(ctx, folder, nil)
}

func (e *exporter) export(ctx context.Context, folder string, progress func(done, total int)) error {
	e.folder = folder
	if err := e.settleTuning(ctx); err != nil {
		return err
	}
	e.describe()
	if err := e.addOwnColumns(ctx); err != nil {
		return err
	}
	writers, err := e.createTables(folder)
	if err == nil {
		err = e.writeRows(ctx, writers, progress)
	}
	if err == nil && e.search != nil {
		err = e.writeTuning(ctx)
	}
	for _, writer := range writers {
		table, closeErr := writer.Close()
		if e.manifest.Tables = append(e.manifest.Tables, table); err == nil {
			err = closeErr
		}
	}
	if err != nil {
		return err
	}
	e.manifest.Instances = e.summarizer.Instances()
	e.terms.describe(&e.manifest)
	if e.manifest.Finished == e.manifest.Trials && e.manifest.Failed < e.manifest.Trials {
		e.manifest.Notes = append(e.manifest.Notes, e.effects.notes()...)
	}
	if e.summarizer.SeedsHaveNoEffect() && len(e.spec.Seeds) > 1 {
		e.manifest.Notes = append(e.manifest.Notes, "seeds have no effect on these inputs and policies, so no significance is claimed")
	}
	if e.manifest.Finished < e.manifest.Trials {
		e.manifest.Notes = append(e.manifest.Notes, fmt.Sprintf("only %d of %d trials are finished", e.manifest.Finished, e.manifest.Trials))
	}
	if err := errors.Join(e.manifest.Write(folder), os.WriteFile(filepath.Join(folder, results.SpecFile), e.whole.Resolved, 0o666)); err != nil {
		return err
	}
	if e.reporter == nil {
		return nil
	}
	if err := e.reporter.WritePage(folder); err != nil {
		// The tables are worth more than the page, which can be built again from them.
		cause := strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), "")
		e.manifest.Notes = append(e.manifest.Notes, fmt.Sprintf("%s could not be written (%s); `starter report` tries again", results.ReportFile, cause))
		return e.manifest.Write(folder)
	}
	return nil
}

func (e *exporter) describe() {
	spec := e.spec
	e.packs, e.timed = map[string]bool{}, map[study.Key]struct{}{}
	e.manifest = results.Manifest{
		Build: version.Current(), ID: e.experiment.ID, Name: spec.Name, Study: spec.Study.Name, Trials: spec.Trials(),
		Baseline: spec.Policies[spec.Baseline].Name, Seeds: len(spec.Seeds), Sweep: []results.Axis{},
		Headline: spec.Study.Headline, Metrics: spec.Study.Metrics, Pictures: spec.Study.Pictures, Inputs: e.experiment.inputs(),
		Assumed:     e.experiment.Assumed,
		Assumptions: append([]string{}, e.experiment.Assumptions...), Notes: []string{}, StageVersions: e.experiment.Versions, Tools: e.namedTools(),
	}
	for _, policy := range spec.Policies {
		e.manifest.Policies = append(e.manifest.Policies, policy.Name)
	}
	for _, axis := range spec.Swept() {
		e.manifest.Sweep = append(e.manifest.Sweep, results.Axis{Key: axis.Key, Column: axis.Column.Name, Policy: axis.Policy})
	}
	for _, axis := range spec.Repeated() {
		e.manifest.Repeat = append(e.manifest.Repeat, results.Axis{Key: axis.Key, Column: axis.Column.Name})
		e.manifest.RepeatPoints = spec.RepeatPoints()
	}
}

func (e *exporter) createTables(folder string) ([]*results.Writer, error) {
	var axes []study.Column
	for _, axis := range e.spec.Axes {
		axes = append(axes, axis.Column)
	}
	schemas := []study.Schema{results.TrialsSchema(axes, e.manifest.Metrics), results.SummarySchema(axes[:len(e.manifest.Sweep)])}
	for _, table := range e.spec.Study.Tables {
		schemas = append(schemas, results.DetailSchema(table, config.ColumnsIn(table, e.spec.Repeated())...))
	}
	if e.search != nil {
		schemas = append(schemas, e.search.schema())
	}
	var writers []*results.Writer
	for _, schema := range append(schemas, results.TimingsSchema()) {
		writer, err := results.NewWriter(folder, schema)
		if err != nil {
			return writers, err
		}
		writers = append(writers, writer)
	}
	last := len(writers) - 1
	e.trials, e.summary, e.details, e.timings = writers[0], writers[1], writers[2:2+len(e.spec.Study.Tables)], writers[last]
	if e.search != nil {
		e.tuning = writers[last-1]
	}
	e.summarizer = results.NewSummarizer(e.summary, e.manifest.Policies, e.spec.Baseline, e.manifest.Metrics, e.manifest.RepeatPoints > 0)
	e.summarizer.PeriodsOverlap = e.spec.PeriodsOverlap()
	e.effects = newEffects(e.spec)
	e.terms = termsCollector{baseline: e.spec.Baseline, byPolicy: make([]*study.Terms, len(e.spec.Policies))}
	return writers, nil
}

func (e *exporter) writeRows(ctx context.Context, writers []*results.Writer, progress func(done, total int)) error {
	run := results.Run{ByPolicy: make([][]float64, len(e.spec.Policies))}
	perPoint, repeatPoints := len(e.spec.Policies)*len(e.spec.Seeds), e.spec.RepeatPoints()
	var cells []any
	for number, trial := range withVerdictsAtHand(e.view, trialsInOrder(e.spec, e.tools, e.threads)) {
		if number%perPoint == 0 {
			cells = e.spec.Cells(trial.Point)
		}
		var err error
		if run.ByPolicy[trial.Policy], err = e.writeTrial(ctx, trial, cells); err != nil {
			return err
		}
		e.terms.add(trial)
		e.effects.addTrial(run.ByPolicy[trial.Policy])
		if trial.Policy == e.spec.Baseline && e.manifest.Runs() > 1 {
			run.RepeatPoint, run.Instance = trial.Point%repeatPoints, trial.Last.Instance()
		}
		if trial.Policy == len(run.ByPolicy)-1 {
			e.summarizer.Add(run)
		}
		if (number+1)%perPoint == 0 {
			e.effects.endPoint(trial.Point)
		}
		if (number+1)%(perPoint*repeatPoints) == 0 {
			e.terms.endPoint()
			e.summarizer.EndPoint(cells[:len(e.manifest.Sweep)])
		}
		for _, writer := range writers {
			if err := writer.Err(); err != nil {
				return err
			}
		}
		if progress != nil {
			progress(number+1, e.manifest.Trials)
		}
	}
	return nil
}

// writeTrial returns the trial's metrics, or nil unless it is ok.
func (e *exporter) writeTrial(ctx context.Context, trial config.Trial, cells []any) ([]float64, error) {
	hindsight, err := e.session.Hindsight(ctx, trial.Last)
	if err != nil {
		return nil, err
	}
	if hindsight {
		e.summarizer.NoteHindsight(trial.Policy)
	}
	verdict, err := e.verdict(ctx, trial)
	status, message := study.StatusOK, ""
	if failure := study.AsFailure(err); failure != nil {
		status, message = failure.Status, failure.Message
		if e.manifest.Failed++; status == study.StatusInfeasible {
			e.manifest.Infeasible++
		}
	} else if errors.Is(err, errUnfinished) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	e.manifest.Finished++
	id := e.cursor.ID(trial)
	e.trials.Texts(id, e.spec.Study.Name, e.spec.Policies[trial.Policy].Name)
	e.trials.Ints(trial.Seed)
	e.trials.Texts(string(status), message)
	e.trials.Cells(hindsight)
	e.trials.Cells(cells...)
	figures := e.figures(verdict)
	e.trials.Floats(figures...)
	e.trials.EndRow()
	for i, table := range e.spec.Study.Tables {
		e.details[i].Detail(id, verdict.Rows(table.Name), cells[len(e.manifest.Sweep):]...)
	}
	if trial.Last != nil {
		e.writeTimings(id, trial.Last)
		if err := e.writeOutputs(id, trial.Last); err != nil {
			return nil, err
		}
	}
	return figures, nil
}

var errUnfinished = errors.New("the trial is not finished")

func (e *exporter) verdict(ctx context.Context, trial config.Trial) (study.Verdict, error) {
	return e.verdictOf(ctx, trial, e.partial)
}

// verdictOf computes a verdict that the store lacks, unless it is to take only stored ones.
func (w *work) verdictOf(ctx context.Context, trial config.Trial, onlyStored bool) (study.Verdict, error) {
	if err := ctx.Err(); err != nil {
		return study.Verdict{}, err
	}
	if trial.Err != nil {
		return study.Verdict{}, &study.Failure{Status: study.StatusFailed, Message: trial.Err.Error()}
	}
	if onlyStored {
		if data, err := w.view.Get(trial.Last.KeyUnder(w.view)); data == nil {
			return study.Verdict{}, cmp.Or(err, errUnfinished)
		}
	}
	return w.session.Verdict(ctx, trial.Last)
}

func (e *exporter) writeTimings(trialID string, node *study.Node) {
	kind := position(node.Stage.Kind)
	if kind >= 0 {
		if _, timed := e.timed[node.Key]; timed {
			return
		}
		e.timed[node.Key] = struct{}{}
	}
	for _, need := range node.Needs {
		e.writeTimings(trialID, need)
	}
	if kind < 0 {
		return
	}
	from, stored := e.view.Provenance(node.KeyUnder(e.view))
	cached := !stored || from.Run != e.run.ID
	if cached {
		e.counts[kind].Cached++
	} else {
		e.counts[kind].Computed++
	}
	if stored {
		e.packs[from.Pack] = true
		e.timings.Texts(string(node.Stage.Kind), hex.EncodeToString(node.Key[:]), trialID)
		e.timings.Floats(from.Seconds, float64(from.Attempt))
		e.timings.Cells(from.Worker, cached)
		e.timings.EndRow()
	}
}
