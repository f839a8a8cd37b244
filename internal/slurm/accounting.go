package slurm

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// accountingFields have a width for each time, since sacct ignores a time format that is wider than its column.
var accountingFields = strings.Fields("JobID ElapsedRaw Submit%30 Eligible%30 Start%30 End%30 Timelimit NNodes AllocTRES " +
	"ConsumedEnergyRaw State User Account Partition QOS Comment")

// AccountingLog returns the runs that were in the cluster between two times, ended or not, as a job log in
// the format datasets.Sacct. Every field is quoted, so that users' text stays text. It is nil if no job ran.
func (c *Client) AccountingLog(ctx context.Context, from, to time.Time) ([]byte, error) {
	delimiter := newDelimiter()
	reply, err := c.output(ctx, Command{Program: "sacct", Args: []string{
		"--allusers", "--duplicates", "--allocations", "--parsable", "--noconvert", "--local", "--delimiter=" + delimiter,
		"--starttime=" + epoch(from), "--endtime=" + epoch(to), "--format=" + strings.Join(accountingFields, ","),
	}})
	if err != nil {
		return nil, err
	}
	header := strings.Split(strings.ReplaceAll(strings.Join(accountingFields, " "), "%30", ""), " ")
	log, runs := appendQuoted(nil, header), 0
	elapsed, limit := slices.Index(header, "ElapsedRaw"), slices.Index(header, "Timelimit")
	err = eachRow("sacct", reply, delimiter, len(header), func(fields []string) error {
		if fields[limit] == unlimited {
			fields[limit] = "UNLIMITED"
		}
		if fields[elapsed] != "0" {
			log = appendQuoted(log, fields)
			runs++
		}
		return nil
	})
	if err != nil || runs == 0 {
		return nil, err
	}
	return log, nil
}

func appendQuoted(log []byte, fields []string) []byte {
	for _, field := range fields {
		log = append(log, '"')
		log = append(log, strings.ReplaceAll(strings.ToValidUTF8(field, "\uFFFD"), `"`, `""`)...)
		log = append(log, '"', ',')
	}
	log[len(log)-1] = '\n'
	return log
}

// Accounting returns the runs of AccountingLog. Key(run.ID, run.Submit) is a run's key in the queue.
func (c *Client) Accounting(ctx context.Context, from, to time.Time) ([]datasets.LoggedJob, error) {
	text, err := c.AccountingLog(ctx, from, to)
	if text == nil {
		return nil, err
	}
	file := param.File{Name: "the reply of sacct", Size: int64(len(text)), Bytes: func() ([]byte, error) { return text, nil }}
	log, err := datasets.ReadJobLog(ctx, file, datasets.Sacct, datasets.TableOptions{}, nil)
	return log.Jobs, err
}

// Ended returns the runs that have ended since a time. Accounting may lag behind
// the queue, so ask for overlapping spans, and tell repeats by their keys.
func (c *Client) Ended(ctx context.Context, since time.Time) ([]datasets.LoggedJob, error) {
	runs, err := c.Accounting(ctx, since, c.Now())
	return slices.DeleteFunc(runs, func(run datasets.LoggedJob) bool { return run.State == Running || run.State == Suspended }), err
}
