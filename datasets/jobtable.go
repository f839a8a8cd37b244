package datasets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/sacct"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/base/param"
)

const joulesPerKWh = 3.6e6

var noDuration = []string{"unlimited", "partition_limit", "invalid", "-1"}

// jobColumns serves sacct's output and plain tables alike, since users mix their headers.
var jobColumns = []Column{
	{Name: "id", Synonyms: []string{"job_id", "JobIDRaw", "id_job", "job", "task_id"}},
	jobTime("submit", "submitted", "submitted_at", "submission_time", "arrival", "arrival_time"),
	jobTime("eligible"), jobTime("start", "started", "started_at"), jobTime("end", "ended", "ended_at", "finished", "finished_at"), jobTime("deadline"),
	{Name: "wait_s", Type: Duration, Blanks: noDuration, Synonyms: []string{"wait_time"}},
	{Name: "run_s", Type: Duration, Blanks: noDuration, Synonyms: []string{"ElapsedRaw", "run_time", "work_s", "work", "duration", "elapsed"}},
	{Name: "suspended", Type: Duration},
	{Name: "limit_s", Type: Duration, Blanks: noDuration, Synonyms: []string{"time_limit", "requested_time", "walltime"}},
	{Name: "time_limit_raw", Type: Number, Blanks: noDuration}, // in minutes
	jobCount("nodes", "node"), jobCount("cores", "cpu", "core", "processor", "proc"), jobCount("gpus", "gpu"),
	{Name: "alloc_tres", Synonyms: []string{"ReqTRES"}},
	{
		Name: "energy_j", Type: Number, Synonyms: []string{"ConsumedEnergyRaw", "ConsumedEnergy", "energy"}, rewrite: inFull(1000),
		Units: map[string]float64{"j": 1, "kj": 1e3, "wh": joulesPerKWh / 1e3, "kwh": joulesPerKWh},
	},
	{Name: "state", Synonyms: []string{"job_state", "status"}},
	{Name: "user", Synonyms: []string{"user_name", "owner", "user_id", "UID"}},
	{Name: "account", Synonyms: []string{"project", "group"}},
	{Name: "partition", Synonyms: []string{"queue"}},
	{Name: "qos"}, {Name: "comment"},
}

// jobTime declares a time, which databases set to zero if it never came.
func jobTime(name string, synonyms ...string) Column {
	return Column{Name: name, Type: Time, Synonyms: append(synonyms, "time_"+name), rewrite: func(text string) string {
		if name != "submit" && (text == "0" || strings.HasPrefix(text, "1970-01-01") && strings.Trim(text[10:], "TZ 0:+.") == "") {
			return ""
		}
		return text
	}}
}

// jobCount declares a count of things under its usual headers: what a job got, and else what it asked for.
func jobCount(name string, things ...string) Column {
	c := Column{Name: name, Type: Number, Blanks: []string{"-1"}, rewrite: inFull(1024)}
	for form := range strings.FieldsSeq("%ss n%ss num_%ss %s_num %s_count alloc_%ss %ss_alloc num_%ss_alloc allocated_%ss %ss_allocated %ss_used " +
		"req_%ss %ss_req num_%ss_req requested_%ss %ss_requested") {
		for _, thing := range things {
			c.Synonyms = append(c.Synonyms, fmt.Sprintf(form, thing))
		}
	}
	return c
}

// readJobs reads the format Sacct or JobTable.
func readJobs(ctx context.Context, file param.File, format string, options TableOptions, note func(string)) (JobLog, error) {
	r := jobReader{JobLog: JobLog{Format: format}, zone: Series{Zone: options.Timezone}.Location(), runs: map[string][]int{}}
	if err := r.open(ctx, file, options, note); errors.Is(err, sheet.ErrNoRows) && format == Sacct {
		return JobLog{}, fmt.Errorf("%w; sacct lists only today's jobs, and your own, unless it is given -S and -a", err)
	} else if err != nil {
		return JobLog{}, err
	}
	r.Jobs = make([]LoggedJob, 0, r.table.Len())
	for row := range r.table.Len() {
		if err := r.take(row); err != nil {
			return JobLog{}, r.table.Errorf(row, "%w", err)
		}
	}
	if r.Skipped = r.steps + r.idle + r.repeats; len(r.Jobs) == 0 {
		return JobLog{}, fmt.Errorf("%s: the log has no job that ran (%d skipped)", file.Name, r.Skipped)
	}
	r.report()
	r.NodeMeters = !r.table.Has("energy_j") || strings.Contains(strings.ToLower(r.cellsOf("energy_j").Header), "consumed")
	r.Origin = slices.MinFunc(r.Jobs, bySubmission).Submit
	return r.JobLog, r.checkUnits()
}

func (r *jobReader) open(ctx context.Context, file param.File, options TableOptions, note func(string)) (err error) {
	open, columns, mapping := sacct.Open, slices.Clone(jobColumns), map[string]string{}
	if r.Format != Sacct {
		open, columns[jobColumn("submit")].Required = sheet.Open, true
	}
	for name, header := range options.Columns { // read as tasks, a log takes their names
		mapping[strings.NewReplacer("arrival", "submit", "work_s", "run_s").Replace(name)] = header
	}
	options.Columns = mapping
	if r.tableReader, err = findTable(ctx, open, file, options, columns, note); err != nil {
		return err
	}
	if r.table, err = r.read(ctx, columns); err != nil {
		return err
	}
	for i, name := range jobCounts {
		r.requested[i] = strings.Contains(strings.ToLower(r.cellsOf(name).Header), "req")
	}
	r.sacctsID, r.sacctsUser = strings.HasPrefix(r.cellsOf("id").Header, "JobID"), r.cellsOf("user").Header == "User"
	t := r.table
	for name, header := range mapping { // with columns: {deadline: End}, that field still is the end too
		if own := cell.Key(header); !t.Has(own) && (name == "submit" || name == "deadline") && (own == "start" || own == "end") {
			t.columns[own] = t.columns[name]
		}
	}
	switch timed := t.Has("run_s") || t.Has("start") && t.Has("end"); {
	case r.Format == Sacct && (!timed || !slices.ContainsFunc([]string{"submit", "eligible", "start"}, t.Has)):
		return fmt.Errorf("%s: this output of sacct does not say when jobs were submitted and how long they ran; export them with: %s", file.Name, sacct.Command)
	case !timed:
		return fmt.Errorf("%s: the table does not say how long jobs ran; it needs a column run_s, or start and end; "+
			"if one has another name, set columns: {run_s: NAME}", file.Name)
	case r.Format != Sacct:
		_, err = t.IDs()
	}
	return err
}

func jobColumn(name string) int {
	return slices.IndexFunc(jobColumns, func(c Column) bool { return c.Name == name })
}

// cellsOf returns the cells of one of jobColumns, of which there are none if it is absent.
func (r *jobReader) cellsOf(name string) cell.Column {
	if i := jobColumn(name); r.matches[i].Column >= 0 {
		return r.cells(jobColumns[i], r.matches[i].Column)
	}
	return cell.Column{}
}

// checkUnits refuses bare numbers under a header with no unit, if seconds or joules do not fit a
// twentieth of the jobs. Slurm itself counts time limits in minutes, which only long runs show.
func (r *jobReader) checkUnits() error {
	for i, name := range []string{"run_s", "limit_s", "energy_j"} {
		c := r.cellsOf(name)
		if words := cell.Words(c.Header); 20*r.misfits[i] > len(r.Jobs) && c.First() >= 0 && cell.IsNumber(c.At(c.First())) &&
			!slices.ContainsFunc(words, func(word string) bool { return cell.TimeUnits[word] > 0 || statesUnit[word] }) {
			return r.found.Sheet.Errorf("column %s states no unit, and seconds or joules do not fit %s; end the header with its unit, such as (min), (s) or (kWh)",
				cell.Quote(c.Header), cell.Count(r.misfits[i], "job"))
		}
	}
	return nil
}

// statesUnit is the units of energy, and the words of sacct's own fields.
var statesUnit = cell.Set("j kj wh kwh raw consumed")
