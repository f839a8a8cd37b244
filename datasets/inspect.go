package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wattflow/wattflow/datasets/internal/layout"
	"github.com/wattflow/wattflow/datasets/internal/series"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Inspection is what was understood of a file, and what was assumed.
type Inspection struct {
	File        string   `json:"file"`
	Kind        string   `json:"kind"`
	Format      string   `json:"format,omitempty"`
	Columns     []string `json:"columns,omitempty"`
	Rows        int      `json:"rows,omitempty"`
	TimeColumns []string `json:"time_columns,omitempty"`
	// Zone is that of the stamps, or "as stamped" where each has its own offset.
	Zone   string          `json:"zone,omitempty"`
	Stamp  string          `json:"stamp,omitempty"` // the part of a step that a stamp marks
	Series []SeriesSummary `json:"series,omitempty"`
	// Facts describe what is not a series.
	Facts Facts    `json:"facts,omitempty"`
	Notes []string `json:"notes"`
}

// Facts are figures by name. A name ends in its unit.
type Facts map[string]any

var seriesKinds = map[string]series.Quantity{
	"series": series.Any, "solar": series.Solar, "load": series.Load, "carbon": series.Carbon, "price": series.Price,
}

// InspectKinds returns what Inspect can read a file as.
func InspectKinds() []string {
	return []string{"solar", "load", "carbon", "price", "series", "tasks", "swf", "table"}
}

// Inspect reads a file as one of InspectKinds, just as a study would. With no
// kind, it takes the file for a job log, tasks, series or a bare table, by its
// content. options, which may be nil, is a map of the input's options. An error in
// reading comes with the kind that was tried.
func Inspect(ctx context.Context, file param.File, kind string, options *param.Value) (*Inspection, error) {
	if file.Bytes != nil {
		file.Bytes = sync.OnceValues(file.Bytes)
	}
	if kind == "" {
		var err error
		if kind, err = kindOf(ctx, file); err != nil {
			return nil, err
		}
	}
	if !slices.Contains(InspectKinds(), kind) {
		return nil, fmt.Errorf("unknown kind %q; %s", kind, param.Suggest(kind, InspectKinds()))
	}
	in := &Inspection{File: file.Name, Kind: kind, Notes: []string{}}
	inspect := map[string]func(context.Context, param.File, *param.Value) error{"tasks": in.tasks, "swf": in.log, "table": in.table}[kind]
	if inspect == nil {
		inspect = in.series
	}
	return in, inspect(ctx, file, options)
}

// ErrNoTable marks a file that lacks the columns of the kind that it was read as.
var ErrNoTable = layout.ErrNoTable

// Note records an assumption.
func (in *Inspection) Note(sentence string) { in.Notes = append(in.Notes, sentence) }

func kindOf(ctx context.Context, file param.File) (string, error) {
	if file.Builtin != "" {
		return "series", nil
	}
	if format, err := LogFormat(ctx, file); format != "" || err != nil {
		return map[string]string{SWF: "swf", Sacct: "tasks"}[format], err
	}
	sheets, err := sheet.Open(ctx, file)
	if err != nil {
		return "", err
	}
	wants, _ := wantsOf(taskColumns, nil)
	for _, s := range sheets {
		if t, err := layout.Declared(s, wants, nil); err == nil && slices.ContainsFunc(t.Header, namesTasks) {
			return "tasks", nil
		}
		switch t, err := layout.Timed(ctx, s, ""); {
		case err == nil && slices.ContainsFunc(t.Header, func(header string) bool { return strings.EqualFold(header, "deadline") }):
			return "tasks", nil // reading them says what they lack
		case !errors.Is(err, layout.ErrNoTable):
			return "series", nil
		}
	}
	return "table", nil
}

// namesTasks tells tasks from a series whose columns happen to be a start and a duration.
func namesTasks(header string) bool {
	header = strings.ToLower(header)
	return slices.ContainsFunc([]string{"deadline", "due", "kind", "work"}, func(word string) bool { return strings.Contains(header, word) })
}

func decodeOptions(options *param.Value, target any) error {
	var decoder param.Decoder
	decoder.Decode("", options, param.Pos{}, target)
	return decoder.Problems.Err()
}

func (in *Inspection) series(ctx context.Context, file param.File, options *param.Value) error {
	var o struct {
		Column        []string `param:"column,single"`
		SeriesOptions `param:",inline"`
	}
	q := seriesKinds[in.Kind]
	if err := decodeOptions(options, &o); err != nil {
		return err
	}
	if err := o.check(q); err != nil {
		return err
	}
	all, result, err := readSeries(ctx, file, q, o.Column, o.SeriesOptions, in.Note)
	if err != nil {
		return err
	}
	for _, s := range all {
		in.Series = append(in.Series, Summarise(s))
	}
	if result == nil {
		in.Format, in.Rows = "built in", all[0].Len()
		return nil
	}
	in.describe(result.Table)
	in.TimeColumns, in.Zone, in.Stamp = result.TimeColumns, cmp.Or(result.StampZone, "as stamped"), string(result.Side)
	for i, s := range result.Series {
		in.Series[i].FileUnit = s.FileUnit
	}
	return nil
}

func (in *Inspection) describe(t *layout.Table) {
	in.Format, in.Columns, in.Rows = t.Sheet.Format, t.Header, len(t.Rows)
}

func (in *Inspection) table(ctx context.Context, file param.File, options *param.Value) error {
	var o FileOptions
	if err := decodeOptions(options, &o); err != nil {
		return err
	}
	return in.describeTable(ctx, file, TableOptions{FileOptions: o}, nil, in.Note)
}

func (in *Inspection) describeTable(ctx context.Context, file param.File, options TableOptions, columns []Column, note func(string)) error {
	r, err := findTable(ctx, sheet.Open, file, options, columns, note)
	if err == nil {
		in.describe(r.found)
	}
	return err
}

func (in *Inspection) log(ctx context.Context, file param.File, options *param.Value) error {
	if err := decodeOptions(options, &struct{}{}); err != nil {
		return err
	}
	log, err := readSWF(ctx, file, swfReader{}, in.Note)
	if err != nil {
		return err
	}
	work, widest, last := 0.0, 0, 0.0
	for _, job := range log.Jobs {
		work, widest, last = work+job.RunS*float64(job.Cores), max(widest, job.Cores), max(last, job.Submit.Sub(log.Origin).Seconds())
	}
	in.Format, in.Rows, in.Zone = SWF, len(log.Jobs)+log.Skipped, log.Zone
	in.Facts = Facts{"jobs": len(log.Jobs), "skipped": log.Skipped, "work_s": work, "most_processors": widest, "last_submit_s": last}
	if log.Origin.Unix() != 0 {
		in.Facts["start"] = log.Origin
	}
	return nil
}

func (in *Inspection) tasks(ctx context.Context, file param.File, options *param.Value) error {
	var source TaskSource
	if err := decodeOptions(options, &source); err != nil {
		return err
	}
	source.Path = file
	tasks, err := source.read(ctx, in.Note)
	if err != nil {
		return err
	}
	in.Facts = taskFacts(tasks.List)
	if in.Format, _ = source.logFormat(ctx); in.Format != "" {
		in.Rows = len(tasks.List)
		return nil
	}
	return in.describeTable(ctx, file, source.TableOptions, taskColumns, nil)
}
