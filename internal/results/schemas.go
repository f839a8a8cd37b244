package results

import (
	"slices"

	"github.com/wattflow/wattflow/internal/study"
)

func column(name string, t study.Type, doc string) study.Column {
	return study.Column{Name: name, Type: t, Doc: doc}
}

var (
	trialIDColumn = column("trial_id", study.TypeText, "a hash of the swept and repeated values, the policy and the seed")
	policyColumn  = column("policy", study.TypeText, "the policy's name in the spec")
)

// TrialsSchema describes the trials table of the swept and repeated keys and a study's metrics.
func TrialsSchema(axes, metrics []study.Column) study.Schema {
	return study.Schema{Name: "trials", Doc: "a row per trial; metrics are null unless its status is ok", Columns: slices.Concat([]study.Column{
		trialIDColumn,
		column("study", study.TypeText, "the study's name"),
		policyColumn,
		column("seed", study.TypeInt, "the seed"),
		column("status", study.TypeText, "ok, infeasible or failed"),
		column("error", study.TypeText, "the rule broken, or the cause of the failure"),
		column("hindsight", study.TypeBool, "whether the policy read the future, as from an oracle or a forecast file with no origin"),
	}, axes, metrics)}
}

// SummarySchema describes the summary table of a sweep's axes.
func SummarySchema(axes []study.Column) study.Schema {
	return study.Schema{Name: "summary", Doc: "a row per sweep point, policy and metric", Columns: slices.Concat(axes, []study.Column{
		policyColumn,
		column("metric", study.TypeText, "a column of trials; the figures are in its unit"),
		column("n", study.TypeInt, "replicates that gave a value: seeds and repeat points, with those of one instance counted once"),
		column("mean", study.TypeFloat, "mean over the replicates"),
		column("sd", study.TypeFloat, "sample standard deviation"),
		column("ci_low", study.TypeFloat, "low end of the mean's 95% interval (Student's t)"),
		column("ci_high", study.TypeFloat, "high end of that interval"),
		column("diff", study.TypeFloat, "mean of this policy less the baseline, paired by replicate"),
		column("diff_ci_low", study.TypeFloat, "low end of the difference's 95% interval"),
		column("diff_ci_high", study.TypeFloat, "high end of that interval"),
		column("pairs", study.TypeInt, "replicates on which both gave a value"),
		column("wins", study.TypeInt, "pairs better than the baseline; null for a metric with no good direction"),
		column("ties", study.TypeInt, "pairs equal to the baseline, to one part in 10^12"),
		column("losses", study.TypeInt, "pairs worse than the baseline"),
		column("p_value", study.TypeFloat, "two-sided paired t test against the baseline"),
		column("p_holm", study.TypeFloat, "p_value with Holm's correction over the policies, at this point and metric"),
		column("note", study.TypeText, "why no significance is claimed"),
		column("hindsight", study.TypeBool, "whether any of these trials had hindsight"),
	})}
}

// TimingsSchema describes the timings table.
func TimingsSchema() study.Schema {
	return study.Schema{Name: "timings", Doc: "a row per distinct stage; the only table that differs between runs", Columns: []study.Column{
		column("stage", study.TypeText, "train, forecast, schedule or evaluate"),
		column("key", study.TypeText, "the stage's key in the store"),
		column("trial_id", study.TypeText, "the first trial that needs the stage"),
		column("seconds", study.TypeFloat, "wall time of the attempt that finished it"),
		column("attempts", study.TypeInt, "the number of that attempt of its activity"),
		column("worker", study.TypeText, "the worker that finished it"),
		column("cached", study.TypeBool, "whether an earlier run had stored it"),
	}}
}

// DetailSchema describes one of a study's detail tables as it is written, with the columns of
// the repeated keys.
func DetailSchema(table study.Schema, repeated ...study.Column) study.Schema {
	table.Columns = slices.Concat([]study.Column{trialIDColumn}, repeated, table.Columns)
	return table
}
